package registry

import (
	"maps"
	"strings"

	"mullion/server/registry/entry"
)

// An owner names one layer: everywhere, a project or a pane.
type owner string

const everywhere = owner(ScopeEverywhere)

func (s Seat) owner(scope Scope) owner {
	switch scope {
	case ScopePane:
		return owner("pane " + s.Pane)
	case ScopeProject, ScopeRepo:
		return owner("project " + s.Project)
	default:
		return everywhere
	}
}

// secretsOf is the prefix of one definition's secrets. An entry can refer to no others.
func (s Seat) secretsOf(scope Scope, name string) string {
	return s.owner(scope).secrets() + string(scope) + "\x00" + name + "\x00"
}

func (o owner) secrets() string { return "server\x00" + string(o) + "\x00" }

// A layer is what the store keeps for one owner. Once in Registry.layers it is never changed.
type layer struct {
	Project  string                 `json:"project,omitzero"`   // of a pane or a project
	Entries  map[string]entry.Entry `json:"entries,omitempty"`  // by name
	Switches map[string]bool        `json:"switches,omitempty"` // by name, or by name/tool
	Trusted  map[string]string      `json:"trusted,omitempty"`  // names of repo entries, by digest
}

func switchKey(server, tool string) string {
	if tool == "" {
		return server
	}
	return server + "/" + tool
}

func splitSwitchKey(key string) (server, tool string) {
	server, tool, _ = strings.Cut(key, "/")
	return server, tool
}

// edit changes a copy of a layer, which counts once it is on disk.
func (r *Registry) edit(o owner, project string, change func(layer)) error {
	old := r.layers[o]
	l := layer{Entries: copyOf(old.Entries), Switches: copyOf(old.Switches), Trusted: copyOf(old.Trusted)}
	if o != everywhere {
		l.Project = project
	}
	change(l)
	if len(l.Entries)+len(l.Switches)+len(l.Trusted) == 0 {
		return r.drop(o)
	}
	if err := r.table.Put(string(o), l); err != nil {
		return err
	}
	r.layers[o] = l
	return nil
}

func (r *Registry) drop(o owner) error {
	if _, exists := r.layers[o]; !exists {
		return nil
	}
	if err := r.table.Delete(string(o)); err != nil {
		return err
	}
	delete(r.layers, o)
	return nil
}

func copyOf[V any](m map[string]V) map[string]V {
	copied := map[string]V{}
	maps.Copy(copied, m)
	return copied
}
