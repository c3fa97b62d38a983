//go:build record

package agent_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"mullion/panes/agent"
	"mullion/panes/agent/agenttest"
	"mullion/panes/proc/proctest"
)

const (
	ready     = "idle, empty"
	drafted   = "idle, filled"
	working   = "busy, empty"
	asking    = "blocked, none"
	usersTurn = ", user's turn"

	esc, enter, ctrlC, ctrlE, ctrlU, home = "\x1b", "\r", "\x03", "\x05", "\x15", "\x01"
	up, down, left                        = "\x1b[A", "\x1b[B", "\x1b[D"
)

// quotation is an answer that holds every CLI's dialogs, busy marks and input box.
const quotation = "Do you want to proceed?\n\n```\n❯ 1. Yes\n  2. No\nenter to confirm · esc to cancel\n│ ● 1. Allow once\n┃  1 (●) Yes\n╰──╯\n" +
	"────────\n❯\n────────\nesc to interrupt\n```\n\n🌕 Working [stop]"

// habits are the keys and ways in which the CLIs differ.
type habits struct {
	interrupt, dismiss, refuse, allow []string
	restoresPrompt                    bool // an early interrupt puts the prompt back in the box
	leaveShell                        string
	menu, clear                       string
	background                        string // a script that leaves a process running
}

func habitsOf(id string) habits {
	h := habits{interrupt: []string{esc}, dismiss: []string{esc}, refuse: []string{"3"}, allow: []string{enter}, leaveShell: "\x7f", menu: "/model", clear: "/clear"}
	switch id {
	case "claude":
		h.refuse, h.restoresPrompt = []string{up, enter}, true
		h.background = agenttest.Use("Bash", map[string]any{"command": "sleep 600", "run_in_background": true})
	case "gemini":
		h.leaveShell = esc
	case "opencode":
		h.interrupt, h.refuse, h.clear = []string{esc, esc}, []string{left, enter}, "/new"
	case "copilot":
		h.interrupt, h.refuse, h.restoresPrompt = []string{esc, esc}, nil, true
	case "grok":
		h.interrupt, h.dismiss, h.refuse, h.allow = []string{ctrlC}, []string{ctrlC}, nil, []string{down, down, enter}
		h.restoresPrompt, h.menu, h.clear = true, "/settings", "/new"
	}
	return h
}

// TestRecord takes each real CLI through its states, and writes testdata anew:
//
//	go test -tags record -run TestRecord/claude ./panes/agent
func TestRecord(t *testing.T) {
	for _, id := range []string{"claude", "codex", "gemini", "opencode", "copilot", "kimi", "grok"} {
		// Each CLI draws its box differently when it is told to use few colours or none.
		for name, setting := range map[string]string{id + "-16-colours": "FORCE_COLOR=1", id + "-no-colour": "NO_COLOR=1"} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				r := record(t, id, 60, true, setting)
				r.frame("fresh", ready, "")
				r.drafts()
				r.pastes()
				r.submit(agenttest.Shell("sh -c 'touch x'"))
				r.frame("permission", asking, "")
				r.save(name)
			})
		}
		widths := []int{100, 36}
		if id == "opencode" {
			widths[1] = 48 // it crashes at 36 by 24
		}
		for _, cols := range widths {
			name := fmt.Sprintf("%s-%d", id, cols)
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				r := record(t, id, cols, true)
				r.frame("fresh", ready, "")
				r.drafts()
				r.pastes()
				r.turns(habitsOf(id))
				r.dialogs(habitsOf(id))
				r.commands(habitsOf(id))
				r.otherConversations(id)
				r.save(name)
			})
			if id != "opencode" {
				t.Run(name+"-trust", func(t *testing.T) {
					t.Parallel()
					r := record(t, id, cols, false)
					r.frame("folder trust", asking, "")
					r.save(name + "-trust")
				})
			}
		}
	}
}

func (r *recorder) drafts() {
	r.press("\x1b[O")
	r.frame("in a tab without focus", ready, "")
	r.press("\x1b[I", "half typed")
	r.frame("draft", drafted, "")
	r.press(home)
	r.frame("draft with the cursor at its start", drafted, "")
	r.press(ctrlE, ctrlU, " ")
	r.frame("draft of one space", drafted, "")
	r.press(ctrlU)
}

func (r *recorder) pastes() {
	for _, paste := range []struct{ name, body string }{
		{"short", "Please look at the tests, 世界."},
		{"wide", strings.Repeat("many words ", 60)},
		{"tall", strings.Repeat("a line\n", 30)},
		{"long", strings.Repeat("word ", 400)},
	} {
		text := "[message from Vex, pane 2]\n" + paste.body + "\n[end of " + paste.name + "]"
		r.paste(text)
		r.frame(paste.name+" paste", drafted, text)
		r.press(enter)
		r.AwaitAnswer(r.t, "end of "+paste.name)
		r.settle("the turn", ready)
	}
	r.heard(agent.PromptSubmitted, "[end of long]")
	r.heard(agent.TurnEnded, agenttest.DefaultAnswer)
	r.frame("after a turn", ready, "")
}

