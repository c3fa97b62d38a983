package server

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"mullion/panes"
	"mullion/panes/agent"
	"mullion/server/api"
	"mullion/server/rpc"
	"mullion/server/tools"
	"mullion/server/workspace"
)

// maxTyped bounds the keys of one PaneType.
const maxTyped = 1 << 20

func (d *Daemon) servePanes() error {
	forAnyone(d, api.PaneOpen, func(ctx context.Context, c *caller, wish api.OpenParams) ([]api.Pane, error) {
		opened, err := d.openPanes(ctx, c, c.agent(), wish)
		return d.describePanes(opened), err
	})
	forAnyone(d, api.PaneList, d.onAllPanes(func(context.Context, *caller, []*panes.Pane) error { return nil }))
	forUser(d, api.PaneStopAll, d.onAllPanes(func(_ context.Context, _ *caller, all []*panes.Pane) error {
		panes.StopAll(all)
		return nil
	}))
	forUser(d, api.PaneResumeAll, d.onAllPanes(func(ctx context.Context, c *caller, all []*panes.Pane) error {
		return panes.Resume(ctx, all, c.environ())
	}))
	forAnyone(d, api.PaneRead, onPane(func(_ context.Context, _ *caller, pane *panes.Pane, params api.ReadParams) (api.PaneText, error) {
		return api.PaneText{Text: pane.Terminal().Text(params.Lines)}, nil
	}))
	forAnyone(d, api.PaneExplain, onPane(func(_ context.Context, _ *caller, pane *panes.Pane, _ api.PaneRef) (api.Explanation, error) {
		return pane.Explain(), nil
	}))
	forUser(d, api.PaneRename, onPane(func(_ context.Context, _ *caller, pane *panes.Pane, params api.RenameParams) (api.Pane, error) {
		return d.after(pane.Rename(params.Name), pane)
	}))
	forUser(d, api.PaneRestart, onPane(func(ctx context.Context, c *caller, pane *panes.Pane, params api.RestartParams) (api.Pane, error) {
		return d.after(pane.Restart(ctx, c.environ(), params.Force), pane)
	}))
	forAnyone(d, api.PaneClose, onPane(func(ctx context.Context, c *caller, pane *panes.Pane, params api.CloseParams) (api.Closed, error) {
		note, err := d.closePane(ctx, pane, c.agent(), params.Force)
		return api.Closed{Note: note}, err
	}))
	forUser(d, api.PaneType, onPane(typeKeys))
	forAnyone(d, api.PaneWait, onPane(func(ctx context.Context, _ *caller, pane *panes.Pane, params api.WaitParams) (api.Pane, error) {
		return d.after(awaitStates(ctx, pane, params), pane)
	}))
	forAnyone(d, api.Hook, func(_ context.Context, c *caller, params api.HookParams) (api.None, error) {
		if agent := c.agent(); agent != nil { // a one-time entry runs in a plain terminal too
			agent.Hook(params.Event, params.Payload)
		}
		return api.None{}, nil
	})
	d.onWindow = append(d.onWindow, d.showPanes)
	d.tools.AddPanes(tools.Panes{
		Manager: d.panes, Agents: d.listAgents, Close: d.closePane,
		Open: func(ctx context.Context, opener *panes.Pane, wish panes.Wish) ([]*panes.Pane, error) {
			return d.openPanes(ctx, &caller{daemon: d, pane: opener, cwd: opener.Dir}, opener, wish)
		},
	})
	return nil
}

// onPane finds the pane that a request names.
func onPane[P interface{ Ref() string }, R any](handler func(context.Context, *caller, *panes.Pane, P) (R, error)) func(context.Context, *caller, P) (R, error) {
	return func(ctx context.Context, c *caller, params P) (result R, err error) {
		pane, err := c.findPane(ctx, params.Ref())
		if err != nil {
			return result, err
		}
		return handler(ctx, c, pane, params)
	}
}

// onAllPanes acts on the panes of the caller's workspace, and describes them afterwards.
func (d *Daemon) onAllPanes(act func(context.Context, *caller, []*panes.Pane) error) func(context.Context, *caller, api.None) ([]api.Pane, error) {
	return func(ctx context.Context, c *caller, _ api.None) ([]api.Pane, error) {
		ws, err := c.workspace(ctx)
		if err != nil {
			return nil, err
		}
		all := d.panes.In(ws.ID)
		err = act(ctx, c, all)
		return d.describePanes(all), err
	}
}

