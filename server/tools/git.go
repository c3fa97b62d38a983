package tools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/mark3labs/mcp-go/mcp"

	"mullion/panes"
	"mullion/panes/git"
)

// The lists of files share a budget, so that thirty worktrees cost a model little more than three.
const (
	listedFiles      = 120
	minListedFiles   = 3
	maxListedFiles   = 20
	maxSubjectLength = 80
)

// AddGit adds the overview of a workspace's repositories.
func (s *Set) AddGit(manager *panes.Manager) {
	add(s, tool("git_overview", reads,
		"Every repo and worktree in the workspace: branch, ahead/behind, changed files, last commit, merge or rebase under way, "+
			"panes working there, and files that two worktrees have both changed.",
		mcp.WithString("branch", mcp.Description("Only this worktree, with all its files")),
		offsetArgument(),
	), func(ctx context.Context, c Caller, arguments overviewArguments) (string, error) {
		return overview(ctx, c, manager.In(c.Workspace.ID), arguments)
	})
}

type overviewArguments struct {
	Branch string `json:"branch"`
	Offset int    `json:"offset"`
}

func overview(ctx context.Context, c Caller, all []*panes.Pane, arguments overviewArguments) (string, error) {
	places := c.Workspace.Places(ctx)
	report := gitReport{only: arguments.Branch, panesIn: map[string][]string{}}
	for _, pane := range all {
		name := pane.String()
		if pane == c.Pane {
			name += " = you"
		}
		report.panesIn[pane.Place.Root] = append(report.panesIn[pane.Place.Root], name)
		if !slices.ContainsFunc(places, func(p git.Place) bool { return p.Project == pane.Place.Project }) {
			places = append(places, pane.Place) // a nested repository, or a folder that has left the window
		}
	}
	for _, place := range places {
		repo, err := git.Survey(ctx, place)
		switch {
		case err != nil:
			return "", err
		case place.InRepo:
			report.repo(repo)
		case report.only == "":
			fmt.Fprintf(&report, "%s is not a git repository.\n", word(place.Root))
		}
	}
	if report.Len() == 0 {
		return "", fmt.Errorf("no worktree is on branch %.100q; call git_overview without arguments to see them all", report.only)
	}
	if report.shortened {
		report.WriteString("For all the files of a worktree, pass its branch.\n")
	}
	return page(report.String(), arguments.Offset)
}

type gitReport struct {
	strings.Builder
	only      string // the branch or folder asked for, if any
	panesIn   map[string][]string
	limit     int // of a list's length
	shortened bool
}

func (r *gitReport) repo(repo git.Overview) {
	r.limit = min(max(listedFiles/max(len(repo.Checkouts), 1), minListedFiles), maxListedFiles)
	if r.only != "" {
		i := slices.IndexFunc(repo.Checkouts, func(c git.Checkout) bool { return c.Branch == r.only || c.Root == r.only })
		if i < 0 {
			return
		}
		name := cmp.Or(repo.Checkouts[i].Branch, repo.Checkouts[i].Root)
		repo.Checkouts = repo.Checkouts[i : i+1]
		repo.Overlaps = slices.DeleteFunc(repo.Overlaps, func(o git.Overlap) bool { return !slices.Contains(o.Branches, name) })
	}
	fmt.Fprintf(r, "Repo %s\n", word(repo.Name))
	for _, checkout := range repo.Checkouts {
		r.checkout(checkout)
	}
	if len(repo.Overlaps) == 0 {
		return
	}
	r.limit = maxListedFiles
	var overlaps []string
	for _, overlap := range repo.Overlaps {
		overlaps = append(overlaps, fmt.Sprintf("%s (%s)", word(overlap.Path), strings.Join(overlap.Branches, ", ")))
	}
	r.list("Changed in more than one worktree", overlaps)
}

func (r *gitReport) checkout(c git.Checkout) {
	fmt.Fprintf(r, "- %s in %s\n", cmp.Or(c.Branch, "detached HEAD"), word(c.Root))
	if names := r.panesIn[c.Root]; len(names) > 0 {
		fmt.Fprintf(r, "  panes: %s\n", strings.Join(names, ", "))
	}
	switch {
	case c.Missing:
		r.WriteString("  its folder is gone\n")
		return
	case c.Err != nil:
		fmt.Fprintf(r, "  cannot be read: %.300s\n", strings.Join(strings.Fields(c.Err.Error()), " "))
		return
	case c.Last.ID == "":
		r.WriteString("  no commits yet\n")
	default:
		fmt.Fprintf(r, "  last commit: %s %.*q, %.40s, %s\n", c.Last.ID, maxSubjectLength, c.Last.Subject, c.Last.Author, c.Last.Time.Format("2006-01-02 15:04"))
	}
	for _, distance := range []git.Distance{c.Base, c.Upstream} {
		if distance.From != "" {
			fmt.Fprintf(r, "  %d ahead, %d behind %s\n", distance.Ahead, distance.Behind, distance.From)
		}
	}
	if c.Operation != "" {
		fmt.Fprintf(r, "  %s under way\n", c.Operation)
	}
	r.list("  committed since "+c.Base.From, describeFiles(c.Committed))
	r.list("  uncommitted", describeFiles(c.Uncommitted))
	if len(c.Uncommitted) == 0 {
		r.WriteString("  clean\n")
	}
}

func (r *gitReport) list(title string, items []string) {
	if len(items) == 0 {
		return
	}
	if r.only == "" && len(items) > r.limit {
		r.shortened = true
		items = append(items[:r.limit], fmt.Sprintf("and %d more", len(items)-r.limit))
	}
	fmt.Fprintf(r, "%s: %s\n", title, strings.Join(items, ", "))
}

// describeFiles puts conflicts first, so that a shortened list still has them.
func describeFiles(files []git.File) []string {
	var conflicts, others []string
	for _, file := range files {
		if item := string(file.Kind) + " " + word(file.Path); file.Kind == git.Conflicted {
			conflicts = append(conflicts, item)
		} else {
			others = append(others, item)
		}
	}
	return append(conflicts, others...)
}

// word quotes a name that could pass for more than one item or line.
func word(name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return r == ',' || r == unicode.ReplacementChar || !unicode.IsPrint(r) }) {
		return strconv.Quote(name)
	}
	return name
}
