package gateway

import (
	"context"
	"errors"

	"mullion/server/registry"
	"mullion/server/upstream"
	"mullion/server/upstream/oauth"
)

// A State is how a server is doing.
type State string

// The states of a server.
const (
	StateRunning   State = "running"
	StateStopped   State = "stopped"
	StateErrored   State = "errored"
	StateNeedsAuth State = "needs-auth"
)

// A Status describes a server to the user.
type Status struct {
	State     State  `json:"state"`
	Tools     []Tool `json:"tools"`          // as last listed, those switched off included
	Processes int    `json:"processes"`      // or connections to a remote server
	Error     string `json:"error,omitzero"` // with the server's last output, and no secret
}

// A Tool is one of a server's tools.
type Tool struct {
	Name        string `json:"name"`   // the server's own
	Listed      string `json:"listed"` // as agents see it
	Description string `json:"description"`
}

type (
	// A LogLine is a line of a server's log.
	LogLine = upstream.LogLine
	// A Login waits for the user to approve it in a browser.
	Login = oauth.Login
)

// Status describes a server as a seat has it. It starts nothing.
func (g *Gateway) Status(seat registry.Seat, entry registry.Server) Status {
	if unusable(entry) != "" {
		return unusableStatus(entry)
	}
	return g.status(seat, entry, g.pool.Report(seat, entry))
}

// Validate connects to a server and lists it, whether or not it is on. The
// state is [StateRunning] if that worked, though a server that no pane has on
// has been stopped again.
func (g *Gateway) Validate(ctx context.Context, seat registry.Seat, entry registry.Server) Status {
	if unusable(entry) != "" {
		return unusableStatus(entry)
	}
	return g.status(seat, entry, g.pool.Check(ctx, seat, entry))
}

// Restart ends every process of a server, and validates it.
func (g *Gateway) Restart(ctx context.Context, seat registry.Seat, entry registry.Server) Status {
	g.pool.Stop(entry)
	return g.Validate(ctx, seat, entry)
}

// Log returns the latest lines from the servers of a name, oldest first.
func (g *Gateway) Log(name string) []LogLine { return g.pool.Log(name) }

// Login begins an OAuth login, which lasts no longer than ctx. The caller
// opens its URL in a browser.
func (g *Gateway) Login(ctx context.Context, entry registry.Server) (*Login, error) {
	if why := unusable(entry); why != "" {
		return nil, errors.New(why)
	}
	return g.pool.Login(ctx, entry)
}

// Logout forgets a server's login.
func (g *Gateway) Logout(entry registry.Server) error { return g.pool.Logout(entry) }

// Forget drops a removed server's login, cached lists and log.
func (g *Gateway) Forget(entry registry.Server) error { return g.pool.Forget(entry) }

// unusable says why an entry must not be started even if it is on, or returns "".
func unusable(entry registry.Server) string {
	if entry.Untrusted {
		return "it comes from the repo, and the user has not trusted it: `mullion server trust " + entry.Name + "` shows it first"
	}
	return entry.Problem
}

func unusableStatus(entry registry.Server) Status {
	return Status{State: StateErrored, Error: unusable(entry)}
}

func (g *Gateway) status(seat registry.Seat, entry registry.Server, report upstream.Report) Status {
	status := Status{State: StateStopped, Processes: report.Running}
	switch {
	case errors.Is(report.Problem, oauth.ErrLoginNeeded):
		status.State = StateNeedsAuth
	case report.Problem != nil:
		status.State = StateErrored
	case report.Running > 0:
		status.State = StateRunning
	}
	if report.Problem != nil {
		status.Error = g.config.Secrets.Redact(report.Problem.Error())
	}
	if tools := report.Catalog.List(upstream.Tools); len(tools) > 0 {
		for i, listed := range g.namer(g.config.Registry.Servers(seat)).names(entry.Name, tools) {
			status.Tools = append(status.Tools, Tool{tools[i].Key, listed, g.config.Secrets.Redact(tools[i].Fields.Text("description"))})
		}
	}
	return status
}
