package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"slices"
	"sync/atomic"

	"go.lsp.dev/protocol"

	"mullion/panes/proc"
	"mullion/server/api"
	"mullion/server/rpc"
	"mullion/server/workspace"
)

var errNotIntroduced = fmt.Errorf("a connection must begin with %q or %q, once", api.Hello, api.Initialize)

// A session is one connection.
type session struct {
	conn   *rpc.Conn
	pid    int
	caller atomic.Pointer[caller] // nil until it has introduced itself
}

// serve runs a connection until it or ctx ends.
func (d *Daemon) serve(ctx context.Context, socket *net.UnixConn) {
	defer socket.Close()
	pid, uid, err := proc.PeerOf(socket)
	if err != nil || uid != os.Getuid() {
		slog.Warn("refused a connection", "uid", uid, "error", err)
		return
	}
	defer d.lifetime.leave()
	if !d.lifetime.enter() {
		return
	}
	s := &session{conn: rpc.NewConn(socket), pid: pid}
	defer context.AfterFunc(ctx, s.conn.Close)()
	d.router.Serve(s.conn, s)
	s.conn.Wait()
}

func (d *Daemon) serveSessions() error {
	rpc.Handle(&d.router, api.Hello, d.hello)
	rpc.Handle(&d.router, api.Initialize, d.initialize)
	fromWindow(d, api.Initialized, func(window *workspace.Window, _ api.None) error {
		d.greet(window)
		return nil
	})
	fromWindow(d, api.WindowChanged, func(window *workspace.Window, options api.WindowOptions) error {
		window.SetOptions(options)
		return nil
	})
	fromWindow(d, api.FoldersChanged, func(window *workspace.Window, params protocol.DidChangeWorkspaceFoldersParams) error {
		defer d.greet(window)
		return window.ChangeFolders(paths(params.Event.Added), paths(params.Event.Removed))
	})
	forUser(d, api.DaemonStop, func(_ context.Context, c *caller, _ api.None) (api.None, error) {
		defer d.lifetime.stop()
		return api.None{}, c.conn.Outlive()
	})
	return nil
}

// greet tells a window how its workspace stands.
func (d *Daemon) greet(window *workspace.Window) {
	for _, greet := range d.onWindow {
		greet(window)
	}
}

func (d *Daemon) hello(_ context.Context, s *session, params api.HelloParams) (api.Daemon, error) {
	pane, err := d.paneOf(s.pid, params.Env)
	if err != nil {
		return api.Daemon{}, err
	}
	if !s.caller.CompareAndSwap(nil, &caller{daemon: d, session: s, pane: pane, cwd: params.Dir, env: params.Env}) {
		return api.Daemon{}, errNotIntroduced
	}
	return d.describe(), nil
}

func (d *Daemon) initialize(_ context.Context, s *session, params protocol.InitializeParams) (result protocol.InitializeResult, err error) {
	var options api.WindowOptions
	if len(params.InitializationOptions) > 0 {
		if err := protocol.Unmarshal(params.InitializationOptions, &options); err != nil {
			return result, fmt.Errorf("bad initializationOptions: %w", err)
		}
	}
	c := &caller{daemon: d, session: s}
	if c.pane, err = d.paneOf(s.pid, nil); err != nil {
		return result, err
	}
	if err := c.mustBeUser(); err != nil {
		return result, errors.Join(errors.New("this editor was started by an agent"), err)
	}
	folders, _ := params.WorkspaceFolders.Get()
	c.pane = nil // an editor started from a plain pane is not part of it
	c.window, err = d.workspaces.Join(s.conn, paths(folders), options)
	context.AfterFunc(s.conn.Context(), c.window.Leave)
	if err == nil && !s.caller.CompareAndSwap(nil, c) {
		err = errNotIntroduced
	}
	if err != nil {
		c.window.Leave()
		return result, err
	}
	result.ServerInfo = protocol.ServerInfo{Name: "mullion", Version: protocol.NewOptional(api.Version)}
	result.Capabilities.TextDocumentSync = &protocol.TextDocumentSyncOptions{OpenClose: new(true), Change: new(protocol.TextDocumentSyncKindIncremental)}
	return result, nil
}

// paths leaves out folders that are not on this machine's disk.
func paths(folders []protocol.WorkspaceFolder) []string {
	var paths []string
	for _, folder := range slices.DeleteFunc(folders, func(f protocol.WorkspaceFolder) bool { return !f.URI.IsFile() }) {
		paths = append(paths, folder.URI.FsPath())
	}
	return paths
}
