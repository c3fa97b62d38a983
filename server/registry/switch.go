package registry

import (
	"errors"
	"fmt"
	"maps"
	"slices"
)

// A Choice sets or clears one switch.
type Choice struct {
	Server string
	Tool   string // one of the server's tools, or "" for the server
	Scope  Scope  // pane, project or everywhere
	On     *bool  // nil follows the wider scope
}

// Switch records a choice.
func (r *Registry) Switch(seat Seat, choice Choice) error {
	if err := seat.check(choice.Scope, ScopePane, ScopeProject, ScopeEverywhere); err != nil {
		return err
	}
	return r.flip(func() error {
		if _, err := r.find(seat, choice.Server, ""); err != nil {
			return err
		}
		return r.edit(seat.owner(choice.Scope), seat.Project, func(l layer) {
			key := switchKey(choice.Server, choice.Tool)
			if choice.On == nil {
				delete(l.Switches, key)
			} else {
				l.Switches[key] = *choice.On
			}
		})
	})
}

// flip is change for switches alone.
func (r *Registry) flip(f func() error) (err error) {
	r.update(func() bool {
		err = f()
		return err == nil
	})
	return err
}

// Chosen returns a server's own switch at a scope, or nil when it follows the wider scope.
func (r *Registry) Chosen(seat Seat, scope Scope, server string) *bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if on, set := r.layers[seat.owner(scope)].Switches[server]; set {
		return &on
	}
	return nil
}

func (s Seat) check(scope Scope, allowed ...Scope) error {
	switch {
	case !slices.Contains(allowed, scope):
		return fmt.Errorf("the scope %q is not one of %v", scope, allowed)
	case scope == ScopePane && s.Pane == "":
		return errors.New("pane scope needs a pane; name one")
	case scope == ScopeProject && s.Project == "":
		return errors.New("project scope needs a project; open a folder")
	}
	return nil
}

// A verdict is what the switches say about one server.
type verdict struct {
	on       bool
	by       Scope
	offTools map[string]bool
}

func (r *Registry) switches(seat Seat) map[string]verdict {
	verdicts := map[string]verdict{}
	for _, scope := range []Scope{ScopeEverywhere, ScopeProject, ScopePane} {
		for key, on := range r.layers[seat.owner(scope)].Switches {
			server, tool := splitSwitchKey(key)
			v := verdicts[server]
			switch {
			case tool == "":
				v.on, v.by = on, scope
			case on:
				delete(v.offTools, tool)
			case v.offTools == nil:
				v.offTools = map[string]bool{tool: true}
			default:
				v.offTools[tool] = true
			}
			verdicts[server] = v
		}
	}
	return verdicts
}

// Inherit gives a new pane its opener's forced-off servers and tools, so that an agent gains nothing by opening one.
func (r *Registry) Inherit(fromPane, toPane string) error {
	return r.flip(func() error {
		from := r.layers[Seat{Pane: fromPane}.owner(ScopePane)]
		return r.edit(Seat{Pane: toPane}.owner(ScopePane), from.Project, func(l layer) {
			for key, on := range from.Switches {
				if !on {
					l.Switches[key] = false
				}
			}
		})
	})
}

// ForgetPane deletes a closed pane's definitions, switches and secrets.
func (r *Registry) ForgetPane(pane string) error {
	o := Seat{Pane: pane}.owner(ScopePane)
	return r.change(func() error {
		if len(r.layers[o].Entries) > 0 {
			if err := r.secrets.SetGroup(o.secrets(), nil); err != nil {
				return err
			}
		}
		return r.drop(o)
	})
}

// dropOrphans deletes a name's switches where no definition is left for them to switch.
// Otherwise a later server of that name would be on from the start.
func (r *Registry) dropOrphans(name string) error {
	user := r.user()
	if _, defined := user.entries[name]; defined || user.failure != nil {
		return nil //nolint:nilerr // a file that does not parse may still define it
	}
	projects := map[string]bool{}
	for _, l := range r.layers {
		if _, defined := l.Entries[name]; defined || slices.Contains(slices.Collect(maps.Values(l.Trusted)), name) {
			projects[l.Project] = true
		}
	}
	named := func(key string, _ bool) bool {
		server, _ := splitSwitchKey(key)
		return server == name
	}
	for o, l := range maps.Clone(r.layers) {
		kept := maps.Clone(l.Switches)
		maps.DeleteFunc(kept, named)
		if len(kept) == len(l.Switches) || projects[l.Project] || o == everywhere && len(projects) > 0 {
			continue
		}
		if err := r.edit(o, l.Project, func(l layer) { maps.DeleteFunc(l.Switches, named) }); err != nil {
			return err
		}
	}
	return nil
}
