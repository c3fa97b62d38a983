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

	folders []string // only its connection's notifications change them, and those run in order

	set       *Set // its mu guards the rest
	workspace *Workspace
	options   api.WindowOptions
	gone      bool
}

// Workspace is the one that the window shows.
func (w *Window) Workspace() *Workspace {
	w.set.mu.Lock()
	defer w.set.mu.Unlock()
	return w.workspace
}

// Options are what the window last said of itself.
func (w *Window) Options() api.WindowOptions {
	w.set.mu.Lock()
	defer w.set.mu.Unlock()
	return w.options
}

// SetOptions also puts a focused window first among its workspace's.
func (w *Window) SetOptions(options api.WindowOptions) {
	w.set.mu.Lock()
	defer w.set.mu.Unlock()
	w.options = options
	ws := w.workspace
	if i := slices.Index(ws.windows, w); i > 0 && options.Focused {
		ws.windows = slices.Insert(slices.Delete(ws.windows, i, i+1), 0, w)
	}
}

// ChangeFolders takes the window's panes along to its new folders. A window without panes finds those of the folders.
func (w *Window) ChangeFolders(added, removed []string) error {
	removed = resolveAll(removed)
	kept := slices.DeleteFunc(slices.Clone(w.folders), func(folder string) bool { return slices.Contains(removed, folder) })
	w.folders = resolveAll(append(kept, added...))
	ws := w.Workspace()
	switch {
	case !w.set.hasPanes(ws.ID):
		return w.set.seat(w)
	case len(w.folders) == 0:
		// VS Code drops every folder just before it reloads as a workspace. The panes must be found by them again.
		return nil
	}
	return ws.setFolders(w.folders)
}

// Leave follows the end of the window's connection.
func (w *Window) Leave() {
	w.set.mu.Lock()
	defer w.set.mu.Unlock()
	w.gone = true
	w.unseat()
}

// unseat needs the Set's mu.
func (w *Window) unseat() {
	if ws := w.workspace; ws != nil {
		ws.windows = slices.DeleteFunc(ws.windows, func(other *Window) bool { return other == w })
	}
}

// Emit sends an event to each of some windows.
func Emit[P any](windows []*Window, event api.Event[P], params P) {
	for _, window := range windows {
		rpc.Emit(window.Conn, event, params)
	}
}
