// Package servertest runs the real mullion binary for a test, and uses it as people and agents do.
package servertest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/go-json-experiment/json"

	"mullion/panes/proc/proctest"
	"mullion/server/api"
	"mullion/server/client"
	"mullion/server/home"
)

// A Daemon is a Mullion home, seen from a folder and an environment in which commands run.
type Daemon struct {
	T      testing.TB
	Binary string
	Dirs   home.Dirs
	Dir    string
	Env    []string

	process *process // shared with the copies that In and With make
}

type process struct{ cmd *exec.Cmd }

// New makes a home and an empty folder to work in, and starts nothing: the first command does.
// When the test ends the daemon is stopped, and must leave no process behind and no panic or race in its log.
func New(t testing.TB) *Daemon {
	t.Helper()
	root, err := os.MkdirTemp("", "m") // t.TempDir is too long for a socket
	if err != nil {
		t.Fatal(err)
	}
	root, _ = filepath.EvalSymlinks(root)
	d := &Daemon{
		T: t, Binary: proctest.Build(t, "mullion/cmd/mullion"), Dirs: home.At(filepath.Join(root, "home")),
		Dir: filepath.Join(root, "project"), process: &process{},
	}
	d.Env = append(os.Environ(), home.HomeVar+"="+d.Dirs.State)
	// The link saves each daemon a copy.
	err = errors.Join(os.Mkdir(d.Dir, 0o700), os.MkdirAll(filepath.Dir(d.Dirs.Binary()), 0o700), os.Link(d.Binary, d.Dirs.Binary()))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		d.Stop()
		if log, _ := os.ReadFile(d.Dirs.Log()); bytes.Contains(log, []byte("panic")) || bytes.Contains(log, []byte("DATA RACE")) || t.Failed() {
			t.Errorf("the daemon's log:\n%s", log)
		}
		os.RemoveAll(root)
	})
	return d
}

// Start is New, with a daemon that runs until the test ends.
func Start(t testing.TB) *Daemon {
	t.Helper()
	d := New(t)
	d.Launch()
	return d
}

// Launch starts a daemon that runs until Stop or Kill.
func (d *Daemon) Launch() {
	d.T.Helper()
	log, err := os.OpenFile(d.Dirs.Log(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		d.T.Fatal(err)
	}
	defer log.Close()
	cmd := d.Command("daemon", "run")
	cmd.Stderr = log
	if err := cmd.Start(); err != nil {
		d.T.Fatal(err)
	}
	d.process.cmd = cmd
	proctest.Await(d.T, "the daemon to listen", func() bool { return d.Pid() != 0 })
}

// Pid is the running daemon's, or 0.
func (d *Daemon) Pid() int {
	c, err := client.ConnectAs(context.Background(), d.Dirs.Socket(), api.HelloParams{})
	if err != nil {
		return 0
	}
	defer c.Close()
	return c.Daemon.Pid
}

// Stop ends the daemon as the user would, and waits for all its processes.
func (d *Daemon) Stop() {
	d.T.Helper()
	d.end(func(int) error { _, err := d.In("/").Run("daemon", "stop"); return err })
}

// Kill ends the daemon as a crash would, and waits for all its processes.
func (d *Daemon) Kill() {
	d.T.Helper()
	d.end(func(pid int) error { return syscall.Kill(pid, syscall.SIGKILL) })
}

func (d *Daemon) end(how func(pid int) error) {
	d.T.Helper()
	pid := d.Pid()
	if pid != 0 {
		family := append(descendants(d.T, pid), pid)
		if err := how(pid); err != nil {
			d.T.Error(err)
		}
		proctest.Await(d.T, fmt.Sprint("the daemon's processes to end: ", family), func() bool {
			family = slices.DeleteFunc(family, func(pid int) bool { return !proctest.Alive(pid) })
			return len(family) == 0
		})
	}
	if cmd := d.process.cmd; cmd != nil {
		d.process.cmd = nil
		if _ = cmd.Wait(); pid == 0 {
			d.T.Errorf("the daemon ended by itself: %v", cmd.ProcessState)
		}
	}
}

func descendants(t testing.TB, root int) []int {
	table, err := exec.Command("ps", "-A", "-o", "pid=,ppid=").Output()
	if err != nil {
		t.Fatal(err)
	}
	children := map[int][]int{}
	for pair := range slices.Chunk(strings.Fields(string(table)), 2) {
		pid, _ := strconv.Atoi(pair[0])
		parent, _ := strconv.Atoi(pair[1])
		children[parent] = append(children[parent], pid)
	}
	found := children[root]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i]]...)
	}
	return found
}

// In gives the same daemon, as seen from another folder.
func (d *Daemon) In(dir string) *Daemon {
	other := *d
	other.Dir = dir
	return &other
}

// With gives the same daemon, as seen with more environment variables. Panes inherit them.
func (d *Daemon) With(env ...string) *Daemon {
	other := *d
	other.Env = slices.Concat(d.Env, env)
	return &other
}

// As gives the same daemon, as seen by a command that claims to come from a pane.
func (d *Daemon) As(pane api.Pane) *Daemon { return d.With(home.PaneVar + "=" + pane.ID) }

// Command prepares a mullion command.
func (d *Daemon) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(d.Binary, args...)
	cmd.Dir, cmd.Env = d.Dir, d.Env
	return cmd
}

// Run returns a command's output. Its error holds what the command printed on standard error.
func (d *Daemon) Run(args ...string) (string, error) { return d.Feed("", args...) }

// Feed is Run with standard input.
func (d *Daemon) Feed(input string, args ...string) (string, error) {
	var stdout, stderr strings.Builder
	cmd := d.Command(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &stdout, &stderr
	if err := cmd.Run(); err != nil {
		return stdout.String(), fmt.Errorf("%s (%w)", strings.TrimSpace(stderr.String()), err)
	}
	return stdout.String(), nil
}

// Must runs a command that has to succeed.
func (d *Daemon) Must(args ...string) string {
	d.T.Helper()
	out, err := d.Run(args...)
	if err != nil {
		d.T.Fatalf("mullion %.200q: %v", args, err)
	}
	return out
}

// Refuses runs a command that has to fail, with an error that contains cause.
func (d *Daemon) Refuses(cause string, args ...string) {
	d.T.Helper()
	if out, err := d.Run(args...); err == nil || !strings.Contains(err.Error(), cause) {
		d.T.Errorf("mullion %.200q printed %q with error %v; want an error about %q", args, out, err, cause)
	}
}

// JSON runs a command with --json, and decodes what it prints.
func JSON[T any](d *Daemon, args ...string) (result T) {
	d.T.Helper()
	out := d.Must(append([]string{"--json"}, args...)...)
	if err := json.Unmarshal([]byte(out), &result); err != nil {
		d.T.Fatalf("mullion %q printed %q: %v", args, out, err)
	}
	return result
}

// Client connects as a command would, for tests of the API itself.
func (d *Daemon) Client() *client.Client {
	d.T.Helper()
	c, err := client.ConnectAs(d.T.Context(), d.Dirs.Socket(), api.HelloParams{Dir: d.Dir, Env: d.Env})
	if err != nil {
		d.T.Fatal(err)
	}
	d.T.Cleanup(c.Close)
	return c
}
