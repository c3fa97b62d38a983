package workspace

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mullion/panes/git/gittest"
	"mullion/server/api"
	"mullion/server/store"
)

// A fixture is a Set in which any workspace can be given panes.
type fixture struct {
	*Set
	t         *testing.T
	db        *store.DB
	withPanes map[string]bool
}

func newFixture(t *testing.T) *fixture {
	db, err := store.Open(filepath.Join(t.TempDir(), "state.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	f := &fixture{t: t, db: db, withPanes: map[string]bool{}}
	f.restart()
	return f
}

func (f *fixture) restart() {
	var err error
	if f.Set, err = Restore(f.db, func(id string) bool { return f.withPanes[id] }); err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) window(folders ...string) *Window {
	window, err := f.Join(nil, folders, api.WindowOptions{})
	if err != nil {
		f.t.Fatal(err)
	}
	return window
}

func (f *fixture) add(window *Window, folders ...string) {
	if err := window.ChangeFolders(folders, nil); err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) remove(window *Window, folders ...string) {
	if err := window.ChangeFolders(nil, folders); err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) command(dir string) *Workspace {
	ws, err := f.Holding(f.t.Context(), dir)
	if err != nil {
		f.t.Fatal(err)
	}
	return ws
}

func (f *fixture) openPane(ws *Workspace) *Workspace {
	if err := ws.Save(); err != nil {
		f.t.Fatal(err)
	}
	f.withPanes[ws.ID] = true
	return ws
}

func TestPanesFollowAWindowWhoseFoldersChange(t *testing.T) {
	f := newFixture(t)
	app, docs := gittest.Repo(t, "app", "a", ""), gittest.Repo(t, "docs", "a", "")
	ws := f.openPane(f.command(app))
	first := f.window(app)
	if first.Workspace() != ws {
		t.Fatal("a window does not see the panes that a command opened in its folder")
	}
	if other := f.window(docs, app); other.Workspace() == ws {
		t.Error("a second window took the workspace of the first")
	} else {
		other.Leave()
	}
	first.Leave()
	reloaded := f.window(app, docs)
	if reloaded.Workspace() != ws {
		t.Fatal("adding a folder lost the panes")
	}
	f.remove(reloaded, app)
	f.restart()
	if got := f.command(docs); got.ID != ws.ID || !slices.Equal(got.Folders(), []string{docs}) {
		t.Errorf("after a restart the workspace has %q", got.Folders())
	}
}

func TestPanesAreFoundByAFolderThatTheirWindowDroppedLast(t *testing.T) {
	f := newFixture(t)
	app, docs, site := gittest.Repo(t, "app", "a", ""), gittest.Repo(t, "docs", "a", ""), gittest.Repo(t, "site", "a", "")
	first := f.window(app)
	ws := f.openPane(first.Workspace())
	f.remove(first, app)
	first.Leave()
	reloaded := f.window(app, docs)
	if reloaded.Workspace() != ws {
		t.Fatal("the panes were lost on the way to a workspace")
	}
	f.remove(reloaded, app, docs)
	f.add(reloaded, site)
	if got := ws.Folders(); reloaded.Workspace() != ws || !slices.Equal(got, []string{site}) {
		t.Errorf("with every folder replaced, the panes' workspace has %q", got)
	}
}

func TestAWindowWithoutPanesFindsThoseOfAFolderThatItGains(t *testing.T) {
	f := newFixture(t)
	app := gittest.Repo(t, "app", "a", "")
	ws := f.openPane(f.command(app))
	window, bystander, closed := f.window(), f.window(), f.window()
	closed.Leave()
	f.add(closed, app)
	f.add(window, app)
	if window.Workspace() != ws || !slices.Equal(ws.Windows(), []*Window{window}) {
		t.Errorf("the folder's panes are shown by %v", ws.Windows())
	}
	if empty := bystander.Workspace(); len(empty.Folders()) > 0 || !slices.Equal(empty.Windows(), []*Window{bystander}) {
		t.Errorf("another empty window now has %q, with %v", empty.Folders(), empty.Windows())
	}
	opening := bystander.Workspace()
	if f.add(bystander, t.TempDir()); bystander.Workspace() != opening {
		t.Error("a window that found no panes left the workspace where its first may be opening")
	}
}

func TestACommandTakesTheNearestKnownWorkspace(t *testing.T) {
	f := newFixture(t)
	app := gittest.Repo(t, "app", "web/a", "", "web-admin/a", "")
	worktree := filepath.Join(filepath.Dir(app), "feature")
	gittest.Run(t, app, "worktree", "add", "-b", "feature", worktree)
	if above := f.command(filepath.Dir(app)); f.command(app) == above {
		t.Error("a command that opened nothing made its folder a workspace")
	}
	whole, web := f.window(app).Workspace(), f.window(filepath.Join(app, "web")).Workspace()
	if f.command(filepath.Join(app, "web")) != web || f.command(filepath.Join(app, "web-admin")) != whole {
		t.Error("the nearest folder did not win")
	}
	if own := f.window(worktree).Workspace(); f.command(worktree) != own {
		t.Error("a worktree's own window did not win")
	}
}

func TestReposAreFoundByNameOrPathAndOnlyInside(t *testing.T) {
	f := newFixture(t)
	app, twin, outside := gittest.Repo(t, "app", "a", ""), gittest.Repo(t, "app", "a", ""), gittest.Repo(t, "outside", "a", "")
	api := gittest.Repo(t, "api", "a", "")
	ws := f.window(app, twin, filepath.Dir(api)).Workspace()
	for repo, want := range map[string]string{"": app, "API": api, twin: twin} {
		if got, err := ws.Dir(t.Context(), repo); got != want {
			t.Errorf("Dir(%q) = %q, %v", repo, got, err)
		}
	}
	for repo, want := range map[string]string{"app": "several repos", outside: "has no repo", app + "/../..": "has no repo"} {
		if _, err := ws.Dir(t.Context(), repo); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Dir(%q) = %v, want %q", repo, err, want)
		}
	}
}

func TestTheWindowInUseComesFirst(t *testing.T) {
	f := newFixture(t)
	folder := t.TempDir()
	first, second := f.window(folder), f.window(folder)
	first.SetOptions(api.WindowOptions{Focused: true})
	second.SetOptions(api.WindowOptions{Light: true})
	if got := second.Workspace().Windows(); !slices.Equal(got, []*Window{first, second}) {
		t.Errorf("windows are %v", got)
	}
}
