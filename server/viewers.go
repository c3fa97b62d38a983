package server

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"mullion/panes"
	"mullion/panes/terminal"
	"mullion/server/api"
	"mullion/server/rpc"
)

// detachKey is Ctrl+], as in telnet.
const detachKey = 0x1d

// viewers are the terminals attached to panes, one for a connection at most.
type viewers struct {
	mu        sync.Mutex
	bySession map[*session]*viewer
}

type viewer struct {
	pane     *panes.Pane // nil until attached
	terminal *terminal.Viewer
	tab      bool
	size     api.Size // a resize can overtake the request to attach
}

func (d *Daemon) serveViewers() error {
	d.viewers.bySession = map[*session]*viewer{}
	forUser(d, api.PaneAttach, onPane(d.attach))
	forUser(d, api.PaneRepaint, onPane(func(_ context.Context, _ *caller, pane *panes.Pane, _ api.PaneRef) (api.None, error) {
		pane.Terminal().Repaint()
		return api.None{}, nil
	}))
	rpc.On(&d.router, api.PaneResize, func(s *session, size api.Size) error {
		d.viewers.update(s, func(v *viewer) { v.size = size })
		return nil
	})
	return nil
}

func (d *Daemon) attach(ctx context.Context, c *caller, pane *panes.Pane, params api.AttachParams) (api.None, error) {
	if c.pane == pane {
		return api.None{}, fmt.Errorf("this command runs in %s, which cannot show itself; attach from another terminal", pane)
	}
	in, out, err := c.conn.Borrow()
	if err != nil {
		return api.None{}, err
	}
	options := terminal.AttachOptions{DetachKey: detachKey}
	if params.Tab {
		options.DetachKey = 0
	}
	attached := pane.Terminal().Attach(ctx, in, out, params.Cols, params.Rows, options)
	d.viewers.update(c.session, func(v *viewer) { v.pane, v.terminal, v.tab = pane, attached, params.Tab })
	d.panesChanged(pane.Workspace)
	<-attached.Done()
	d.viewers.update(c.session, func(v *viewer) { *v = viewer{} })
	d.panesChanged(pane.Workspace)
	return api.None{}, nil
}

func (vs *viewers) update(s *session, change func(*viewer)) {
	vs.mu.Lock()
	v := vs.bySession[s]
	if v == nil {
		v = &viewer{}
		vs.bySession[s] = v
		context.AfterFunc(s.conn.Context(), func() {
			vs.mu.Lock()
			defer vs.mu.Unlock()
			delete(vs.bySession, s)
		})
	}
	change(v)
	now := *v
	vs.mu.Unlock()
	if now.terminal != nil && now.size != (api.Size{}) {
		now.terminal.Resize(now.size.Cols, now.size.Rows)
	}
}

// show reports whether any terminal is attached to a pane of a workspace.
func (vs *viewers) show(workspaceID string) bool {
	vs.mu.Lock()
	defer vs.mu.Unlock()
	for _, v := range vs.bySession {
		if v.pane != nil && v.pane.Workspace == workspaceID {
			return true
		}
	}
	return false
}

func (vs *viewers) tabs(pane *panes.Pane) (pids []int) {
	vs.mu.Lock()
	defer vs.mu.Unlock()
	for s, v := range vs.bySession {
		if v.pane == pane && v.tab {
			pids = append(pids, s.pid)
		}
	}
	slices.Sort(pids)
	return pids
}
