package server

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mullion/panes"
	"mullion/server/api"
	"mullion/server/registry"
	"mullion/server/rpc"
	"mullion/server/workspace"
)

// serverState is what the methods on MCP servers keep between requests.
type serverState struct {
	logins      logins
	callWatches callWatches
}

func (d *Daemon) serveServers() error {
	forAnyone(d, api.ServerList, d.listServers)
	forUser(d, api.ServerSwitch, d.switchServer)
	forUser(d, api.ServerTrust, func(ctx context.Context, c *caller, params api.TrustParams) (api.Server, error) {
		seat, err := c.seat(ctx, params.ServerPlace)
		if err != nil {
			return api.Server{}, err
		}
		return d.serverAfter(d.registry.Trust(seat, params.Name, params.Digest), seat, params.Name, registry.ScopeRepo)
	})
	forUser(d, api.ServerKeys, func(ctx context.Context, c *caller, params api.KeysParams) (api.Server, error) {
		seat, err := c.seat(ctx, params.ServerPlace)
		if err != nil {
			return api.Server{}, err
		}
		return d.serverAfter(d.registry.SetKeys(seat, params.Name, params.Scope, params.Values), seat, params.Name, params.Scope)
	})
	forUser(d, api.ServerRemove, onServer(d.removeServer))
	forUser(d, api.ServerRestart, onServer(func(ctx context.Context, seat registry.Seat, s registry.Server) (api.Server, error) {
		if err := unusable(s); err != nil {
			return api.Server{}, err
		}
		return d.describeStarted(seat, s, d.gateway.Restart(ctx, seat, s))
	}))
	forUser(d, api.ServerLog, func(ctx context.Context, c *caller, ref api.ServerRef) ([]api.ServerLogLine, error) {
		// A server that failed to install has a log too.
		if lines := d.gateway.Log(ref.Name); len(lines) > 0 {
			return lines, nil
		}
		_, _, err := c.findServer(ctx, ref)
		return nil, err
	})
	forUser(d, api.ServerCalls, d.listCalls)
	d.serveInstalls()
	d.serveLogins()

	d.registry.OnChange(d.serversChanged)
	d.onDoctor = append(d.onDoctor, d.serverChecks)
	d.onPaneClosed = append(d.onPaneClosed, d.forgetPaneServers)
	return nil
}

// seat finds a place. An agent's own is its pane.
func (c *caller) seat(ctx context.Context, place api.ServerPlace) (registry.Seat, error) {
	c.daemon.registry.Refresh() // a script may have written a file a moment ago
	if place.Pane != "" {
		pane, err := c.findPane(ctx, place.Pane)
		if err != nil {
			return registry.Seat{}, err
		}
		return seatOf(pane), nil
	}
	if agent := c.agent(); agent != nil {
		return seatOf(agent), nil
	}
	at, err := c.place(ctx, place.Repo)
	return registry.Seat{Project: at.Project, Checkout: at.Root}, err
}

// onServer finds the server that a request names.
func onServer[R any](handler func(context.Context, registry.Seat, registry.Server) (R, error)) func(context.Context, *caller, api.ServerRef) (R, error) {
	return func(ctx context.Context, c *caller, ref api.ServerRef) (result R, err error) {
		seat, s, err := c.findServer(ctx, ref)
		if err != nil {
			return result, err
		}
		return handler(ctx, seat, s)
	}
}

func (c *caller) findServer(ctx context.Context, ref api.ServerRef) (registry.Seat, registry.Server, error) {
	seat, err := c.seat(ctx, ref.ServerPlace)
	if err != nil {
		return seat, registry.Server{}, err
	}
	c.daemon.registry.RetrySecrets()
	s, err := c.daemon.registry.Server(seat, ref.Name, ref.Scope)
	return seat, s, err
}

// unusable says why a server cannot be started, whatever its switches say.
func unusable(s registry.Server) error {
	switch {
	case s.Problem != "":
		return errors.New(s.Problem)
	case s.Untrusted:
		return fmt.Errorf("%s comes from the repo and is not trusted; see it with `mullion server trust %[1]s`", s.Name)
	}
	return nil
}

func (d *Daemon) switchServer(ctx context.Context, c *caller, params api.SwitchParams) (switched api.Switched, err error) {
	seat, s, err := c.findServer(ctx, api.ServerRef{ServerPlace: params.ServerPlace, Name: params.Name})
	if err != nil {
		return switched, err
	}
	choice := registry.Choice{Server: s.Name, Scope: registry.ScopeProject, On: params.On}
	if params.Everywhere {
		choice.Scope = registry.ScopeEverywhere
	} else if seat.Pane != "" {
		choice.Scope = registry.ScopePane
	}
	if params.Tool != "" {
		if choice.Tool, err = d.toolNamed(ctx, seat, s, params.Tool); err != nil {
			return switched, err
		}
	}
	if switched.Server, err = d.serverAfter(d.registry.Switch(seat, choice), seat, s.Name, ""); err != nil {
		return switched, err
	}
	ws, err := c.workspace(ctx)
	if err == nil {
		switched.Restarts = d.stalePanes(c, ws)
	}
	return switched, err
}

// toolNamed takes a tool's own name or the one that agents see. A misspelt one would leave the tool on unnoticed.
func (d *Daemon) toolNamed(ctx context.Context, seat registry.Seat, s registry.Server, name string) (string, error) {
	if slices.Contains(s.OffTools, name) {
		return name, nil
	}
	if err := unusable(s); err != nil {
		return "", err
	}
	status := d.gateway.Status(seat, s)
	if len(status.Tools) == 0 {
		if status = d.gateway.Validate(ctx, seat, s); status.Error != "" {
			return "", fmt.Errorf("%s could not list its tools: %s", s.Name, status.Error)
		}
	}
	var names []string
	for _, tool := range status.Tools {
		if tool.Name == name || tool.Listed == name {
			return tool.Name, nil
		}
		names = append(names, tool.Name)
	}
	return "", fmt.Errorf("%s has no tool %.100q; it has: %s", s.Name, name, strings.Join(names, ", "))
}

func (d *Daemon) removeServer(_ context.Context, seat registry.Seat, s registry.Server) (api.Server, error) {
	described := d.describeServer(seat, s)
	if err := d.registry.Remove(seat, s.Name, s.Scope); err != nil {
		return described, err
	}
	return described, d.forgetServer(s)
}

// forgetServer drops a removed server's login, unless a definition that is left has the same one.
func (d *Daemon) forgetServer(s registry.Server) error {
	if d.registry.Shares(s) {
		return nil
	}
	return d.gateway.Forget(s)
}

func (d *Daemon) forgetPaneServers(pane *panes.Pane) {
	seat := seatOf(pane)
	var own []registry.Server
	for _, name := range d.registry.Defined(seat, registry.ScopePane) {
		if s, err := d.registry.Server(seat, name, registry.ScopePane); err == nil {
			own = append(own, s)
		}
	}
	err := d.registry.ForgetPane(pane.ID)
	for _, s := range own {
		err = errors.Join(err, d.forgetServer(s))
	}
	if err != nil {
		observer{d}.Warn(pane, "The closed pane's servers were not all removed: "+err.Error())
	}
}

// serversChanged never blocks.
func (d *Daemon) serversChanged() {
	for _, window := range d.workspaces.Windows() {
		rpc.Refresh(window.Conn, api.ServersChanged, func() api.None { return api.None{} })
	}
}

func (d *Daemon) serverCrashed(name, reason string) {
	workspace.Emit(d.workspaces.Windows(), api.ServerCrashed, api.ServerCrash{Name: name, Reason: reason})
}
