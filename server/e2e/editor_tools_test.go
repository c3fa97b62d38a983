package e2e

import (
	"context"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"mullion/panes/git/gittest"
	"mullion/panes/mail"
	"mullion/panes/proc/proctest"
	"mullion/server/api"
	"mullion/server/rpc"
	"mullion/server/servertest"
)

func TestAnAgentReadsUnsavedTextAcrossAReconnect(t *testing.T) {
	t.Parallel()
	d := servertest.Start(t)
	gittest.Write(t, d.Dir, "a b#é.txt", "😀 one\r\ntwo\r\n")
	agent := d.MCP(d.Shell("cat"))
	mentions(t, agent.Call("get_editor_context", nil), "No editor window")
	mentions(t, agent.Call("read_editor_buffer", servertest.Args{"path": "a b#é.txt"}), "File on disk", "1\t😀 one")
	agent.Refuses("No editor window", "read_editor_buffer", nil)
	agent.Refuses("run the project's compiler", "get_diagnostics", nil)
	agent.Refuses("in your reply", "ask_user", servertest.Args{"question": "Well?"})

	editor := d.Editor()
	file := editor.Open("a b#é.txt")
	editor.Replace(file, "one", "unsaved 世界")
	editor.Select(file, "世界\r\nt")
	for range 2 {
		mentions(t, agent.Call("get_editor_context", nil), "Active: a b#é.txt", "Selected 1:11-2:2", "\n世界\nt\n", "a b#é.txt (unsaved)")
		mentions(t, agent.Call("read_editor_buffer", servertest.Args{"end_line": 1}), "newer than the file on disk.\n1\t😀 unsaved 世界")
		editor.Connect()
	}

	elsewhere := d.In(t.TempDir())
	stranger := elsewhere.MCP(elsewhere.Shell("cat"))
	mentions(t, stranger.Call("get_editor_context", nil), "No editor window")
	stranger.Refuses("outside the workspace", "read_editor_buffer", servertest.Args{"path": file.FsPath()})
}

func TestAnAgentInAnotherWorktreeIsTold(t *testing.T) {
	t.Parallel()
	d := servertest.Start(t).In(gittest.Repo(t, "shop", "cart.go", "committed"))
	editor := d.Editor()
	file := editor.Open("cart.go")
	editor.Replace(file, "committed", "the user's")
	editor.Select(file, "user")
	pane := d.Open("--agent", "shell", "--branch", "fix", "--", "cat")
	agent, own := d.MCP(pane), filepath.Join(pane.Cwd, "cart.go")

	mentions(t, agent.Call("get_editor_context", nil), "Active: "+file.FsPath(), "another worktree than yours. Your copy, "+own)
	mentions(t, agent.Call("read_editor_buffer", servertest.Args{"path": "cart.go"}), "another worktree's open: "+file.FsPath(), "1\tcommitted")
	mentions(t, agent.Call("read_editor_buffer", servertest.Args{"path": file.FsPath()}), "another worktree than yours", "1\tthe user's")

	neighbour := d.MCP(d.Shell("cat"))
	if answer := neighbour.Call("get_editor_context", nil); strings.Contains(answer, "worktree") {
		t.Errorf("an agent in the user's own checkout was told:\n%s", answer)
	}
	editor.Select(editor.Open(own), "committed")
	mentions(t, neighbour.Call("get_editor_context", nil), "Active: "+own, "Your copy, "+file.FsPath())
}

func TestAHugeBufferIsSyncedAndBadEditsHarmNothing(t *testing.T) {
	t.Parallel()
	d := servertest.Start(t)
	gittest.Write(t, d.Dir, "big.log", strings.Repeat(strings.Repeat("x", 49)+"\n", 1_000_000)+"last")
	editor, agent := d.Editor(), d.MCP(d.Shell("cat"))
	file := editor.Open("big.log")
	var stray protocol.DidChangeTextDocumentParams
	stray.TextDocument.URI = "untitled:never-opened"
	if err := rpc.Notify(editor.Conn, api.DocumentChanged, stray); err != nil {
		t.Fatal(err)
	}
	editor.Replace(file, "last", "typed")
	// JavaScript can send half a surrogate pair. It must still count as one code unit.
	for _, change := range []string{`"range":{"start":{"line":1000000},"end":{"line":1000000}},"text":"\ud83d"`,
		`"range":{"start":{"line":1000000,"character":1},"end":{"line":1000000,"character":2}},"text":"T"`} {
		params := `{"textDocument":{"uri":"` + string(file) + `"},"contentChanges":[{` + change + `}]}`
		if err := rpc.Notify(editor.Conn, api.Notification[jsontext.Value](api.DocumentChanged), jsontext.Value(params)); err != nil {
			t.Fatal(err)
		}
	}
	var text string
	proctest.Await(t, "the daemon to take in the buffer", func() bool {
		var err error
		text, err = agent.Try("read_editor_buffer", servertest.Args{"path": "big.log", "start_line": 1_000_001})
		if err != nil && !strings.Contains(err.Error(), "did not answer") {
			t.Fatal(err)
		}
		return err == nil
	})
	mentions(t, text, "1000001\t\uFFFDTyped")
}

