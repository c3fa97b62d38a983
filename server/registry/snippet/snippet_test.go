package snippet

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"mullion/server/registry/entry"
)

const memoryEntry = `{"command": "npx", "args": ["-y", "@acme/mcp-server-memory"], "env": {"PORT": "3000"}}`

func memorySnippets() map[string]string {
	wrapped := `{"mcpServers": {"memory": ` + memoryEntry + `}}`
	return map[string]string{
		"mcpServers":           wrapped,
		"VS Code":              `{"servers": {"memory": ` + memoryEntry + `}}`,
		"VS Code's settings":   `{"editor.tabSize": 2, "mcp": {"servers": {"memory": ` + memoryEntry + `}}}`,
		"bare entry":           memoryEntry,
		"bare entry and comma": memoryEntry + ",\n",
		"named entry":          `{"memory": ` + memoryEntry + `}`,
		"fragment":             `"memory": ` + memoryEntry + `,`,
		"wrapper's fragment":   "// add this\n\"mcpServers\": {\"memory\": " + memoryEntry + "} // here",
		"fields' fragment":     memoryEntry[1 : len(memoryEntry)-1],
		"comments and commas":  "/* mine */ {\"mcpServers\": {\n// why\n\"memory\": " + memoryEntry + ",},}",
		"fence in prose":       "Add this:\r\n```json\r\n" + wrapped + "\r\n```\r\nThen restart.",
		"closing fence only":   wrapped + "\n```\n",
		"BOM, no-break spaces": "\ufeff{\n\u00a0\u00a0" + wrapped[1:],
		"a number":             strings.Replace(wrapped, `"3000"`, "3000", 1),
		"one command string":   `{"command": "npx -y @acme/mcp-server-memory", "env": {"PORT": "3000"}}`,
		"OpenCode":             `{"mcp": {"memory": {"command": ["npx", "-y", "@acme/mcp-server-memory"], "environment": {"PORT": "3000"}}}}`,
		"Windows":              strings.Replace(wrapped, `"npx", "args": [`, `"cmd", "args": ["/c", "npx", `, 1),
		"Codex":                "[mcp_servers.memory]\ncommand = 'npx'\nargs = ['-y', '@acme/mcp-server-memory']\nenv = { PORT = '3000' }",
		"command line":         "$ PORT=3000 npx -y \\\n  @acme/mcp-server-memory",
		"claude mcp add":       "claude mcp add -s user memory -e PORT=3000 -- npx -y @acme/mcp-server-memory",
		"gemini mcp add":       "gemini mcp add -e PORT=3000 memory npx -y @acme/mcp-server-memory",
		"claude mcp add-json":  "claude mcp add-json memory '" + memoryEntry + "'",
	}
}

func TestEveryLayoutGivesTheSameServer(t *testing.T) {
	want := []entry.Draft{{Name: "memory", Entry: entry.Entry{
		Command: "npx", Args: []string{"-y", "@acme/mcp-server-memory"}, Env: map[string]string{"PORT": "3000"},
	}}}
	for layout, text := range memorySnippets() {
		got, err := Parse("snippet", text)
		if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(entry.Draft{}, "Notes")); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", layout, err, diff)
		}
	}
}

func TestRemoteSpellings(t *testing.T) {
	want := entry.Entry{Type: entry.HTTP, URL: "https://mcp.acme.com/mcp", Headers: map[string]string{"Authorization": "Bearer ${TOKEN}"}}
	for _, text := range []string{
		`{"type": "streamable-http", "serverUrl": "https://mcp.acme.com/mcp", "headers": {"Authorization": "Bearer ${TOKEN}"}}`,
		`{"httpUrl": "https://mcp.acme.com/mcp", "headers": {"Authorization": "Bearer $TOKEN"}}`,
		`claude mcp add --transport http acme https://mcp.acme.com/mcp --header 'Authorization: Bearer ${TOKEN}'`,
		`claude mcp add --transport http acme https://mcp.acme.com/mcp --header "Authorization: Bearer $TOKEN"`,
		"[mcp_servers.acme]\ntype = 'http'\nurl = 'https://mcp.acme.com/mcp'\nbearer_token_env_var = 'TOKEN'",
	} {
		got, err := Parse("snippet", text)
		if diff := cmp.Diff([]entry.Draft{{Name: "acme", Entry: want}}, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", text, err, diff)
		}
	}
}

func TestSeveralServersWithVSCodeInputs(t *testing.T) {
	drafts, err := Parse("snippet", `{
		"inputs": [{"type": "promptString", "id": "pat", "description": "Access token", "password": true}],
		"servers": {"a": {"command": "a", "env": {"T": "${input:pat}"}}, "b": {"url": "https://b.example"}}}`)
	if err != nil || len(drafts) != 2 {
		t.Fatal(drafts, err)
	}
	if diff := cmp.Diff([]entry.Input{{ID: "pat", Label: "Access token", Secret: true}}, drafts[0].Prepare(nil).Inputs); diff != "" {
		t.Error(diff)
	}
	if inputs := drafts[1].Prepare(nil).Inputs; len(inputs) != 0 {
		t.Errorf("b is asked for %v, which it does not use", inputs)
	}
}

