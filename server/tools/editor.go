package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/mark3labs/mcp-go/mcp"

	"mullion/editorctx"
	"mullion/panes/git"
	"mullion/server/api"
	"mullion/server/rpc"
	"mullion/server/workspace"
)

const (
	// editorPatience is long because another extension can hold up the window's answer.
	editorPatience = 20 * time.Second
	// backPatience is for a window behind that one, which must not hold up every call if it has frozen.
	backPatience = 2 * time.Second

	defaultQuestionSeconds = 300
	maxQuestionSeconds     = 3600
	maxQuestion            = 900 // characters; a notification shows 1,000
	maxOptions             = 10
	maxOption              = 100
)

// Editor is what the tools on the editor need from the daemon.
type Editor struct {
	// NextWindow is closed when another window, of any workspace, has connected.
	NextWindow func() <-chan struct{}
}

// AddEditor adds the tools by which an agent sees the editor, and reaches the user in it.
func (s *Set) AddEditor(e Editor) {
	add(s, tool("get_editor_context", reads,
		"What the user is looking at: the active file, selected text or cursor, visible lines, open tabs and which are unsaved."), editorContext)
	add(s, tool("read_editor_buffer", reads,
		"Numbered lines of a file as the editor has it, unsaved changes included. Says whether the buffer or the disk is newer.",
		mcp.WithString("path", mcp.Description("File, untitled tab or notebook; default: the active one")),
		mcp.WithInteger("start_line", mcp.Description("From 1")),
		mcp.WithInteger("end_line", mcp.Description("Inclusive")),
		mcp.WithInteger("start_column"),
	), readBuffer)
	add(s, tool("get_diagnostics", reads,
		"The editor's errors and warnings, for unsaved text too. Most languages check only open files.",
		mcp.WithString("path", mcp.Description("File or folder; default: all")),
	), diagnostics)
	add(s, tool("open_in_editor", adds, "Show the user a file of the workspace. Their keyboard focus stays where it is.",
		mcp.WithString("path", mcp.Required()),
		mcp.WithInteger("line", mcp.Description("From 1")),
	), openInEditor)
	add(s, tool("ask_user", reads,
		"Ask the user a short question in the editor and wait. They may pick an option, type another answer or give none. Never ask for secrets.",
		mcp.WithString("question", mcp.Required()),
		mcp.WithArray("options", mcp.WithStringItems()),
		mcp.WithInteger("timeout_seconds", mcp.Description(fmt.Sprint("Default ", defaultQuestionSeconds))),
	), e.askUser)
}

// whereabouts says where the caller works and what it may reach.
func (c Caller) whereabouts(ctx context.Context) editorctx.Caller {
	dir, _ := filepath.EvalSymlinks(c.Pane.Dir)
	where := editorctx.Caller{Dir: cmp.Or(dir, c.Pane.Dir), Roots: c.Workspace.Roots(ctx), Private: c.secretsFile}
	worktrees, _ := git.Worktrees(ctx, c.Pane.Place) // Without git there are none to confuse.
	for _, worktree := range worktrees {
		where.Worktrees = append(where.Worktrees, worktree.Root)
	}
	return where
}

// Look asks the workspace's windows what they show. Only the one that the user was in last has to answer.
func (c Caller) Look(ctx context.Context) (*editorctx.Snapshot, error) {
	where := c.whereabouts(ctx)
	var seen []editorctx.Window
	patience := editorPatience
	for _, window := range c.Workspace.Windows() {
		view, err := askWindow(ctx, window, patience, api.EditorLook, api.None{})
		if err == nil {
			seen, patience = append(seen, editorctx.Window{Documents: window.Documents, View: view}), backPatience
		} else if len(seen) == 0 && !errors.Is(err, rpc.ErrClosed) {
			return nil, err
		}
	}
	return editorctx.NewSnapshot(where, seen), nil
}

func askWindow[P, R any](ctx context.Context, window *workspace.Window, patience time.Duration, ask api.Ask[P, R], params P) (R, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	result, err := rpc.Call(ctx, window.Conn, ask, params)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("the editor did not answer in %v; it may be busy, so try again", patience)
	} else if err != nil {
		err = fmt.Errorf("the editor could not do that: %w", err)
	}
	return result, err
}

