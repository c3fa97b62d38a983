package e2e

import (
	"testing"

	"mullion/panes/agent/agenttest"
)

// A cli is what a user of one agent CLI would know: its keys, and where its own servers are configured.
type cli struct {
	id    string
	flags []string // to open it so that it asks for permissions

	trust, allow, interrupt, dismiss []string // keys
	clear, menu                      string   // commands
	dialog                           string   // what its permission dialogs show, if it reports them before it draws them
	background                       string   // a script that leaves a process running

	// servers are the user's file and the repo's, with the key under which each lists MCP servers.
	userServers, repoServers serversFile
	// startsOthers says that the CLI cannot be kept from starting them, and keepsOthers that it can use them too.
	startsOthers, keepsOthers bool
	needsSetup                bool
}

type serversFile struct{ path, key string }

const (
	enterKey, escKey, downKey = "\r", "\x1b", "\x1b[B"
	ctrlC, ctrlU              = "\x03", "\x15"
)

// usualCLI has what most CLIs have in common.
func usualCLI(id string) cli {
	return cli{
		id: id, trust: []string{enterKey}, allow: []string{enterKey}, interrupt: []string{escKey}, dismiss: []string{escKey},
		clear: "/clear", menu: "/model", repoServers: serversFile{".mcp.json", "mcpServers"},
	}
}

func TestClaudeCode(t *testing.T) {
	c := usualCLI("claude")
	c.trust = []string{downKey, enterKey}
	c.userServers = serversFile{".claude.json", "mcpServers"}
	c.background = agenttest.Use("Bash", map[string]any{"command": "sleep 600", "run_in_background": true})
	testCLI(t, c)
}

func TestCodex(t *testing.T) {
	c := usualCLI("codex")
	c.userServers = serversFile{".codex/config.toml", "mcp_servers"}
	c.repoServers, c.dialog = c.userServers, "esc to cancel"
	testCLI(t, c)
}