func (r *recorder) turns(h habits) {
	r.submit(agenttest.Hold("interrupt"))
	r.AwaitHold(r.t, "interrupt")
	r.frame("busy", working, "")
	r.press(h.interrupt...)
	if h.restoresPrompt {
		r.frame("interrupted, with the prompt back", drafted+usersTurn, "")
		r.press(ctrlU)
	}
	r.frame("interrupted", ready+usersTurn, "")

	r.submit(agenttest.Say(quotation) + "quote")
	r.AwaitAnswer(r.t, "quote")
	r.frame("an answer that quotes dialogs", ready, "")
	r.heard(agent.TurnEnded, "Working [stop]")

	if h.background != "" {
		r.submit(h.background + "serve")
		r.AwaitAnswer(r.t, "serve")
		r.frame("a process left running", ready, "")
	}
}

func (r *recorder) dialogs(h habits) {
	command := agenttest.Shell("sh -c 'touch x'")
	r.submit(command + agenttest.Hold("allowed"))
	r.frame("permission", asking, "")
	r.locked(func() bool { r.idled = false; return true })
	r.press(h.allow...)
	r.AwaitHold(r.t, "allowed")
	r.frame("allowed", working, "")
	if r.locked(func() bool { return r.idled }) {
		r.t.Error("it was idle for a moment in the middle of a turn")
	}
	r.Release("allowed")
	r.frame("after an allowed command", ready, "")

	command = agenttest.Shell("python3 -c 'open(\"y\", \"w\")'")
	r.submit(command)
	r.frame("second permission", asking, "")
	r.press(h.dismiss...)
	r.frame("dismissed", ready+usersTurn, "")
	if h.refuse != nil {
		r.submit(command)
		r.settle("the third permission", asking)
		r.press(h.refuse[:len(h.refuse)-1]...)
		r.frame("third permission", asking, "")
		r.press(h.refuse[len(h.refuse)-1])
		r.frame("refused", ready+usersTurn, "")
	}
	r.submit("go on")
	r.AwaitAnswer(r.t, "go on")
	r.frame("after the user has spoken", ready, "")
}

func (r *recorder) commands(h habits) {
	r.submit(agenttest.Fail())
	r.frame("after an API error", ready, "")
	r.press("!")
	r.frame("shell mode", "unknown, none", "")
	r.press(h.leaveShell)
	r.frame("shell mode left", ready, "")
	r.press(h.menu, "", enter)
	r.frame("menu", "unknown, none", "")
	r.press(esc)
	r.frame("menu closed", ready, "")
	r.press(h.clear, "", enter)
	proctest.Await(r.t, "the conversation to be forgotten", func() bool {
		return r.locked(func() bool {
			session := ""
			for _, event := range r.events {
				session = event.Resume(session)
			}
			return session == "" || r.verdict.Cleared
		})
	})
	r.frame("cleared", ready, "")
}

// otherConversations opens the views whose input box looks as usual, but belongs to someone else.
func (r *recorder) otherConversations(id string) {
	switch id {
	case "claude":
		r.press(left, left)
		r.frame("no agent view", ready, "")
		r.submit(agenttest.Use("Agent", map[string]any{"description": "d", "prompt": agenttest.Hold("helper"), "run_in_background": true}))
		r.AwaitHold(r.t, "helper")
		r.frame("a subagent in the background", working, "")
		r.press(down, down, down, enter)
		r.Release("helper")
		r.settle("the list of subagents", "unknown, none")
		r.press(esc)
		r.frame("a subagent's conversation", "unknown, none", "")
	case "codex":
		r.submit("hello")
		r.settle("the turn", ready)
		r.press("/side", "", enter)
		r.frame("a side chat", "unknown, none", "")
	}
}

func (r *recorder) submit(prompt string) {
	r.paste(prompt)
	proctest.Await(r.t, "the prompt to be in the box", func() bool { return r.locked(func() bool { return r.verdict.Box == agent.BoxFilled }) })
	r.press("", enter)
	proctest.Await(r.t, "the model to get "+prompt, func() bool { return len(r.Prompts(strings.TrimSpace(prompt))) > 0 })
}

func (r *recorder) heard(kind agent.Kind, text string) {
	r.t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.ContainsFunc(r.events, func(e agent.Event) bool { return e.Kind == kind && strings.Contains(e.Prompt+e.Answer, text) }) {
		r.t.Errorf("no %q event has %q: %.60v", kind, text, r.events)
	}
}
