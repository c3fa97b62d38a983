//go:build moreagents

package e2e

import "testing"

func TestGeminiCLI(t *testing.T) {
	c := usualCLI("gemini")
	c.userServers = serversFile{".gemini/settings.json", "mcpServers"}
	c.repoServers, c.needsSetup = c.userServers, true
	testCLI(t, c)
}

func TestOpenCode(t *testing.T) {
	c := usualCLI("opencode")
	c.flags, c.trust, c.interrupt, c.clear = []string{"--mode", "manual"}, nil, []string{escKey, escKey}, "/new"
	c.userServers, c.repoServers = serversFile{".config/opencode/opencode.json", "mcp"}, serversFile{"opencode.json", "mcp"}
	testCLI(t, c)
}

func TestCopilotCLI(t *testing.T) {
	c := usualCLI("copilot")
	c.trust, c.interrupt = []string{downKey, enterKey}, []string{escKey, escKey}
	c.userServers = serversFile{".copilot/mcp-config.json", "mcpServers"}
	testCLI(t, c)
}

func TestKimiCode(t *testing.T) {
	c := usualCLI("kimi")
	c.userServers = serversFile{".kimi-code/mcp.json", "mcpServers"}
	c.startsOthers, c.keepsOthers, c.needsSetup = true, true, true
	testCLI(t, c)
}

func TestGrokBuild(t *testing.T) {
	c := usualCLI("grok")
	c.trust, c.allow, c.interrupt, c.dismiss = []string{"y"}, []string{downKey, downKey, enterKey}, []string{ctrlC}, []string{ctrlC}
	c.clear, c.menu, c.startsOthers = "/new", "/settings", true
	c.userServers = serversFile{".grok/config.toml", "mcp_servers"}
	testCLI(t, c)
}
