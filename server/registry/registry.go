package registry

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"mullion/server/registry/entry"
	"mullion/server/registry/secrets"
	"mullion/server/store"
)

// Config is what a Registry is built from.
type Config struct {
	ConfigDir string // holds the user's mcp.json
	StateDir  string // holds the secrets file
	DB        *store.DB
	Environ   func() []string // the login shell's environment; called only for an entry that names a variable
	Keyring   secrets.Keyring // nil for none
}

// A Registry is safe for concurrent use.
type Registry struct {
	config  Config
	secrets *secrets.Store
	table   store.Table[layer]

	mu        sync.Mutex
	layers    map[owner]layer
	files     *files
	listeners []func()
	resolved  *sync.Map // of resolution to Server; replaced when anything but a switch changes
}

// Open reads the definitions and switches, and follows edits to the files until Close.
func Open(config Config) (*Registry, error) {
	r := &Registry{
		config:   config,
		secrets:  secrets.Open(filepath.Join(config.StateDir, "secrets.json"), config.Keyring),
		table:    store.TableOf[layer](config.DB, "servers"),
		layers:   map[owner]layer{},
		resolved: &sync.Map{},
	}
	stored, err := r.table.All()
	if err != nil {
		return nil, err
	}
	for key, l := range stored {
		r.layers[owner(key)] = l
	}
	r.files = watchFiles(r.Refresh)
	return r, nil
}

// Close stops following the files.
func (r *Registry) Close() { r.files.close() }

// Secrets is the store of keys and tokens.
func (r *Registry) Secrets() *secrets.Store { return r.secrets }

// File is the path of the mcp.json of user or repo scope, and "" for the others.
func (r *Registry) File(seat Seat, scope Scope) string {
	switch scope {
	case ScopeUser:
		return filepath.Join(r.config.ConfigDir, "mcp.json")
	case ScopeRepo:
		return filepath.Join(seat.Checkout, ".mullion", "mcp.json")
	}
	return ""
}

// OnChange has f called after every change, before the change's caller gets its answer. f may use the registry.
func (r *Registry) OnChange(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.listeners = append(r.listeners, f)
}

// Refresh applies edits to the files now, rather than when the system reports them.
func (r *Registry) Refresh() { r.afresh(r.files.reload) }

// RetrySecrets reads the secrets file again if that had failed, as it does while the keyring is locked.
func (r *Registry) RetrySecrets() { r.afresh(r.secrets.Retry) }

// afresh runs f under the lock. If it reports a change, every definition is resolved again.
func (r *Registry) afresh(f func() (changed bool)) {
	r.update(func() bool {
		changed := f()
		if changed {
			r.resolved = &sync.Map{}
		}
		return changed
	})
}

// update runs f under the lock, and then the listeners if it reports a change.
func (r *Registry) update(f func() (changed bool)) {
	listeners := func() []func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if !f() {
			return nil
		}
		return r.listeners
	}()
	for _, listener := range listeners {
		listener()
	}
}

// change edits definitions, trust or keys, on files that are up to date. Part of a failed change may have been made.
func (r *Registry) change(f func() error) (err error) {
	r.afresh(func() bool {
		r.secrets.Retry()
		r.files.reload()
		err = f()
		return true
	})
	return err
}

// A definition is an entry, and where it was found.
type definition struct {
	written
	name      string
	scope     Scope
	untrusted bool
}

// definitions lists every entry that a seat can see, narrowest first.
func (r *Registry) definitions(seat Seat) []definition {
	var all []definition
	for _, scope := range []Scope{ScopePane, ScopeProject} {
		for name, e := range r.layers[seat.owner(scope)].Entries {
			all = append(all, definition{written: written{entry: e}, name: name, scope: scope})
		}
	}
	trusted := r.layers[seat.owner(ScopeProject)].Trusted
	for name, w := range r.repo(seat).entries {
		all = append(all, definition{w, name, ScopeRepo, trusted[w.digest] != name})
	}
	for name, w := range r.user().entries {
		all = append(all, definition{written: w, name: name, scope: ScopeUser})
	}
	return all
}

