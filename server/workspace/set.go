package workspace

import (
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"strings"
	"sync"

	"mullion/editorctx"
	"mullion/panes/git"
	"mullion/server/api"
	"mullion/server/rpc"
	"mullion/server/store"
)

// A Set is all the workspaces. One is known while it has a window or a pane.
type Set struct {
	stored   store.Table[[]string]
	hasPanes func(id string) bool

	mu   sync.Mutex
	byID map[string]*Workspace
}

// Restore reads the stored workspaces, and forgets those that no longer have panes.
func Restore(db *store.DB, hasPanes func(id string) bool) (*Set, error) {
	s := &Set{stored: store.TableOf[[]string](db, "workspaces"), hasPanes: hasPanes, byID: map[string]*Workspace{}}
	stored, err := s.stored.All()
	for id, folders := range stored {
		if hasPanes(id) {
			s.Get(id).folders = folders
		} else if err := s.stored.Delete(id); err != nil {
			return nil, err
		}
	}
	return s, err
}

// Get returns the workspace that a pane names.
func (s *Set) Get(id string) *Workspace {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byID[id] == nil {
		s.byID[id] = &Workspace{ID: id, set: s}
	}
	return s.byID[id]
}

// Windows returns the windows of every workspace.
func (s *Set) Windows() []*Window {
	s.mu.Lock()
	defer s.mu.Unlock()
	var windows []*Window
	for _, ws := range s.byID {
		windows = append(windows, ws.windows...)
	}
	return windows
}

// Shows reports whether any window has a folder at or under root.
func (s *Set) Shows(root string) bool {
	return slices.ContainsFunc(s.Windows(), func(window *Window) bool {
		return slices.ContainsFunc(window.Workspace().Folders(), func(folder string) bool { return holds(root, folder) })
	})
}

func holds(root, dir string) bool {
	return strings.HasPrefix(dir+"/", strings.TrimSuffix(root, "/")+"/")
}

// known starts with the workspaces that have a window, and is otherwise in a fixed order.
func (s *Set) known() []*Workspace {
	s.mu.Lock()
	ids := slices.Sorted(maps.Keys(s.byID))
	s.mu.Unlock()
	var shown, hidden []*Workspace
	for _, id := range ids {
		if ws := s.Get(id); ws.Window() != nil {
			shown = append(shown, ws)
		} else if s.hasPanes(id) {
			hidden = append(hidden, ws)
		}
	}
	return append(shown, hidden...)
}

// Holding is the workspace of a command run in dir: the known one with the nearest root above it,
// or else that of dir's checkout.
func (s *Set) Holding(ctx context.Context, dir string) (*Workspace, error) {
	place, err := git.Locate(ctx, dir)
	if err != nil {
		return nil, err
	}
	dir = resolve(dir)
	var best *Workspace
	var bestScore int
	for _, ws := range s.known() {
		folders := len(ws.Folders())
		for i, root := range ws.Roots(ctx) {
			score := 2 * len(root)
			if i < folders {
				score++ // a worktree that has a window of its own belongs to that
			}
			if score > bestScore && holds(root, dir) {
				best, bestScore = ws, score
			}
		}
	}
	if best != nil {
		return best, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.exactly([]string{place.Root}), nil
}

// exactly finds or makes the workspace of just these folders. It needs mu.
func (s *Set) exactly(folders []string) *Workspace {
	for _, ws := range s.byID {
		if sameFolders(ws.folders, folders) {
			return ws
		}
	}
	ws := &Workspace{ID: rand.Text(), set: s, folders: folders}
	s.byID[ws.ID] = ws
	return ws
}

func sameFolders(a, b []string) bool { return len(a) == len(b) && shared(a, b) == len(a) }

func shared(a, b []string) (n int) {
	for _, folder := range a {
		if slices.Contains(b, folder) {
			n++
		}
	}
	return n
}

// Join puts a new window in the workspace of its folders.
func (s *Set) Join(conn *rpc.Conn, folders []string, options api.WindowOptions) (*Window, error) {
	window := &Window{Conn: conn, Documents: editorctx.NewDocuments(), set: s, folders: resolveAll(folders), options: options}
	return window, s.seat(window)
}

// seat moves a window to the workspace of its folders. Adding a folder can reload a window, so when none has
// just those folders, the window takes over one that no window shows and that has some of them.
func (s *Set) seat(window *Window) error {
	known := s.known()
	s.mu.Lock()
	if window.gone {
		s.mu.Unlock()
		return nil
	}
	folders := window.folders
	var ws *Workspace
	most := 0
	for _, candidate := range known {
		if sameFolders(candidate.folders, folders) {
			ws = candidate
			break
		}
		if n := shared(candidate.folders, folders); n > most && len(candidate.windows) == 0 {
			ws, most = candidate, n
		}
	}
	window.unseat()
	if own := window.workspace; ws == nil && own != nil && len(own.windows) == 0 {
		ws = own // a pane may be on its way there
	}
	if ws == nil {
		ws = s.exactly(folders)
	}
	window.workspace = ws
	ws.windows = slices.Insert(ws.windows, 0, window)
	s.mu.Unlock()
	return ws.setFolders(folders)
}

func (w *Workspace) setFolders(folders []string) error {
	w.set.mu.Lock()
	changed := !slices.Equal(w.folders, folders)
	w.folders = folders
	w.set.mu.Unlock()
	if changed && w.set.hasPanes(w.ID) {
		return w.Save()
	}
	return nil
}

// Save stores the workspace, which must come before any pane of it is stored.
func (w *Workspace) Save() error {
	folders := w.Folders()
	if stored, found, err := w.set.stored.Get(w.ID); err != nil || found && slices.Equal(stored, folders) {
		return err
	}
	return w.set.stored.Put(w.ID, folders)
}

func resolveAll(paths []string) []string {
	var resolved []string
	for _, path := range paths {
		if path = resolve(path); !slices.Contains(resolved, path) {
			resolved = append(resolved, path)
		}
	}
	return resolved
}
