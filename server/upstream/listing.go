package upstream

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"mullion/server/upstream/wire"
)

const (
	maxItems     = 10_000 // in one list
	maxListBytes = 32 << 20
	// listPatience is how long an agent's list waits for a server's own.
	listPatience = 2 * time.Second
)

// Catalog returns what the server offers now or offered last, or nil if it
// has never been listed.
func (s *Server) Catalog() *Catalog {
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	return s.catalog()
}

func (s *Server) catalog() *Catalog {
	if s.conn != nil && s.conn.listed {
		return s.conn.catalog
	}
	return s.def.catalog
}

// Prepare starts a server that has never been listed, since only it knows its tools.
func (s *Server) Prepare() {
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	switch {
	case s.catalog() != nil:
	case s.conn == nil:
		_ = s.start() // its status has the reason
	case !s.conn.listing[Tools].busy:
		s.conn.refresh(Tools)
	}
}

// Settle waits for a list that is known to be on its way, but only in the
// first moments of that wait. It does not wait for a cached server to start.
func (s *Server) Settle(ctx context.Context, kind Kind) {
	var since time.Time
	pending := func() bool {
		switch {
		case s.conn != nil && s.conn.listed:
			since = s.conn.listing[kind].since
			return s.conn.listing[kind].busy
		case s.life != nil && s.def.catalog == nil && s.def.problem == nil:
			since = s.life.began
			return true
		}
		return false
	}

	s.pool.mu.Lock()
	if c := s.conn; c != nil && kind == Resources && !c.listing[kind].busy && !c.announces(kind) {
		c.refresh(kind) // resources are data, and change without notice
	}
	wait := pending()
	s.pool.mu.Unlock()
	if wait {
		ctx, cancel := context.WithDeadline(ctx, since.Add(listPatience))
		defer cancel()
		_ = s.pool.await(ctx, func() bool { return !pending() }) // a late list is announced as a change
	}
}

// A listing is the state of fetching one list.
type listing struct {
	busy   bool
	again  bool // the list changed while it was being fetched
	known  bool // it has been fetched before
	missed bool // the last attempt got no answer
	since  time.Time
}

func (c *conn) announces(kind Kind) bool {
	return c.capabilities.Child(Kinds[kind].Capability).IsTrue("listChanged")
}

func (c *conn) listChanged(notification string) {
	c.server.pool.mu.Lock()
	defer c.server.pool.mu.Unlock()
	for kind := range kinds {
		if Kinds[kind].Changed == notification && c.catalog != nil {
			c.refresh(kind)
		}
	}
}

// refreshAll and refresh need the pool's lock.
func (c *conn) refreshAll() {
	if c.catalog == nil {
		c.catalog = &Catalog{instructions: c.instructions, capabilities: c.capabilities}
		if cached := c.server.def.catalog; cached != nil {
			c.catalog.lists = cached.lists
		}
		c.pristine = c.catalog
	}
	for kind := range kinds {
		c.refresh(kind)
	}
}

func (c *conn) refresh(kind Kind) {
	if c.listing[kind].busy {
		c.listing[kind].again = true
		return
	}
	c.listing[kind].busy, c.listing[kind].since = true, time.Now()
	c.server.pool.running.Go(func() {
		defer contain(c.server.def.name, c.end)
		for c.fetchAndPublish(kind) {
		}
	})
}

func (c *conn) fetchAndPublish(kind Kind) (again bool) {
	def, pool := c.server.def, c.server.pool
	objects, err := c.fetch(kind)
	if err != nil && c.ctx.Err() == nil {
		err = fmt.Errorf("%s failed: %w", Kinds[kind].Method, err)
		def.log.printf("%v", err)
	}
	fetched := newList(kind, objects)
	complete := false
	pool.update(func() {
		again = c.listing[kind].again && c.ctx.Err() == nil
		c.listing[kind].busy, c.listing[kind].again = again, false
		if c.ctx.Err() != nil || c.listed && errors.Is(err, errSessionLost) {
			return
		}
		_, refused := errors.AsType[*wire.Error](err)
		if c.listing[kind].missed = err != nil && !refused; c.listing[kind].missed {
			c.troubled.Store(true)
		}
		if kind == Tools {
			def.problem, c.listed = err, c.listed || err == nil
		}
		if err == nil {
			c.catalog = c.catalog.with(kind, fetched)
			// What one pane's calls add to its own process must not show in the others' lists.
			if !c.listing[kind].known || !c.used.Load() || c.server.scope == (scope{}) {
				c.pristine = c.pristine.with(kind, fetched)
			}
			c.listing[kind].known = true
		}
		if complete = c.listed; complete {
			def.catalog = c.pristine
		}
	})
	if complete {
		pool.cache.save(def, func() *Catalog {
			pool.mu.Lock()
			defer pool.mu.Unlock()
			return def.catalog
		})
	}
	return again
}

// fetch reads all the pages of a list, up to the limits.
func (c *conn) fetch(kind Kind) ([]wire.Object, error) {
	info := Kinds[kind]
	if c.capabilities.Get(info.Capability) == nil {
		return nil, nil
	}
	ctx, cancel := context.WithTimeoutCause(c.ctx, startTimeout, fmt.Errorf("no answer within %v", startTimeout))
	defer cancel()

	var (
		objects []wire.Object
		params  wire.Object
		size    int
	)
	for seen := map[string]bool{"": true}; ; {
		page, err := c.request(ctx, info.Method, params)
		if refusal, ok := errors.AsType[*wire.Error](err); ok && refusal.Code == mcp.METHOD_NOT_FOUND {
			return objects, nil
		} else if err != nil {
			return nil, err
		}
		for _, element := range wire.Elements(page.Get(info.Member)) {
			if size += len(element); len(objects) == maxItems || size > maxListBytes {
				c.server.def.log.printf("%s is over the limit of %d items or %d MiB; the rest are left out", info.Method, maxItems, maxListBytes>>20)
				return objects, nil
			}
			if object, err := admit(kind, wire.Fields(element)); err != nil {
				c.server.def.log.printf("%s has an item that is left out because %v: %s", info.Method, err, element)
			} else {
				objects = append(objects, object)
			}
		}
		cursor := page.Text("nextCursor")
		if seen[cursor] {
			return objects, nil
		}
		seen[cursor] = true
		params = params.With("cursor", page.Get("nextCursor"))
	}
}
