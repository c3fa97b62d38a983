// Package registry knows which MCP servers exist and who has them.
//
// Definitions merge by name, narrowest first: pane, project, the repo's
// .mullion/mcp.json, the user's mcp.json. Switches merge the same way: pane,
// project, everywhere, and unset means off. The registry starts nothing; it
// tells the gateway what a seat may run, with references and secrets filled in.
package registry

import "mullion/server/registry/entry"

// A Seat is the place from which servers are looked at.
type Seat struct {
	Pane     string // the pane's stable id, or "" for the project itself
	Project  string // the project's key
	Checkout string // the root of the worktree
}

// A Scope says where a definition or a switch is kept.
type Scope string

// Definitions have the first four scopes. Switches have pane, project and everywhere.
const (
	ScopePane       Scope = "pane"
	ScopeProject    Scope = "project"
	ScopeRepo       Scope = "repo"
	ScopeUser       Scope = "user"
	ScopeEverywhere Scope = "everywhere"
)

// The parts of an entry that those who run servers need.
type (
	Share     = entry.Share
	Transport = entry.Transport
	OAuth     = entry.OAuth
)

// Who uses one process, and how it is reached.
const (
	ShareAll      = entry.ShareAll
	ShareWorktree = entry.ShareWorktree
	SharePane     = entry.SharePane

	Stdio  = entry.Stdio
	HTTP   = entry.HTTP
	SSE    = entry.SSE
	Remote = entry.Remote
)

// A Server is one name's definition and switches, merged for a seat.
type Server struct {
	Name       string
	Scope      Scope    // of the definition
	Enabled    bool     // what the switches say; see Usable
	DecidedBy  Scope    // the switch that set Enabled, or "" when none is set
	Untrusted  bool     // a repo entry that the user has not trusted
	Problem    string   // why the definition cannot be used, and what to do
	Keys       []string // the ids of the secrets that it refers to
	Missing    []string // those that the user has yet to give
	OffTools   []string // the server's own names of tools that are switched off, sorted
	Share      Share
	Definition Definition // zero when Untrusted or when there is a Problem
	Summary    string     // the command or URL, without secrets
	KeyURL     string     // where to get a key, for a server that the catalog knows
}

// Usable reports whether the seat may start and call the server.
func (s Server) Usable() bool { return s.Enabled && !s.Untrusted && s.Problem == "" }

// A Definition says how to reach a server. It holds secrets: never log or send it.
type Definition struct {
	Transport Transport
	Command   string
	Args      []string
	Env       map[string]string
	Cwd       string // absolute, or "" to let Share decide
	URL       string
	Headers   map[string]string
	OAuth     OAuth
	OwnRoots  bool // the arguments name directories, so Mullion must offer no roots
}
