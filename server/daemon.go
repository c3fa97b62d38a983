// Package server is the daemon. It owns all state and wires the parts together; each family of
// methods and tools has a file here that connects it to the rest.
package server

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/server"

	"mullion/panes"
	"mullion/panes/agent"
	"mullion/panes/mail"
	"mullion/server/api"
	"mullion/server/config"
	"mullion/server/gateway"
	"mullion/server/home"
	"mullion/server/registry"
	"mullion/server/registry/secrets"
	"mullion/server/rpc"
	"mullion/server/store"
	"mullion/server/tools"
	"mullion/server/workspace"
)

// A Daemon is the one per user.
type Daemon struct {
	dirs       home.Dirs
	db         *store.DB
	router     rpc.Router[*session]
	tools      *tools.Set
	settings   *settings
	profiles   *agent.Profiles
	mail       *mail.Office
	panes      *panes.Manager
	workspaces *workspace.Set
	registry   *registry.Registry
	gateway    *gateway.Gateway
	servers    serverState
	viewers    viewers
	lifetime   *lifetime

	// Families add to these while the daemon is being built.
	prompts      func(context.Context, registry.Seat) []server.ServerPrompt
	onDoctor     []func(context.Context, *caller) []api.Check
	onPaneClosed []func(*panes.Pane)
	onWindow     []func(*workspace.Window) // when a window is ready for events, or its folders change
	onShutdown   []func()                  // run last to first
}

func newDaemon(dirs home.Dirs, lifetime *lifetime) (*Daemon, error) {
	d := &Daemon{dirs: dirs, lifetime: lifetime, settings: &settings{path: filepath.Join(dirs.Config, "settings.json")}}
	for _, step := range []func() error{
		d.openStore,
		d.restorePanes,
		d.openRegistry,
		d.serveGateway,
		d.serveServers,
		d.serveSessions,
		d.serveSettings,
		d.servePanes,
		d.serveProjects,
		d.serveViewers,
		d.serveMail,
		d.serveSetup,
		d.serveEditor,
		d.serveBrowser,
		d.serveKnowledge,
		d.serveChanges,
		d.serveDoctor,
	} {
		if err := step(); err != nil {
			d.shutDown()
			return nil, err
		}
	}
	return d, nil
}

func (d *Daemon) openStore() (err error) {
	if d.db, err = store.Open(filepath.Join(d.dirs.State, "state.db")); err == nil {
		d.onShutdown = append(d.onShutdown, func() { d.db.Close() })
	}
	return err
}

func (d *Daemon) restorePanes() (err error) {
	d.profiles = agent.NewProfiles(filepath.Join(d.dirs.Config, "agents"),
		agent.Files{Read: config.Read, Decode: config.Decode, Set: config.Set, Write: config.Write})
	if d.mail, err = mail.NewOffice(store.TableOf[mail.Record](d.db, "mail"), d.settings.mailLimits); err != nil {
		return err
	}
	d.onShutdown = append(d.onShutdown, d.mail.Close)
	d.panes, err = panes.NewManager(panes.Config{
		Records:  store.TableOf[panes.Record](d.db, "panes"),
		Profiles: d.profiles,
		Mail:     d.mail,
		Observer: observer{d},
		Mullion:  d.dirs.Binary(),
		Dir:      d.dirs.State,
		InEditor: func(root string) bool { return d.workspaces.Shows(root) },
		Identity: func(id string) []string {
			return []string{home.PaneVar + "=" + id, home.SocketVar + "=" + d.dirs.Socket()}
		},
	})
	if err != nil {
		return err
	}
	d.workspaces, err = workspace.Restore(d.db, func(id string) bool { return len(d.panes.In(id)) > 0 })
	return err
}

// shutDown ends the agents first: they use everything else.
func (d *Daemon) shutDown() {
	if d.panes != nil {
		d.panes.Shutdown()
	}
	for _, step := range slices.Backward(d.onShutdown) {
		step()
	}
}

func (d *Daemon) describe() api.Daemon {
	return api.Daemon{
		Pid: os.Getpid(), Version: api.Version, Protocol: api.Protocol,
		Socket: d.dirs.Socket(), Binary: d.dirs.Binary(), Config: d.dirs.Config, Log: d.dirs.Log(),
	}
}

// tell shows a notice in the window of a workspace that the user was in last, if it has one.
func tell(ws *workspace.Workspace, notice api.Notice) {
	if window := ws.Window(); window != nil {
		rpc.Emit(window.Conn, api.NoticeShown, notice)
	}
}

// forAnyone handles a request that agents may make too. The handler applies their limits.
func forAnyone[P, R any](d *Daemon, method api.Request[P, R], handler func(context.Context, *caller, P) (R, error)) {
	rpc.Handle(&d.router, method, func(ctx context.Context, s *session, params P) (result R, err error) {
		c := s.caller.Load()
		if c == nil {
			return result, errNotIntroduced
		}
		if result, err = handler(ctx, c, params); err != nil || c.agent() == nil {
			return result, err
		}
		return withoutKeys(d.registry.Secrets(), result)
	})
}

// withoutKeys keeps from an agent the keys that a result quotes from a screen, a message or a memory.
func withoutKeys[R any](known *secrets.Store, result R) (redacted R, err error) {
	text, err := json.Marshal(result, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return redacted, err
	}
	clean := known.RedactKeys(string(text))
	if clean == string(text) {
		return result, nil
	}
	err = json.Unmarshal([]byte(clean), &redacted)
	return redacted, err
}

// forUser handles a request that is refused to agents.
func forUser[P, R any](d *Daemon, method api.Request[P, R], handler func(context.Context, *caller, P) (R, error)) {
	forAnyone(d, method, func(ctx context.Context, c *caller, params P) (result R, err error) {
		if err := c.mustBeUser(); err != nil {
			return result, err
		}
		return handler(ctx, c, params)
	})
}

// fromWindow handles a window's notification. Those are taken one at a time, so the handler must not wait.
func fromWindow[P any](d *Daemon, method api.Notification[P], handler func(*workspace.Window, P) error) {
	rpc.On(&d.router, method, func(s *session, params P) error {
		if c := s.caller.Load(); c != nil && c.window != nil {
			return handler(c.window, params)
		}
		return errNotIntroduced
	})
}
