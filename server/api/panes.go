package api

import (
	"mullion/panes"
	"mullion/panes/agent"
)

// Methods that act on the caller's workspace. A pane is named by its number, nickname or id.
const (
	PaneOpen    Request[OpenParams, []Pane]   = "mullion/pane/open"
	PaneList    Request[None, []Pane]         = "mullion/pane/list"
	PaneRead    Request[ReadParams, PaneText] = "mullion/pane/read"
	PaneExplain Request[PaneRef, Explanation] = "mullion/pane/explain"
	PaneRename  Request[RenameParams, Pane]   = "mullion/pane/rename"
	// PaneRestart resumes the conversation in a new process. It does not ask whether the agent is busy, since one that hangs is.
	PaneRestart Request[RestartParams, Pane] = "mullion/pane/restart"
	PaneClose   Request[CloseParams, Closed] = "mullion/pane/close"
	PaneType    Request[TypeParams, None]    = "mullion/pane/type"
	// PaneWait returns when the pane is in one of the states.
	PaneWait Request[WaitParams, Pane] = "mullion/pane/wait"
	// PaneStopAll ends the processes of the workspace's panes. The panes stay, to be restarted.
	PaneStopAll Request[None, []Pane] = "mullion/pane/stopAll"
	// PaneResumeAll restarts the workspace's interrupted panes.
	PaneResumeAll Request[None, []Pane] = "mullion/pane/resumeAll"
	// PaneRepaint draws the pane afresh in its tabs, which lose their keyboard and mouse modes when a window reloads.
	PaneRepaint Request[PaneRef, None] = "mullion/pane/repaint"

	// PaneAttach shows the pane on the terminal that the client lends, until either ends.
	PaneAttach Request[AttachParams, None] = "mullion/pane/attach"
	// PaneResize gives the new size of the terminal that this connection has attached.
	PaneResize Notification[Size] = "mullion/pane/resize"

	// MCPServe speaks MCP on the standard input and output that the client lends, until they end.
	// With no pane named, it serves the caller's.
	MCPServe Request[PaneRef, None] = "mullion/mcp/serve"
	// Hook passes on a report from the calling agent's hook.
	Hook Request[HookParams, None] = "mullion/hook"

	AgentList Request[None, []Agent] = "mullion/agent/list"
	RepoList  Request[None, []Repo]  = "mullion/repo/list"
	// SetUpSet chooses the command that prepares a project's new worktrees. An empty one removes it.
	SetUpSet Request[SetUpParams, Repo] = "mullion/repo/setUp"

	// PanesChanged carries all the workspace's panes, after Initialized and after each change.
	PanesChanged Event[[]Pane] = "mullion/panes/changed"
	// PaneOpened asks one window to show a pane that an agent or a command opened.
	PaneOpened Event[Pane] = "mullion/pane/opened"
)

type (
	OpenParams  = panes.Wish
	Explanation = panes.Explanation
	State       = agent.State
	Mode        = agent.Mode
)

// A Pane is described with the tabs that show it.
type Pane struct {
	panes.Info
	// Project names its project, in a list that has panes of several.
	Project string `json:"project,omitzero"`
	// Tabs are the process ids of the `pane attach --tab` commands on it.
	Tabs []int `json:"tabs,omitempty"`
}

// A PaneRef names a pane.
type PaneRef struct {
	Pane string `json:"pane"`
}

// Ref lets a handler find the pane of any parameters that embed a PaneRef.
func (r PaneRef) Ref() string { return r.Pane }

// ReadParams ask for the last lines of a pane, or with 0 for all of its history.
type ReadParams struct {
	PaneRef
	Lines int `json:"lines,omitzero"`
}

// PaneText is plain text, with wrapped lines joined.
type PaneText struct {
	Text string `json:"text"`
}

type RenameParams struct {
	PaneRef
	Name string `json:"name"`
}

type RestartParams struct {
	PaneRef
	// Force restarts an agent that has a draft.
	Force bool `json:"force,omitzero"`
}

type CloseParams struct {
	PaneRef
	// Force closes an agent that is busy or blocked, or has a draft.
	Force bool `json:"force,omitzero"`
}

// Closed has a note for the user when the pane's worktree was kept, or a message of theirs was dropped.
type Closed struct {
	Note string `json:"note,omitzero"`
}

type TypeParams struct {
	PaneRef
	Keys []byte `json:"keys"`
}

type WaitParams struct {
	PaneRef
	// States defaults to idle, or to exited for a plain terminal.
	States []State `json:"states,omitempty"`
	// Milliseconds is when to give up, or 0 for never.
	Milliseconds int `json:"milliseconds,omitzero"`
}

// Size is in character cells.
type Size struct {
	Cols int `json:"cols"`
	Rows int `json:"rows"`
}

type AttachParams struct {
	PaneRef
	Size
	// Tab says that the terminal is an editor's tab. It has no detach key.
	Tab bool `json:"tab,omitzero"`
}

type HookParams struct {
	Event   string `json:"event"`
	Payload []byte `json:"payload"`
}

// An Agent is a CLI that a pane can run.
type Agent struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Plain     bool   `json:"plain,omitzero"`
	Installed bool   `json:"installed"`
	// Install is the command that installs it.
	Install string `json:"install,omitzero"`
	Modes   []Mode `json:"modes"`
}

// A Repo is a folder of the workspace that a pane can open in.
type Repo struct {
	Name   string `json:"name"`
	Path   string `json:"path"`
	Git    bool   `json:"git"`
	Branch string `json:"branch,omitzero"`
	SetUp  string `json:"setUp,omitzero"`
}

type SetUpParams struct {
	Repo    string `json:"repo,omitzero"`
	Command string `json:"command"`
}
