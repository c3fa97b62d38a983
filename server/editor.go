package server

import (
	"context"
	"strings"
	"sync"

	"go.lsp.dev/protocol"

	"mullion/panes"
	"mullion/server/api"
	"mullion/server/tools"
	"mullion/server/workspace"
)

func (d *Daemon) serveEditor() error {
	fromWindow(d, api.DocumentOpened, func(window *workspace.Window, params protocol.DidOpenTextDocumentParams) error {
		window.Documents.Open(params)
		return nil
	})
	fromWindow(d, api.DocumentChanged, func(window *workspace.Window, params protocol.DidChangeTextDocumentParams) error {
		return window.Documents.Change(params)
	})
	fromWindow(d, api.DocumentClosed, func(window *workspace.Window, params protocol.DidCloseTextDocumentParams) error {
		window.Documents.Close(params)
		return nil
	})
	forUser(d, api.SelectionSend, onPane(d.sendSelection))

	var arrivals arrivals
	d.onWindow = append(d.onWindow, arrivals.announce)
	d.tools.AddEditor(tools.Editor{NextWindow: arrivals.next})
	return nil
}

// sendSelection words the selection for its reader, whose folder and worktree decide how the file is named.
func (d *Daemon) sendSelection(ctx context.Context, _ *caller, pane *panes.Pane, params api.SelectionParams) (api.Receipt, error) {
	snapshot, err := tools.Caller{Pane: pane, Workspace: d.workspaces.Get(pane.Workspace)}.Look(ctx)
	if err != nil {
		return api.Receipt{}, err
	}
	selection, err := snapshot.Selection()
	if err != nil {
		return api.Receipt{}, err
	}
	return pane.Send(ctx, nil, strings.TrimSpace(params.Text+"\n\n"+selection), true), nil
}

// arrivals wakes those who wait for a window to come back.
type arrivals struct {
	mu      sync.Mutex
	arrived chan struct{}
}

func (a *arrivals) next() <-chan struct{} {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.arrived == nil {
		a.arrived = make(chan struct{})
	}
	return a.arrived
}

func (a *arrivals) announce(*workspace.Window) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.arrived != nil {
		close(a.arrived)
		a.arrived = nil
	}
}
