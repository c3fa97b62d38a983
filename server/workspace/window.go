package workspace

import (
	"slices"

	"mullion/editorctx"
	"mullion/server/api"
	"mullion/server/rpc"
)

// A Window is a connected editor window.
type Window struct {
	Conn      *rpc.Conn
	Documents *editorctx.Documents
	Workspace *Workspace

	options api.WindowOptions // guarded by the Set's mu
}

// Options are what the window last said of itself.
func (w *Window) Options() api.WindowOptions {
	w.Workspace.set.mu.Lock()
	defer w.Workspace.set.mu.Unlock()
	return w.options
}

// SetOptions also puts a focused window first among its workspace's.
func (w *Window) SetOptions(options api.WindowOptions) {
	ws := w.Workspace
	ws.set.mu.Lock()
	defer ws.set.mu.Unlock()
	w.options = options
	if i := slices.Index(ws.windows, w); i > 0 && options.Focused {
		ws.windows = slices.Insert(slices.Delete(ws.windows, i, i+1), 0, w)
	}
}

// Leave follows the end of the window's connection.
func (w *Window) Leave() {
	ws := w.Workspace
	ws.set.mu.Lock()
	defer ws.set.mu.Unlock()
	ws.windows = slices.DeleteFunc(ws.windows, func(other *Window) bool { return other == w })
}

// Emit sends an event to each of some windows.
func Emit[P any](windows []*Window, event api.Event[P], params P) {
	for _, window := range windows {
		rpc.Emit(window.Conn, event, params)
	}
}
