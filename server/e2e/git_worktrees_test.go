package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mullion/panes/git/gittest"
	"mullion/panes/proc/proctest"
	"mullion/server/api"
	"mullion/server/rpc"
	"mullion/server/servertest"
)

func openOnBranch(d *servertest.Daemon, name, branch string, flags ...string) api.Pane {
	d.T.Helper()
	return d.Open(append(flags, "--agent", "shell", "--name", name, "--branch", branch, "--", "sh", "-c", "echo started; exec cat")...)
}

func isGone(path string) bool {
	_, err := os.Lstat(path)
	return os.IsNotExist(err)
}

func TestABranchPaneGetsTheIgnoredFilesThatItsRepoNames(t *testing.T) {
	t.Parallel()
	repo := gittest.Repo(t, "shop", ".gitignore", ".env\n*.log\n", ".worktreeinclude", ".env\n")
	gittest.Write(t, repo, ".env", "PORT=8123\n", "debug.log", "")
	d := servertest.Start(t).In(repo)

	pane := d.Open("--agent", "shell", "--branch", "fix-auth", "--", "sh", "-c", "cat .env; git branch --show-current; exec cat")
	d.AwaitText(pane, "PORT=8123\nfix-auth")
	if pane.Branch != "fix-auth" || !isGone(pane.Cwd+"/debug.log") || gittest.Run(t, repo, "status", "--porcelain") != "" {
		t.Errorf("opened %+v; the repo's status is %q", pane, gittest.Run(t, repo, "status", "--porcelain"))
	}
	if out := d.Must("pane", "close", pane.ID); !isGone(pane.Cwd) || strings.Contains(out, "kept") {
		t.Errorf("an untouched worktree stayed: %s", out)
	}
}

func TestTheSetUpCommandRunsFirstAndItsOutputKeepsNoWorktree(t *testing.T) {
	t.Parallel()
	d := servertest.Start(t).In(gittest.Repo(t, "shop", ".gitignore", "deps/\n"))
	d.Must("project", "setup", "mkdir deps && echo installed | tee deps/lib")
	pane := openOnBranch(d, "Rex", "a")
	mentions(t, d.AwaitText(pane, "started"), "installed\nstarted")
	if out := d.Must("pane", "close", "Rex"); !isGone(pane.Cwd) {
		t.Errorf("the worktree stayed: %s", out)
	}
}

func TestClosingABranchPaneLosesNoWork(t *testing.T) {
	t.Parallel()
	repo := gittest.Repo(t, "shop", ".gitignore", "out/\n")
	d := servertest.Start(t).In(repo)
	first, second := openOnBranch(d, "Rex", "a"), openOnBranch(d, "Vex", "a")
	if d.Must("pane", "close", "Rex"); second.Cwd != first.Cwd || isGone(first.Cwd) {
		t.Fatal("the worktree went while another pane worked in it")
	}
	gittest.Write(t, first.Cwd, "out/results.csv", "42")
	mentions(t, d.Must("pane", "close", "Vex"), first.Cwd, "out/")

	again := openOnBranch(d, "Rex", "a")
	gittest.Commit(t, again.Cwd, "Keep the results", "results.csv", gittest.Read(t, again.Cwd, "out/results.csv"))
	if err := os.RemoveAll(again.Cwd + "/out"); err != nil {
		t.Fatal(err)
	}
	if d.Must("pane", "close", "Rex"); !isGone(again.Cwd) || gittest.Run(t, repo, "show", "a:results.csv") != "42" {
		t.Error("with everything committed, the worktree should go and the branch stay")
	}
}

func TestABranchThatCannotBeHadOpensNoPane(t *testing.T) {
	t.Parallel()
	d := servertest.Start(t)
	open := func(branch string) []string { return []string{"pane", "open", "--agent", "shell", "--branch", branch} }
	d.Refuses("not in a git repository", open("a")...)
	gittest.Run(t, d.Dir, "init")
	d.Refuses("no commits yet", open("a")...)
	gittest.Commit(t, d.Dir, "Start")
	d.Refuses("not a valid branch name", open("fix auth")...)
	if panes := d.Panes(); len(panes) > 0 {
		t.Errorf("opened %+v", panes)
	}
}

