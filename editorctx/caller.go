package editorctx

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
)

// A Caller is the agent that asks. Its paths are absolute, with symbolic links resolved.
type Caller struct {
	// Dir is where it works. Relative paths start here.
	Dir string
	// Worktrees are all the checkouts of its repo.
	Worktrees []string
	// Roots are the folders of its workspace, worktrees included.
	Roots []string
	// Private is a file that is out of reach even inside those, as it is when the workspace is the user's home.
	Private string
}

// Reaches reports whether a file is in the caller's workspace, wherever symbolic links lead.
func (c Caller) Reaches(path string) bool {
	if _, err := filepath.EvalSymlinks(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false // The kernel may follow a link that we could not.
	}
	path = resolve(path)
	return innermost(c.Roots, path) != "" && path != resolve(c.Private)
}

// Abs returns the file that a path from the caller names.
func (c Caller) Abs(path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(c.Dir, path)
	}
	return resolve(path)
}

// short returns a path as the caller would write it. Another worktree's files keep their full path, even when it is
// nested in the caller's, so that they never pass for the caller's own.
func (c Caller) short(path string) string {
	if rel, ok := inside(c.Dir, path); ok && c.ownCopy(path) == path {
		return rel
	}
	return path
}

// ownCopy returns the path in the caller's worktree that corresponds to a path in any worktree of its repo.
func (c Caller) ownCopy(path string) string {
	own, theirs := innermost(c.Worktrees, c.Dir), innermost(c.Worktrees, path)
	if own == "" || theirs == "" {
		return path
	}
	rel, _ := inside(theirs, path)
	return filepath.Join(own, rel)
}

// worktreeNote warns when a file belongs to another worktree than the caller's. Otherwise it is empty.
func (c Caller) worktreeNote(path string) string {
	own := c.ownCopy(path)
	if own == path {
		return ""
	}
	return fmt.Sprintf("This file is in another worktree than yours. Your copy, %s, may differ.", own)
}

// innermost returns the deepest of the folders that holds path, or "".
func innermost(folders []string, path string) (deepest string) {
	for _, folder := range folders {
		if _, ok := inside(folder, path); ok && len(folder) > len(deepest) {
			deepest = folder
		}
	}
	return deepest
}

func inside(folder, path string) (rel string, ok bool) {
	rel, err := filepath.Rel(folder, path)
	return rel, err == nil && filepath.IsLocal(rel)
}

// resolve follows the symbolic links in as much of an absolute path as exists.
func resolve(path string) string {
	path = filepath.Clean(path)
	var missing []string
	for {
		resolved, err := filepath.EvalSymlinks(path)
		if err == nil || path == filepath.Dir(path) {
			return filepath.Join(slices.Insert(missing, 0, resolved)...)
		}
		missing, path = slices.Insert(missing, 0, filepath.Base(path)), filepath.Dir(path)
	}
}
