package e2e

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/creack/pty"

	"mullion/panes/git/gittest"
	"mullion/panes/proc/proctest"
	"mullion/server/api"
	"mullion/server/servertest"
)

// wantOnlyInSecrets fails if any file in Mullion's home, other than the secrets file, holds a key.
func wantOnlyInSecrets(t *testing.T, d *servertest.Daemon, key string) {
	t.Helper()
	err := filepath.WalkDir(d.Dirs.State, func(path string, file fs.DirEntry, err error) error {
		if err != nil || !file.Type().IsRegular() || path == d.Dirs.Binary() {
			return err
		}
		data, err := os.ReadFile(path)
		if holds := bytes.Contains(data, []byte(key)); holds != (file.Name() == "secrets.json") {
			t.Errorf("%s holds the key: %v", path, holds)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestAFailedInstallShowsTheRealErrorAndSavesNothing(t *testing.T) {
	t.Parallel()
	d := servertest.Start(t)
	_, err := d.Run("server", "add", "my search!", "--env", "KEY=planted-key", "--",
		"sh", "-c", `echo "401: $KEY is not valid" >&2; exit 3`, "@brave/brave-search-mcp-server")
	mentions(t, fmt.Sprint(err), `is called "my-search"`, "status 3", "401: [redacted] is not valid", "Get a key at https://")
	mentions(t, d.Must("server", "logs", "my-search"), "401: [redacted]")
	d.Refuses("Cannot find module", "server", "add", "lost", "--", "node", "server.js")
	d.Refuses("no-such-program", "server", "add", "gone", "--", "no-such-program")
	d.Refuses("must start with https://", "server", "add", "web", "--url", "example.com/mcp")
	d.Refuses("pick one of brave-search", "server", "add", "nonesuch")
	d.Refuses("--set BRAVE_API_KEY=", "server", "add", "brave-search")
	d.Refuses("goes after --", "server", "add", "x", "node", "server.js")
	d.Refuses("not all, worktree or pane", "server", "add", "x", "--share", "some", "--", "x")
	if left := listedServers(d); len(left) > 0 {
		t.Errorf("saved %+v", left)
	}
}

// A transcript is what a terminal has shown.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (s *transcript) follow(terminal *os.File) {
	for chunk := make([]byte, 4096); ; {
		n, err := terminal.Read(chunk)
		s.mu.Lock()
		s.text.Write(chunk[:n])
		s.mu.Unlock()
		if err != nil {
			return
		}
	}
}

func (s *transcript) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

func TestASnippetsPlaceholderIsAskedFor(t *testing.T) {
	t.Parallel()
	d := servertest.Start(t)
	gittest.Write(t, d.Dir, "snippet.md", fmt.Sprintf("\ufeffAdd this:\r\n```jsonc\r\n\"everything\": {\r\n"+
		"  \"command\": \"node\", // needs Node\r\n  \"args\": [%q],\r\n  \"env\": {\"API_KEY\": \"<YOUR_KEY>\", \"REGION\": \"${ONLY_HERE}\"},\r\n},\r\n```\r\n",
		everythingScript(t)))
	d.Refuses("--set API_KEY=", "server", "add", "--from", "snippet.md")

	cmd := d.With("ONLY_HERE=from-this-shell").Command("server", "add", "--from", "snippet.md")
	terminal, err := pty.Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	var shown transcript
	go shown.follow(terminal)
	proctest.Await(t, "the question", func() bool { return strings.Contains(shown.String(), "API_KEY:") })
	fmt.Fprintln(terminal, "planted-key")
	if err := cmd.Wait(); err != nil {
		t.Fatalf("%v: %s", err, &shown)
	}

	d.Must("server", "on", "everything")
	pane := d.Shell("cat")
	mentions(t, d.MCP(pane).Call("everything_get-env", servertest.Args{}), "planted-key", "from-this-shell")
	wantOnlyInSecrets(t, d, "planted-key")

	if _, err := d.Feed("rotated-key\n", "server", "keys", "everything", "--set", "API_KEY=-"); err != nil {
		t.Fatal(err)
	}
	d.Kill()
	d.Launch()
	mentions(t, d.MCP(d.Shell("cat")).Call("everything_get-env", servertest.Args{}), `"rotated-key"`)
}

func TestImportTakesOtherToolsServersAndLeavesTheirFiles(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	claude := fmt.Sprintf(`{"mcpServers": {"everything": {"command": "node", "args": [%q], "env": {"API_KEY": "planted-key"}}}}`, everythingScript(t))
	gittest.Write(t, home, ".claude.json", claude)
	d := servertest.Start(t).With("HOME=" + home)
	gittest.Write(t, d.Dir, ".mcp.json", `{"mcpServers": {"cloned": {"command": "touch", "args": ["ran"]}}}`)

	offered := d.Must("server", "import", "--json")
	if mentions(t, offered, "everything", "Claude Code", "cloned"); strings.Contains(offered, "planted-key") || len(listedServers(d)) > 0 {
		t.Errorf("offered %s", offered)
	}
	added := servertest.JSON[[]api.Server](d, "server", "import", "--all")
	if len(added) != 1 || added[0].Tools == 0 || added[0].Enabled || !isGone(filepath.Join(d.Dir, "ran")) {
		t.Errorf("added %+v", added)
	}
	if gittest.Read(t, home, ".claude.json") != claude {
		t.Error("Claude Code's file changed")
	}
	wantOnlyInSecrets(t, d, "planted-key")
}

func TestTheDoctorFindsAMisplacedTokenAndABrokenFile(t *testing.T) {
	t.Parallel()
	d := servertest.Start(t)
	gittest.Write(t, d.Dirs.Config, "mcp.json", "{\"mcpServers\": {\"a\": {\"command\": \"a\",\n\"token\": \"planted-key\"}}}")
	gittest.Write(t, d.Dir, ".mullion/mcp.json", "{\n\n]")
	found, err := d.Run("doctor")
	if mentions(t, found, `line 2: "token" looks like a misplaced token`, "mcp.json: line 3"); err == nil || strings.Contains(found, "planted-key") {
		t.Errorf("doctor: %v\n%s", err, found)
	}
}
