package gateway

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime/pprof"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"mullion/panes/proc/proctest"
	"mullion/server/registry"
	"mullion/server/registry/entry"
	"mullion/server/store"
	"mullion/server/upstream/wire"
)

// A lab is a gateway on a real registry and store, with two built-in tools.
type lab struct {
	*Gateway
	t        testing.TB
	dir      string
	db       *store.DB
	registry *registry.Registry
	builtin  *server.MCPServer
	blocked  chan context.Context // of each call to the built-in tool "block"
	crashes  chan string
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newLab(t testing.TB) *lab {
	t.Cleanup(func() { awaitNoGoroutines(t) })
	l := &lab{t: t, dir: must(filepath.EvalSymlinks(t.TempDir())), blocked: make(chan context.Context, 10), crashes: make(chan string, 100)}
	l.builtin = server.NewMCPServer("mullion", "1", server.WithToolCapabilities(true), server.WithInstructions("Be brief."))
	l.builtin.AddTool(mcp.NewTool("block"), func(ctx context.Context, _ mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		l.blocked <- ctx
		<-ctx.Done()
		return nil, ctx.Err()
	})
	l.builtin.AddTool(mcp.NewTool("read_pane"), func(_ context.Context, r mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		if r.GetBool("panic", false) {
			panic("on purpose")
		}
		return mcp.NewToolResultText("built in"), nil
	})
	l.open()
	t.Cleanup(l.close)
	return l
}

// awaitNoGoroutines checks that a test's gateways have left nothing running.
func awaitNoGoroutines(t testing.TB) {
	var stacks strings.Builder
	defer func() {
		if t.Failed() {
			t.Log(stacks.String())
		}
	}()
	proctest.Await(t, "the gateway's goroutines to end", func() bool {
		stacks.Reset()
		check(t, pprof.Lookup("goroutine").WriteTo(&stacks, 1))
		return !regexp.MustCompile(`mullion/server/upstream|gateway\.\(\*(session|request|relay)\)|mcp-go/client/transport`).MatchString(stacks.String())
	})
}

func (l *lab) open() {
	l.db = must(store.Open(filepath.Join(l.dir, "state.db")))
	l.registry = must(registry.Open(registry.Config{ConfigDir: l.dir, StateDir: l.dir, DB: l.db, Environ: os.Environ}))
	l.Gateway = New(Config{
		Registry: l.registry, Secrets: l.registry.Secrets(), DB: l.db, Builtin: l.builtin, Version: "1",
		OnCrash: func(name, reason string) { l.crashes <- name + ": " + reason },
		Prompts: func(_ context.Context, seat registry.Seat) []server.ServerPrompt {
			return []server.ServerPrompt{{Prompt: mcp.NewPrompt("skill"), Handler: func(_ context.Context, r mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
				return mcp.NewGetPromptResult(seat.Pane+" "+r.Params.Arguments["topic"], nil), nil
			}}}
		},
	})
}

func (l *lab) close() {
	l.Close()
	l.registry.Close()
	check(l.t, l.db.Close())
}

// reopen stands for a restart of the daemon.
func (l *lab) reopen() {
	l.close()
	l.open()
}

func (l *lab) seat(pane string) registry.Seat {
	return registry.Seat{Pane: pane, Project: l.dir, Checkout: l.dir}
}

func local(script mockScript) entry.Entry {
	return entry.Entry{Command: must(os.Executable()), Args: []string{"mock", string(wire.Value(script))}}
}

// define installs a server without validating it, as an edit of mcp.json does.
func (l *lab) define(name string, e entry.Entry) registry.Server {
	l.t.Helper()
	installed, err := l.registry.Install(l.t.Context(), l.seat(""), registry.Installation{Name: name, Entry: e, Replace: true}, nil)
	check(l.t, err)
	return installed
}

// add installs a server as the user does, and switches it on for the project.
func (l *lab) add(name string, e entry.Entry) registry.Server {
	l.t.Helper()
	installed := l.define(name, e)
	if status := l.Validate(l.t.Context(), l.seat(""), installed); status.State != StateRunning {
		l.t.Fatalf("validating %s: %+v", name, status)
	}
	l.turn(true, "", name, "")
	return installed
}

// turn sets the switch of a server or one of its tools, for a pane or the project.
func (l *lab) turn(on bool, pane, name, tool string) {
	l.t.Helper()
	scope := registry.ScopePane
	if pane == "" {
		scope = registry.ScopeProject
	}
	check(l.t, l.registry.Switch(l.seat(pane), registry.Choice{Server: name, Tool: tool, Scope: scope, On: &on}))
}

func (l *lab) path(name string) string { return filepath.Join(l.dir, name) }

// gate returns a FIFO whose reader waits, and the function that lets it go on.
func (l *lab) gate() (path string, open func()) {
	path = l.path("gate")
	check(l.t, syscall.Mkfifo(path, 0o600))
	return path, func() { check(l.t, os.WriteFile(path, nil, 0o600)) }
}

func (l *lab) journal() string {
	data, _ := os.ReadFile(l.path("journal"))
	return string(data)
}

func (l *lab) awaitJournal(text string) {
	l.t.Helper()
	proctest.Await(l.t, "the server to receive "+text, func() bool { return strings.Contains(l.journal(), text) })
}

func (l *lab) logOf(name string) string {
	var text strings.Builder
	for _, line := range l.Log(name) {
		text.WriteString(line.Text + "\n")
	}
	return text.String()
}

// eachTransport runs a test on a server named mock, which keeps a journal.
func eachTransport(t *testing.T, test func(*testing.T, *lab)) {
	for _, path := range []string{"stdio", "mcp", "sse"} {
		t.Run(path, func(t *testing.T) {
			l := newLab(t)
			script := mockScript{Journal: l.path("journal")}
			if path == "stdio" {
				l.add("mock", local(script))
			} else {
				l.add("mock", entry.Entry{URL: newWebMock(t, script).URL + "/" + path})
			}
			test(t, l)
		})
	}
}

// pipes serves a connection, and returns the agent's ends of it.
func (l *lab) pipes(seat registry.Seat) (fromGateway, toGateway *os.File, served <-chan error) {
	in, toGateway, err := os.Pipe()
	check(l.t, err)
	fromGateway, out, err := os.Pipe()
	check(l.t, err)
	ctx, cancel := context.WithCancel(context.Background())
	result, ended, g := make(chan error, 1), make(chan struct{}), l.Gateway
	go func() {
		defer close(ended)
		result <- g.Serve(ctx, seat, in, out)
		in.Close()
		out.Close()
	}()
	l.t.Cleanup(func() {
		cancel()
		<-ended
		toGateway.Close()
		fromGateway.Close()
	})
	return fromGateway, toGateway, result
}

// An agent is an MCP client that writes its own JSON, so that tests know every byte.
type agent struct {
	t      testing.TB
	in     *os.File
	hello  wire.Object // the result of initialize
	served <-chan error

	mu      sync.Mutex
	lastID  int64
	inbox   []wire.Message
	arrived chan struct{}
}

func (l *lab) agent(pane string) *agent { return l.agentAt(l.seat(pane)) }

func (l *lab) agentAt(seat registry.Seat) *agent {
	a := l.silentAgent(seat)
	a.hello = a.request("initialize", `{"protocolVersion":"2025-11-25","capabilities":{"elicitation":{}},"clientInfo":{"name":"test","version":"1"}}`).Body
	a.write(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return a
}

func (l *lab) silentAgent(seat registry.Seat) *agent {
	out, in, served := l.pipes(seat)
	a := &agent{t: l.t, in: in, served: served, arrived: make(chan struct{})}
	go func() {
		for lines := wire.NewReader(out, 2*wire.MaxMessage); ; {
			line, err := lines.Line()
			if err != nil {
				return
			}
			a.mu.Lock()
			a.inbox = append(a.inbox, must(wire.Parse(line)))
			close(a.arrived)
			a.arrived = make(chan struct{})
			a.mu.Unlock()
		}
	}()
	return a
}

func (a *agent) write(line string) {
	a.t.Helper()
	_, err := a.in.WriteString(line + "\n")
	check(a.t, err)
}

// take removes and returns the first message that matches, once there is one.
func (a *agent) take(what string, matches func(wire.Message) bool) wire.Message {
	a.t.Helper()
	for timeout := time.After(proctest.Patience); ; {
		a.mu.Lock()
		i, arrived := slices.IndexFunc(a.inbox, matches), a.arrived
		if i >= 0 {
			defer a.mu.Unlock()
			m := a.inbox[i]
			a.inbox = slices.Delete(a.inbox, i, i+1)
			return m
		}
		a.mu.Unlock()
		select {
		case <-arrived:
		case <-timeout:
			a.t.Fatalf("the agent never got %s", what)
		}
	}
}

// expect waits for a request or a notification.
func (a *agent) expect(method string) wire.Message {
	a.t.Helper()
	return a.take(method, func(m wire.Message) bool { return m.Method == method })
}

// expectNothing checks that nothing but the awaited messages came before a round trip.
func (a *agent) expectNothing() {
	a.t.Helper()
	a.request("ping", `{}`)
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, m := range a.inbox {
		a.t.Errorf("the agent got %s", m.Append(nil))
	}
}

func (a *agent) start(method, params string) int64 {
	a.t.Helper()
	a.mu.Lock()
	a.lastID++
	id := a.lastID
	a.mu.Unlock()
	a.write(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`, id, method, params))
	return id
}

func (a *agent) reply(id int64) wire.Message {
	a.t.Helper()
	return a.take(fmt.Sprint("the reply to ", id), func(m wire.Message) bool { return m.IsReply() && wire.Int(m.ID) == id })
}

func (a *agent) request(method, params string) wire.Message {
	a.t.Helper()
	return a.reply(a.start(method, params))
}

func (a *agent) startCall(tool, arguments string) int64 {
	a.t.Helper()
	return a.start("tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s}`, tool, arguments))
}

// hold starts a call that lasts until release, and waits until the server has it.
func (a *agent) hold() int64 {
	a.t.Helper()
	id := a.start("tools/call", `{"name":"mock_hold","_meta":{"progressToken":"same"}}`)
	a.expect("notifications/progress")
	return id
}

func (a *agent) cancel(id int64) {
	a.write(fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d,"reason":"bored"}}`, id))
}

// outcome returns a tool's text, after "failed: " if the tool or the protocol reports an error.
func outcome(reply wire.Message) string {
	if err := reply.Err(); err != nil {
		return "failed: " + err.Error()
	}
	text := wire.Fields(wire.Elements(reply.Body.Get("content"))[0]).Text("text")
	if reply.Body.IsTrue("isError") {
		return "failed: " + text
	}
	return text
}

func (a *agent) call(tool, arguments string) string {
	a.t.Helper()
	return outcome(a.reply(a.startCall(tool, arguments)))
}

func (a *agent) pid(server string) int {
	a.t.Helper()
	pid, err := strconv.Atoi(a.call(server+"_pid", `{}`))
	check(a.t, err)
	return pid
}

func (a *agent) tools() (names []string) {
	a.t.Helper()
	for _, tool := range wire.Elements(a.request("tools/list", `{}`).Body.Get("tools")) {
		names = append(names, wire.Fields(tool).Text("name"))
	}
	return names
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got  %.2000v\nwant %.2000v", fmt.Sprint(got), fmt.Sprint(want))
	}
}

func contains[S ~string | ~[]byte](t testing.TB, text S, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(string(text), part) {
			t.Errorf("%.2000q lacks %q", text, part)
		}
	}
}

func lacks[S ~string | ~[]byte](t testing.TB, text S, part string) {
	t.Helper()
	if strings.Contains(string(text), part) {
		t.Errorf("%.2000q contains %q", text, part)
	}
}

func awaitExit(t testing.TB, pid int) {
	t.Helper()
	proctest.Await(t, "the server to end", func() bool { return !proctest.Alive(pid) })
}
