//go:build soak

package e2e

import (
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"mullion/panes/git/gittest"
	"mullion/server/servertest"
)

const (
	memoryCap = 1 << 30
	endless   = 2 * memoryCap
)

// TestEveryEntranceRefusesEndlessInputUnderAMemoryCap cannot run with the race detector, which reserves far more.
func TestEveryEntranceRefusesEndlessInputUnderAMemoryCap(t *testing.T) {
	d := servertest.Start(t)
	daemon := d.Pid()
	if err := unix.Prlimit(daemon, unix.RLIMIT_DATA, &unix.Rlimit{Cur: memoryCap, Max: memoryCap}, nil); err != nil {
		t.Fatal(err)
	}
	rex := d.Fake()
	asRex := d.MCP(rex.Pane)
	d.Editor()
	flood := func(char string) string { return fmt.Sprintf(`head -c %d /dev/zero | tr '\0' '%s'`, endless, char) }
	hugeFile := func(dir, name string) (remove func()) {
		gittest.Write(t, dir, name, "")
		if err := os.Truncate(filepath.Join(dir, name), endless); err != nil {
			t.Fatal(err)
		}
		return func() { os.Remove(filepath.Join(dir, name)) }
	}
	firstAnswer := func(script string) string {
		bridge := d.Command()
		bridge.Path, bridge.Args = "/bin/sh", []string{"sh", "-c", script + ` | "$0" mcp --pane 1`, d.Binary}
		out, err := bridge.Output()
		return fmt.Sprint(string(out), err)
	}

	for _, entrance := range []struct {
		name string
		try  func()
	}{
		{"API message", func() {
			conn, err := net.Dial("unix", d.Dirs.Socket())
			if err != nil {
				t.Fatal(err)
			}
			defer conn.Close()
			fmt.Fprintf(conn, "Content-Length: %d\r\n\r\n", endless)
			answer, _ := io.ReadAll(conn)
			mentions(t, string(answer), "over the limit")
		}},
		{"agent's MCP message", func() { mentions(t, firstAnswer(flood("x")), "over the limit") }},
		{"agent's nested JSON", func() {
			mentions(t, firstAnswer(`(printf '{"id":1,"method":"ping","params":{"a":'; head -c 50000000 /dev/zero | tr '\0' '[')`), "max depth")
		}},
		{"server's message", func() { d.Refuses("over the limit", "server", "add", "s", "--", "sh", "-c", flood("x")) }},
		{"server's log", func() { d.Refuses("status 3", "server", "add", "s", "--", "sh", "-c", flood("x")+" >&2; exit 3") }},
		{"terminal string", func() {
			d.AwaitText(d.Shell(`printf '\033]0;'; `+flood("x")+`; printf '\007survived'; cat`), "survived")
		}},
		{"terminal counts", func() {
			d.AwaitText(d.Shell(`yes "$(printf 'x\033[2000000000b\033[2000000000L\033[2000000000S\033[6n')" | head -n 200000 & wait; echo survived; exec sleep 99`), "survived")
		}},
		{"message", func() {
			asRex.Refuses("100 kB", "send_prompt", servertest.Args{"to": d.Fake().Name, "message": strings.Repeat("x", 50<<20)})
		}},
		{"mcp.json", func() {
			defer hugeFile(d.Dirs.Config, "mcp.json")()
			d.Refuses("limit", "server", "add", "s", "--no-check", "--", "true")
		}},
		{"settings.json", func() {
			defer hugeFile(d.Dirs.Config, "settings.json")()
			d.Refuses("limit", "settings")
		}},
		{"nested settings.json", func() {
			gittest.Write(t, d.Dirs.Config, "settings.json", strings.Repeat("[", 15<<20))
			defer os.Remove(filepath.Join(d.Dirs.Config, "settings.json"))
			d.Refuses("settings.json", "settings")
		}},
		{"SKILL.md", func() {
			defer hugeFile(d.Dir, ".mullion/skills/huge/SKILL.md")()
			asRex.Refuses("SKILL.md", "read_skill", servertest.Args{"name": "huge"})
		}},
		{"memory file", func() {
			defer hugeFile(strings.TrimSpace(d.Must("memory", "path")), "")()
			asRex.Refuses("limit", "recall", nil)
		}},
		{"file in the workspace", func() {
			defer hugeFile(d.Dir, "dump")()
			asRex.Refuses("is over 64 MB", "read_editor_buffer", servertest.Args{"path": "dump"})
		}},
	} {
		began := time.Now()
		entrance.try()
		t.Logf("%s: %v", entrance.name, time.Since(began).Round(time.Millisecond))
		if d.Pid() != daemon {
			t.Fatal("the daemon has ended")
		}
	}
	mentions(t, d.Must("pane", "send", "1", "still there?"), "delivered")
	t.Logf("the daemon's memory peaked at %d MiB", procStatus(daemon, "VmHWM")>>10)
}
