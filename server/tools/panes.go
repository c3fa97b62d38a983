package tools

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"mullion/panes"
	"mullion/panes/agent"
	"mullion/server/api"
)

const (
	defaultReadLines = 100
	maxReadLines     = 2000
	maxReadBytes     = 48_000
)

// Panes is what the tools on panes need from the daemon.
type Panes struct {
	Manager *panes.Manager
	Agents  func(ctx context.Context, env []string, dir string) []api.Agent
	Open    func(ctx context.Context, opener *panes.Pane, wish panes.Wish) ([]*panes.Pane, error)
	Close   func(ctx context.Context, pane, by *panes.Pane, force bool) (note string, err error)
}

// AddPanes adds the tools by which an agent sees, opens and closes its neighbours.
func (s *Set) AddPanes(p Panes) {
	add(s, tool("get_workspace_info", reads,
		"Who and where you are: your pane, the workspace's folders, whether an editor shows it, and which agents open_pane can start."), p.workspaceInfo)
	add(s, tool("list_panes", reads,
		"The workspace's panes: number, nickname, agent, state (idle, busy, blocked on the user, ...), task, branch and folder."), p.list)
	add(s, tool("open_pane", anything,
		"Open another agent in a pane beside you. It does not see your conversation, so make the task complete. Get its answer with wait_for_pane.",
		mcp.WithString("agent", mcp.Description("An id from get_workspace_info; default: yours")),
		mcp.WithString("name", mcp.Description("Nickname")),
		mcp.WithString("branch", mcp.Description("New or existing branch, checked out in its own worktree")),
		mcp.WithString("repo", mcp.Description("A folder of the workspace; default: yours")),
		mcp.WithString("task", mcp.Description("First message, delivered when it is ready")),
		mcp.WithInteger("count", mcp.Description("How many alike; default 1")),
	), p.open)
	add(s, tool("read_pane", reads, "The last lines of a pane's terminal, as text.",
		paneArgument("pane"),
		mcp.WithInteger("lines", mcp.Description(fmt.Sprintf("Default %d, at most %d", defaultReadLines, maxReadLines))),
	), p.read)
	add(s, tool("close_pane", removes, "Close a helper that an agent opened, or an exited pane. A worktree that holds work is kept.",
		paneArgument("pane"),
	), p.close)
	add(s, tool("set_task_description", adds, "Show what you are working on in your tab's title, in a few words. Set it to \"\" when done.",
		mcp.WithString("description", mcp.Required()),
	), describe)
}

// A neighbour is a pane as agents see it.
type neighbour struct {
	Number  int         `json:"number"`
	Name    string      `json:"name"`
	You     bool        `json:"you,omitzero"`
	Agent   string      `json:"agent"`
	State   agent.State `json:"state"`
	Task    string      `json:"task,omitzero"`
	Branch  string      `json:"branch,omitzero"`
	Cwd     string      `json:"cwd"`
	Opener  string      `json:"opened_by"`
	Waiting int         `json:"waiting_messages,omitzero"`
}

func (c Caller) sees(all ...*panes.Pane) []neighbour {
	seen := make([]neighbour, len(all))
	for i, pane := range all {
		info := pane.Info()
		seen[i] = neighbour{
			info.Number, info.Name, pane == c.Pane, info.Agent, info.State, info.Task, info.Branch, info.Cwd,
			cmp.Or(info.Opener, "the user"), info.Waiting,
		}
	}
	return seen
}

func (p Panes) workspaceInfo(ctx context.Context, c Caller, _ struct{}) (string, error) {
	var installed []string
	for _, agent := range p.Agents(ctx, c.Pane.Env(), c.Pane.Dir) {
		if agent.Installed {
			installed = append(installed, agent.ID)
		}
	}
	return asJSON(struct {
		Pane    neighbour `json:"pane"`
		Folders []string  `json:"folders"`
		Editor  bool      `json:"editor_connected"`
		Panes   int       `json:"panes"`
		Agents  []string  `json:"agents"`
	}{c.sees(c.Pane)[0], c.Workspace.Repos(), c.Workspace.Window() != nil, len(p.Manager.In(c.Workspace.ID)), installed})
}

func (p Panes) list(_ context.Context, c Caller, _ struct{}) (string, error) {
	return asJSON(c.sees(p.Manager.In(c.Workspace.ID)...))
}

func (p Panes) open(ctx context.Context, c Caller, wish panes.Wish) (string, error) {
	opened, err := p.Open(ctx, c.Pane, wish)
	if err != nil {
		return "", err
	}
	return asJSON(c.sees(opened...))
}

type readArguments struct {
	Pane  paneRef `json:"pane"`
	Lines int     `json:"lines"`
}

func (p Panes) read(_ context.Context, c Caller, arguments readArguments) (string, error) {
	pane, err := p.Manager.Find(c.Workspace.ID, string(arguments.Pane))
	if err != nil {
		return "", err
	}
	if arguments.Lines < 0 {
		return "", fmt.Errorf("lines must be from 1 to %d", maxReadLines)
	}
	text := pane.Terminal().Text(min(cmp.Or(arguments.Lines, defaultReadLines), maxReadLines))
	header := fmt.Sprintf("%s is %s.", pane, pane.State())
	if len(text) > maxReadBytes || arguments.Lines > maxReadLines {
		text = strings.ToValidUTF8(text[max(0, len(text)-maxReadBytes):], "")
		header += fmt.Sprintf(" Earlier output is cut; `mullion pane read %d` prints it all.", pane.Number)
	}
	return header + "\n" + text, nil
}

func (p Panes) close(ctx context.Context, c Caller, arguments struct {
	Pane paneRef `json:"pane"`
},
) (string, error) {
	pane, err := p.Manager.Find(c.Workspace.ID, string(arguments.Pane))
	if err != nil {
		return "", err
	}
	note, err := p.Close(ctx, pane, c.Pane, false)
	return strings.TrimSpace(fmt.Sprintf("Closed %s. %s", pane, note)), err
}

func describe(_ context.Context, c Caller, arguments struct {
	Description string `json:"description"`
},
) (string, error) {
	task, err := c.Pane.Describe(arguments.Description)
	if task == "" {
		return "Cleared.", err
	}
	return fmt.Sprintf("Your tab now says %q.", c.Pane.Name()+": "+task), err
}
