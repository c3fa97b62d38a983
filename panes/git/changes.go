package git

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Changes is the work in a checkout, committed or not, since it left its base.
type Changes struct {
	Root   string `json:"root"`
	Base   string `json:"base"`   // a branch, or "HEAD" for the main checkout
	Commit string `json:"commit"` // where the two parted; empty before the first commit
	Files  []File `json:"files"`  // sorted by path
}

// ChangesIn compares the checkout that holds dir with its base.
func ChangesIn(ctx context.Context, dir string) (Changes, error) {
	tree, trees, err := worktreeAt(ctx, dir)
	if err != nil {
		return Changes{}, err
	}
	work, err := inspect(ctx, tree, trees[0])
	if err != nil {
		return Changes{}, err
	}
	return Changes{Root: tree.Root, Base: cmp.Or(work.base, "HEAD"), Commit: work.fork, Files: work.changes()}, nil
}

// maxContent is the size of the largest file that Content returns.
const maxContent = 16 << 20

// Content is a file as a commit has it. Path starts at the top of the checkout.
func Content(ctx context.Context, root, commit, path string) (string, error) {
	git, object := runner{dir: root}, commit+":"+filepath.ToSlash(path)
	size, err := git.line(ctx, "cat-file", "-s", "--end-of-options", object)
	if err != nil {
		return "", err
	}
	if n, _ := strconv.Atoi(size); n > maxContent {
		return "", fmt.Errorf("%s is larger than %d MB: compare it with `git diff`", path, maxContent>>20)
	}
	return git.output(ctx, "cat-file", "--filters", "--end-of-options", object)
}

// work is a checkout's state, set against its base.
type work struct {
	status
	base      string // empty if there is nothing to compare with but its own HEAD
	baseHead  string
	fork      string
	committed []File // between fork and head
}

func inspect(ctx context.Context, tree, first Worktree) (work, error) {
	state, err := readStatus(ctx, tree.Root, "--untracked-files=all")
	if err != nil {
		return work{}, err
	}
	result := work{status: state, fork: state.head}
	if tree.Main || state.head == "" {
		return result, nil
	}
	git := runner{dir: tree.Root}
	// The base is the branch that this one left, while it exists, and otherwise the main checkout's.
	bases := []string{readRecord(tree.admin).Base, first.Branch}
	for _, base := range bases {
		if base == "" || base == tree.Branch {
			continue
		}
		if result.baseHead = git.commit(ctx, "refs/heads/"+base); result.baseHead != "" {
			result.base = base
			break
		}
	}
	if result.base == "" && first.Main && first.Branch == "" {
		result.base, result.baseHead = "main-worktree/HEAD", git.commit(ctx, "main-worktree/HEAD")
	}
	if result.baseHead == "" || result.baseHead == state.head {
		return result, ctx.Err()
	}
	fork, _ := git.line(ctx, "merge-base", result.baseHead, state.head)
	if fork == "" { // unrelated histories
		return work{status: state, fork: state.head}, ctx.Err()
	}
	result.fork = fork
	if fork != state.head {
		result.committed, err = committedFiles(ctx, tree.Root, fork, state.head)
	}
	return result, err
}

// changes lays the uncommitted files over the committed ones.
func (w work) changes() []File {
	files := make(map[string]File, len(w.committed)+len(w.files))
	for _, file := range slices.Concat(w.committed, w.files) {
		switch before := files[file.Path].Kind; {
		case before == Created && file.Kind == Deleted:
			delete(files, file.Path)
			continue
		case before == Created:
			file.Kind = Created
		case before == Deleted && file.Kind != Conflicted:
			file.Kind = Modified
		}
		files[file.Path] = file
	}
	return slices.SortedFunc(maps.Values(files), func(a, b File) int { return strings.Compare(a.Path, b.Path) })
}
