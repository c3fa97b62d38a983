//go:build record

package agent_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/mark3labs/mcp-go/server"
	"github.com/rogpeppe/go-internal/txtar"

	"mullion/panes/agent"
	"mullion/panes/agent/agenttest"
	"mullion/panes/proc/proctest"
	"mullion/panes/screen"
	"mullion/panes/terminal"
)

// TestMain lets the test binary stand in for `mullion hook` and `mullion mcp`.
func TestMain(m *testing.M) {
	switch append(os.Args, "")[1] {
	case "hook":
		if conn, err := net.Dial("unix", os.Getenv("MULLION_SOCKET")); err == nil {
			_, _ = io.Copy(conn, io.MultiReader(strings.NewReader(os.Args[2]+" "), os.Stdin))
			_ = conn.(*net.UnixConn).CloseWrite()
			_, _ = io.ReadAll(conn)
		}
	case "mcp":
		_ = server.ServeStdio(server.NewMCPServer("mullion", "1", server.WithToolCapabilities(false)))
	default:
		proctest.Main(m)
	}
}

// A recorder runs a real CLI under a Tracker, and keeps what the Tracker was given.
type recorder struct {
	*agenttest.Lab
	t       *testing.T
	profile *agent.Profile
	term    *terminal.Terminal
	private *strings.Replacer // takes this machine's paths out of the screens

	mu      sync.Mutex
	tracker *agent.Tracker
	verdict agent.Verdict
	changed time.Time
	idled   bool // it has been open to messages since this was last reset
	events  []agent.Event
	signals []string
	frames  []txtar.File
}

func record(t *testing.T, id string, cols int, trusted bool, env ...string) *recorder {
	repo, err := os.MkdirTemp("", "repo")
	if err == nil {
		err = exec.Command("git", "init", "-q", repo).Run()
	}
	if err == nil {
		err = os.WriteFile(filepath.Join(repo, ".mcp.json"), []byte(`{"mcpServers":{}}`), 0o600) // without it Grok asks for no trust
	}
	hooks, listenErr := net.Listen("unix", repo+".socket")
	if err != nil || listenErr != nil {
		t.Fatal(err, listenErr)
	}
	t.Cleanup(func() { hooks.Close() })
	var options agenttest.Options
	if trusted {
		options.Trusted = []string{repo}
	}
	r := &recorder{t: t, profile: builtIn(t, id), Lab: agenttest.New(t, options)}
	sandbox := filepath.Dir(os.TempDir())
	r.private = strings.NewReplacer(sandbox, "/home/"+strings.Repeat("x", len(sandbox)-len("/home/")), filepath.Base(sandbox), strings.Repeat("x", len(filepath.Base(sandbox))))

	r.Env = append(r.Env, env...)
	self, _ := os.Executable()
	launch := agent.Launch{Mullion: self, Dir: repo, Scratch: t.TempDir(), Env: append(r.Env, "MULLION_PANE=1", "MULLION_SOCKET="+hooks.Addr().String())}
	if err := r.profile.AddSetup(launch); err != nil {
		t.Fatal(err)
	}
	command, err := r.profile.Command(t.Context(), launch)
	if err != nil {
		t.Fatal(err)
	}
	r.tracker = command.NewTracker()
	r.term = terminal.New(terminal.Config{
		Cols: cols, Rows: 24,
		OnOutput: func() { r.signal("", func() {}) },
		OnStatus: func(payload string) { r.signal("status "+payload, func() { r.tracker.Status(payload) }) },
		OnKeys:   func(keys []byte) { r.signal("keys "+strconv.Quote(string(keys)), func() { r.tracker.Keys(keys) }) },
	})
	t.Cleanup(r.term.Close)
	go r.takeHooks(hooks)
	run, err := r.term.Run(command.Argv, repo, command.Env)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(run.Stop)
	return r
}

func (r *recorder) takeHooks(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		call, _ := io.ReadAll(conn)
		name, payload, _ := strings.Cut(string(call), " ")
		var fields map[string]any
		_ = json.Unmarshal([]byte(payload), &fields)
		for key, value := range fields {
			if text := fmt.Sprint(value); strings.Contains(text, "/") || len(text) > 80 {
				delete(fields, key)
			}
		}
		brief, _ := json.Marshal(fields, json.Deterministic(true))
		r.signal(fmt.Sprintf("hook %s %s", name, brief), func() { r.events = append(r.events, r.tracker.Hook(name, []byte(payload))) })
		conn.Close()
	}
}

