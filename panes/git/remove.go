package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// RemoveWorktree removes a worktree that AddWorktree made, if nothing in it would be lost and no editor has it open.
// Otherwise it says why the worktree was kept, in words that can follow "because". The branch always stays.
// Any other folder is left alone, and so is one that is already gone: there is nothing to tell about those.
func RemoveWorktree(ctx context.Context, root string, inEditor bool) (keptBecause string, err error) {
	place, err := Locate(ctx, root)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	defer lockProject(place.Project)()
	admin := adminDir(root)
	if admin == "" || !exists(filepath.Join(admin, recordFile)) {
		return "", nil
	}
	if inEditor {
		return "an editor window has it open", nil
	}
	for _, check := range []func(context.Context, Place, string) (string, error){unfinishedWork, unsavedFiles, hiddenEdits, looseCommits} {
		if why, err := check(ctx, place, admin); why != "" || err != nil {
			return why, err
		}
	}
	// Without --force git checks once more, but it would stop at the untracked files that were copied in.
	git := runner{dir: place.Root}
	untracked, err := git.fields(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return "", err
	}
	disposable := readRecord(admin).Disposable
	for _, path := range untracked {
		if _, ok := disposable[path]; ok {
			_ = os.Remove(filepath.Join(place.Root, path))
		}
	}
	_, err = git.output(context.WithoutCancel(ctx), "worktree", "remove", place.Root)
	return "", err
}

func unfinishedWork(_ context.Context, _ Place, admin string) (string, error) {
	switch name := operation(admin); {
	case name != "":
		return fmt.Sprintf("`git %s` is under way", name), nil
	case exists(filepath.Join(admin, "locked")):
		return "it is locked", nil
	case exists(filepath.Join(admin, "modules")):
		return "its submodules may hold commits of their own", nil
	}
	return "", nil
}

// unsavedFiles finds changes to tracked files, and other files that are new or changed since the record.
func unsavedFiles(ctx context.Context, place Place, admin string) (string, error) {
	state, err := readStatus(ctx, place.Root, "--untracked-files=all", "--ignored=matching", "--ignore-submodules=none")
	if err != nil {
		return "", err
	}
	disposable := readRecord(admin).Disposable
	var uncommitted, unversioned []string
	for _, file := range state.files {
		if file.Kind == Untracked || file.Kind == ignored {
			if sum, err := fingerprint(filepath.Join(place.Root, file.Path)); err == nil && (sum == "" || sum == disposable[file.Path]) {
				continue
			}
		}
		if file.Kind == ignored {
			unversioned = append(unversioned, file.Path)
		} else {
			uncommitted = append(uncommitted, file.Path)
		}
	}
	switch {
	case len(uncommitted) > 0:
		return "it has uncommitted changes: " + sample(uncommitted), nil
	case len(unversioned) > 0:
		return "it has new or changed files that git ignores: " + sample(unversioned), nil
	}
	return "", nil
}

// hiddenEdits finds files marked assume-unchanged or skip-worktree, whose changes git does not report.
func hiddenEdits(ctx context.Context, place Place, _ string) (string, error) {
	entries, err := runner{dir: place.Root}.fields(ctx, "ls-files", "-z", "-v")
	var hidden []string
	for _, entry := range entries {
		if tag, path, _ := strings.Cut(entry, " "); tag != "H" && exists(filepath.Join(place.Root, path)) {
			hidden = append(hidden, path)
		}
	}
	if len(hidden) == 0 {
		return "", err
	}
	return "git was told not to look for changes in " + sample(hidden), nil
}

func looseCommits(ctx context.Context, place Place, _ string) (string, error) {
	loose, err := runner{dir: place.Root}.line(ctx, "rev-list", "--max-count=1", "--abbrev-commit", "HEAD", "--not", "--branches", "--tags", "--remotes", "--")
	if loose == "" {
		return "", err
	}
	return fmt.Sprintf("commit %s is on no branch", loose), nil
}

func sample(paths []string) string {
	const shown = 3
	if len(paths) <= shown {
		return strings.Join(paths, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(paths[:shown], ", "), len(paths)-shown)
}
