package git

import (
	"context"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"mullion/panes/guard"
)

// An Overview is the state of all the checkouts of a repository.
type Overview struct {
	Name      string
	Checkouts []Checkout
	Overlaps  []Overlap // sorted by path
}

// A Checkout is a worktree's part of an Overview.
type Checkout struct {
	Worktree
	Last        Commit   // zero before the first commit
	Upstream    Distance // zero without one
	Base        Distance // zero for the main checkout
	Operation   string   // a merge, rebase or the like that is under way
	Committed   []File   // since it left its base
	Uncommitted []File
	Err         error // why the rest is unknown

	changes   []File // Committed and Uncommitted as one
	baseMoved []File // what the base has committed since
}

// A Commit is described as `git log` would.
type Commit struct {
	ID, Subject, Author string
	Time                time.Time
}

// An Overlap is a file that several checkouts have changed, each in its own way.
type Overlap struct {
	Path     string
	Branches []string // a detached checkout is named by its folder
}

// Survey reports on the repository of a place. A checkout that cannot be read spoils only its own entry.
func Survey(ctx context.Context, place Place) (Overview, error) {
	trees, err := Worktrees(ctx, place)
	if err != nil {
		return Overview{}, err
	}
	checkouts := make([]Checkout, len(trees))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, tree := range trees {
		checkouts[i].Worktree = tree
		if !tree.Missing {
			group.Go(func() error {
				checkouts[i].Err = guard.Try(func() error { return checkouts[i].read(ctx, trees[0]) })
				return ctx.Err()
			})
		}
	}
	if err := group.Wait(); err != nil {
		return Overview{}, err
	}
	return Overview{Name: place.Name(), Checkouts: checkouts, Overlaps: overlaps(checkouts)}, nil
}

func (c *Checkout) read(ctx context.Context, first Worktree) error {
	work, err := inspect(ctx, c.Worktree, first)
	if err != nil {
		return err
	}
	c.Upstream, c.Base.From, c.Operation = work.upstream, work.base, operation(c.admin)
	c.Committed, c.Uncommitted, c.changes = work.committed, work.files, work.changes()
	if work.head == "" {
		return nil
	}
	git := runner{dir: c.Root}
	last, err := git.fields(ctx, "log", "-z", "--max-count=1", "--no-show-signature", "--format=%h%x00%s%x00%an%x00%ct", work.head, "--")
	if err != nil || len(last) != 4 {
		return err
	}
	seconds, _ := strconv.ParseInt(last[3], 10, 64)
	c.Last = Commit{ID: last[0], Subject: last[1], Author: last[2], Time: time.Unix(seconds, 0)}
	if work.baseHead == "" || work.baseHead == work.head {
		return nil
	}
	counts, err := git.line(ctx, "rev-list", "--left-right", "--count", work.head+"..."+work.baseHead, "--")
	if err != nil {
		return err
	}
	if _, err := fmt.Sscan(counts, &c.Base.Ahead, &c.Base.Behind); err != nil {
		return err
	}
	if c.Base.Behind > 0 && len(c.changes) > 0 {
		c.baseMoved, err = committedFiles(ctx, c.Root, work.fork, work.baseHead)
	}
	return err
}

// overlaps finds the files that would meet in a merge. Branches that committed the same content do not overlap.
func overlaps(checkouts []Checkout) []Overlap {
	type edit struct{ branch, blob string }
	edits := map[string][]edit{}
	for _, c := range checkouts {
		name := c.Branch
		if name == "" {
			name = c.Root
		}
		own := make(map[string]bool, len(c.changes))
		for _, file := range c.changes {
			own[file.Path] = true
			edits[file.Path] = append(edits[file.Path], edit{name, file.blob})
		}
		for _, file := range c.baseMoved {
			if own[file.Path] {
				edits[file.Path] = append(edits[file.Path], edit{c.Base.From, file.blob})
			}
		}
	}
	var found []Overlap
	for path, list := range edits {
		branches, differ := map[string]bool{}, false
		for _, e := range list {
			branches[e.branch] = true
			differ = differ || e.blob == "" || e.blob != list[0].blob
		}
		if differ && len(branches) > 1 {
			found = append(found, Overlap{Path: path, Branches: slices.Sorted(maps.Keys(branches))})
		}
	}
	slices.SortFunc(found, func(a, b Overlap) int { return strings.Compare(a.Path, b.Path) })
	return found
}
