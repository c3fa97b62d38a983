package upstream

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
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

// A Kind is one of the lists that a server has.
type Kind int

// The kinds of list.
const (
	Tools Kind = iota
	Prompts
	Resources
	Templates
	kinds
)

// A KindInfo is how the protocol names a Kind.
type KindInfo struct {
	Method     mcp.MCPMethod // that lists it
	Member     string        // of the result, with the items
	Key        string        // the member that identifies an item
	Capability string
	Changed    string // the notification
}

// Kinds describes each Kind.
var Kinds = [kinds]KindInfo{
	Tools:     {mcp.MethodToolsList, "tools", "name", "tools", mcp.MethodNotificationToolsListChanged},
	Prompts:   {mcp.MethodPromptsList, "prompts", "name", "prompts", mcp.MethodNotificationPromptsListChanged},
	Resources: {mcp.MethodResourcesList, "resources", "uri", "resources", mcp.MethodNotificationResourcesListChanged},
	Templates: {mcp.MethodResourcesTemplatesList, "resourceTemplates", "uriTemplate", "resources", mcp.MethodNotificationResourcesListChanged},
}

// An Item is a tool, a prompt, a resource or a template, as its server wrote it.
type Item struct {
	Key    string
	Fields wire.Object
}

// A Catalog is what a server offers. It never changes, and a nil one is empty.
type Catalog struct {
	instructions string
	capabilities wire.Object
	lists        [kinds][]Item
	digests      [kinds]uint64
}

// Instructions returns the server's advice to a model.
func (c *Catalog) Instructions() string {
	if c == nil {
		return ""
	}
	return c.instructions
}

// Can reports whether the server declares a capability.
func (c *Catalog) Can(capability string) bool {
	return c != nil && c.capabilities.Get(capability) != nil
}

// List returns the items of a kind, in the server's order.
func (c *Catalog) List(kind Kind) []Item {
	if c == nil {
		return nil
	}
	return c.lists[kind]
}

// Digest changes when a list does. It is 0 for an empty list.
func (c *Catalog) Digest(kind Kind) uint64 {
	if c == nil {
		return 0
	}
	return c.digests[kind]
}

// with returns c with one list replaced.
func (c Catalog) with(kind Kind, objects []wire.Object) *Catalog {
	c.lists[kind], c.digests[kind] = nil, 0
	digest, seen := fnv.New64a(), map[string]bool{}
	for _, object := range objects {
		if key := object.Text(Kinds[kind].Key); key != "" && !seen[key] {
			seen[key] = true
			digest.Write(object.Value())
			c.lists[kind], c.digests[kind] = append(c.lists[kind], Item{key, object}), digest.Sum64()
		}
	}
	return &c
}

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
	busy  bool
	again bool // the list changed while it was being fetched
	since time.Time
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
			c.catalog.lists, c.catalog.digests = cached.lists, cached.digests
		}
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
	c.listing[kind] = listing{busy: true, since: time.Now()}
	c.server.pool.running.Go(func() {
		defer c.contain()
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
	fetched := Catalog{}.with(kind, objects)
	complete := false
	pool.update(func() {
		again = c.listing[kind].again && c.ctx.Err() == nil
		c.listing[kind].busy, c.listing[kind].again = again, false
		if c.ctx.Err() != nil || errors.Is(err, errSessionLost) {
			return
		}
		if kind == Tools {
			def.problem, c.listed = err, c.listed || err == nil
		}
		if err == nil {
			next := *c.catalog
			next.lists[kind], next.digests[kind] = fetched.lists[kind], fetched.digests[kind]
			c.catalog = &next
		}
		if complete = c.listed; complete {
			def.catalog = c.catalog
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
			objects = append(objects, wire.Fields(element))
		}
		cursor := page.Text("nextCursor")
		if seen[cursor] {
			return objects, nil
		}
		seen[cursor] = true
		params = params.With("cursor", page.Get("nextCursor"))
	}
}
