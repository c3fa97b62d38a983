package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/creack/pty"

	"mullion/panes/agent"
	"mullion/panes/git/gittest"
	"mullion/panes/proc/proctest"
	"mullion/server/api"
	"mullion/server/servertest"
)

func namesOf(panes []api.Pane) (names []string) {
	for _, pane := range panes {
		names = append(names, pane.Name)
	}
	return names
}

func TestPlainTerminalFromOpenToClose(t *testing.T) {
	t.Parallel()
	d := servertest.Start(t)
	pane := d.With("GREETING=hello").Open("--agent", "shell")
	if pane.Number != 1 || pane.State != agent.Running || pane.Cwd != d.Dir || !proctest.Alive(pane.Pid) {
		t.Fatalf("opened %+v", pane)
	}
	d.Must("pane", "type", strings.ToUpper(pane.Name), "echo $GREETING-$((6*7)) $MULLION_PANE; seq 300\r")
	d.AwaitText(pane, "hello-42 "+pane.ID)
	d.AwaitText(pane, "\n300\n")
	if last := d.Must("pane", "read", "1", "--lines", "3"); !strings.HasPrefix(last, "299\n300\n") {
		t.Errorf("the last lines are %q", last)
	}

	restarted := servertest.JSON[api.Pane](d.With("GREETING=other"), "pane", "restart", "1")
	if restarted.Pid == pane.Pid || proctest.Alive(pane.Pid) {
		t.Errorf("restarted as %+v", restarted)
	}
	d.Must("pane", "type", "1", "echo again-$GREETING\r")
	d.AwaitText(pane, "again-hello")

	d.Must("pane", "close", "1")
	if len(d.Panes()) > 0 || proctest.Alive(restarted.Pid) {
		t.Error("the pane outlived closing")
	}
}

func TestNumbersAndNicknames(t *testing.T) {
	t.Parallel()
	d := servertest.Start(t)
	d.Must("pane", "open", "--agent", "shell", "--name", "Worker", "--count", "2", "--", "cat")
	d.Shell("cat")
	d.Must("pane", "close", "3")
	if next := d.Shell("cat"); next.Number != 4 {
		t.Errorf("a closed pane's number came back: %d", next.Number)
	}
	d.Must("pane", "rename", "4", "Żółw")
	d.Must("pane", "rename", "ŻÓŁW", "żółw")
	if got := namesOf(d.Panes()); !slices.Equal(got, []string{"Worker", "Worker-2", "żółw"}) {
		t.Errorf("nicknames are %q", got)
	}
	longest := strings.Repeat("ż", 32)
	d.Must("pane", "open", "--agent", "shell", "--name", longest, "--count", "2", "--", "cat")
	d.Must("pane", "close", strings.Repeat("ż", 30)+"-2")
	d.Refuses("pane 1 is already called Worker", "pane", "rename", "4", "worker")
	d.Refuses("pane 1 is already called Worker", "pane", "open", "--agent", "shell", "--name", "WORKER")
	for _, bad := range []string{"7", "", "a]\n[message from", "x\x1b[31m", "The User", strings.Repeat("x", 33)} {
		d.Refuses("cannot be a nickname", "pane", "rename", "4", bad)
	}
}

func TestBadPaneCommandsNameTheCauseAndLeaveNothing(t *testing.T) {
	t.Parallel()
	d := servertest.Start(t)
	pane := d.Shell("cat")
	for cause, args := range map[string][]string{
		"use one of 1 (" + pane.Name + ")": {"read", "9"},
		"npm install":                      {"open", "--agent", "claude"},
		"no agent CLI is installed":        {"open"},
		"codex":                            {"open", "--agent", "nobody"},
		"no-such-program":                  {"open", "--agent", "shell", "--", "no-such-program"},
		"takes no task":                    {"open", "--agent", "shell", "--task", "hi"},
		"at least 1":                       {"open", "--agent", "shell", "--count", "0"},
		"at most 256":                      {"open", "--agent", "shell", "--count", "9223372036854775807"},
		"has no repo":                      {"open", "--agent", "shell", "--repo", "elsewhere"},
		"--agent":                          {"open", "claude"},
		`did you mean "list"`:              {"lst"},
		"usage: mullion pane rename":       {"rename", "1"},
		"needs a terminal":                 {"attach", "1"},
		`never "idle"`:                     {"wait", "1", "--state", "idle"},
		"cannot be negative":               {"wait", "1", "--timeout", "-1s"},
		"goes after --":                    {"send", "1", "- a list"},
		"timed out after 1ms":              {"wait", "1", "--timeout", "1ms"},
	} {
		d.Refuses(cause, append([]string{"pane"}, args...)...)
	}
	if latin1 := filepath.Join(d.Dir, "caf\xe9"); os.Mkdir(latin1, 0o700) == nil { // macOS has no such names
		d.In(latin1).Refuses("not UTF-8", "pane", "open", "--agent", "shell")
	}
	if all := d.Panes(); len(all) != 1 || all[0].Pid != pane.Pid {
		t.Errorf("afterwards the panes are %+v", all)
	}
}

