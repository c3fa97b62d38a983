package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mullion/server/registry/entry"
)

// An Installation is a server to add.
type Installation struct {
	Name    string
	Scope   Scope // user when empty
	Entry   entry.Entry
	Inputs  []entry.Input     // what the entry's ${input:ID} references ask for
	Values  map[string]string // the answers, by id
	Replace bool              // the name may already be defined at this scope
}

// Prepare says what must be asked before a draft can be installed. See entry.Draft.Prepare.
func (r *Registry) Prepare(draft entry.Draft) entry.Draft {
	return draft.Prepare(func(name string) bool {
		_, set := r.variable(name)
		return set
	})
}

// Install saves a definition, with its secrets apart, if validate accepts it or is nil. It switches nothing on.
func (r *Registry) Install(ctx context.Context, seat Seat, in Installation, validate func(context.Context, Server) error) (Server, error) {
	in.Scope = cmp.Or(in.Scope, ScopeUser)
	if err := seat.check(in.Scope, ScopeUser, ScopeProject, ScopePane); err != nil {
		return Server{}, err
	}
	if strings.TrimSpace(in.Name) == "" {
		return Server{}, errors.New("the server needs a name")
	}
	draft := r.Prepare(entry.Draft{Name: in.Name, Entry: in.Entry, Inputs: in.Inputs})
	in.Name = draft.Name
	if err := draft.Entry.Check(); err != nil {
		return Server{}, fmt.Errorf("%s: %w", in.Name, err)
	}
	e, keys, err := draft.Fill(in.Values)
	if err != nil {
		return Server{}, err
	}

	r.Refresh()
	r.RetrySecrets()
	r.mu.Lock()
	old, err := r.replaced(seat, in)
	r.mu.Unlock()
	if err != nil {
		return Server{}, err
	}
	if e, err = r.carryOver(seat, old, e, keys); err != nil {
		return Server{}, err
	}

	server := describe(definition{written: written{entry: e}, name: in.Name, scope: in.Scope})
	if err := r.resolve(&server, seat, e, keys); err != nil {
		return server, err
	}
	if validate != nil {
		if err := cmp.Or(validate(ctx, server), ctx.Err()); err != nil {
			return server, err
		}
	}
	if err := r.change(func() error { return r.save(seat, in, e, keys) }); err != nil {
		return server, err
	}
	return r.Server(seat, in.Name, in.Scope)
}

// replaced returns the definition that an installation takes the place of, which is zero for a new name.
func (r *Registry) replaced(seat Seat, in Installation) (definition, error) {
	if failure := r.user().failure; in.Scope == ScopeUser && failure != nil {
		return definition{}, fmt.Errorf("%w; fix the file first, Mullion has left it as it is", failure)
	}
	old, err := r.find(seat, in.Name, in.Scope)
	if exists := err == nil; !exists {
		return definition{}, nil
	}
	if !in.Replace {
		return old, fmt.Errorf("%s is already defined at %s scope; pick another name, or replace it", in.Name, in.Scope)
	}
	return old, nil
}

// carryOver completes an edit of what Editable gave out. Saved keys are added to keys,
// and those that the user had typed into the file go back where they were.
func (r *Registry) carryOver(seat Seat, old definition, e entry.Entry, keys map[string]string) (entry.Entry, error) {
	saved, err := r.keysOf(seat, old)
	_, typed := old.entry.Seal()
	return e.Rewrite(func(_ entry.Field, ref entry.Reference) string {
		if _, given := keys[ref.Name]; !ref.IsKey() || given {
			return ref.Text
		}
		if value, ok := typed[ref.Name]; ok {
			return entry.Literal(value)
		}
		if value, ok := saved[ref.Name]; ok {
			keys[ref.Name] = value
		}
		return ref.Text
	}), err
}

func (r *Registry) save(seat Seat, in Installation, e entry.Entry, keys map[string]string) error {
	old, err := r.replaced(seat, in) // again, because validation takes a while
	if err != nil {
		return err
	}
	if err := r.dropOrphans(in.Name); err != nil {
		return err
	}
	put := func() error {
		if in.Scope == ScopeUser {
			return r.user().put(in.Name, e)
		}
		return r.edit(seat.owner(in.Scope), seat.Project, func(l layer) { l.Entries[in.Name] = e })
	}
	if len(keys)+len(old.entry.Keys()) == 0 {
		return put()
	}
	// In this order, a crash at any point leaves a definition that has all its keys.
	prefix := seat.secretsOf(in.Scope, in.Name)
	before, err := r.secrets.Group(prefix)
	if err != nil {
		return err
	}
	both := copyOf(before)
	maps.Copy(both, keys)
	if err := r.secrets.SetGroup(prefix, both); err != nil {
		return err
	}
	if err := put(); err != nil {
		return errors.Join(err, r.secrets.SetGroup(prefix, before))
	}
	return r.secrets.SetGroup(prefix, keys)
}

// Editable returns a definition with references in place of all its secrets, to be changed and installed again.
func (r *Registry) Editable(seat Seat, name string, scope Scope) (entry.Entry, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	d, err := r.find(seat, name, scope)
	sealed, _ := d.entry.Seal()
	return sealed, cmp.Or(err, d.err)
}

// SetKeys gives or replaces values that a definition's ${secret:ID} references stand for.
func (r *Registry) SetKeys(seat Seat, name string, scope Scope, values map[string]string) error {
	return r.change(func() error {
		d, err := r.find(seat, name, scope)
		if err != nil {
			return err
		}
		if d.untrusted {
			return fmt.Errorf("%s is not trusted; see it with `mullion server trust %[1]s`", name)
		}
		keys, err := r.keysOf(seat, d)
		if err != nil {
			return err
		}
		for id, value := range values {
			if !slices.Contains(d.entry.Keys(), id) {
				return fmt.Errorf("%s has no key %q; it has %q", name, id, d.entry.Keys())
			}
			keys[id] = strings.TrimSpace(value)
		}
		return r.secrets.SetGroup(seat.secretsOf(d.scope, name), keys)
	})
}

// Remove deletes a definition, for scope "" the one that counts, with its secrets and any switches
// left without a server. A repo's entry stays in its file and loses its trust.
func (r *Registry) Remove(seat Seat, name string, scope Scope) error {
	return r.change(func() error {
		d, err := r.find(seat, name, scope)
		switch {
		case err != nil:
		case d.untrusted:
			err = fmt.Errorf("%s belongs to the repo and is not trusted, so it does nothing; to be rid of it, edit %s", name, r.File(seat, ScopeRepo))
		case d.scope == ScopeRepo:
			err = r.distrust(seat, name)
		case d.scope == ScopeUser:
			err = r.user().remove(name)
		default:
			err = r.edit(seat.owner(d.scope), seat.Project, func(l layer) { delete(l.Entries, name) })
		}
		if err != nil {
			return err
		}
		if len(d.entry.Keys()) > 0 {
			err = r.secrets.SetGroup(seat.secretsOf(d.scope, name), nil)
		}
		return errors.Join(err, r.dropOrphans(name))
	})
}
