// Package fakeagent is an agent CLI for tests of races and edge cases. It runs on a real PTY, draws an
// input box, reports by OSC 7501 and hooks, and connects to `mullion mcp`, but has no model.
//
// A turn ends at once with "answer N", unless its prompt has one of these words:
//
//	HOLD        it lasts until Esc or the order [Finish]
//	ASK         it opens a permission dialog, where Enter approves and Esc denies
//	FAIL        it ends in an error, with no hook
//	BACKGROUND  it ends with a process left running
//
// Its arguments are -trust, to start on a trust dialog; -reply, to answer each agent's message with
// another; and -chaos SEED, to take turns, open dialogs and stall at random.
//
// A test steers it with an [Order] on its socket, and reads each [Event] from its log.
package fakeagent

import (
	"fmt"
	"os"
	"path/filepath"
)

// An Order makes the agent do something that no key would.
type Order string

const (
	Finish  Order = "finish"  // end the turn that it holds
	Work    Order = "work"    // begin a turn by itself, and hold it
	Ask     Order = "ask"     // open a permission dialog
	Mystery Order = "mystery" // open a dialog that it does not report, and that no rule knows
	Suggest Order = "suggest" // show ghost text in the empty box

	AskOnPaste     Order = "ask on paste"     // open a dialog as the next paste ends
	StallOnPaste   Order = "stall on paste"   // stop reading for a second in the next paste
	DropPaste      Order = "drop paste"       // lose the next paste
	NewlineOnEnter Order = "newline on enter" // take the next Enter for a newline
)

// An Event is a line of the agent's log, which lasts through restarts.
type Event struct {
	Kind Kind   `json:"kind"`
	Text string `json:"text,omitzero"`
}

// Kind says what happened.
type Kind string

const (
	Started   Kind = "started"   // Text is the session that it resumed, if any
	Submitted Kind = "submitted" // Text is the prompt
	Pasted    Kind = "pasted"    // Text reached the input box
	Cleared   Kind = "cleared"   // Text was in the input box when Ctrl+U emptied it
	// Intruded is a paste or an Enter that reached a dialog after the terminal had read the dialog.
	Intruded Kind = "intruded"
	// Raced is one that was already on its way when the dialog was drawn.
	Raced Kind = "raced"
)

// Socket is where the agent in a pane takes orders, one to a line. It answers each with a line when done.
func Socket(configDir, pane string) string { return filepath.Join(configDir, "fake", pane+".sock") }

// Log is where the agent in a pane writes its events.
func Log(configDir, pane string) string { return filepath.Join(configDir, "fake", pane+".log") }

// Install gives the Mullion whose configuration is in a folder the agent "fake", which runs program.
func Install(configDir, program string) error {
	for _, folder := range []string{"fake", "agents"} {
		if err := os.MkdirAll(filepath.Join(configDir, folder), 0o700); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(configDir, "agents", "fake.json"), fmt.Appendf(nil, profile, program, configDir), 0o600)
}

const profile = `{
  "name": "Fake Agent",
  "relists": true,
  "start": { "command": [%q], "args": ["-config", %q, "-mullion", "${mullion}"], "resume": ["-resume", "${session}"] },
  "permissions": {
    "default": "free",
    "modes": [
      { "id": "careful", "name": "Careful", "rank": "asks", "args": ["-mode", "careful"] },
      { "id": "free", "name": "Free", "rank": "unattended", "args": ["-mode", "free"] },
    ],
  },
  "hooks": {
    "session": "session",
    "events": [
      { "on": "prompt", "means": "prompt", "text": "text" },
      { "on": "stop", "means": "done", "text": "text" },
    ],
  },
  "status": { "osc": true, "background": "still running" },
  "screen": { "box": { "top": "^─+$", "bottom": "^─+$", "prompt": "^> " } },
  "input": { "pasted": "\\[Pasted\\d+bytes\\]" },
}`