// openPanes opens panes for the user or, with an opener, for an agent.
func (d *Daemon) openPanes(ctx context.Context, c *caller, opener *panes.Pane, wish panes.Wish) ([]*panes.Pane, error) {
	ws, err := c.workspace(ctx)
	if err != nil {
		return nil, err
	}
	req := panes.Request{Wish: wish, Workspace: ws.ID, Opener: opener, Env: c.environ(), SetUp: d.setUpOf}
	if req.Dir, err = c.dir(ctx, wish.Repo); err != nil {
		return nil, err
	}
	if opener != nil {
		if ws.Window() == nil && !d.viewers.show(ws.ID) {
			return nil, errors.New("this workspace is not on screen, so the user would not see a new pane; do the work yourself, or wait until the user is back")
		}
		settings, err := d.settings.get()
		if err != nil {
			return nil, err
		}
		req.MaxHelpers = settings.MaxAgentPanes
	}
	window := ws.Window()
	if c.window != nil {
		window = c.window
	}
	req.Light = window != nil && window.Options().Light
	if err := ws.Save(); err != nil {
		return nil, err
	}
	opened, err := d.panes.Open(ctx, req)
	if window != nil && c.window == nil {
		for _, pane := range d.describePanes(opened) {
			rpc.Emit(window.Conn, api.PaneOpened, pane)
		}
	}
	return opened, err
}

// closePane also passes the note on to the user, when it was an agent that closed the pane.
func (d *Daemon) closePane(ctx context.Context, pane, by *panes.Pane, force bool) (note string, err error) {
	note, err = pane.Close(ctx, by, force)
	if note != "" && by != nil {
		tell(d.workspaces.Get(pane.Workspace), api.Notice{Text: fmt.Sprintf("%s closed %s. %s", by.Name(), pane.Name(), note)})
	}
	return note, err
}

func typeKeys(ctx context.Context, _ *caller, pane *panes.Pane, params api.TypeParams) (api.None, error) {
	switch {
	case len(params.Keys) > maxTyped:
		return api.None{}, fmt.Errorf("that is %d bytes, and at most %d can be typed at once", len(params.Keys), maxTyped)
	case !pane.Running():
		return api.None{}, fmt.Errorf("%s has exited; restart it first", pane)
	}
	return api.None{}, pane.Terminal().Type(ctx, params.Keys)
}

func awaitStates(ctx context.Context, pane *panes.Pane, params api.WaitParams) error {
	states := params.States
	possible := []agent.State{agent.Idle, agent.Starting, agent.Busy, agent.Blocked, agent.Unknown, agent.Exited}
	if pane.Plain {
		possible = []agent.State{agent.Exited, agent.Starting, agent.Running}
	}
	for _, state := range states {
		if !slices.Contains(possible, state) {
			return fmt.Errorf("%s is never %.50q; wait for one of %v", pane, state, possible)
		}
	}
	if len(states) == 0 {
		states = possible[:1]
	}
	timeout := time.Duration(params.Milliseconds) * time.Millisecond
	if timeout != 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	err := pane.Await(ctx, states...)
	if errors.Is(err, context.DeadlineExceeded) {
		now := pane.Explain()
		if now.State == agent.Idle && now.WhyWaiting != "" {
			now.Why = "a message waits: " + now.WhyWaiting
		}
		return fmt.Errorf("timed out after %s: %s is %s (%s)", timeout, pane, now.State, now.Why)
	}
	return err
}

func (d *Daemon) after(err error, pane *panes.Pane) (api.Pane, error) {
	return d.describePanes([]*panes.Pane{pane})[0], err
}

func (d *Daemon) describePanes(all []*panes.Pane) []api.Pane {
	described := make([]api.Pane, len(all))
	mixed := slices.ContainsFunc(all, func(pane *panes.Pane) bool { return pane.Place.Project != all[0].Place.Project })
	for i, pane := range all {
		described[i] = api.Pane{Info: pane.Info(), Tabs: d.viewers.tabs(pane)}
		if mixed {
			described[i].Project = pane.Place.Name()
		}
	}
	return described
}

// panesChanged brings a workspace's windows up to date. It never blocks.
func (d *Daemon) panesChanged(workspaceID string) {
	for _, window := range d.workspaces.Get(workspaceID).Windows() {
		d.showPanes(window)
	}
}

func (d *Daemon) showPanes(window *workspace.Window) {
	rpc.Refresh(window.Conn, api.PanesChanged, func() []api.Pane { return d.describePanes(d.panes.In(window.Workspace().ID)) })
}
