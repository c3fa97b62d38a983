package agent_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func read(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestTheEntryIsAddedOnceAndKeepsTheUsersText(t *testing.T) {
	const servers, settings = "{\n  // mine\n  \"mcpServers\": {\"own\": {\"command\": \"x\"}}\n}\n", "# mine\r\n[[hooks]]\r\nevent = \"Stop\"\r\ncommand = \"x\""
	l, home := launchIn(t, map[string]string{".kimi-code/mcp.json": servers, ".kimi-code/config.toml": settings})
	kimi := builtIn(t, "kimi")
	if !command(t, kimi, l).NeedsSetup || read(t, home, ".kimi-code/mcp.json") != servers {
		t.Fatal("a launch should find the entry missing, and leave it so")
	}
	for range 2 {
		if err := kimi.AddSetup(l); err != nil {
			t.Fatal(err)
		}
	}
	if cmd := command(t, kimi, l); cmd.NeedsSetup || strings.Join(cmd.OtherServers, ",") != "own" {
		t.Errorf("afterwards NeedsSetup is %t and the other servers are %q", cmd.NeedsSetup, cmd.OtherServers)
	}
	if text := read(t, home, ".kimi-code/mcp.json"); !strings.Contains(text, "// mine") {
		t.Errorf("mcp.json is now %s", text)
	}
	text := read(t, home, ".kimi-code/config.toml")
	if !strings.HasPrefix(text, settings+"\r\n") || strings.Count(text, "hook SessionStart") != 1 || strings.Count(text, "\n") != strings.Count(text, "\r\n") {
		t.Errorf("config.toml is now %q", text)
	}
}

func TestAnEntryForAnotherBinaryIsReplaced(t *testing.T) {
	l, home := launchIn(t, nil)
	gemini := builtIn(t, "gemini")
	for _, l.Mullion = range []string{"/old/mullion", "/new/mullion"} {
		if err := gemini.AddSetup(l); err != nil {
			t.Fatal(err)
		}
	}
	text := read(t, home, ".gemini/extensions/mullion/gemini-extension.json") + read(t, home, ".gemini/extensions/mullion/hooks/hooks.json")
	if strings.Contains(text, "/old/") || command(t, gemini, l).NeedsSetup {
		t.Errorf("the extension is now %s", text)
	}
}

func TestNoFileIsChangedIfOneCannotTakeTheEntry(t *testing.T) {
	for _, c := range []struct{ servers, settings, cause string }{
		{"{\n\"mcpServers\": }", "", "mcp.json: line 2"},
		{"{}", "\n\nmodel = ", "config.toml: line 3"},
		{"{}", "hooks = []", "merge it by hand"},
	} {
		l, home := launchIn(t, map[string]string{".kimi-code/mcp.json": c.servers, ".kimi-code/config.toml": c.settings})
		wantError(t, builtIn(t, "kimi").AddSetup(l), c.cause)
		if read(t, home, ".kimi-code/mcp.json") != c.servers || read(t, home, ".kimi-code/config.toml") != c.settings {
			t.Errorf("%s: a file was changed", c.cause)
		}
	}
}
