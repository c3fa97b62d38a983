package registry

import (
	"fmt"
	"maps"
	"slices"
)

// A Review is a repo entry that waits for the user's trust.
type Review struct {
	Name   string `json:"name"`
	File   string `json:"file"`
	Text   string `json:"text"`   // exactly what it would run or send
	Digest string `json:"digest"` // passed to Trust, so that only what was shown is trusted
}

// Reviews lists the checkout's untrusted entries, also those whose name another server has.
func (r *Registry) Reviews(seat Seat) []Review {
	r.mu.Lock()
	defer r.mu.Unlock()
	trusted, entries := r.layers[seat.owner(ScopeProject)].Trusted, r.repo(seat).entries
	var reviews []Review
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if w := entries[name]; w.err == nil && trusted[w.digest] != name {
			reviews = append(reviews, Review{name, r.File(seat, ScopeRepo), w.entry.Review(), w.digest})
		}
	}
	return reviews
}

// Trust lets a repo entry count in every worktree of the project that has that exact entry. It sets no switch.
func (r *Registry) Trust(seat Seat, name, digest string) error {
	return r.change(func() error {
		d, err := r.find(seat, name, ScopeRepo)
		switch {
		case err != nil:
			return err
		case d.err != nil:
			return d.err
		case d.digest != digest:
			return fmt.Errorf("%s has changed in %s since it was shown; look at it again", name, r.File(seat, ScopeRepo))
		}
		return r.edit(seat.owner(ScopeProject), seat.Project, func(l layer) { l.Trusted[digest] = name })
	})
}

func (r *Registry) distrust(seat Seat, name string) error {
	return r.edit(seat.owner(ScopeProject), seat.Project, func(l layer) {
		maps.DeleteFunc(l.Trusted, func(_, trusted string) bool { return trusted == name })
	})
}