func editorContext(ctx context.Context, c Caller, _ struct{}) (string, error) {
	snapshot, err := c.Look(ctx)
	if err != nil {
		return "", err
	}
	return snapshot.Describe(), nil
}

type fileArguments struct {
	Path        string `json:"path"`
	Line        int    `json:"line"`
	StartLine   int    `json:"start_line"`
	StartColumn int    `json:"start_column"`
	EndLine     int    `json:"end_line"`
}

func readBuffer(ctx context.Context, c Caller, a fileArguments) (string, error) {
	snapshot, err := c.Look(ctx)
	if err != nil {
		return "", err
	}
	return snapshot.Read(a.Path, editorctx.Excerpt{StartLine: a.StartLine, StartColumn: a.StartColumn, EndLine: a.EndLine})
}

func diagnostics(ctx context.Context, c Caller, a fileArguments) (string, error) {
	window := c.Workspace.Window()
	if window == nil {
		return "", errors.New("no editor window shows this workspace, so nothing is being checked; run the project's compiler or linter")
	}
	problems, err := askWindow(ctx, window, editorPatience, api.EditorProblems, api.None{})
	if err != nil {
		return "", err
	}
	snapshot, err := c.Look(ctx)
	if err != nil {
		return "", err
	}
	return snapshot.Diagnose(a.Path, problems)
}

func openInEditor(ctx context.Context, c Caller, a fileArguments) (string, error) {
	window := c.Workspace.Window()
	if window == nil {
		return "", errors.New("no editor window shows this workspace; give the user the path instead")
	}
	snapshot, err := c.Look(ctx)
	if err != nil {
		return "", err
	}
	target, err := snapshot.Locate(a.Path, a.Line)
	if err != nil {
		return "", err
	}
	shown, err := askWindow(ctx, window, editorPatience, api.DocumentShow, target)
	if err == nil && !shown.Success {
		err = fmt.Errorf("the editor could not show %s; give the user the path instead", a.Path)
	}
	return "The user can see it now.", err
}

type questionArguments struct {
	Question string   `json:"question"`
	Options  []string `json:"options"`
	Seconds  int      `json:"timeout_seconds"`
}

func (a questionArguments) check() error {
	unfit := func(text string, limit int) bool {
		return strings.TrimSpace(text) == "" || utf8.RuneCountInString(text) > limit
	}
	switch {
	case unfit(a.Question, maxQuestion):
		return fmt.Errorf("the question must have 1 to %d characters", maxQuestion)
	case len(a.Options) > maxOptions || slices.ContainsFunc(a.Options, func(option string) bool { return unfit(option, maxOption) }):
		return fmt.Errorf("give at most %d options, each of 1 to %d characters", maxOptions, maxOption)
	case a.Seconds < 0 || a.Seconds > maxQuestionSeconds:
		return fmt.Errorf("timeout_seconds must be from 1 to %d", maxQuestionSeconds)
	}
	return nil
}

func (e Editor) askUser(ctx context.Context, c Caller, a questionArguments) (string, error) {
	if err := a.check(); err != nil {
		return "", err
	}
	if c.Workspace.Window() == nil {
		return "", errors.New("no editor window shows this workspace; put the question in your reply instead")
	}
	wait := time.Duration(cmp.Or(a.Seconds, defaultQuestionSeconds)) * time.Second
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	answer, err := e.put(ctx, c.Workspace, api.Question{
		PaneRef: api.PaneRef{Pane: c.Pane.ID}, From: c.Pane.String(), Text: a.Question, Options: a.Options,
	})
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Sprintf("No answer came in %v. That is not consent. If the user answers later, you will get a message.", wait), nil
	case err != nil:
		return "", err
	case answer.Text == "":
		return "The user chose not to answer.", nil
	}
	return "The user answered: " + answer.Text, nil
}

// put asks again when a reload takes the window away.
func (e Editor) put(ctx context.Context, ws *workspace.Workspace, question api.Question) (api.Answer, error) {
	for {
		next := e.NextWindow()
		for _, window := range ws.Windows() {
			if answer, err := rpc.Call(ctx, window.Conn, api.QuestionAsk, question); !errors.Is(err, rpc.ErrClosed) {
				return answer, err
			}
		}
		select {
		case <-next:
		case <-ctx.Done():
			return api.Answer{}, ctx.Err()
		}
	}
}