func TestExitedPaneKeepsItsOutput(t *testing.T) {
	t.Parallel()
	d := servertest.Start(t)
	folder := filepath.Join(d.Dir, "sub")
	gittest.Run(t, d.Dir, "init")
	gittest.Write(t, d.Dir, "sub/file", "")
	pane := d.In(folder).Shell("echo bye; exit 3")
	if ended := servertest.JSON[api.Pane](d, "pane", "wait", "1"); ended.ExitCode != 3 || ended.Cwd != folder {
		t.Errorf("it ended as %+v", ended)
	}
	d.AwaitText(pane, "bye")
	d.Refuses("restart it first", "pane", "type", "1", "x")
	d.Refuses("has exited", "pane", "wait", "1", "--state", "running")
	os.RemoveAll(folder)
	d.Refuses("its folder is gone", "pane", "restart", "1")
}

func TestCommandsFindTheirWorkspace(t *testing.T) {
	t.Parallel()
	d := servertest.Start(t)
	repo, other := gittest.Repo(t, "app", "src/a", ""), gittest.Repo(t, "other", "a", "")
	worktree := filepath.Join(t.TempDir(), "feature")
	gittest.Run(t, repo, "worktree", "add", "-b", "feature", worktree)
	if first := d.In(filepath.Join(repo, "src")).Open("--agent", "shell", "--name", "One", "--repo", "..", "--", "cat"); first.Cwd != repo {
		t.Errorf("opened %+v", first)
	}
	if second := d.In(worktree).Open("--agent", "shell", "--name", "Two", "--", "cat"); second.Branch != "feature" {
		t.Errorf("opened %+v", second)
	}
	d.In(other).Open("--agent", "shell", "--name", "One", "--", "cat")
	d.Stop()
	for dir, want := range map[string][]string{repo: {"One", "Two"}, worktree: {"One", "Two"}, other: {"One"}, d.Dir: nil} {
		if got := namesOf(d.In(dir).Panes()); !slices.Equal(got, want) {
			t.Errorf("in %s the panes are %q, want %q", dir, got, want)
		}
	}
}

func TestAttachRestoresTheScreenAndPassesKeysAndSizes(t *testing.T) {
	t.Parallel()
	d := servertest.Start(t)
	pane := d.Shell(`printf '\033[?1049h\033[?2004hdrawn before\n'; while read line; do echo "got $line at $(stty size)"; done`)
	d.AwaitText(pane, "drawn before")
	viewer := d.Attach(pane)
	proctest.Await(t, "the screen and its modes", func() bool {
		return viewer.Shows("drawn before") && viewer.View().Alternate && viewer.View().BracketedPaste
	})
	if err := pty.Setsize(viewer.Keyboard, &pty.Winsize{Cols: 100, Rows: 30}); err != nil {
		t.Fatal(err)
	}
	proctest.Await(t, "the new size", func() bool {
		_, _ = viewer.Keyboard.WriteString("key\r")
		return viewer.Shows("got key at 30 100")
	})
	d.Must("pane", "close", "1")
	<-viewer.Exited
	if viewer.View().Alternate {
		t.Error("the user's terminal was left on the alternate screen")
	}
}

func TestOnlyAPlainTerminalGetsCtrlZ(t *testing.T) {
	t.Parallel()
	d := servertest.Start(t)
	rex := d.Fake()
	rex.Type("a\x1ab")
	fmt.Fprint(d.Attach(rex.Pane).Keyboard, "c\x1a\x1b[122;5ud\r")
	if prompt := rex.AwaitPrompt("d"); prompt != "abcd" {
		t.Errorf("the agent got %q", prompt)
	}

	shell := d.Shell("stty raw -echo; echo ready; cat -v")
	d.AwaitText(shell, "ready")
	d.Must("pane", "type", shell.ID, "\x1a")
	d.AwaitText(shell, "^Z")
}
