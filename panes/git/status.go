package git

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
)

// A Kind says how a file differs.
type Kind string

// The kinds of change. A rename is a deletion and an addition.
const (
	Created    Kind = "added"
	Modified   Kind = "modified"
	Deleted    Kind = "deleted"
	Untracked  Kind = "untracked"
	Conflicted Kind = "conflicted"
	ignored    Kind = "ignored"
)

// A File is a changed file.
type File struct {
	Path string `json:"path"` // from the top of the checkout
	Kind Kind   `json:"kind"`

	blob string // the id of its content, for a committed change
}

// A Distance counts the commits that only one of a checkout and another branch has.
type Distance struct {
	From   string `json:"from"`
	Ahead  int    `json:"ahead"`
	Behind int    `json:"behind"`
}

type status struct {
	head     string   // empty before the first commit
	upstream Distance // zero without one
	files    []File   // uncommitted
}

func readStatus(ctx context.Context, root string, flags ...string) (status, error) {
	entries, err := runner{dir: root}.fields(ctx, append([]string{"status", "--porcelain=v2", "-z", "--branch", "--no-renames"}, flags...)...)
	if err != nil {
		return status{}, err
	}
	var state status
	var upstream string
	for _, entry := range entries {
		switch tag, rest, _ := strings.Cut(entry, " "); tag {
		case "#":
			switch key, value, _ := strings.Cut(rest, " "); {
			case key == "branch.oid" && value != "(initial)":
				state.head = value
			case key == "branch.upstream":
				upstream = value
			case key == "branch.ab": // absent when the upstream branch is gone
				state.upstream.From = upstream
				_, _ = fmt.Sscanf(value, "+%d -%d", &state.upstream.Ahead, &state.upstream.Behind)
			}
		case "1":
			state.files = append(state.files, File{Path: afterFields(rest, 7), Kind: kindOf(rest[:2])})
		case "u":
			state.files = append(state.files, File{Path: afterFields(rest, 9), Kind: Conflicted})
		case "?":
			state.files = append(state.files, File{Path: rest, Kind: Untracked})
		case "!":
			state.files = append(state.files, File{Path: rest, Kind: ignored})
		}
	}
	return state, nil
}

// committedFiles lists what differs between two commits. Unlike `git diff`, it never rewrites the index.
func committedFiles(ctx context.Context, root, from, to string) ([]File, error) {
	entries, err := runner{dir: root}.fields(ctx, "diff-tree", "-r", "-z", "--no-renames", from, to, "--")
	var files []File
	for ; len(entries) >= 2; entries = entries[2:] {
		blob, letter, _ := strings.Cut(afterFields(entries[0], 3), " ")
		files = append(files, File{Path: entries[1], Kind: kindOf(letter), blob: blob})
	}
	return files, err
}

func afterFields(line string, n int) string {
	parts := strings.SplitN(line, " ", n+1)
	return parts[len(parts)-1]
}

func kindOf(letters string) Kind {
	switch {
	case strings.Contains(letters, "D"):
		return Deleted
	case strings.Contains(letters, "A"):
		return Created
	default:
		return Modified
	}
}

// operation names the merge, rebase or the like that is under way in a checkout, if any.
func operation(admin string) string {
	for _, sign := range []struct{ file, name string }{
		{"rebase-apply/applying", "am"},
		{"rebase-merge", "rebase"},
		{"rebase-apply", "rebase"},
		{"MERGE_HEAD", "merge"},
		{"CHERRY_PICK_HEAD", "cherry-pick"},
		{"REVERT_HEAD", "revert"},
		{"BISECT_LOG", "bisect"},
	} {
		if exists(filepath.Join(admin, sign.file)) {
			return sign.name
		}
	}
	return ""
}
