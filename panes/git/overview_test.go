package git

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"mullion/panes/git/gittest"
)

func survey(t testing.TB, dir string) (Overview, map[string]Checkout) {
	t.Helper()
	overview, err := Survey(t.Context(), locate(t, dir))
	must(t, err)
	byBranch := map[string]Checkout{}
	for _, checkout := range overview.Checkouts {
		must(t, checkout.Err)
		byBranch[checkout.Branch] = checkout
	}
	return overview, byBranch
}

func describe(files []File) string {
	var parts []string
	for _, file := range files {
		parts = append(parts, fmt.Sprint(file.Kind, " ", file.Path))
	}
	return strings.Join(parts, ", ")
}

func TestChangesAreAllTheWorkSinceTheBase(t *testing.T) {
	repo := gittest.Repo(t, "shop", "edit", "one\n", "drop", "", "back", "old", "later", "")
	tree := add(t, repo, "x").Root
	gittest.Run(t, tree, "rm", "drop", "back")
	gittest.Commit(t, tree, "Work", "new", "", "brief", "")
	gittest.Commit(t, repo, "Main moves on", "later", "changed")
	gittest.Write(t, tree, "edit", "two\n", "new", "more", "back", "new", "dir/é \"q\".txt", "")
	must(t, os.Remove(tree+"/brief"))

	changes, err := ChangesIn(t.Context(), tree+"/dir")
	must(t, err)
	if got, want := describe(changes.Files), `modified back, untracked dir/é "q".txt, deleted drop, modified edit, added new`; got != want || changes.Base != "main" {
		t.Errorf("against %s: %s\nwant %s", changes.Base, got, want)
	}
	if text, err := Content(t.Context(), tree, changes.Commit, "edit"); text != "one\n" {
		t.Errorf("the base has %q, %v", text, err)
	}
	if changes, err := ChangesIn(t.Context(), repo); err != nil || len(changes.Files) != 0 || changes.Base != "HEAD" {
		t.Errorf("the main checkout: %+v, %v", changes, err)
	}
}

func TestAStackedBranchIsComparedWithTheOneItLeft(t *testing.T) {
	repo := gittest.Repo(t, "shop")
	lower := add(t, repo, "lower").Root
	gittest.Commit(t, lower, "Lower", "a", "")
	upper := add(t, lower, "upper").Root
	gittest.Commit(t, upper, "Upper", "b", "")
	if changes, _ := ChangesIn(t.Context(), upper); describe(changes.Files) != "added b" || changes.Base != "lower" {
		t.Errorf("got %+v", changes)
	}
	gittest.Run(t, repo, "worktree", "remove", lower)
	gittest.Run(t, repo, "branch", "-D", "lower")
	if changes, _ := ChangesIn(t.Context(), upper); describe(changes.Files) != "added a, added b" || changes.Base != "main" {
		t.Errorf("with its base gone: %+v", changes)
	}
}

func TestSurveyFindsDistancesOperationsAndOverlaps(t *testing.T) {
	repo := gittest.Repo(t, "shop", "auth", "", "cart", "", "same", "", "docs", "", "solo", "")
	gittest.Run(t, repo, "branch", "published")
	gittest.Run(t, repo, "branch", "--set-upstream-to=published")
	a, b, c := add(t, repo, "a").Root, add(t, repo, "b").Root, add(t, repo, "c").Root
	gittest.Commit(t, a, "Fix auth", "auth", "a", "same", "alike", "solo", "a")
	gittest.Commit(t, b, "Tidy", "same", "alike", "cart", "b")
	gittest.Write(t, b, "auth", "b")
	gittest.Commit(t, c, "Docs", "docs", "c")
	gittest.Commit(t, repo, "Main moves on", "cart", "main", "docs", "main")
	if gittest.Command(c, "rebase", "main").Run() == nil {
		t.Fatal("the rebase did not conflict")
	}
	must(t, os.RemoveAll(add(t, repo, "gone").Root))

	overview, got := survey(t, a)
	for what, pair := range map[string][2]any{
		"name":        {overview.Name, "shop"},
		"upstream":    {got["main"].Upstream, Distance{"published", 1, 0}},
		"base":        {got["a"].Base, Distance{"main", 1, 1}},
		"last commit": {got["a"].Last.Subject, "Fix auth"},
		"committed":   {describe(got["b"].Committed), "modified cart, modified same"},
		"uncommitted": {describe(got["b"].Uncommitted), "modified auth"},
		"operation":   {got["c"].Operation, "rebase"},
		"conflict":    {describe(got["c"].Uncommitted), "conflicted docs"},
		"missing":     {got["gone"].Missing, true},
		"overlaps":    {overview.Overlaps, []Overlap{{"auth", []string{"a", "b"}}, {"cart", []string{"b", "main"}}}},
	} {
		if diff := cmp.Diff(pair[1], pair[0]); diff != "" {
			t.Errorf("%s (-want +got):\n%s", what, diff)
		}
	}
}

func TestSurveyOfARepositoryWithoutCommits(t *testing.T) {
	dir := t.TempDir()
	gittest.Run(t, dir, "init", "--initial-branch=main")
	gittest.Write(t, dir, "first", "")
	if _, got := survey(t, dir); describe(got["main"].Uncommitted) != "untracked first" || got["main"].Last.ID != "" {
		t.Errorf("got %+v", got)
	}
}

func TestReportsNeverWriteTheIndex(t *testing.T) {
	repo := gittest.Repo(t, "shop", "file", "same")
	tree := add(t, repo, "x").Root
	gittest.Commit(t, tree, "Work", "other", "")
	// A file that was only touched tempts git to refresh the index, under its lock.
	must(t, os.Chtimes(tree+"/file", time.Time{}, time.Unix(1, 0)))
	before := gittest.Read(t, adminDir(tree), "index")
	survey(t, repo)
	changes, err := ChangesIn(t.Context(), tree)
	if err != nil || describe(changes.Files) != "added other" || gittest.Read(t, adminDir(tree), "index") != before {
		t.Errorf("got %+v, %v, or the index changed", changes, err)
	}
}

func BenchmarkSurvey(b *testing.B) {
	for _, size := range []struct{ worktrees, files int }{{3, 5000}, {30, 5000}, {3, 50000}, {30, 50000}} {
		b.Run(fmt.Sprintf("%dx%d", size.worktrees, size.files), func(b *testing.B) {
			var files []string
			for i := range size.files {
				files = append(files, fmt.Sprintf("d%d/e%d/f%d", i/1000, i/25, i), "")
			}
			repo := gittest.Repo(b, "big", files...)
			for i := range size.worktrees {
				tree := add(b, repo, fmt.Sprint("b", i)).Root
				gittest.Commit(b, tree, "Work", files[2*i], "committed")
				gittest.Write(b, tree, files[2*i+2], "not yet")
			}
			for b.Loop() {
				survey(b, repo)
			}
		})
	}
}
