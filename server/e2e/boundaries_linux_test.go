package e2e

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"mullion/panes/git/gittest"
	"mullion/server/servertest"
)

// dialAs connects from a thread that is another user to the kernel's peer check, and still root to the
// file system. That is as far as such a user would get if the socket's folder were ever left open.
func dialAs(uid int, socket string) (conn net.Conn, err error) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread() // never unlocked, so the thread ends with the goroutine
		const unchanged = ^uintptr(0)
		if _, _, errno := unix.RawSyscall(unix.SYS_SETRESUID, unchanged, uintptr(uid), unchanged); errno != 0 {
			err = errno
		} else if err = unix.Setfsuid(0); err == nil {
			conn, err = net.Dial("unix", socket)
		}
	}()
	<-done
	return conn, err
}

func TestAnotherUserCannotConnect(t *testing.T) {
	t.Parallel()
	d := servertest.Start(t)
	if info, err := os.Stat(d.Dirs.Runtime); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the socket's folder: %v, %v", info, err)
	}
	const nobody = 65534
	for uid, answered := range map[int]bool{0: true, nobody: false} {
		conn, err := dialAs(uid, d.Dirs.Socket())
		if errors.Is(err, unix.EINVAL) {
			t.Skip("this namespace has only one user; run the tests as root to try a second")
		} else if err != nil {
			t.Fatal(err)
		}
		_, _ = io.WriteString(conn, frame(`{"jsonrpc":"2.0","id":1,"method":"mullion/hello","params":{}}`))
		if n, _ := conn.Read(make([]byte, 1)); n > 0 != answered {
			t.Errorf("user %d read %d bytes", uid, n)
		}
		conn.Close()
	}
}

// processesWith returns the command lines of the processes whose /proc/PID/part holds some text.
func processesWith(part, text string) (found []string) {
	files, _ := filepath.Glob("/proc/[0-9]*/" + part)
	for _, file := range files {
		if data, _ := os.ReadFile(file); bytes.Contains(data, []byte(text)) {
			command, _ := os.ReadFile(filepath.Join(file, "..", "cmdline"))
			found = append(found, strings.ReplaceAll(strings.TrimRight(string(command), "\x00"), "\x00", " "))
		}
	}
	return found
}

func TestAPlantedKeyShowsUpOnlyWhereItBelongs(t *testing.T) {
	t.Parallel()
	d := servertest.Start(t)
	d = d.In(filepath.Dir(d.Dir)) // a workspace that holds Mullion's home, as the user's own home does
	key, typedKey := fmt.Sprint("planted-key-", d.Pid()), fmt.Sprint("typed-key-", d.Pid())
	gittest.Write(t, d.Dirs.Config, "mcp.json", `{"mcpServers": {"typed": {"command": "true", "env": {"TOKEN": "`+typedKey+`"}}}}`)
	d.Must("server", "add", "loud", "--env", "API_KEY="+key, "--env", "STAGE=production-cluster", "--",
		"sh", "-c", `echo "using $API_KEY" >&2; exec node "$0"`, everythingScript(t))
	d.Must("server", "on", "loud")
	rex, editor := d.Fake(), d.Editor()
	asRex := d.MCP(rex.Pane)
	asRex.Call("loud_echo", servertest.Args{"message": key})

	if found := processesWith("cmdline", key); len(found) > 0 {
		t.Errorf("it is in the process list: %q", found)
	}
	if found := processesWith("environ", key); !slices.Equal(found, []string{"node " + everythingScript(t)}) {
		t.Errorf("it is in the environment of %q", found)
	}
	wantOnlyInSecrets(t, d, key)

	// The user has both keys on screen.
	gittest.Write(t, d.Dir, "project/.env", "API_KEY="+key+"\nSTAGE=production-cluster\n")
	shell := d.Shell("cat project/.env home/mcp.json; cat")
	d.AwaitText(shell, typedKey)
	editor.Select(editor.Open("home/mcp.json"), typedKey)
	d.StartFake("--task", "rotate "+key+" HOLD")
	d.Must("memory", "add", "The old key was "+key)
	for _, text := range []string{
		d.As(rex.Pane).Must("mail", "list", "--json"),
		d.As(rex.Pane).Must("pane", "list"),
		d.As(rex.Pane).Must("memory", "list"),
		d.Must("server", "logs", "loud"),
		d.Must("server", "calls", "--json"),
		d.As(rex.Pane).Must("pane", "read", shell.Name),
		asRex.Call("read_pane", servertest.Args{"pane": shell.Name}),
		asRex.Call("get_editor_context", nil),
		asRex.Call("read_editor_buffer", servertest.Args{"path": "project/.env"}),
	} {
		if !strings.Contains(text, "[redacted]") || strings.Contains(text, key) || strings.Contains(text, typedKey) {
			t.Errorf("not redacted:\n%s", text)
		}
	}
	doctor, _ := d.Run("doctor", "--json")
	if text := d.As(rex.Pane).Must("server", "list", "--json") + doctor; strings.Contains(text, key) || strings.Contains(text, typedKey) {
		t.Errorf("a key is in:\n%s", text)
	}
	mentions(t, asRex.Call("read_editor_buffer", servertest.Args{"path": "project/.env"}), "STAGE=production-cluster")
	asRex.Refuses("outside", "read_editor_buffer", servertest.Args{"path": "home/secrets.json"})
	asRex.Refuses("cannot open", "open_in_browser", servertest.Args{"url": "./home/secrets.json"})
}
