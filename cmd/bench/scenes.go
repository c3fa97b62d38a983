package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"mullion/panes/git/gittest"
	"mullion/server/api"
	"mullion/server/rpc"
	"mullion/server/servertest"
)

var manyPanes = scene{
	name: "panes", atTen: "100 panes",
	timed: []string{
		"`list_panes`", "`get_workspace_info`", "`set_task_description`", "`pane read` of 10,000 lines", "`pane attach` to them", "`read_pane`",
		"`pane send` until delivered", "`pane send` and `mail withdraw`", "`send_prompt` and `wait_for_pane`", "`open_pane` and `close_pane`",
	},
	commands: []string{
		"pane list", "pane explain 2", "pane wait 2", "pane rename 2 Max && pane rename 2 Helper", "pane type 3 x", "pane restart 2", "pane resume",
		"mail list", "mail release 2", "settings", "daemon status", "doctor",
	},
	build: func(s stage, size int) []func() {
		s.Editor()
		s.Must("settings", "pairMessagesPerMinute", "100000")
		s.Must("settings", "messagesWithoutUser", "100000")
		s.Fake("--name", "Helper")
		log := s.Open("--agent", "shell", "--name", "Log", "--", "sh", "-c", fmt.Sprintf("seq -f %%080g %d; echo READY; cat", 1000*size))
		s.AwaitText(log, "READY")
		s.With("SCRIPT=exec sleep 1000").Open("--agent", "claude", "--count", strconv.Itoa(10*size-3))
		turn := 0
		return []func(){
			s.tool("list_panes", nil), s.tool("get_workspace_info", nil),
			func() {
				turn++
				s.agent.Call("set_task_description", servertest.Args{"description": fmt.Sprint("step ", turn)})
			},
			s.command("pane read Log --lines 10000"),
			func() { s.t.attach(s.Command("pane", "attach", log.ID)).master.Close() },
			s.tool("read_pane", servertest.Args{"pane": "Log"}),
			func() { s.Must("pane", "wait", "Helper"); s.Must("pane", "send", "Helper", "hello", "--queue") },
			func() {
				s.Must("mail", "withdraw", servertest.JSON[api.Receipt](s.Daemon, "pane", "send", "4", "hello", "--queue").ID)
			},
			func() {
				s.agent.Call("send_prompt", servertest.Args{"to": "Helper", "message": "hello", "queue": true})
				s.agent.Call("wait_for_pane", servertest.Args{"pane": "Helper"})
			},
			func() {
				s.agent.Call("open_pane", servertest.Args{"name": "Brief"})
				s.agent.Call("close_pane", servertest.Args{"pane": "Brief"})
			},
		}
	},
}

var manyServers = scene{
	name: "servers", atTen: "50 servers, 2,000 tools, 100 panes",
	timed: []string{"a new connection's tool list", "a call", "`server add` and `remove`", "`add_mcp_server`, declined"},
	commands: []string{
		"server list", "server off s1 && server on s1", "server reset s2 && server on s2", "server tools s0", "server calls", "server logs s0",
		"server restart s0", "server catalog", "server import",
	},
	build: func(s stage, size int) []func() {
		for i := range 5 * size {
			s.addServer(fmt.Sprint("s", i), echoServer(s.t), "-tools", "40")
		}
		s.With("SCRIPT=exec sleep 1000").Open("--agent", "claude", "--count", strconv.Itoa(10*size-1))
		all := s.Panes()
		for _, pane := range all {
			s.t.bridge(s.Daemon, pane).initialize().find("s0_echo")
		}
		s.Editor(servertest.OnAsk(api.ServerPropose, func(context.Context, api.Proposal) (api.ProposalAnswer, error) { return api.ProposalAnswer{}, nil }))
		return []func(){
			func() { s.t.bridge(s.Daemon, all[0]).initialize().find("s0_echo") },
			s.tool("s0_echo", servertest.Args{"text": "hello"}),
			func() { s.Must("server", "add", "brief", "--", echoServer(s.t)); s.Must("server", "remove", "brief") },
			func() { s.agent.Refuses("did not install", "add_mcp_server", servertest.Args{"name": "linear"}) },
		}
	},
}

