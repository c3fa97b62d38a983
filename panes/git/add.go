package git

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// A Request asks for a checkout of a branch.
type Request struct {
	From   Place    // a new branch starts at this checkout's HEAD
	Branch string   // new, local, or on exactly one remote
	Under  string   // the folder that holds the worktrees of all projects
	Env    []string // for the repository's hooks and filters; nil for this process's own
}

// Added is the answer to a Request.
type Added struct {
	Place
	Created bool     // false if the branch already had a worktree, which was left as it was
	Copied  []string // the files that .worktreeinclude named
}

// changing holds a mutex for each project, because git's own worktree commands race with each other.
var changing sync.Map

func lockProject(project string) (unlock func()) {
	entry, _ := changing.LoadOrStore(project, new(sync.Mutex))
	mu := entry.(*sync.Mutex)
	mu.Lock()
	return mu.Unlock
}

// AddWorktree gives a branch a worktree of its own, or returns the one that it has.
func AddWorktree(ctx context.Context, req Request) (Added, error) {
	if !req.From.InRepo {
		return Added{}, fmt.Errorf("%s is not in a git repository, so it has no branches: leave the branch out, or run `git init` and commit first", req.From.Root)
	}
	git := runner{dir: req.From.Root, env: req.Env}
	if err := checkBranchName(ctx, git, req.Branch); err != nil {
		return Added{}, err
	}
	defer lockProject(req.From.Project)()
	trees, err := Worktrees(ctx, req.From)
	if err != nil {
		return Added{}, err
	}
	source, err := sourceOf(ctx, git, req)
	if err != nil {
		return Added{}, err
	}
	if i := slices.IndexFunc(trees, func(t Worktree) bool { return t.Branch == req.Branch }); i >= 0 {
		switch tree := trees[i]; {
		case tree.Main:
			return Added{}, fmt.Errorf("branch %s is checked out in %s: leave the branch out to work there, or name another", req.Branch, tree.Root)
		case !tree.Missing:
			return Added{Place: req.placeAt(tree.Root)}, nil
		case !tree.Owned:
			return Added{}, fmt.Errorf("branch %s is checked out in %s, which is gone: restore that folder, or run `git worktree prune`", req.Branch, tree.Root)
		default:
			if _, err := git.output(ctx, "worktree", "remove", tree.Root); err != nil {
				return Added{}, err
			}
		}
	}

	root, err := req.freeFolder(trees)
	if err != nil {
		return Added{}, err
	}
	added := Added{Place: req.placeAt(root), Created: true}
	_, err = git.output(ctx, slices.Concat([]string{"worktree", "add", "--quiet"}, source.flags, []string{"--", root, source.start})...)
	if err == nil {
		added.Copied, err = copyIncluded(ctx, []string{req.From.Root, trees[0].Root}, root)
	}
	if err == nil {
		err = writeRecord(ctx, root, source.base)
	}
	if err != nil {
		// Nobody has worked there yet, and a second try must not take it for a finished worktree.
		_, _ = git.output(context.WithoutCancel(ctx), "worktree", "remove", "--force", root)
		return Added{}, fmt.Errorf("cannot make a worktree for branch %s: %w", req.Branch, err)
	}
	return added, nil
}

// Settle notes that what a new worktree holds now, such as the output of a set-up command, can be made
// again, so that it will not keep the worktree from being removed. Call it before anyone works there.
func (a Added) Settle(ctx context.Context) error {
	if !a.Created {
		return nil
	}
	return writeRecord(ctx, a.Root, readRecord(adminDir(a.Root)).Base)
}

func checkBranchName(ctx context.Context, git runner, branch string) error {
	if _, err := git.output(ctx, "version"); err != nil {
		return err
	}
	// Git expands shorthands such as @{-1}, so the name must come back unchanged.
	name, err := git.line(ctx, "check-ref-format", "--branch", branch)
	if err != nil || name != branch || branch == "@" || strings.HasPrefix(branch, "refs/") {
		return fmt.Errorf("%q is not a valid branch name: use letters, digits, - and /, as in fix-auth", branch)
	}
	return nil
}

// A source tells `git worktree add` where a branch comes from.
type source struct {
	flags []string
	start string
	base  string // the branch that a new one leaves
}

func sourceOf(ctx context.Context, git runner, req Request) (source, error) {
	if git.commit(ctx, "refs/heads/"+req.Branch) != "" {
		return source{start: req.Branch}, nil
	}
	refs, err := git.line(ctx, "for-each-ref", "--format=%(refname)", "refs/remotes/*/"+req.Branch, "refs/remotes/"+req.Branch)
	if err != nil {
		return source{}, err
	}
	var remotes []string
	for ref := range strings.FieldsSeq(refs) {
		_, name, _ := strings.Cut(strings.TrimPrefix(ref, "refs/remotes/"), "/")
		switch {
		case name == req.Branch:
			remotes = append(remotes, ref)
		case ref == "refs/remotes/"+req.Branch:
			return source{}, fmt.Errorf("%s is a remote's branch: name it %s to work on it", req.Branch, name)
		}
	}
	switch len(remotes) {
	case 0:
		head := git.commit(ctx, "HEAD")
		if head == "" {
			return source{}, errors.New("the repository has no commits yet, so a branch has nowhere to start: make a first commit, or leave the branch out")
		}
		return source{flags: []string{"-b", req.Branch}, start: head, base: req.From.Branch}, nil
	case 1:
		return source{flags: []string{"--track", "-b", req.Branch}, start: remotes[0]}, nil
	default:
		return source{}, fmt.Errorf("several remotes have a branch %s: choose with `git branch --track %[1]s REMOTE/%[1]s`", req.Branch)
	}
}

func (req Request) placeAt(root string) Place {
	return Place{Root: root, Project: req.From.Project, Branch: req.Branch, InRepo: true}
}

// freeFolder picks an unused folder named after the branch.
func (req Request) freeFolder(trees []Worktree) (string, error) {
	parent := filepath.Join(req.Under, FolderName(req.From))
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return "", err
	}
	// The folder may itself lie in a checkout, such as a home directory under git.
	if err := os.WriteFile(filepath.Join(parent, ".gitignore"), []byte("*\n"), 0o600); err != nil {
		return "", err
	}
	first := filepath.Join(resolve("", parent), strings.ReplaceAll(req.Branch, "/", "-"))
	root := first
	for n := 2; exists(root) || slices.ContainsFunc(trees, func(t Worktree) bool { return t.Root == root }); n++ {
		root = fmt.Sprintf("%s-%d", first, n)
	}
	return root, nil
}

// FolderName names a folder for a project's data: readable, and different for projects of the same name.
func FolderName(place Place) string {
	sum := sha256.Sum256([]byte(place.Project))
	return fmt.Sprintf("%.60s-%x", strings.Trim(place.Name(), "./"), sum[:4])
}
