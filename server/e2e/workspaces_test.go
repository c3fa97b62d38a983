package e2e

import (
	"slices"
	"sync/atomic"
	"testing"

	"mullion/panes/proc/proctest"
	"mullion/server/api"
	"mullion/server/servertest"
)

// panesWindow connects a window. The function waits until the window shows just one pane.
func panesWindow(t *testing.T, d *servertest.Daemon) (*servertest.Editor, func(api.Pane)) {
	var shown atomic.Pointer[[]api.Pane]
	editor := d.Editor(servertest.OnEvent(api.PanesChanged, func(panes []api.Pane) { shown.Store(&panes) }))
	return editor, func(want api.Pane) {
		t.Helper()
		proctest.Await(t, "the window to show "+want.Name, func() bool {
			panes := shown.Load()
			return panes != nil && slices.EqualFunc(*panes, []api.Pane{want}, func(a, b api.Pane) bool { return a.ID == b.ID })
		})
	}
}

// VS Code in a browser does this when a second folder is added.
func TestPanesOutliveAWindowThatDropsItsFolderAndReloads(t *testing.T) {
	t.Parallel()
	d := servertest.Start(t)
	pane := d.Shell("cat")
	before := d.Editor()
	before.ChangeFolders(nil, []string{d.Dir})
	before.Conn.Close()
	_, awaitShown := panesWindow(t, d)
	awaitShown(pane)
}

func TestAWindowShowsThePanesOfAFolderThatIsAddedToIt(t *testing.T) {
	t.Parallel()
	d := servertest.Start(t)
	pane := d.Shell("cat")
	editor, awaitShown := panesWindow(t, d.In(t.TempDir()))
	editor.ChangeFolders([]string{d.Dir}, nil)
	awaitShown(pane)
}