func TestAnAgentShowsAFileAndGetsItsProblems(t *testing.T) {
	t.Parallel()
	d := servertest.Start(t)
	gittest.Write(t, d.Dir, "a.go", "package a\n")
	file, shown := uri.File(filepath.Join(d.Dir, "a.go")), make(chan protocol.ShowDocumentParams, 1)
	d.Editor(
		servertest.OnAsk(api.DocumentShow, func(_ context.Context, params protocol.ShowDocumentParams) (protocol.ShowDocumentResult, error) {
			shown <- params
			return protocol.ShowDocumentResult{Success: true}, nil
		}),
		servertest.OnAsk(api.EditorProblems, func(context.Context, api.None) ([]api.Problem, error) {
			return []api.Problem{{URI: file, Severity: protocol.DiagnosticSeverityError, Message: "wrong"}}, nil
		}))
	agent := d.MCP(d.Shell("cat"))

	agent.Refuses("does not exist", "open_in_editor", servertest.Args{"path": "b.go"})
	agent.Refuses("outside the workspace", "open_in_editor", servertest.Args{"path": d.Dirs.Log()})
	agent.Call("open_in_editor", servertest.Args{"path": "a.go", "line": 2})
	if params := <-shown; params.URI != file || *params.TakeFocus || params.Selection.Start.Line != 1 {
		t.Errorf("the editor was asked to show %+v", params)
	}
	mentions(t, agent.Call("get_diagnostics", nil), "a.go.\n1 error: wrong")
}

func TestAQuestionOutlivesAReloadAndEndsWithTheWait(t *testing.T) {
	t.Parallel()
	d := servertest.Start(t)
	asked, answers, ended := make(chan api.Question, 1), make(chan string), make(chan bool, 1)
	editor := d.Editor(servertest.OnAsk(api.QuestionAsk, func(ctx context.Context, question api.Question) (api.Answer, error) {
		asked <- question
		select {
		case text := <-answers:
			return api.Answer{Text: text}, nil
		case <-ctx.Done():
			ended <- true
			return api.Answer{}, ctx.Err()
		}
	}))
	pane := d.Shell("cat")
	agent, result := d.MCP(pane), make(chan string)
	ask := func(seconds int) {
		text, err := agent.Try("ask_user", servertest.Args{"question": "Which?", "options": []string{"A", "B"}, "timeout_seconds": seconds})
		if err != nil {
			text = err.Error()
		}
		result <- text
	}

	go ask(0)
	if question := <-asked; !strings.Contains(question.From, pane.Name) || question.Text != "Which?" || len(question.Options) != 2 {
		t.Errorf("the user was asked %+v", question)
	}
	editor.Connect()
	<-ended
	<-asked
	answers <- "B"
	mentions(t, <-result, "The user answered: B")

	go ask(0)
	<-asked
	answers <- ""
	mentions(t, <-result, "chose not to answer")

	go ask(2)
	mentions(t, <-result, "No answer came in 2s")
	<-ended

	agent.Refuses("1 to 900 characters", "ask_user", servertest.Args{"question": " "})
	agent.Refuses("at most 10 options", "ask_user", servertest.Args{"question": "Which?", "options": []string{""}})
}

func TestTheUserSendsTheSelectionToAnAgent(t *testing.T) {
	t.Parallel()
	d := servertest.Start(t)
	gittest.Write(t, d.Dir, "a.go", "package a\n\nvar total = 1\n")
	editor, agent := d.Editor(), d.Fake()
	send := func(pane api.Pane) (api.Receipt, error) {
		return rpc.Call(t.Context(), editor.Conn, api.SelectionSend, api.SelectionParams{PaneRef: api.PaneRef{Pane: pane.ID}, Text: "Why?"})
	}
	file := editor.Open("a.go")
	if _, err := send(agent.Pane); err == nil || !strings.Contains(err.Error(), "nothing is selected") {
		t.Errorf("sending no selection: %v", err)
	}
	editor.Select(file, "total")
	if receipt, err := send(d.Shell("cat")); err != nil || receipt.Status != mail.Refused {
		t.Errorf("sending to a plain terminal: %+v, %v", receipt, err)
	}
	if _, err := send(agent.Pane); err != nil {
		t.Fatal(err)
	}
	mentions(t, agent.AwaitPrompt("Why?"), "From: a.go", "Selected 3:5-3:10", "\ntotal\n")
}

func BenchmarkEditorTools(b *testing.B) {
	d := servertest.Start(b).In(gittest.Repo(b, "shop"))
	gittest.Write(b, d.Dir, "small", "last", "50MB", strings.Repeat(strings.Repeat("x", 49)+"\n", 1_000_000)+"last")
	editor, agent := d.Editor(), d.MCP(d.Shell("cat"))
	for _, name := range []string{"small", "50MB"} {
		editor.Select(editor.Open(name), "last")
		for _, tool := range []string{"get_editor_context", "read_editor_buffer"} {
			agent.Call(tool, nil)
			b.Run(tool+"/"+name, func(b *testing.B) {
				for b.Loop() {
					agent.Call(tool, nil)
				}
			})
		}
	}
}

func TestAFrozenWindowBehindDoesNotStopTheAnswer(t *testing.T) {
	t.Parallel()
	d := servertest.Start(t)
	gittest.Write(t, d.Dir, "a.go", "package a")
	d.Editor(servertest.OnAsk(api.EditorLook, func(ctx context.Context, _ api.None) (api.EditorView, error) {
		<-ctx.Done()
		return api.EditorView{}, ctx.Err()
	}))
	front := d.Editor()
	front.Select(front.Open("a.go"), "package")
	mentions(t, d.MCP(d.Shell("cat")).Call("get_editor_context", nil), "Active: a.go")
}
