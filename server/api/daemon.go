package api

import "go.lsp.dev/protocol"

// A connection begins with Hello, from a command, or with Initialize, from a window.
const (
	Hello          Request[HelloParams, Daemon]                                  = "mullion/hello"
	Initialize     Request[protocol.InitializeParams, protocol.InitializeResult] = protocol.MethodInitialize
	Initialized    Notification[None]                                            = protocol.MethodInitialized
	FoldersChanged Notification[protocol.DidChangeWorkspaceFoldersParams]        = protocol.MethodWorkspaceDidChangeWorkspaceFolders
	// WindowChanged replaces the options given with Initialize.
	WindowChanged Notification[WindowOptions] = "mullion/window/changed"

	// DaemonStop ends every pane's process and then the daemon. The panes stay, to be resumed.
	// The caller's connection ends when the daemon has exited.
	DaemonStop Request[None, None] = "mullion/daemon/stop"
	// Doctor checks what Mullion depends on.
	Doctor Request[None, []Check] = "mullion/doctor"

	SettingsGet Request[None, Settings]    = "mullion/settings/get"
	SettingsSet Request[Setting, Settings] = "mullion/settings/set"

	// NoticeShown carries something that the user should be told.
	NoticeShown Event[Notice] = "mullion/notice"
)

// HelloParams say where a command runs.
type HelloParams struct {
	Dir string   `json:"dir"`
	Env []string `json:"env"`
}

// Daemon describes a running daemon.
type Daemon struct {
	Pid      int    `json:"pid"`
	Version  string `json:"version"`
	Protocol int    `json:"protocol"`
	Socket   string `json:"socket"`
	// Binary is the copy of mullion for tabs to run.
	Binary string `json:"binary"`
	// Config is the folder of the user's files.
	Config string `json:"config"`
	Log    string `json:"log"`
}

// WindowOptions are a window's initializationOptions.
type WindowOptions struct {
	// Env is the environment of the panes that the window opens.
	Env map[string]string `json:"env"`
	// Light says that the colour theme is light, which programs ask their terminal.
	Light bool `json:"light,omitzero"`
	// Focused says that the user is in this window.
	Focused bool `json:"focused,omitzero"`
}

// Settings are the user's, from settings.json in Mullion's folder.
type Settings struct {
	// MaxAgentPanes caps the panes that agents may have open in one workspace.
	MaxAgentPanes int `json:"maxAgentPanes"`
	// PairMessagesPerMinute pauses the messages between two agents.
	PairMessagesPerMinute int `json:"pairMessagesPerMinute"`
	// MessagesWithoutUser pauses a workspace's messages when the user has given no input.
	MessagesWithoutUser int `json:"messagesWithoutUser"`
}

// A Setting is one member of Settings.
type Setting struct {
	Name  string `json:"name"`
	Value int    `json:"value"`
}

// A Notice is plain text.
type Notice struct {
	Text    string `json:"text"`
	Warning bool   `json:"warning,omitzero"`
	// Pane is the id of the pane that it is about, if any.
	Pane string `json:"pane,omitzero"`
}

// A Check is one finding of the doctor.
type Check struct {
	Name   string      `json:"name"`
	Status CheckStatus `json:"status"`
	Detail string      `json:"detail"`
	Fix    string      `json:"fix,omitzero"`
}

// CheckStatus grades a Check.
type CheckStatus string

const (
	CheckOK CheckStatus = "ok"
	// CheckMissing marks something optional that is not there.
	CheckMissing CheckStatus = "missing"
	CheckFailed  CheckStatus = "failed"
)