func TestErrorsNameTheCauseAndQuoteNoKey(t *testing.T) {
	for text, want := range map[string]string{
		"":                   "holds no server",
		`{"mcpServers": {}}`: "holds no server",
		"```\n{\"a\": {\n\"command\": \"x\"\n\"args\": []}}\n```": "line 4",
		"\"a\": {\n\"command\": \"x\",\n\"args\": \"-y\"}":        `line 3: a: "args" must be a list`,
		`{"a": {"command": "x", "env": {"K": hunter2hunter2}}}`:   "straight double quotes",
		`{“command”: “x”}`:                                        "straight double quotes",
		`{"a": {"command": "x", "url": "https://x"}}`:             "keep one",
		`{"a": {"command": "x", "command": "y"}}`:                 "given twice",
		`{"a": {"args": []}}`:                                     `needs a "command"`,
		`{"a": {"type": "ws", "url": "ws://x"}}`:                  "not stdio, http or sse",
		"Install it like this.\nThen restart.":                    "neither JSON nor one command",
		"[mcp_servers.a]\ncommand = ":                             "line 2",
		"claude mcp add --odd=hunter2hunter2 a b":                 "does not know",
		strings.Repeat("[", MaxSize):                              "more than",
		strings.Repeat(" ", MaxSize+1):                            "limit of 1 MiB",
	} {
		if _, err := Parse("snippet", text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("Parse(%.60q) = %v, want %q", text, err, want)
		}
	}
}

func TestNamesComeFromPackagesAndHosts(t *testing.T) {
	for line, want := range map[string]string{
		"npx -y @playwright/mcp@latest":              "playwright",
		"npx -y @acme/mcp@1.2.3":                     "acme",
		"uvx mcp-server-fetch":                       "fetch",
		"node /opt/weather/dist/index.js":            "weather",
		"docker run -i --rm -e KEY mcp/notes:latest": "notes",
		"https://mcp.linear.app/mcp":                 "linear",
		"http://127.0.0.1:3000/mcp":                  "127-0-0-1",
	} {
		if drafts, err := Parse("snippet", line); err != nil || drafts[0].Name != want {
			t.Errorf("%s gives %v, %v; want %s", line, drafts, err, want)
		}
	}
}

func TestImportReadsEachTool(t *testing.T) {
	home, checkout := t.TempDir(), t.TempDir()
	one := func(wrapper, name string) string {
		return `{"` + wrapper + `": {"` + name + `": {"command": "` + name + `"}}}`
	}
	files := map[string]string{
		home + "/.claude.json": `{"mcpServers": {"both": {"type": "stdio", "command": "both", "args": [], "env": {}}},
			"projects": {"` + checkout + `": ` + one("mcpServers", "local") + `, "/other": ` + one("mcpServers", "other") + `}}`,
		home + "/.codex/config.toml":    "model = 'x'\n[mcp_servers.codex]\ncommand = 'codex'\n[mcp_servers.mullion]\ncommand = '/x/mullion'\nargs = ['mcp']",
		home + "/.gemini/settings.json": `{"mcp": {"allowed": []}, "mcpServers": {"both": {"command": "both"}, "bad": {"args": []}, "gemini": {"command": "g"}}}`,
		home + "/.cursor/mcp.json":      "{\n\n  oops",
		checkout + "/.vscode/mcp.json":  one("servers", "code"),
	}
	for path, text := range files {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	offers, failures := Import(func(name string) string { return map[string]string{"HOME": home}[name] }, checkout)
	type found struct {
		Name, Tool        string
		OfProject, InRepo bool
	}
	var got []found
	for _, offer := range offers {
		got = append(got, found{offer.Name, offer.Tool, offer.OfProject, offer.InRepo})
	}
	want := []found{
		{"both", "Claude Code", false, false}, {"local", "Claude Code", true, false}, {"codex", "Codex", false, false},
		{"gemini", "Gemini", false, false}, {"code", "VS Code", true, true},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if len(failures) != 2 || !strings.Contains(failures[0].Error(), "bad") || !strings.Contains(failures[1].Error(), "mcp.json: line 3") {
		t.Errorf("failures: %v", failures)
	}
}

// FuzzSnippet follows a snippet all the way to the entry that would be saved.
func FuzzSnippet(f *testing.F) {
	for _, text := range memorySnippets() {
		f.Add(text)
	}
	f.Add(`{"url": "https://u:p@x/?key=<KEY>", "headers": {"A": "Bearer ${T}", "B": "$${x} ${input:y}"}}`)
	f.Fuzz(func(t *testing.T, text string) {
		drafts, _ := Parse("snippet", text)
		for _, draft := range drafts {
			draft = draft.Prepare(func(string) bool { return false })
			if draft.Name != entry.CleanName(draft.Name) || strings.Contains(draft.Name, "__") {
				t.Errorf("bad name %q", draft.Name)
			}
			values := map[string]string{}
			for _, input := range draft.Inputs {
				values[input.ID] = "given"
			}
			saved, _, err := draft.Fill(values)
			if err != nil {
				t.Fatal(err)
			}
			for name, value := range saved.Env {
				if value != "" && !strings.Contains(value, "${") {
					t.Errorf("the value of %s would be saved in the clear: %q", name, value)
				}
			}
		}
	})
}
