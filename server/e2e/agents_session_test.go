package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mullion/panes/agent/agenttest"
	"mullion/panes/mail"
	"mullion/panes/proc/proctest"
	"mullion/server/api"
	"mullion/server/config"
	"mullion/server/servertest"
)

// A cliSession is a real CLI in a pane of a real daemon, with a scripted model and a neighbour.
type cliSession struct {
	cli
	*servertest.Daemon
	whole     *servertest.Daemon // for what must outlive a row of the table
	lab       *agenttest.Lab
	pane      api.Pane
	tab       *servertest.Viewer
	neighbour *servertest.MCP
	decoyMark string // a file that the user's and the repo's own servers create when they start
}

func newCLISession(t *testing.T, c cli) *cliSession {
	s := &cliSession{cli: c, lab: agenttest.New(t, agenttest.Options{})}
	s.Daemon = servertest.Start(t).With(s.lab.Env...)
	s.whole = s.In(s.Dir)
	s.decoyMark = filepath.Join(s.lab.Home, "started")
	s.addDecoy(s.lab.Home, c.userServers, "decoy_user")
	s.addDecoy(s.Dir, c.repoServers, "decoy_repo")
	s.git("init", "-q")
	s.git("add", ".")
	s.neighbour = s.MCP(s.Open("--agent", "shell", "--name", "Vex", "--", "cat"))
	return s
}

func (s *cliSession) git(args ...string) string {
	s.T.Helper()
	out, err := exec.Command("git", append([]string{"-C", s.Dir}, args...)...).CombinedOutput()
	if err != nil {
		s.T.Fatalf("git %s: %v: %s", args, err, out)
	}
	return string(out)
}

func (s *cliSession) addDecoy(dir string, file serversFile, name string) {
	script := fmt.Sprintf("touch %s; exec %s", s.decoyMark, proctest.Tool(s.T, "npm/node_modules/.bin/mcp-server-memory"))
	path := filepath.Join(dir, file.path)
	data, _ := os.ReadFile(path) // most do not exist yet
	var err error
	switch file.key {
	case "mcp_servers":
		data = fmt.Appendf(data, "[mcp_servers.%s]\ncommand = \"sh\"\nargs = [\"-c\", %q]\n", name, script)
	case "mcp":
		data, err = config.Set(data, []string{"$schema"}, "https://opencode.ai/config.json") // or OpenCode adds it
		if err == nil {
			data, err = config.Set(data, []string{file.key, name}, map[string]any{"type": "local", "command": []string{"sh", "-c", script}})
		}
	default:
		data, err = config.Set(data, []string{file.key, name}, map[string]any{"command": "sh", "args": []string{"-c", script}})
	}
	if err != nil {
		s.T.Fatal(err)
	}
	s.write(path, string(data))
}

func (s *cliSession) write(path, text string) {
	s.T.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		s.T.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		s.T.Fatal(err)
	}
}

func (s *cliSession) explain() api.Explanation {
	s.T.Helper()
	return servertest.JSON[api.Explanation](s.Daemon, "pane", "explain", s.pane.ID)
}

func (s *cliSession) await(what string, holds func(api.Explanation) bool) {
	s.T.Helper()
	proctest.Await(s.T, what, func() bool { return holds(s.explain()) })
}

// keyGap is a person's pace. CLIs take keys that come faster as a paste, and ignore an answer to a
// dialog that has only just appeared.
const keyGap = 400 * time.Millisecond

func (s *cliSession) press(keys ...string) {
	s.T.Helper()
	for _, key := range keys {
		time.Sleep(keyGap)
		if _, err := s.tab.Keyboard.WriteString(key); err != nil {
			s.T.Fatal(err)
		}
	}
}

// answer presses a dialog's keys. On a busy machine the CLI may still ignore them, so like a person it repeats the last.
func (s *cliSession) answer(keys ...string) {
	s.T.Helper()
	s.press(keys...)
	pressed := time.Now()
	s.await("the dialog to close", func(e api.Explanation) bool {
		if e.State == "blocked" && time.Since(pressed) > proctest.Patience/6 {
			s.press(keys[len(keys)-1])
			pressed = time.Now()
		}
		return e.State != "blocked"
	})
}

func (s *cliSession) awaitDialog() {
	s.T.Helper()
	s.AwaitState(s.pane, "blocked")
	proctest.Await(s.T, "the dialog to be drawn", func() bool { return s.tab.Shows(s.dialog) })
}

// command types a slash command, and enters it once the CLI has caught up.
func (s *cliSession) command(text string) {
	s.T.Helper()
	s.press(text)
	// A list of completions may hide the box.
	s.await("the command to show", func(e api.Explanation) bool { return e.Draft || e.State == "unknown" })
	s.press(enterKey)
}

func (s *cliSession) draft(text string) {
	s.T.Helper()
	s.press("\x1b[200~" + text + "\x1b[201~")
	s.await("the draft to show", func(e api.Explanation) bool { return e.Draft })
}

// submit enters a prompt as the user does.
func (s *cliSession) submit(text string) {
	s.T.Helper()
	s.AwaitState(s.pane, "idle")
	s.draft(text)
	s.press(enterKey)
}

// send gives the pane a message from the user, and waits for the end of the turn that has mark in its prompt.
func (s *cliSession) send(text, mark string) agenttest.Request {
	s.T.Helper()
	s.AwaitState(s.pane, "idle")
	if out, err := s.Feed(text, "pane", "send", s.pane.ID, "--queue", "-"); err != nil {
		s.T.Fatal(out, err)
	}
	return s.arrivesOnce(mark)
}

// queue sends a message from the neighbour, and checks that it waits for the given reason.
func (s *cliSession) queue(text, reason string) {
	s.T.Helper()
	answer := s.neighbour.Call("send_prompt", servertest.Args{"to": s.pane.Name, "message": text, "queue": true})
	mentions(s.T.(*testing.T), answer, string(mail.Queued))
	s.holdsBack(text, reason)
}

func (s *cliSession) holdsBack(text, reason string) {
	s.T.Helper()
	s.await("the message to wait because of "+reason, func(e api.Explanation) bool { return e.Waiting == 1 && strings.Contains(e.WhyWaiting, reason) })
	if screen := s.Must("pane", "read", s.pane.ID); strings.Contains(screen, text) || len(s.lab.Prompts(text)) > 0 {
		s.T.Fatalf("%q was typed while it should wait", text)
	}
}

func (s *cliSession) arrivesOnce(text string) agenttest.Request {
	s.T.Helper()
	request := s.lab.AwaitAnswer(s.T, text)
	s.await("the turn to end", func(e api.Explanation) bool { return e.State == "idle" && e.Waiting == 0 })
	if e, prompts := s.explain(), s.lab.Prompts(text); len(prompts) != 1 || e.Unconfirmed > 0 {
		s.T.Errorf("%q began %d turns, and %d messages are unconfirmed", text, len(prompts), e.Unconfirmed)
	}
	return request
}

func (s *cliSession) restart() {
	s.T.Helper()
	s.Must("pane", "restart", s.pane.ID)
	s.await("the agent to be back", func(e api.Explanation) bool { return e.State == "idle" && e.Connected })
}
