package api

import (
	"mullion/server/gateway"
	"mullion/server/registry"
	"mullion/server/registry/catalog"
	"mullion/server/registry/entry"
)

// Methods on MCP servers. An agent may list its servers and the catalog; the rest take the user's rights.
const (
	ServerList    Request[ServerPlace, Servers]   = "mullion/server/list"
	ServerSwitch  Request[SwitchParams, Switched] = "mullion/server/switch"
	ServerCatalog Request[None, []CatalogItem]    = "mullion/server/catalog"
	// ServerDraft says what would be installed and what must be asked first. It runs and saves nothing.
	ServerDraft Request[DraftParams, []Draft] = "mullion/server/draft"
	// ServerEdit gives a definition as a draft, with references in place of its secrets.
	ServerEdit Request[ServerRef, Draft] = "mullion/server/edit"
	// ServerImports lists what other tools have.
	ServerImports Request[ServerPlace, Imports] = "mullion/server/imports"
	// ServerAdd starts the server to validate it, and saves it if it connects or asks for a login.
	ServerAdd     Request[AddServerParams, Server]    = "mullion/server/add"
	ServerRemove  Request[ServerRef, Server]          = "mullion/server/remove"
	ServerTrust   Request[TrustParams, Server]        = "mullion/server/trust"
	ServerKeys    Request[KeysParams, Server]         = "mullion/server/keys"
	ServerRestart Request[ServerRef, Server]          = "mullion/server/restart"
	ServerLog     Request[ServerRef, []ServerLogLine] = "mullion/server/log"

	// ServerLogin gives the address to open in a browser. ServerLoginWait must follow; cancelling that ends the login.
	ServerLogin     Request[ServerRef, Login]  = "mullion/server/login"
	ServerLoginWait Request[Login, Server]     = "mullion/server/loginWait"
	ServerLogout    Request[ServerRef, Server] = "mullion/server/logout"

	// ServerCalls lists recent tool calls, newest first.
	ServerCalls Request[CallsParams, []ToolCall] = "mullion/server/calls"

	// ServersChanged says that ServerList may answer differently.
	ServersChanged Event[None]        = "mullion/servers/changed"
	ServerCrashed  Event[ServerCrash] = "mullion/server/crashed"
	// CallsChanged comes once, at the first call after a ServerCalls with Watch.
	CallsChanged Event[None] = "mullion/server/callsChanged"

	// ServerPropose shows the user a server that an agent wants installed. The window installs it, or does not.
	ServerPropose Ask[Proposal, ProposalAnswer] = "mullion/server/propose"
)

type (
	ServerScope   = registry.Scope
	ServerShare   = entry.Share
	ServerEntry   = entry.Entry
	ServerInput   = entry.Input
	ServerReview  = registry.Review
	ServerLogLine = gateway.LogLine
	CatalogItem   = catalog.Item
)

// A ServerPlace is a pane, else a repo of the workspace, else where the caller works.
type ServerPlace struct {
	Pane string `json:"pane,omitzero"`
	Repo string `json:"repo,omitzero"`
}

// A ServerRef names the definition that counts at a place, or the one at a given scope.
type ServerRef struct {
	ServerPlace
	Name  string      `json:"name"`
	Scope ServerScope `json:"scope,omitzero"`
}

// Servers is what a place has.
type Servers struct {
	// Servers has one item a name, and one more for an untrusted entry whose name is taken.
	Servers []Server `json:"servers"`
	// OfPanes are those that single panes define, when the place is a project.
	OfPanes     []Server           `json:"ofPanes"`
	Diagnostics []entry.Diagnostic `json:"diagnostics"`
	Restarts    []StalePane        `json:"restarts"`
	// Others are the servers that the pane's CLI loads by itself.
	Others   []string `json:"others"`
	UserFile string   `json:"userFile"`
}

// ServerStatus is what a server is doing.
type ServerStatus string

const (
	ServerRunning   ServerStatus = "running"
	ServerStopped   ServerStatus = "stopped"
	ServerErrored   ServerStatus = "errored"
	ServerNeedsAuth ServerStatus = "needs-auth"
	ServerUntrusted ServerStatus = "untrusted"
)

// A Server holds no secret.
type Server struct {
	Name    string       `json:"name"`
	Scope   ServerScope  `json:"scope"`
	Enabled bool         `json:"enabled"`
	Status  ServerStatus `json:"status"`
	// Tools is how many it had when it last ran.
	Tools int    `json:"tools"`
	Error string `json:"error"`

	// Pane is the id of the pane that it is seen from, if any.
	Pane string `json:"pane,omitzero"`
	// DecidedBy is the switch that Enabled comes from. With none set, a server is off.
	DecidedBy ServerScope `json:"decidedBy,omitzero"`
	Switches  Switches    `json:"switches"`
	// Overrides are the switches of this project's panes, by pane id, when the place is a project.
	Overrides map[string]bool `json:"overrides,omitempty"`
	Share     ServerShare     `json:"share"`
	Processes int             `json:"processes"`
	Remote    bool            `json:"remote,omitzero"`
	// File holds its definition, at user and repo scope.
	File string `json:"file,omitzero"`
	// Summary is its command or URL.
	Summary  string       `json:"summary"`
	ToolList []ServerTool `json:"toolList"`
	// Keys are the ids of the secrets that it refers to, and Missing those that have no value.
	Keys    []string `json:"keys,omitempty"`
	Missing []string `json:"missing,omitempty"`
	KeyURL  string   `json:"keyUrl,omitzero"`
	// Review is there while it is untrusted.
	Review *ServerReview `json:"review,omitzero"`
}

