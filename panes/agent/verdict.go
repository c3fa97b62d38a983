package agent

import "strings"

// State is what a pane is doing.
type State string

// The states. A Tracker never reports Exited: that is known from the process.
const (
	Starting State = "starting"
	Idle     State = "idle"
	Busy     State = "busy"
	Blocked  State = "blocked" // it needs the user
	Unknown  State = "unknown"
	Exited   State = "exited"
	Running  State = "running" // a plain terminal
)

// Box is the condition of an agent's input box.
type Box string

// The conditions of an input box. Placeholder and ghost text count as empty.
const (
	BoxNone   Box = "none" // not on screen, or not where keys go
	BoxEmpty  Box = "empty"
	BoxFilled Box = "filled"
)

// A Verdict is a Tracker's reading of an agent at one moment.
type Verdict struct {
	State State `json:"state"`
	Box   Box   `json:"box"`
	// BoxText is what a filled box shows, with a line for each screen row.
	BoxText string `json:"boxText,omitzero"`
	// UsersTurn holds from when the user interrupts the agent or denies it a permission until the
	// next prompt.
	UsersTurn bool `json:"usersTurn,omitzero"`
	// Cleared says that the user has started a new conversation, which has had no turn and whose id is
	// not known, so that a restart has nothing to resume.
	Cleared bool `json:"cleared,omitzero"`
	// Why names the signal or rule that gave State.
	Why string `json:"why"`
}

// Kind is the meaning of a hook call.
type Kind string

// The meanings that a profile can give to a hook call.
const (
	Ignored         Kind = ""
	SessionStarted  Kind = "started" // a conversation with no turns yet
	SessionResumed  Kind = "resumed"
	PromptSubmitted Kind = "prompt"
	TurnStarted     Kind = "working" // a turn that no prompt began
	TurnEnded       Kind = "done"
	TurnFailed      Kind = "failed"
	Interrupted     Kind = "interrupted" // the user ended the turn
	Asked           Kind = "asked"       // a dialog waits for the user
	Answered        Kind = "answered"
	Denied          Kind = "denied" // the user refused a permission; the turn may go on
)

// An Event is one hook call, in terms that are the same for every CLI.
type Event struct {
	Kind    Kind
	Session string // the CLI's id for the conversation, if the call names it
	Prompt  string // with PromptSubmitted; CLIs may wrap the text or change its whitespace
	Answer  string // with TurnEnded, the agent's last message; with TurnFailed, the error
	Rank    Rank   // of the mode that the CLI is in now, if the call names it
}

// Resume returns the session that a restart should resume after e, given the one before it.
// It is empty while the conversation has had no turn, since CLIs refuse to resume those.
func (e Event) Resume(previous string) string {
	switch {
	case e.Session == "" || e.Session == previous:
		return previous
	case strings.HasPrefix(e.Session, "-"): // anything in the pane can call a hook, and this becomes an argument
		return previous
	case e.Kind == SessionStarted:
		return ""
	case e.Kind == SessionResumed, e.Kind == PromptSubmitted, e.Kind == TurnEnded:
		return e.Session
	}
	return previous
}
