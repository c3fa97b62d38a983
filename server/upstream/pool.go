// Package upstream runs third-party MCP servers and is their client.
//
// A [Pool] gives those who may share a server the same [Server], starts it on
// first use, restarts it after a crash, and stops it when the last of them lets
// go. Whatever the transport and protocol revision, a Server looks the same:
// lists in a [Catalog], calls with raw params and results, and questions for
// the [Peer] whose call caused them.
package upstream

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"sync"

	"mullion/server/registry"
	"mullion/server/store"
	"mullion/server/upstream/oauth"
	"mullion/server/upstream/wire"
)

// Secrets keeps logins, and knows what must not be shown.
type Secrets interface {
	oauth.Store
	Redact(text string) string
}

// Config is what a [Pool] needs. Its functions are called with no lock held,
// and never from Acquire or Release.
type Config struct {
	DB       *store.DB
	Secrets  Secrets
	Version  string                      // Mullion's, as told to servers
	OnChange func()                      // a status or a catalog changed
	OnCrash  func(server, reason string) // a running server ended by itself
}

// A Pool holds every server in use.
type Pool struct {
	config   Config
	cache    *cache
	accounts *oauth.Accounts
	running  sync.WaitGroup

	// mu guards the pool, its definitions and its Servers. No I/O happens under it.
	mu          sync.Mutex
	definitions map[string]*definition // by fingerprint
	logs        map[string]*serverLog  // by server name
	changed     chan struct{}          // closed and replaced at each change
	closed      bool
}

// A definition is what the Servers made from one resolved entry have in common.
type definition struct {
	registry.Definition
	name        string
	fingerprint string
	log         *serverLog

	catalog *Catalog // the latest that any of them reported, or nil
	problem error    // the latest failure, until something succeeds
	servers map[scope]*Server
}

// A scope is who shares one process. The zero scope is everyone.
type scope struct{ pane, checkout string }

func scopeOf(seat registry.Seat, share registry.Share) scope {
	switch share {
	case registry.SharePane:
		return scope{seat.Pane, seat.Checkout}
	case registry.ShareWorktree:
		return scope{checkout: seat.Checkout}
	default:
		return scope{}
	}
}

// NewPool returns an empty pool.
func NewPool(config Config) *Pool {
	return &Pool{
		config:      config,
		cache:       newCache(config.DB, config.Secrets),
		accounts:    oauth.NewAccounts(config.Secrets),
		definitions: map[string]*definition{},
		logs:        map[string]*serverLog{},
		changed:     make(chan struct{}),
	}
}

// Acquire returns the Server that a seat uses for an entry. It starts nothing.
// Each Acquire needs a [Server.Release] with the same seat.
func (p *Pool) Acquire(seat registry.Seat, entry registry.Server) *Server {
	def, scope := p.define(entry), scopeOf(seat, entry.Share)
	p.mu.Lock()
	defer p.mu.Unlock()
	s := def.servers[scope]
	if s == nil {
		s = &Server{pool: p, def: def, scope: scope, holders: map[string]int{}, watchers: map[string]map[Watcher]bool{}}
		def.servers[scope] = s
	}
	s.hold(seat.Checkout, +1)
	return s
}

func (p *Pool) define(entry registry.Server) *definition {
	sum := sha256.Sum256(wire.Value([]any{entry.Name, entry.Definition}))
	fingerprint := hex.EncodeToString(sum[:])
	p.mu.Lock()
	def := p.definitions[fingerprint]
	p.mu.Unlock()
	if def != nil {
		return def
	}

	catalog := p.cache.load(fingerprint)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.definitions[fingerprint] == nil {
		if p.logs[entry.Name] == nil {
			p.logs[entry.Name] = newServerLog(p.config.Secrets)
		}
		p.definitions[fingerprint] = &definition{
			Definition:  entry.Definition,
			name:        entry.Name,
			fingerprint: fingerprint,
			log:         p.logs[entry.Name],
			catalog:     catalog,
			servers:     map[scope]*Server{},
		}
	}
	return p.definitions[fingerprint]
}

// A Report is what is known about an entry.
type Report struct {
	Catalog *Catalog // nil until it has been listed once
	Running int      // processes, or connections to a remote server
	Problem error    // not redacted
}

// Report describes an entry as a seat has it. It starts nothing.
func (p *Pool) Report(seat registry.Seat, entry registry.Server) Report {
	def := p.define(entry)
	p.mu.Lock()
	defer p.mu.Unlock()
	report := Report{Catalog: def.catalog, Problem: def.problem}
	if s := def.servers[scopeOf(seat, entry.Share)]; s != nil {
		report.Catalog = s.catalog()
	}
	for _, s := range def.servers {
		if s.conn != nil {
			report.Running++
		}
	}
	return report
}

// Check starts an entry's server if need be, and reports on it once it has
// been listed or has failed. A server that nobody else holds has ended by the
// time Check returns.
func (p *Pool) Check(ctx context.Context, seat registry.Seat, entry registry.Server) Report {
	s := p.Acquire(seat, entry)
	err := s.check(ctx)
	report := p.Report(seat, entry)
	if err != nil {
		report.Problem = err
	}
	s.Release(seat)
	_ = p.await(ctx, func() bool { return len(s.holders) > 0 || s.lives == 0 }) // the report stands either way
	return report
}

// Stop ends every process of an entry. Each starts again on its next use.
func (p *Pool) Stop(entry registry.Server) {
	def := p.define(entry)
	p.update(func() { def.reset(errors.New("it was restarted")) })
}

func (d *definition) reset(cause error) {
	d.problem = nil
	for _, s := range d.servers {
		s.stop(cause)
	}
}

// Log returns the latest lines from the servers of a name, oldest first.
func (p *Pool) Log(name string) []LogLine {
	p.mu.Lock()
	log := p.logs[name]
	p.mu.Unlock()
	if log == nil {
		return nil
	}
	return log.lines.All()
}

// Forget drops a removed entry's login, cached lists and log.
func (p *Pool) Forget(entry registry.Server) error {
	var inUse []string // by another scope's entry of that name
	p.update(func() {
		for fingerprint, def := range p.definitions {
			switch {
			case def.name != entry.Name:
			case def.held():
				inUse = append(inUse, fingerprint)
			default:
				def.catalog = nil
				delete(p.definitions, fingerprint)
			}
		}
		if len(inUse) == 0 {
			delete(p.logs, entry.Name)
		}
	})
	err := p.cache.drop(entry.Name, inUse)
	if entry.Definition.URL != "" {
		err = errors.Join(err, p.account(entry.Name, entry.Definition).Logout())
	}
	return err
}

func (d *definition) held() bool {
	for _, s := range d.servers {
		if len(s.holders) > 0 {
			return true
		}
	}
	return false
}

// Close stops every server, and waits until their processes are gone.
func (p *Pool) Close() {
	p.mu.Lock()
	p.closed = true
	for _, def := range p.definitions {
		def.reset(errClosed)
	}
	p.mu.Unlock()
	p.running.Wait()
}

var errClosed = errors.New("the daemon is stopping")

// update makes a change under the lock, then announces it.
func (p *Pool) update(change func()) {
	func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		change()
		close(p.changed)
		p.changed = make(chan struct{})
	}()
	p.config.OnChange()
}

// await waits for an update after which holds, called under the lock, is true.
func (p *Pool) await(ctx context.Context, holds func() bool) error {
	for {
		p.mu.Lock()
		done, changed := holds(), p.changed
		p.mu.Unlock()
		if done {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