func (r *recorder) signal(line string, pass func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if pass(); line != "" {
		r.signals = append(r.signals, line)
	}
	if view := r.term.View(); !view.Syncing {
		verdict := r.tracker.Assess(view)
		if label(verdict) != label(r.verdict) || verdict.BoxText != r.verdict.BoxText {
			r.changed = time.Now()
		}
		r.verdict, r.idled = verdict, r.idled || verdict.State == agent.Idle
	}
}

func (r *recorder) locked(read func() bool) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return read()
}

// settle waits until a verdict has held for a while, since a recording should not be of a passing frame.
func (r *recorder) settle(what, want string) {
	r.t.Helper()
	since, reached := time.Now(), false
	defer func() {
		if !reached {
			r.locked(func() bool {
				r.t.Logf("got %s (%s)\n%s", label(r.verdict), r.verdict.Why, r.frameText(want, ""))
				return true
			})
		}
	}()
	proctest.Await(r.t, what+" to be "+want, func() bool {
		return r.locked(func() bool {
			return label(r.verdict) == want && min(time.Since(r.changed), time.Since(since)) > 700*time.Millisecond
		})
	})
	reached = true
}

// frame adds the moment when the CLI has come to a verdict.
func (r *recorder) frame(name, want, pasted string) {
	r.t.Helper()
	r.settle(name, want)
	r.mu.Lock()
	defer r.mu.Unlock()
	text := r.frameText(want, pasted)
	if pasted != "" && !r.profile.Shows(r.verdict.BoxText, pasted) {
		r.t.Errorf("%s: the paste was not seen in %q\n%s", name, r.verdict.BoxText, text)
	}
	r.frames, r.signals = append(r.frames, txtar.File{Name: name, Data: []byte(text)}), nil
}

func (r *recorder) frameText(want, pasted string) string {
	view := r.term.View()
	for ; view.Syncing; view = r.term.View() {
		time.Sleep(time.Millisecond)
	}
	lines := slices.Clone(r.signals)
	lines = append(lines, fmt.Sprintf("screen %dx%d cursor %d,%d visible %t title %q",
		view.Cols, view.Rows, view.Cursor.X, view.Cursor.Y, view.Cursor.Visible, strings.TrimSpace(view.Title)))
	if pasted != "" {
		lines = append(lines, "pasted "+strconv.Quote(pasted))
	}
	lines = append(lines, "want "+want, "")
	for _, line := range view.Lines {
		lines = append(lines, markedText(line))
	}
	return r.private.Replace(strings.TrimRight(strings.Join(lines, "\n"), "\n") + "\n")
}

func markedText(line screen.Line) string {
	var text strings.Builder
	if len(line.Cells) > 0 && line.Cells[0].Bg != 0 {
		text.WriteString(shade)
	}
	closer := ""
	for _, cell := range line.Cells {
		on, off := "", ""
		switch {
		case cell.Dim:
			on, off = dimOn, dimOff
		case cell.Italic:
			on, off = italicOn, italicOff
		case cell.Inverse:
			on, off = inverseOn, inverseOff
		}
		if off != closer {
			text.WriteString(closer + on)
			closer = off
		}
		text.WriteString(cell.Text)
	}
	return strings.TrimRight(text.String()+closer, " ")
}

// press types keys one by one, at a person's pace.
func (r *recorder) press(keys ...string) {
	for _, key := range keys {
		if err := r.term.Type(context.Background(), []byte(key)); err != nil {
			r.t.Fatal(err)
		}
		time.Sleep(300 * time.Millisecond)
	}
}

func (r *recorder) paste(text string) { r.press("\x1b[200~" + text + "\x1b[201~") }

func (r *recorder) save(name string) {
	if r.t.Failed() {
		return
	}
	comment := fmt.Sprintf("%s %s, recorded by TestRecord against a scripted model. The verdicts are model-labelled.\n", r.profile.Name, r.profile.Tried)
	if err := os.WriteFile(filepath.Join("testdata", name+".txtar"), txtar.Format(&txtar.Archive{Comment: []byte(comment), Files: r.frames}), 0o644); err != nil {
		r.t.Fatal(err)
	}
}
