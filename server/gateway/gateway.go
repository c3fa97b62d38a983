// Package gateway serves each pane's one MCP connection: what it lists, and
// where a call goes.
//
// Built-in tools go to mcp-go's server. Everything for a third-party server is
// relayed as raw JSON, by the goroutine that read it: a call crosses the
// gateway with no hand-off, and waits for no disk and no other peer.
package gateway

import (
	"context"
	"slices"
	"sync"

	"github.com/mark3labs/mcp-go/server"

	"mullion/server/registry"
	"mullion/server/store"
	"mullion/server/upstream"
)

// Registry says which servers a seat has.
type Registry interface {
	Servers(registry.Seat) []registry.Server
	// OnChange registers a function to call after each change, before whoever
	// made the change is answered.
	OnChange(func())
}

// Config is what a [Gateway] needs. Its functions are optional, and those
// whose names start with On must not block.
type Config struct {
	Registry Registry
	Secrets  upstream.Secrets
	DB       *store.DB
	Builtin  *server.MCPServer
	Version  string
	// Prompts returns Mullion's own prompts for a seat.
	Prompts func(context.Context, registry.Seat) []server.ServerPrompt

	OnListed func(pane string)           // a pane's agent has been given its tools
	OnChange func()                      // a status, a tool list or the stale panes changed
	OnCrash  func(server, reason string) // the user should be told
	OnCall   func()                      // the history grew
}

// A Gateway connects panes to servers.
type Gateway struct {
	config  Config
	pool    *upstream.Pool
	history *history

	mu       sync.Mutex // taken before any session's lock
	panes    map[string]*runningPane
	sessions map[*session]bool
}

type runningPane struct {
	holder
	relists bool
}

// A holder keeps the servers that are on for a seat from being stopped.
type holder struct {
	seat    registry.Seat
	defined []registry.Server
	held    map[string]*upstream.Server // by name
}

// hold swaps the servers held for the usable ones among defined. It returns
// a function that lets go of the former, so that one in both sets runs on.
func (h *holder) hold(pool *upstream.Pool, defined []registry.Server) (release func()) {
	former := h.held
	h.defined, h.held = defined, map[string]*upstream.Server{}
	for _, entry := range defined {
		if entry.Usable() {
			h.held[entry.Name] = pool.Acquire(h.seat, entry)
		}
	}
	return func() {
		for _, s := range former {
			s.Release(h.seat)
		}
	}
}

// New returns a gateway that follows the registry.
func New(config Config) *Gateway {
	if config.Prompts == nil {
		config.Prompts = func(context.Context, registry.Seat) []server.ServerPrompt { return nil }
	}
	if config.OnListed == nil {
		config.OnListed = func(string) {}
	}
	if config.OnChange == nil {
		config.OnChange = func() {}
	}
	if config.OnCrash == nil {
		config.OnCrash = func(string, string) {}
	}
	if config.OnCall == nil {
		config.OnCall = func() {}
	}
	g := &Gateway{
		config:   config,
		history:  newHistory(config.Secrets, config.OnCall),
		panes:    map[string]*runningPane{},
		sessions: map[*session]bool{},
	}
	g.pool = upstream.NewPool(upstream.Config{
		DB:       config.DB,
		Secrets:  config.Secrets,
		Version:  config.Version,
		OnChange: g.serversChanged,
		OnCrash:  config.OnCrash,
	})
	config.Registry.OnChange(g.registryChanged)
	return g
}

// Close stops every server, and waits until their processes are gone.
func (g *Gateway) Close() { g.pool.Close() }

// PaneStarted keeps a pane's servers, once started, running while it runs.
// relists says whether its agent acts on a change of the tool list.
func (g *Gateway) PaneStarted(seat registry.Seat, relists bool) {
	g.change(func() {
		pane := &runningPane{holder{seat: seat}, relists}
		pane.hold(g.pool, g.config.Registry.Servers(seat))
		g.dropPane(seat.Pane)
		g.panes[seat.Pane] = pane
	})
}

// PaneStopped stops the servers that no other running pane has on.
func (g *Gateway) PaneStopped(pane string) {
	g.change(func() { g.dropPane(pane) })
}

func (g *Gateway) dropPane(id string) {
	if pane := g.panes[id]; pane != nil {
		pane.hold(g.pool, nil)()
		delete(g.panes, id)
	}
}

// PromptsChanged tells every agent that [Config.Prompts] has a new answer.
func (g *Gateway) PromptsChanged() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for s := range g.sessions {
		s.mu.Lock()
		s.announce(upstream.Kinds[upstream.Prompts].Changed)
		s.mu.Unlock()
	}
}

// StalePanes returns the panes that must restart to see a tool that they have.
func (g *Gateway) StalePanes() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	var stale []string
	for s := range g.sessions {
		if pane := g.panes[s.seat.Pane]; pane != nil && (!pane.relists || s.isDeaf()) && s.missesTools() {
			stale = append(stale, s.seat.Pane)
		}
	}
	slices.Sort(stale)
	return slices.Compact(stale)
}

func (g *Gateway) registryChanged() {
	g.change(func() {
		// Everyone takes hold before anyone lets go: a server that passes from one pane to another runs on.
		var releases []func()
		for _, pane := range g.panes {
			releases = append(releases, pane.hold(g.pool, g.config.Registry.Servers(pane.seat)))
		}
		for s := range g.sessions {
			releases = append(releases, s.follow(g.config.Registry.Servers(s.seat)))
		}
		for _, release := range releases {
			release()
		}
	})
}

func (g *Gateway) serversChanged() {
	g.change(func() {
		for s := range g.sessions {
			s.review()
		}
	})
}

func (g *Gateway) change(apply func()) {
	defer g.config.OnChange()
	g.mu.Lock()
	defer g.mu.Unlock()
	apply()
}
