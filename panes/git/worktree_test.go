package git

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"mullion/panes/git/gittest"
	"mullion/panes/proc/proctest"
)

func TestMain(m *testing.M) { proctest.Main(m) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func locate(t testing.TB, dir string) Place {
	t.Helper()
	place, err := Locate(t.Context(), dir)
	must(t, err)
	return place
}

func add(t testing.TB, from, branch string) Added {
	t.Helper()
	added, err := AddWorktree(t.Context(), Request{From: locate(t, from), Branch: branch, Under: t.TempDir()})
	must(t, err)
	return added
}

func TestLocateAgreesWithGit(t *testing.T) {
	repo := gittest.Repo(t, "shop", "src/a.go", "")
	gittest.Run(t, repo, "submodule", "add", gittest.Repo(t, "lib"), "lib")
	scratch := t.TempDir()
	gittest.Run(t, scratch, "clone", "--bare", repo, "bare.git")
	gittest.Run(t, scratch, "-C", "bare.git", "worktree", "add", "../of-bare", "main")
	gittest.Run(t, scratch, "clone", "--separate-git-dir=elsewhere", repo, "apart")
	gittest.Run(t, repo, "worktree", "add", "--detach", filepath.Join(scratch, "detached"))
	must(t, os.Symlink(filepath.Join(repo, "src"), filepath.Join(scratch, "link")))
	must(t, os.Mkdir(filepath.Join(repo, "src", ".git"), 0o755))

	for _, dir := range []string{
		repo, repo + "/src", repo + "/lib", add(t, repo, "feat/x").Root, add(t, repo+"/lib", "y").Root,
		scratch + "/of-bare", scratch + "/apart", scratch + "/detached", scratch + "/link",
	} {
		want := Place{
			Root:    gittest.Run(t, dir, "rev-parse", "--show-toplevel"),
			Project: gittest.Run(t, dir, "rev-parse", "--path-format=absolute", "--git-common-dir"),
			Branch:  gittest.Run(t, dir, "branch", "--show-current"),
			InRepo:  true,
		}
		if got := locate(t, dir); got != want {
			t.Errorf("Locate(%s) = %+v, want %+v", dir, got, want)
		}
		trees, err := Worktrees(t.Context(), want)
		listed := gittest.Run(t, dir, "worktree", "list")
		if count := strings.Count(listed, "\n") + 1 - strings.Count(listed, "(bare)"); err != nil || len(trees) != count ||
			!slices.ContainsFunc(trees, func(w Worktree) bool { return w.Root == want.Root && w.Branch == want.Branch }) {
			t.Errorf("Worktrees(%s) = %+v, %v; git lists\n%s", dir, trees, err, listed)
		}
	}
	if got := locate(t, scratch); got.InRepo || got.Root != got.Project {
		t.Errorf("outside git: %+v", got)
	}
	if _, err := Locate(t.Context(), scratch+"/gone"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing folder gave %v", err)
	}
}

func TestAddTakesNewLocalAndRemoteBranches(t *testing.T) {
	origin := gittest.Repo(t, "origin", "file", "main")
	gittest.Run(t, origin, "switch", "-c", "team/theirs")
	gittest.Commit(t, origin, "Theirs", "file", "theirs")
	gittest.Run(t, origin, "switch", "main")
	repo := filepath.Join(t.TempDir(), "clone")
	gittest.Run(t, origin, "clone", origin, repo)
	gittest.Run(t, repo, "branch", "old")
	gittest.Run(t, repo, "tag", "old", "origin/team/theirs")
	gittest.Commit(t, repo, "Newer", "file", "newer")

	for branch, want := range map[string]string{"fresh": "newer", "old": "main", "team/theirs": "theirs", "theirs": "newer"} {
		added := add(t, repo, branch)
		if got := gittest.Read(t, added.Root, "file"); got != want || !added.Created || locate(t, added.Root) != added.Place {
			t.Errorf("%s: %+v holds %q, want %q", branch, added, got, want)
		}
		if again := add(t, repo, branch); again.Created || again.Root != added.Root {
			t.Errorf("%s again: %+v", branch, again)
		}
	}
	if got := gittest.Run(t, repo, "rev-parse", "--abbrev-ref", "team/theirs@{upstream}"); got != "origin/team/theirs" {
		t.Errorf("upstream is %s", got)
	}
}

func TestAddSaysWhatIsWrong(t *testing.T) {
	repo := gittest.Repo(t, "shop")
	gittest.Run(t, repo, "branch", "feat")
	gittest.Run(t, repo, "update-ref", "refs/remotes/a/both", "HEAD")
	gittest.Run(t, repo, "update-ref", "refs/remotes/b/both", "HEAD")
	empty := t.TempDir()
	gittest.Run(t, empty, "init")
	for _, c := range []struct{ dir, branch, want string }{
		{t.TempDir(), "x", "not in a git repository"},
		{empty, "x", "no commits yet"},
		{repo, "main", "is checked out in " + repo},
		{repo, "feat/x", "'refs/heads/feat' exists"},
		{repo, "both", "several remotes"},
		{repo, "a/both", "name it both"},
		{repo, "", "not a valid branch name"},
		{repo, "two words", "not a valid branch name"},
		{repo, "../up", "not a valid branch name"},
		{repo, "--force", "not a valid branch name"},
		{repo, "@{-1}", "not a valid branch name"},
		{repo, "HEAD", "not a valid branch name"},
	} {
		_, err := AddWorktree(t.Context(), Request{From: locate(t, c.dir), Branch: c.branch, Under: t.TempDir()})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("branch %q: %v, want %q", c.branch, err, c.want)
		}
	}
}