func TestGitOverviewShowsEveryRepoAndWhereWorktreesCollide(t *testing.T) {
	t.Parallel()
	d := servertest.Start(t)
	for _, name := range []string{"api", "web"} {
		gittest.Run(t, d.Dir, "clone", gittest.Repo(t, name, "auth.go", "", "cart.go", ""), name)
	}
	rex, vex := openOnBranch(d, "Rex", "fix-auth", "--repo", "api"), openOnBranch(d, "Vex", "tidy", "--repo", "api")
	gittest.Commit(t, rex.Cwd, "Check the token", "auth.go", "rex")
	gittest.Write(t, vex.Cwd, "auth.go", "vex", "odd\nname", "")
	gittest.Commit(t, filepath.Join(d.Dir, "web"), "Not pushed")

	// Whoever holds the index's lock, the overview neither waits for it nor takes it.
	gittest.Write(t, gittest.Run(t, vex.Cwd, "rev-parse", "--absolute-git-dir"), "index.lock", "")
	mentions(t, d.MCP(rex).Call("git_overview", nil),
		"Repo api\n", "Repo web\n", "1 ahead, 0 behind origin/main",
		"- fix-auth in "+rex.Cwd+"\n  panes: Rex (pane 1) = you\n", `"Check the token"`,
		"1 ahead, 0 behind main\n  committed since main: modified auth.go\n  clean\n",
		`uncommitted: modified auth.go, untracked "odd\nname"`,
		"Changed in more than one worktree: auth.go (fix-auth, tidy)\n")

	changes, err := rpc.Call(t.Context(), d.Client().Conn, api.ChangeList, api.PaneRef{Pane: "Rex"})
	if err != nil || len(changes.Files) != 1 || changes.Base != "main" {
		t.Errorf("Rex's changes are %+v, %v", changes, err)
	}
}

func TestGitOverviewIsBoundedAndSaysHowToGetTheRest(t *testing.T) {
	t.Parallel()
	d := servertest.Start(t).In(gittest.Repo(t, "shop"))
	pane := openOnBranch(d, "Rex", "big")
	for i := range 1000 {
		gittest.Write(t, pane.Cwd, fmt.Sprintf("generated/file-%04d.txt", i), "")
	}
	tools := d.MCP(pane)
	short := tools.Call("git_overview", nil)
	if mentions(t, short, "and 980 more", "pass its branch"); len(short) > 2000 {
		t.Errorf("the overview has %d bytes", len(short))
	}
	if all := allPages(t, tools, "git_overview", servertest.Args{"branch": "big"}); strings.Count(all, "untracked generated/file-") != 1000 {
		t.Errorf("the pages list %d files", strings.Count(all, "untracked generated/file-"))
	}
	tools.Refuses("no worktree is on branch", "git_overview", servertest.Args{"branch": "other"})
}

// allPages follows a tool's directions to the end of its text.
func allPages(t *testing.T, tools *servertest.MCP, tool string, args servertest.Args) (all string) {
	t.Helper()
	for pages := 1; ; pages++ {
		text, directions, cut := strings.Cut(tools.Call(tool, args), "\n[Cut at")
		if all += text; len(text) > 24_000 || !cut && pages == 1 {
			t.Fatalf("page %d has %d bytes", pages, len(text))
		}
		if !cut {
			return all
		}
		var offset int
		_, number, _ := strings.Cut(directions, "offset=")
		if _, err := fmt.Sscanf(number, "%d", &offset); err != nil {
			t.Fatal(err)
		}
		args["offset"] = offset
	}
}

func TestAWorktreeThatAWindowHasOpenStays(t *testing.T) {
	t.Parallel()
	d := servertest.Start(t).In(gittest.Repo(t, "shop"))
	pane := openOnBranch(d, "Rex", "a")
	d.In(pane.Cwd).Editor()
	mentions(t, d.Must("pane", "close", "Rex"), "an editor window has it open")
	if isGone(pane.Cwd) {
		t.Error("the window lost its folder")
	}
}

func TestAWaitForAHelperLastsThroughItsSetUpCommand(t *testing.T) {
	t.Parallel()
	d := servertest.Start(t).In(gittest.Repo(t, "shop"))
	d.Must("project", "setup", "read code; exit $code")
	asBoss := d.MCP(d.Fake().Pane)
	d.Editor()
	for _, c := range []struct{ name, code, outcome string }{{"Good", "0", "has finished"}, {"Bad", "1", "gone"}} {
		asBoss.Call("open_pane", servertest.Args{"name": c.name, "branch": c.name, "task": "review"})
		mentions(t, asBoss.Call("wait_for_pane", servertest.Args{"pane": c.name, "timeout_seconds": 1}), "has not finished: the agent is starting")
		proctest.Await(t, "the set-up command to start", func() bool {
			return servertest.JSON[api.Explanation](d, "pane", "explain", c.name).Pid != 0
		})
		mentions(t, d.Must("pane", "explain", c.name), "set-up command is running")
		d.Must("pane", "type", c.name, c.code+"\r")
		mentions(t, asBoss.Call("wait_for_pane", servertest.Args{"pane": c.name}), c.outcome)
	}
}
