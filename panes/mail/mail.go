// Package mail hands messages to agents, typing them only when that is safe.
//
// An Enter that reaches a permission dialog approves a command, and a paste that reaches a draft
// becomes part of it. So each step of a delivery waits for evidence:
//
//  1. The agent is idle, its input box is empty, and the user is not typing.
//  2. The intent to type is stored, so that no crash can make us type twice.
//  3. The message is pasted, with the user's keys held.
//  4. The box shows that paste and nothing else, with no dialog up. Enter is pressed.
//  5. The agent confirms, by its prompt hook where it has one.
//
// An [Office] holds one [Box] for each agent pane. The pane tells its box what the agent does, and
// lends it a keyboard through [Recipient].
package mail

import (
	"context"
	"fmt"
	"time"

	"mullion/panes/agent"
	"mullion/panes/screen"
)

// A Recipient is the pane behind a mailbox.
type Recipient interface {
	// Assess judges a screen by all that the agent has reported so far.
	// It is called from within the check of [Keyboard.WriteIf].
	Assess(screen.View) agent.Verdict
	// Hold takes the keyboard from the user, whose keys wait until it is released.
	Hold() Keyboard
}

// A Keyboard is the sole right to type into a pane.
type Keyboard interface {
	// WriteIf types keys if check accepts a screen that shows all output read so far.
	// Keys that it has begun to type are all typed, even if ctx ends first.
	WriteIf(ctx context.Context, keys []byte, check func(screen.View) bool) (bool, error)
	Release()
}

// A Dialect is how one agent CLI takes a paste.
type Dialect interface {
	// Inert escapes whatever the CLI would expand in text, such as @file.
	Inert(text string) string
	// Shows reports whether an input box holds the pasted text and nothing else.
	Shows(boxText, pasted string) bool
	// EnterGap is how long after a paste the CLI still takes Enter for a newline.
	EnterGap() time.Duration
	// ConfirmsPrompts reports whether the CLI tells us of each submitted prompt.
	ConfirmsPrompts() bool
}

// A Store keeps waiting and unconfirmed messages across daemon restarts.
type Store interface {
	Put(id string, record Record) error
	Delete(id string) error
	All() (map[string]Record, error)
}

// A Party sends or receives a message. The zero Party is the user.
type Party struct {
	Pane   string `json:"pane,omitzero"` // the pane's stable id
	Number int    `json:"number,omitzero"`
	Name   string `json:"name,omitzero"`
}

// postmaster signs the notices that tell a sender of a failed delivery.
var postmaster = Party{Name: "Mullion"}

func (p Party) isUser() bool  { return p == Party{} }
func (p Party) isAgent() bool { return p.Pane != "" }

func (p Party) String() string {
	switch {
	case p.isUser():
		return "the user"
	case p.isAgent():
		return fmt.Sprintf("%s, pane %d", p.Name, p.Number)
	}
	return p.Name
}

// Status is what has become of a message.
type Status string

const (
	Queued      Status = "queued"      // it waits, and has not been typed
	Delivered   Status = "delivered"   // the agent took it as a prompt
	Refused     Status = "refused"     // it was not typed, and never will be
	Unconfirmed Status = "unconfirmed" // it was typed, and the agent has not taken it
)

// A Post is a message as its sender hands it in.
type Post struct {
	From Party
	Text string
	// Queue makes the message wait for an agent that cannot take it now.
	Queue bool
	// FirstTask queues the message until the agent also has Mullion's tools.
	FirstTask bool
}

// A Receipt is the sender's answer.
type Receipt struct {
	ID     string `json:"id"`
	Status Status `json:"status"`
	Reason string `json:"reason"`
}

// A Message is a post with its outcome so far.
type Message struct {
	ID        string    `json:"id"`
	Workspace string    `json:"workspace"`
	From      Party     `json:"from"`
	To        Party     `json:"to"`
	Text      string    `json:"text"`
	Sent      time.Time `json:"sent"`
	Status    Status    `json:"status"`
	Reason    string    `json:"reason"`
}

// A Record is a message as the [Store] keeps it.
type Record struct {
	Message
	// Serial orders messages, which a clock that can step back would not.
	Serial    uint64 `json:"serial"`
	FirstTask bool   `json:"firstTask,omitzero"`
	// Typed is stored before the first key is written.
	Typed bool `json:"typed,omitzero"`
	// Promised means that the sender was told "queued", and is owed a notice if delivery fails.
	Promised bool `json:"promised,omitzero"`
	// UsersTurn means that it waits for the user to speak first, which a restart must not undo.
	UsersTurn bool `json:"usersTurn,omitzero"`
	// About is, in a notice of failure, the pane that was not reached.
	About string `json:"about,omitzero"`

	counted bool // toward the loop limits
	logged  bool // it has finished, and left its box
}

// A Backlog sums up what a mailbox holds.
type Backlog struct {
	Waiting     int    `json:"waiting"`
	Unconfirmed int    `json:"unconfirmed"`
	Why         string `json:"why,omitzero"` // what the next message waits for
}

// A Change says that a workspace's messages, pauses or backlogs are not as they were.
type Change struct {
	Workspace string   `json:"workspace"`
	Pane      string   `json:"pane,omitzero"`    // set when this pane's backlog changed
	Message   *Message `json:"message,omitzero"` // set when this message got a new status
	Pause     *Pause   `json:"pause,omitzero"`   // set when this pause began
}
