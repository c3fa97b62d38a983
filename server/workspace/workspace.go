// Package workspace knows which folders belong together, and which windows show them.
package workspace

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mullion/panes/git"
)

// A Workspace is a window's set of folders, with their repos' worktrees. Agents see and reach only their own.
type Workspace struct {
	// ID stays the same when folders are added and removed.
	ID string

	set     *Set // its mu guards the rest
	folders []string
	windows []*Window // the one that the user was in last comes first
}

// Folders are absolute, with symbolic links resolved. An empty window has none.
func (w *Workspace) Folders() []string {
	w.set.mu.Lock()
	defer w.set.mu.Unlock()
	return slices.Clone(w.folders)
}

// Windows returns those that show the workspace, starting with the one that the user was in last.
func (w *Workspace) Windows() []*Window {
	w.set.mu.Lock()
	defer w.set.mu.Unlock()
	return slices.Clone(w.windows)
}

// Window is the first of Windows, or nil.
func (w *Workspace) Window() *Window {
	if windows := w.Windows(); len(windows) > 0 {
		return windows[0]
	}
	return nil
}

// Places has one entry for each project among the Repos. Folders that are gone are left out.
func (w *Workspace) Places(ctx context.Context) []git.Place {
	var places []git.Place
	for _, folder := range w.Repos() {
		place, err := git.Locate(ctx, folder)
		if err == nil && !slices.ContainsFunc(places, func(p git.Place) bool { return p.Project == place.Project }) {
			places = append(places, place)
		}
	}
	return places
}

// Roots are the folders and their repos' worktrees.
func (w *Workspace) Roots(ctx context.Context) []string {
	roots := w.Folders()
	for _, place := range w.Places(ctx) {
		worktrees, _ := git.Worktrees(ctx, place)
		for _, worktree := range worktrees {
			if !worktree.Missing && !slices.Contains(roots, worktree.Root) {
				roots = append(roots, worktree.Root)
			}
		}
	}
	return roots
}

// Dir finds a repo by the name or path of its folder, or of a checkout directly inside one.
// With no name it gives the first folder, or the user's home for an empty window.
func (w *Workspace) Dir(ctx context.Context, repo string) (string, error) {
	folders := w.Folders()
	if repo == "" && len(folders) == 0 {
		return os.UserHomeDir()
	} else if repo == "" {
		return folders[0], nil
	}
	repos := w.Repos()
	matches := slices.DeleteFunc(slices.Clone(repos), func(dir string) bool { return !strings.EqualFold(filepath.Base(dir), repo) })
	if path := resolve(repo); filepath.IsAbs(repo) && slices.Contains(append(w.Roots(ctx), repos...), path) {
		return path, nil
	}
	switch len(matches) {
	case 1:
		return matches[0], nil
	case 0:
		return "", fmt.Errorf("this workspace has no repo %.200q; it has: %s", repo, strings.Join(repos, ", "))
	}
	return "", fmt.Errorf("several repos are called %q; give the path of one: %s", repo, strings.Join(matches, ", "))
}

// Repos are the folders, and the checkouts directly inside those that are not checkouts themselves.
func (w *Workspace) Repos() []string {
	var repos []string
	for _, folder := range w.Folders() {
		repos = append(repos, folder)
		if isCheckout(folder) {
			continue
		}
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			if inner := filepath.Join(folder, entry.Name()); entry.IsDir() && isCheckout(inner) {
				repos = append(repos, inner)
			}
		}
	}
	return repos
}

func isCheckout(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, ".git"))
	return err == nil
}

// resolve leaves a path that does not exist as it is.
func resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return filepath.Clean(path)
}
