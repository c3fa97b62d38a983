package server

import (
	"context"
	"sync"

	"mullion/server/api"
	"mullion/server/gateway"
	"mullion/server/rpc"
)

// callWatches are the connections to tell of the next tool call. Each is told once and asks again
// at its own pace, so a busy agent costs a window nothing.
type callWatches struct {
	mu    sync.Mutex
	conns map[*rpc.Conn]bool
}

// callRecorded never blocks.
func (d *Daemon) callRecorded() {
	w := &d.servers.callWatches
	w.mu.Lock()
	conns := w.conns
	w.conns = nil
	w.mu.Unlock()
	for conn := range conns {
		rpc.Emit(conn, api.CallsChanged, api.None{})
	}
}

func (w *callWatches) add(conn *rpc.Conn) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.conns == nil {
		w.conns = map[*rpc.Conn]bool{}
	}
	w.conns[conn] = true
}

// listCalls leaves out the open panes of other workspaces.
func (d *Daemon) listCalls(ctx context.Context, c *caller, params api.CallsParams) (calls []api.ToolCall, err error) {
	ws, err := c.workspace(ctx)
	if err != nil {
		return nil, err
	}
	filter := gateway.HistoryFilter{Server: params.Server}
	if params.Pane != "" {
		pane, err := c.findPane(ctx, params.Pane)
		if err != nil {
			return nil, err
		}
		filter.Pane = pane.ID
	}
	if params.Watch {
		d.servers.callWatches.add(c.conn)
	}
	for _, call := range d.gateway.History(filter) {
		if pane := d.panes.Get(call.Pane); pane == nil {
			calls = append(calls, api.ToolCall{Call: call})
		} else if pane.Workspace == ws.ID || filter.Pane != "" {
			calls = append(calls, api.ToolCall{Call: call, PaneName: pane.Name()})
		}
		if len(calls) == params.Limit && params.Limit > 0 {
			break
		}
	}
	return calls, nil
}
