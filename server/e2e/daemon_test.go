package e2e

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"mullion/panes/agent"
	"mullion/panes/git/gittest"
	"mullion/panes/proc/proctest"
	"mullion/server/api"
	"mullion/server/home"
	"mullion/server/servertest"
)

func TestRacingClientsStartOneDaemon(t *testing.T) {
	t.Parallel()
	d := servertest.New(t)
	var clients sync.WaitGroup
	for range 12 {
		clients.Go(func() {
			if _, err := d.Run("pane", "open", "--agent", "shell", "--", "cat"); err != nil {
				t.Error(err)
			}
		})
	}
	clients.Wait()
	for i, pane := range d.Panes() {
		if pane.Number != i+1 || pane.State != agent.Running {
			t.Errorf("pane %d is %+v", i+1, pane)
		}
	}
	log, _ := os.ReadFile(d.Dirs.Log())
	if panes, starts := len(d.Panes()), strings.Count(string(log), "listening"); panes != 12 || starts != 1 {
		t.Errorf("%d panes in %d daemons", panes, starts)
	}
	d.Refuses("already running", "daemon", "run")
}

func TestDaemonEndsWhenNothingNeedsIt(t *testing.T) {
	t.Parallel()
	d := servertest.New(t)
	pane := d.Shell("read line; echo last words; exit 3")
	pid := d.Pid()
	d.Must("pane", "type", "1", "\r")
	proctest.Await(t, "the daemon to end", func() bool { return !proctest.Alive(pid) })
	if now := d.Now(pane); now.State != agent.Exited || now.Pid != 0 {
		t.Errorf("the next daemon has %+v", now)
	}
	d.AwaitText(pane, "last words")
}

func TestDaemonPassesOnNoDescriptorOfTheCommandThatStartedIt(t *testing.T) {
	t.Parallel()
	d := servertest.New(t)
	lock := filepath.Join(d.Dir, "script.lock")
	script := exec.Command("sh", "-c", `exec "$0" pane open --agent shell 7>"$1"`, d.Binary, lock)
	script.Dir, script.Env = d.Dir, d.Env
	if output, err := script.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	pane := d.Shell("true 2>/dev/null >&7 && echo inherited || echo closed; echo done; cat")
	mentions(t, d.AwaitText(pane, "done"), "closed")
}

func TestStatusHookAndBridgeStartNoDaemon(t *testing.T) {
	t.Parallel()
	d := servertest.New(t)
	d.Refuses("not running", "daemon", "status")
	d.Must("daemon", "stop")
	for _, from := range []*servertest.Daemon{d, d.With(home.PaneVar+"=p-gone", home.SocketVar+"="+d.Dirs.Socket())} {
		if out, err := from.Feed("{}", "hook", "Stop"); out != "" || err != nil {
			t.Errorf("hook printed %q, %v", out, err)
		}
	}
	if tools := d.Bridge().Tools(); len(tools) > 0 {
		t.Errorf("outside a pane there are tools: %v", tools)
	}
	if _, err := os.Stat(d.Dirs.Log()); err == nil {
		t.Error("a daemon was started")
	}
}

func TestKilledDaemonLeavesItsPanesAndNoProcess(t *testing.T) {
	t.Parallel()
	d := servertest.Start(t)
	pane := d.Shell(`trap '' HUP TERM; echo "key=$KEY"; sleep 1000 & wait`)
	d.AwaitText(pane, "key=")
	d.Must("pane", "rename", "1", "Builder")
	finished := d.Shell("read line")
	d.Must("pane", "type", "2", "\r")
	d.AwaitState(finished, agent.Exited)
	d.Kill()

	if now := d.Now(pane); now.State != agent.Exited || now.Name != "Builder" || !now.Interrupted {
		t.Fatalf("after the crash: %+v", now)
	}
	d.With("KEY=a-fresh-secret").Must("pane", "resume")
	d.AwaitText(pane, "key=a-fresh-secret")
	if now := d.Now(finished); now.State != agent.Exited {
		t.Errorf("a pane that had ended by itself was resumed: %+v", now)
	}
	d.Stop()
	if stored, _ := os.ReadFile(filepath.Join(d.Dirs.State, "state.db")); strings.Contains(string(stored), "a-fresh-secret") {
		t.Error("the environment was stored")
	}
}