func (r *Registry) user() *file { return r.files.get(r.File(Seat{}, ScopeUser), r.config.ConfigDir) }

func (r *Registry) repo(seat Seat) *file {
	// With Mullion's home at ~/.mullion, the home folder's file is the user's own.
	if seat.Checkout == "" || r.File(seat, ScopeRepo) == r.File(seat, ScopeUser) {
		return &file{}
	}
	return r.files.get(r.File(seat, ScopeRepo), seat.Checkout)
}

// merged picks each name's definition. An untrusted entry hides no other.
func (r *Registry) merged(seat Seat) map[string]definition {
	byName := map[string]definition{}
	for _, d := range r.definitions(seat) {
		if first, taken := byName[d.name]; !taken || first.untrusted {
			byName[d.name] = d
		}
	}
	return byName
}

// find picks a name's definition at a scope, or for "" the one that counts.
func (r *Registry) find(seat Seat, name string, scope Scope) (definition, error) {
	merged := r.merged(seat)
	if d, ok := merged[name]; ok && scope == "" {
		return d, nil
	}
	for _, d := range r.definitions(seat) {
		if d.name == name && d.scope == scope {
			return d, nil
		}
	}
	if d, ok := merged[name]; ok {
		return d, fmt.Errorf("%s is not defined at %s scope, but at %s scope", name, scope, d.scope)
	}
	for _, f := range []*file{r.user(), r.repo(seat)} {
		if f.failure != nil {
			return definition{}, fmt.Errorf("no server is named %q, and a file could not be read: %w", name, f.failure)
		}
	}
	return definition{}, fmt.Errorf("no server is named %q here; see `mullion server list`, or add it with `mullion server add`", name)
}

// Servers returns the seat's servers, sorted, one for each name. Their slices and maps are shared: do not change them.
func (r *Registry) Servers(seat Seat) []Server {
	r.mu.Lock()
	merged, view := r.merged(seat), r.view(seat)
	r.mu.Unlock()
	servers := make([]Server, 0, len(merged))
	for _, name := range slices.Sorted(maps.Keys(merged)) {
		servers = append(servers, view.server(merged[name]))
	}
	return servers
}

// Server returns one of Servers, or with a scope the definition there, even if another hides it.
func (r *Registry) Server(seat Seat, name string, scope Scope) (Server, error) {
	r.mu.Lock()
	d, err := r.find(seat, name, scope)
	view := r.view(seat)
	r.mu.Unlock()
	if err != nil {
		return Server{}, err
	}
	return view.server(d), nil
}

// Defined lists the names that the seat's pane or project defines itself.
func (r *Registry) Defined(seat Seat, scope Scope) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Sorted(maps.Keys(r.layers[seat.owner(scope)].Entries))
}

// Shares reports whether any definition, anywhere, has the name and URL of a server, and so its login.
func (r *Registry) Shares(s Server) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	same := func(e entry.Entry, defined bool) bool {
		// A URL with references may turn out to be the same one.
		return defined && (strings.TrimRight(e.URL, "/") == strings.TrimRight(s.Definition.URL, "/") || strings.Contains(e.URL, "${"))
	}
	user, defined := r.user().entries[s.Name]
	shared := same(user.entry, defined)
	for _, l := range r.layers {
		e, defined := l.Entries[s.Name]
		shared = shared || same(e, defined)
		for _, f := range r.files.byPath {
			w := f.entries[s.Name]
			shared = shared || same(w.entry, l.Trusted[w.digest] == s.Name)
		}
	}
	return shared
}

// Diagnostics lists what is wrong in the files that the seat reads.
func (r *Registry) Diagnostics(seat Seat) []entry.Diagnostic {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Concat(r.user().problems(), r.repo(seat).problems())
}