func TestAFailedCheckoutLeavesNoWorktree(t *testing.T) {
	repo := gittest.Repo(t, "shop")
	must(t, os.WriteFile(repo+"/.git/hooks/post-checkout", []byte("#!/bin/sh\necho no lfs >&2; exit 1\n"), 0o755))
	_, err := AddWorktree(t.Context(), Request{From: locate(t, repo), Branch: "x", Under: t.TempDir()})
	if trees, _ := Worktrees(t.Context(), locate(t, repo)); err == nil || !strings.Contains(err.Error(), "no lfs") || len(trees) != 1 {
		t.Errorf("got %v, and %+v", err, trees)
	}
}

func TestWorktreesAddedAtOnceGetTheirOwnFoldersOutOfSight(t *testing.T) {
	repo := gittest.Repo(t, "shop")
	branches := []string{"a/b", "a-b", "c", "c", "d"}
	roots := make([]string, len(branches))
	var group sync.WaitGroup
	for i, branch := range branches {
		group.Go(func() {
			added, err := AddWorktree(t.Context(), Request{From: locate(t, repo), Branch: branch, Under: repo + "/state"})
			if roots[i] = added.Root; err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if slices.Sort(roots); len(slices.Compact(roots)) != 4 {
		t.Errorf("folders: %v", roots)
	}
	if status := gittest.Run(t, repo, "status", "--porcelain"); status != "" {
		t.Errorf("the repository's status shows %s", status)
	}
}

func TestABranchWhoseFolderWasDeletedGetsANewOne(t *testing.T) {
	repo := gittest.Repo(t, "shop")
	first := add(t, repo, "x")
	gittest.Commit(t, first.Root, "Work", "file", "work")
	must(t, os.RemoveAll(first.Root))
	if second := add(t, repo, "x"); !second.Created || gittest.Read(t, second.Root, "file") != "work" {
		t.Errorf("got %+v", second)
	}
}

func TestIncludedFilesAreCopiedHoweverTheListWasSaved(t *testing.T) {
	const list = ".env\n# keys\ncerts/\nshared\n"
	for name, saved := range map[string]string{
		"plain":     list,
		"BOM, CRLF": "\ufeff" + strings.ReplaceAll(list, "\n", "\r\n"),
		"UTF-16":    "\xff\xfe" + strings.Join(strings.Split(list, ""), "\x00") + "\x00",
	} {
		repo := gittest.Repo(t, "shop", ".gitignore", ".env\ncerts/\n*.log\nshared\n", includeFile, saved)
		gittest.Write(t, repo, ".env", "A=1", "api/.env", "B=2", "certs/dev.pem", "pem", "debug.log", "", "../outside", "beside")
		must(t, os.Chmod(repo+"/.env", 0o600))
		must(t, os.Symlink("../outside", repo+"/shared"))
		added := add(t, repo, "x")
		if want := []string{".env", "api/.env", "certs/dev.pem", "shared"}; !slices.Equal(added.Copied, want) {
			t.Fatalf("%s: copied %v", name, added.Copied)
		}
		info, _ := os.Stat(added.Root + "/.env")
		if gittest.Read(t, added.Root, "api/.env") != "B=2" || gittest.Read(t, added.Root, "shared") != "beside" || info.Mode().Perm() != 0o600 {
			t.Errorf("%s: the copies differ", name)
		}
	}
}

func TestAnIncludedFileNeitherReplacesTheBranchsNorFollowsItsLinks(t *testing.T) {
	repo, outside := gittest.Repo(t, "shop", includeFile, ".env\n"), t.TempDir()
	own, linked := add(t, repo, "own"), add(t, repo, "linked")
	gittest.Commit(t, own.Root, "Track it", ".env", "the branch's")
	must(t, os.Symlink(outside, linked.Root+"/api"))
	gittest.Commit(t, linked.Root, "Link")
	gittest.Run(t, repo, "worktree", "remove", own.Root)
	gittest.Run(t, repo, "worktree", "remove", linked.Root)
	gittest.Write(t, repo, ".env", "mine", "api/.env", "secret")

	if got := gittest.Read(t, add(t, repo, "own").Root, ".env"); got != "the branch's" {
		t.Errorf(".env holds %q", got)
	}
	_, err := AddWorktree(t.Context(), Request{From: locate(t, repo), Branch: "linked", Under: t.TempDir()})
	if exists(outside + "/.env") {
		t.Errorf("a copy left the worktree (error: %v)", err)
	}
}

func TestRemoveLosesNothing(t *testing.T) {
	write := func(files ...string) func(*testing.T, string) {
		return func(t *testing.T, dir string) { gittest.Write(t, dir, files...) }
	}
	run := func(commands ...string) func(*testing.T, string) {
		return func(t *testing.T, dir string) {
			for _, command := range commands {
				gittest.Run(t, dir, strings.Fields(command)...)
			}
		}
	}
	for name, c := range map[string]struct {
		work func(*testing.T, string)
		kept string
	}{
		"untouched":               {run(), ""},
		"committed":               {run("rm file", "commit -m gone"), ""},
		"detached on a branch":    {run("switch --detach"), ""},
		"empty ignored folder":    {func(t *testing.T, dir string) { must(t, os.Mkdir(dir+"/out", 0o755)) }, ""},
		"edited":                  {write("file", "new"), "uncommitted changes: file"},
		"staged":                  {run("rm file"), "uncommitted changes: file"},
		"untracked":               {write("notes/a b.md", ""), "uncommitted changes: notes/a b.md"},
		"ignored":                 {write("out/results.csv", "1"), "git ignores: out/"},
		"edited copy":             {write(".env", "A=22"), "git ignores: .env"},
		"edited untracked copy":   {write("local.cfg", "changed"), "uncommitted changes: local.cfg"},
		"patched set-up output":   {write("node_modules/x/index.js", "patched"), "git ignores: node_modules/"},
		"added to set-up output":  {write("node_modules/x/mine.js", ""), "git ignores: node_modules/"},
		"commit on no branch":     {run("switch --detach", "commit --allow-empty -m loose"), "is on no branch"},
		"assumed to be unchanged": {run("update-index --assume-unchanged file"), "not to look for changes in file"},
		"skipped":                 {run("update-index --skip-worktree file"), "not to look for changes in file"},
		"locked":                  {run("worktree lock ."), "locked"},
		"bisecting":               {run("bisect start"), "git bisect"},
		"nested repository":       {run("init inner"), "uncommitted changes: inner/"},
	} {
		t.Run(name, func(t *testing.T) {
			repo := gittest.Repo(t, "shop", "file", "old", ".gitignore", ".env\nout/\nnode_modules/\n", includeFile, ".env\nlocal.cfg\n")
			gittest.Run(t, repo, "config", "status.showUntrackedFiles", "no")
			gittest.Write(t, repo, ".env", "A=1", "local.cfg", "x")
			added := add(t, repo, "x")
			gittest.Write(t, added.Root, "node_modules/x/index.js", "installed")
			must(t, added.Settle(t.Context()))

			c.work(t, added.Root)
			if name != "detached on a branch" && name != "commit on no branch" {
				must(t, add(t, repo, "x").Settle(t.Context())) // a second pane there must not make the work disposable
			}
			kept, err := RemoveWorktree(t.Context(), added.Root, false)
			if err != nil || !strings.Contains(kept, c.kept) || (kept == "") != (c.kept == "") || exists(added.Root) != (kept != "") {
				t.Errorf("kept because %q, %v; want %q", kept, err, c.kept)
			}
			gittest.Run(t, repo, "rev-parse", "--verify", "refs/heads/x")
		})
	}
}

func TestRemoveLeavesOtherFoldersAlone(t *testing.T) {
	repo, theirs := gittest.Repo(t, "shop", "src/file", ""), filepath.Join(t.TempDir(), "theirs")
	gittest.Run(t, repo, "worktree", "add", theirs)
	for _, dir := range []string{repo, theirs, t.TempDir(), add(t, repo, "ours").Root + "/src"} {
		if kept, err := RemoveWorktree(t.Context(), dir, false); kept != "" || err != nil || !exists(dir) {
			t.Errorf("%s: %q, %v", dir, kept, err)
		}
	}
}

func BenchmarkLocateAndListThirtyWorktrees(b *testing.B) {
	repo := gittest.Repo(b, "shop", "a/b/c/file", "")
	for i := range 30 {
		add(b, repo, fmt.Sprint("b", i))
	}
	for b.Loop() {
		_, err := Worktrees(b.Context(), locate(b, repo+"/a/b/c"))
		must(b, err)
	}
}
