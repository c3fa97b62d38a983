// Package git finds checkouts, adds and removes the worktrees of branch panes, and reports on them.
//
// Finding a checkout reads a few small files and starts no process, because every command does it.
// Everything else runs the git program. Reports take no lock, so they never trip an agent's own git.
package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"
)

// A Place says which checkout and project a folder belongs to. Its paths hold no symbolic links.
type Place struct {
	Root    string `json:"root"`    // the checkout's top folder, or the folder itself outside git
	Project string `json:"project"` // the git directory that all worktrees share, or the folder itself
	Branch  string `json:"branch"`  // empty outside git and on a detached HEAD
	InRepo  bool   `json:"inRepo"`
}

// Name is what people call the project: the name of its main folder.
func (p Place) Name() string {
	name := filepath.Base(p.Project)
	if p.InRepo && (name == ".git" || name == ".bare") {
		return filepath.Base(filepath.Dir(p.Project))
	}
	return strings.TrimSuffix(name, ".git")
}

// Locate finds the place of dir, which must exist.
func Locate(ctx context.Context, dir string) (Place, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Place{}, err
	}
	resolved, err := filepath.EvalSymlinks(dir)
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case missing && strings.ContainsRune(dir, utf8.RuneError): // which is what JSON makes of other bytes
		return Place{}, fmt.Errorf("folder %s: its path is not UTF-8; rename it", dir)
	case missing:
		return Place{}, fmt.Errorf("folder %s: %w", dir, fs.ErrNotExist)
	case err != nil:
		return Place{}, err
	}
	for root := resolved; ; root = filepath.Dir(root) {
		if admin := adminDir(root); admin != "" {
			return Place{Root: root, Project: commonDir(admin), Branch: branchOf(ctx, root, admin), InRepo: true}, nil
		}
		if root == filepath.Dir(root) {
			return Place{Root: resolved, Project: resolved}, nil
		}
	}
}

// A Worktree is one checkout of a repository.
type Worktree struct {
	Root    string `json:"root"`
	Branch  string `json:"branch"`           // empty on a detached HEAD
	Main    bool   `json:"main,omitzero"`    // the checkout that the repository was made or cloned in
	Missing bool   `json:"missing,omitzero"` // git still lists it, but its folder is gone
	Owned   bool   `json:"owned,omitzero"`   // made by AddWorktree

	admin string // where git keeps this checkout's HEAD and index
}

// Worktrees lists the checkouts of a place's repository, the main one first. Outside git there are none.
func Worktrees(ctx context.Context, place Place) ([]Worktree, error) {
	if !place.InRepo {
		return nil, nil
	}
	var trees []Worktree
	if root := mainRoot(ctx, place); root != "" {
		trees = append(trees, Worktree{Root: root, Branch: branchOf(ctx, root, place.Project), Main: true, admin: place.Project})
	}
	linked, err := os.ReadDir(filepath.Join(place.Project, "worktrees"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range linked {
		admin := filepath.Join(place.Project, "worktrees", entry.Name())
		link := readLine(filepath.Join(admin, "gitdir"))
		if link == "" {
			continue
		}
		link = resolve(admin, link)
		root := filepath.Dir(link)
		trees = append(trees, Worktree{
			Root:    root,
			Branch:  branchOf(ctx, root, admin),
			Missing: !exists(link),
			Owned:   exists(filepath.Join(admin, recordFile)),
			admin:   admin,
		})
	}
	return trees, nil
}

// worktreeAt returns the checkout that holds dir, and all the checkouts of its repository.
func worktreeAt(ctx context.Context, dir string) (Worktree, []Worktree, error) {
	place, err := Locate(ctx, dir)
	if err != nil {
		return Worktree{}, nil, err
	}
	if !place.InRepo {
		return Worktree{}, nil, fmt.Errorf("%s is not in a git repository", place.Root)
	}
	trees, err := Worktrees(ctx, place)
	if err != nil {
		return Worktree{}, nil, err
	}
	for _, tree := range trees {
		if tree.Root == place.Root {
			return tree, trees, nil
		}
	}
	return Worktree{}, nil, fmt.Errorf("%s was moved, and git has lost track of it: run `git worktree repair` there", place.Root)
}

// mainRoot is the main checkout's folder, or "" for a bare repository.
func mainRoot(ctx context.Context, place Place) string {
	if adminDir(place.Root) == place.Project {
		return place.Root
	}
	if filepath.Base(place.Project) == ".git" {
		return filepath.Dir(place.Project)
	}
	// A submodule's git directory lies inside its parent's, and names its checkout.
	if root, err := (runner{dir: place.Root}).line(ctx, "config", "--file", filepath.Join(place.Project, "config"), "core.worktree"); err == nil {
		return resolve(place.Project, root)
	}
	return ""
}

// adminDir is the git directory of the checkout whose top is root, or "" if root is no such folder.
func adminDir(root string) string {
	admin := filepath.Join(root, ".git")
	info, err := os.Stat(admin)
	if err != nil {
		return ""
	}
	if info.Mode().IsRegular() {
		admin = strings.TrimPrefix(readLine(admin), "gitdir: ")
	}
	admin = resolve(root, admin)
	if !exists(filepath.Join(admin, "HEAD")) {
		return ""
	}
	return admin
}

func commonDir(admin string) string {
	return resolve(admin, readLine(filepath.Join(admin, "commondir")))
}

func branchOf(ctx context.Context, root, admin string) string {
	head := readLine(filepath.Join(admin, "HEAD"))
	if head == "ref: refs/heads/.invalid" { // the reftable format, which only git can read
		branch, _ := runner{dir: root}.line(ctx, "branch", "--show-current")
		return branch
	}
	if branch, ok := strings.CutPrefix(head, "ref: refs/heads/"); ok {
		return branch
	}
	// A rebase detaches HEAD, but the checkout still holds its branch.
	for _, state := range []string{"rebase-merge", "rebase-apply"} {
		if branch, ok := strings.CutPrefix(readLine(filepath.Join(admin, state, "head-name")), "refs/heads/"); ok {
			return branch
		}
	}
	return ""
}

// resolve makes path absolute against base, and free of symbolic links if it exists.
func resolve(base, path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(base, path)
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return filepath.Clean(path)
}

// readLine reads one of git's one-line files. One that cannot be read is empty.
func readLine(path string) string {
	data, _ := os.ReadFile(path)
	return strings.TrimRight(string(data), "\r\n")
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
