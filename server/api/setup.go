package api

import "mullion/panes/agent"

// Methods for the one-time entry of a CLI that takes MCP servers only from its own files.
const (
	// EntriesGet describes what the pane's CLI needs.
	EntriesGet Request[PaneRef, Entries] = "mullion/entries/get"
	// EntriesAdd adds what is missing to the CLI's files. A running pane must be restarted to use it.
	EntriesAdd Request[PaneRef, Entries] = "mullion/entries/add"
)

// An Entry is text to merge into one of a CLI's files.
type Entry = agent.Entry

// Entries is what one CLI needs to reach Mullion. Files is empty for a CLI that needs nothing.
type Entries struct {
	AgentName string  `json:"agentName"`
	Files     []Entry `json:"files"`
}
