package e2e

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"mullion/panes/agent"
	"mullion/panes/git/gittest"
	"mullion/server/servertest"
)

func TestADamagedSecretsFileStopsOnlyTheServersThatNeedIt(t *testing.T) {
	t.Parallel()
	d := servertest.Start(t)
	installEverything(t, d)
	d.Must("server", "on", "everything")
	d.Must("server", "add", "keyed", "--no-check", "--env", "KEY=a-kept-key", "--", "true")
	d.Stop()
	const damaged = `{"values": {"a-kept`
	gittest.Write(t, d.Dirs.State, "secrets.json", damaged)

	mentions(t, d.MCP(d.Shell("cat")).Call("everything_echo", servertest.Args{"message": "still here"}), "still here")
	mentions(t, listedServers(d)[1].Error, "secrets.json is damaged")
	d.Refuses("secrets.json is damaged", "server", "add", "more", "--no-check", "--env", "KEY=a-new-key", "--", "true")
	if now := gittest.Read(t, d.Dirs.State, "secrets.json"); now != damaged {
		t.Errorf("it was rewritten as %s", now)
	}
}

func TestADeletedWorktreeHarmsNoOtherPane(t *testing.T) {
	t.Parallel()
	d := servertest.Start(t).In(gittest.Repo(t, "shop", "a.go", "package a"))
	rex, stranded := d.Fake(), d.Fake("--branch", "fix")
	if err := os.RemoveAll(stranded.Cwd); err != nil {
		t.Fatal(err)
	}
	d.Refuses("its folder is gone", "pane", "restart", stranded.Name)
	if now := d.Now(stranded.Pane); now.Pid != stranded.Pid {
		t.Errorf("a restart that could not work ended the agent: %+v", now)
	}
	mentions(t, d.MCP(rex.Pane).Call("git_overview", nil), "fix", "gone")

	d.Kill()
	d.Refuses("its folder is gone", "pane", "resume")
	d.AwaitState(rex.Pane, agent.Idle)
	d.Must("pane", "close", stranded.Name)
	mentions(t, gittest.Read(t, d.Fake("--branch", "fix").Cwd, "a.go"), "package a")
}

func TestPanesOutliveTheFolderThatMullionCameIn(t *testing.T) {
	t.Parallel()
	d := servertest.New(t)
	old := *d
	old.Binary = filepath.Join(filepath.Dir(d.Dir), "mullion-of-an-old-extension")
	if err := errors.Join(os.Remove(d.Dirs.Binary()), os.Link(d.Binary, old.Binary)); err != nil {
		t.Fatal(err)
	}
	rex := old.Fake()
	if err := os.Remove(old.Binary); err != nil {
		t.Fatal(err)
	}
	// The agent confirms a message by a hook.
	d.Must("pane", "restart", "1")
	d.AwaitState(rex.Pane, agent.Idle)
	mentions(t, d.Must("pane", "send", "1", "after the update"), "delivered")
	d.Binary = d.Dirs.Binary()
	mentions(t, d.As(rex.Pane).Bridge().Call("list_panes", nil), `"you":true`)
}