var hugeBuffer = scene{
	name: "buffer", atTen: "A 50 MB buffer, 10,000 problems",
	timed: []string{"a key, then `get_editor_context`", "`read_editor_buffer`", "`get_diagnostics`", "`open_in_editor`", "`ask_user`"},
	build: func(s stage, size int) []func() {
		lines := 100_000 * size
		gittest.Write(s.t, s.Dir, "huge.txt", strings.Repeat(strings.Repeat("x", 49)+"\n", lines)+"last")
		file := uri.File(filepath.Join(s.Dir, "huge.txt"))
		problems := make([]api.Problem, 1000*size)
		for i := range problems {
			at := protocol.Position{Line: uint32(i * 100)}
			problems[i] = api.Problem{URI: file, Start: at, Severity: protocol.DiagnosticSeverityError, Message: "undefined: x"}
		}
		editor := s.Editor(
			servertest.OnAsk(api.EditorProblems, func(context.Context, api.None) ([]api.Problem, error) { return problems, nil }),
			servertest.OnAsk(api.QuestionAsk, func(context.Context, api.Question) (api.Answer, error) { return api.Answer{Text: "yes"}, nil }),
			servertest.OnAsk(api.DocumentShow, func(context.Context, protocol.ShowDocumentParams) (protocol.ShowDocumentResult, error) {
				return protocol.ShowDocumentResult{Success: true}, nil
			}))
		editor.Select(editor.Open("huge.txt"), "last")
		var key protocol.DidChangeTextDocumentParams
		middle := protocol.Position{Line: uint32(lines / 2)}
		key.TextDocument.URI = file
		key.ContentChanges = append(key.ContentChanges, &protocol.TextDocumentContentChangePartial{Range: protocol.Range{Start: middle, End: middle}, Text: "y"})
		return []func(){
			func() {
				s.t.check(rpc.Notify(editor.Conn, api.DocumentChanged, key))
				s.agent.Call("get_editor_context", nil)
			},
			s.tool("read_editor_buffer", servertest.Args{"start_line": lines - 200}), s.tool("get_diagnostics", nil),
			s.tool("open_in_editor", servertest.Args{"path": "huge.txt", "line": lines}), s.tool("ask_user", servertest.Args{"question": "Go on?"}),
		}
	},
}

var manyWorktrees = scene{
	name: "worktrees", atTen: "30 worktrees of 50,000 files",
	timed:    []string{"`git_overview`", "`read_editor_buffer`", "`pane open --branch` and `close`"},
	commands: []string{"pane list", "project list"},
	build: func(s stage, size int) []func() {
		for i := range scaled(s.t, 50_000) {
			gittest.Write(s.t, s.Dir, fmt.Sprintf("package%d/file%d.go", i/50, i), "")
		}
		gittest.Commit(s.t, s.Dir, "Grow")
		for i := range 3 * size {
			gittest.Write(s.t, s.Open("--agent", "shell", "--branch", fmt.Sprint("b", i), "--", "cat").Cwd, "a.txt", "changed")
		}
		return []func(){
			s.tool("git_overview", nil), s.tool("read_editor_buffer", servertest.Args{"path": "a.txt"}),
			func() { s.Must("pane", "close", s.Open("--agent", "shell", "--branch", "brief", "--", "cat").ID) },
		}
	},
}

var muchKnowledge = scene{
	name: "knowledge", atTen: "10,000 memories, 200 skills",
	timed:    []string{"`recall`", "`remember`", "`forget` and `recall`", "`list_skills`", "`read_skill`"},
	commands: []string{"memory list migrating", "skill list", "skill show skill-7", "skill add brief && skill remove brief"},
	build: func(s stage, size int) []func() {
		var text strings.Builder
		for i := range 1000 * size {
			fmt.Fprintf(&text, "- Service%d listens on port %d, and its migrations run before the tests of package%d.\n", i, 3000+i, i%97)
		}
		s.t.check(os.WriteFile(strings.TrimSpace(s.Must("memory", "path")), []byte(text.String()), 0o600))
		for i := range 20 * size {
			gittest.Write(s.t, s.Dirs.Config, fmt.Sprintf("skills/skill-%d/SKILL.md", i),
				fmt.Sprintf("---\nname: skill-%d\ndescription: Use for task %[1]d.\n---\n%s", i, strings.Repeat("Do the next step.\n", 200)))
		}
		gittest.Write(s.t, s.Dir, "brief/SKILL.md", "---\nname: brief\ndescription: Use once.\n---\nDo it.\n")
		doomed := servertest.JSON[api.Recalled](s.Daemon, "memory", "list", "--limit", "500").Memories
		recall, turn := s.tool("recall", servertest.Args{"query": "migrating package7"}), 0
		return []func(){
			recall,
			func() { turn++; s.agent.Call("remember", servertest.Args{"text": fmt.Sprint("Fact number ", turn)}) },
			func() { s.agent.Call("forget", servertest.Args{"id": doomed[0].ID}); doomed = doomed[1:]; recall() },
			s.tool("list_skills", nil), s.tool("read_skill", servertest.Args{"name": "skill-7"}),
		}
	},
}

var longPage = scene{
	name: "page", atTen: "A page of 10,000 links and messages",
	timed: []string{"`open_in_browser`", "`read_browser_page`", "`read_browser_console`"},
	build: func(s stage, size int) []func() {
		gittest.Write(s.t, s.Dir, "index.html", strings.Repeat(`<p>Some text, and <a href="next.html">a link</a>.</p>`, 1000*size)+
			fmt.Sprintf("<script>for (let i = 0; i < %d; i++) console.log('message', i)</script>", 1000*size))
		return []func(){s.tool("open_in_browser", servertest.Args{"url": "index.html"}), s.tool("read_browser_page", nil), s.tool("read_browser_console", nil)}
	},
}