// Switches are one server's own settings. One that is absent follows the next.
type Switches struct {
	Pane       *bool `json:"pane,omitzero"`
	Project    *bool `json:"project,omitzero"`
	Everywhere *bool `json:"everywhere,omitzero"`
}

type ServerTool struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Enabled     bool   `json:"enabled"`
}

// A StalePane runs an agent that will see its new tools only after a restart.
type StalePane struct {
	ID     string `json:"id"`
	Number int    `json:"number"`
	Name   string `json:"name"`
	// Elsewhere is the first folder of its workspace, if that is not the caller's.
	Elsewhere string `json:"elsewhere,omitzero"`
}

// SwitchParams set the switch of the place, which is a pane or a project.
type SwitchParams struct {
	ServerPlace
	Name string `json:"name"`
	// Tool switches one of the server's tools.
	Tool string `json:"tool,omitzero"`
	// Everywhere sets the switch that projects follow instead.
	Everywhere bool `json:"everywhere,omitzero"`
	// On is left out to follow the wider switch again.
	On *bool `json:"on,omitzero"`
}

type Switched struct {
	Server
	Restarts []StalePane `json:"restarts"`
}

// DraftParams take a snippet, else an entry, else the catalog's item of that name.
type DraftParams struct {
	// Name renames a single server, and picks one of several.
	Name    string `json:"name,omitzero"`
	Snippet string `json:"snippet,omitzero"`
	// Source is what errors call the snippet.
	Source string       `json:"source,omitzero"`
	Entry  *ServerEntry `json:"entry,omitzero"`
	// Inputs are those of an earlier draft of Entry.
	Inputs []ServerInput `json:"inputs,omitempty"`
	// Env (KEY=value), Headers (Name: value) and Share are laid over the result.
	Env     []string    `json:"env,omitempty"`
	Headers []string    `json:"headers,omitempty"`
	Share   ServerShare `json:"share,omitzero"`
}

// A Draft is a server that is ready to be added, once its inputs have values.
type Draft struct {
	entry.Draft
	// Share is the entry's own, or the default for it.
	Share  ServerShare `json:"share"`
	KeyURL string      `json:"keyUrl,omitzero"`
	// Review is exactly what it would run or send.
	Review string `json:"review"`
}

// AddServerParams give either a draft's name, entry and inputs, or the id of an Import.
type AddServerParams struct {
	ServerRef
	Entry  ServerEntry       `json:"entry,omitzero"`
	Inputs []ServerInput     `json:"inputs,omitempty"`
	Import string            `json:"import,omitzero"`
	Values map[string]string `json:"values,omitempty"`
	// Replace allows a name that is already defined at this scope.
	Replace bool `json:"replace,omitzero"`
	// Unchecked saves it without starting it.
	Unchecked bool `json:"unchecked,omitzero"`
}

type Imports struct {
	Offers []Import `json:"offers"`
	// Failures are about files and entries that could not be read.
	Failures []string `json:"failures"`
}

// An Import is a server that another tool has. Its secrets stay in the daemon.
type Import struct {
	// ID changes with the entry, so that only what was shown gets added.
	ID    string      `json:"id"`
	Name  string      `json:"name"`
	From  string      `json:"from"`
	File  string      `json:"file"`
	Scope ServerScope `json:"scope"`
	// InRepo says that the file came with the checkout. Summary then spells out the whole entry.
	InRepo  bool          `json:"inRepo,omitzero"`
	Summary string        `json:"summary"`
	Inputs  []ServerInput `json:"inputs"`
	Notes   []string      `json:"notes"`
	// Installed says that Mullion has a server of this name at this scope.
	Installed bool `json:"installed,omitzero"`
}

type TrustParams struct {
	ServerPlace
	Name string `json:"name"`
	// Digest comes from the Review that the user saw.
	Digest string `json:"digest"`
}

type KeysParams struct {
	ServerRef
	Values map[string]string `json:"values"`
}

type Login struct {
	URL string `json:"url"`
}

type CallsParams struct {
	Pane   string `json:"pane,omitzero"`
	Server string `json:"server,omitzero"`
	// Limit is 0 for all that are kept.
	Limit int  `json:"limit,omitzero"`
	Watch bool `json:"watch,omitzero"`
}

// A ToolCall has its secrets redacted.
type ToolCall struct {
	gateway.Call
	// PaneName is empty once the pane has been closed.
	PaneName string `json:"paneName"`
}

type ServerCrash struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

type Proposal struct {
	// Pane is the id of the agent's pane.
	Pane  string      `json:"pane"`
	Scope ServerScope `json:"scope"`
	Draft Draft       `json:"draft"`
}

// A ProposalAnswer names the server as it was installed, and is empty if it was not.
type ProposalAnswer struct {
	Name string `json:"name,omitzero"`
}