func frame(body string) string { return fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(body), body) }

func TestMalformedRequestsDisturbNobody(t *testing.T) {
	t.Parallel()
	d := servertest.Start(t)
	pane := d.Shell("cat")
	for sent, want := range map[string]string{
		"GET / HTTP/1.1\r\n\r\n":            "Content-Length header",
		strings.Repeat("x", 20_000):         "Content-Length header",
		"Content-Length: 900000000\r\n\r\n": "over the limit",
		frame(`{"jsonrpc":"2.0","id":1,"method":"mullion/hello","params":` + strings.Repeat("[", 1<<20) + strings.Repeat("]", 1<<20) + "}"): "error",
		frame(`{"jsonrpc":`): "not a JSON-RPC",
		frame(`{"jsonrpc":"2.0","id":1,"method":"mullion/pane/list"}`):                "must begin with",
		frame(`{"jsonrpc":"2.0","id":1,"method":"mullion/hello","params":{"dir":1}}`): "bad parameters for mullion/hello",
		frame(`{"jsonrpc":"2.0","id":1,"method":"nope"}`):                             "unknown method",
	} {
		conn, err := net.Dial("unix", d.Dirs.Socket())
		if err != nil {
			t.Fatal(err)
		}
		_, _ = io.WriteString(conn, sent)
		answer := make([]byte, 4096)
		n, _ := conn.Read(answer)
		conn.Close()
		if !strings.Contains(string(answer[:n]), want) {
			t.Errorf("%.80q was answered with %q, want %q", sent, answer[:n], want)
		}
	}
	if now := d.Now(pane); now.Pid != pane.Pid {
		t.Errorf("the pane became %+v", now)
	}
}

func TestVeryLongHomeWorksAndItsSocketIsPrivate(t *testing.T) {
	t.Parallel()
	d := servertest.New(t)
	d.Dirs = home.At(filepath.Join(d.Dirs.State, strings.Repeat("long name ", 20)))
	d.Env = append(d.Env, home.HomeVar+"="+d.Dirs.State)
	defer os.RemoveAll(d.Dirs.Runtime)
	defer d.Stop()
	d.AwaitText(d.Shell(`echo hello; cat`), "hello")
	status := servertest.JSON[api.Daemon](d, "daemon", "status")
	if info, err := os.Stat(filepath.Dir(status.Socket)); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the socket's folder: %v, %v", info, err)
	}
}

func TestDaemonThatCannotStartSaysWhy(t *testing.T) {
	t.Parallel()
	d := servertest.New(t)
	if err := os.WriteFile(filepath.Join(d.Dirs.State, "state.db"), []byte(strings.Repeat("junk", 9000)), 0o600); err != nil {
		t.Fatal(err)
	}
	d.Refuses("state.db", "pane", "list")
}

func TestSettingsKeepCommentsAndRefuseNonsense(t *testing.T) {
	t.Parallel()
	d := servertest.Start(t)
	d.Refuses("needs a value", "settings", "maxAgentPanes")
	path := filepath.Join(d.Dirs.Config, "settings.json")
	if err := os.WriteFile(path, []byte("\ufeff{\r\n  // mine\r\n  \"maxAgentPanes\": 3,\r\n}"), 0o600); err != nil {
		t.Fatal(err)
	}
	d.Refuses(`unknown key "maxPanes"`, "settings", "maxPanes", "1")
	d.Refuses("1 or more", "settings", "messagesWithoutUser", "0")
	got := servertest.JSON[api.Settings](d, "settings", "messagesWithoutUser", "7")
	text, _ := os.ReadFile(path)
	if got != (api.Settings{MaxAgentPanes: 3, PairMessagesPerMinute: 12, MessagesWithoutUser: 7}) || !strings.Contains(string(text), "// mine") {
		t.Errorf("got %+v from:\n%s", got, text)
	}
	for _, value := range []string{"null", "2.5", `"3"`} {
		gittest.Write(t, path, "", "{\n\"maxAgentPanes\": "+value+"}")
		d.Refuses("a whole number", "settings")
	}
}
