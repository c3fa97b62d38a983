package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"mullion/panes/proc/proctest"
	"mullion/server/api"
	"mullion/server/servertest"
)

func writeScript(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte("#!/bin/sh\n"+text), 0o700); err != nil {
		t.Fatal(err)
	}
}

// livePids returns those of the processes that a script noted in the file "pids" that still run.
func livePids(d *servertest.Daemon) (live []int) {
	noted, _ := os.ReadFile(filepath.Join(d.Dir, "pids"))
	for field := range strings.FieldsSeq(string(noted)) {
		if pid, _ := strconv.Atoi(field); proctest.Alive(pid) {
			live = append(live, pid)
		}
	}
	return live
}

func TestEightPanesUseOneProcessUnlessEachIsToHaveItsOwn(t *testing.T) {
	d := servertest.Start(t)
	var agents []*servertest.MCP
	for range 8 {
		agents = append(agents, d.MCP(d.Shell("exec sleep 600")))
	}
	for share, want := range map[string]int{"worktree": 1, "pane": 8} {
		d.Must("server", "add", share, "--share", share, "--", "sh", "-c", `echo $$ >>pids; exec "$0"`, proctest.Build(t, "mullion/cmd/bench/echo"))
		d.Must("server", "on", share)
		var calls sync.WaitGroup
		for i, agent := range agents {
			calls.Go(func() {
				if got, err := agent.Try(share+"_echo", servertest.Args{"text": fmt.Sprint(i)}); got != fmt.Sprint(i) {
					t.Errorf("pane %d got %q, %v", i, got, err)
				}
			})
		}
		calls.Wait()
		if live := livePids(d); len(live) != want {
			t.Errorf("with share %s the processes are %v, want %d", share, live, want)
		}
		d.Must("server", "off", share)
		proctest.Await(t, "the processes to end", func() bool { return len(livePids(d)) == 0 })
	}
}

func TestAWrapperThatIgnoresEOFAndSIGTERMLeavesNoProcess(t *testing.T) {
	d := servertest.Start(t)
	wrapper := filepath.Join(d.Dir, "wrapper")
	writeScript(t, wrapper, `trap '' TERM HUP INT
sleep 600 &
echo $$ $! >>pids
"$1"
wait`)
	d.Must("server", "add", "stubborn", "--no-check", "--", wrapper, proctest.Build(t, "mullion/cmd/bench/echo"))
	agent := d.MCP(d.Shell("exec sleep 600"))

	for _, step := range []struct {
		what string
		do   func()
	}{
		{"a switch", func() { d.Must("server", "off", "stubborn") }},
		{"a restart", func() { d.Must("server", "restart", "stubborn") }},
		{"the daemon's death", d.Kill},
	} {
		d.Must("server", "on", "stubborn")
		agent.Call("stubborn_echo", servertest.Args{"text": "up"})
		before := livePids(d)
		if len(before) != 2 {
			t.Fatalf("before %s the processes are %v, want the wrapper and its child", step.what, before)
		}
		step.do()
		proctest.Await(t, step.what+" to end the wrapper and its child", func() bool { return !slices.ContainsFunc(before, proctest.Alive) })
	}
}

func TestACommandFromASlowNoisyShellProfileIsFound(t *testing.T) {
	home := t.TempDir()
	d := servertest.New(t).With("HOME="+home, "PATH=/usr/bin:/bin", "SHELL=/bin/bash")
	writeScript(t, filepath.Join(home, "npx"), "exec "+proctest.Build(t, "mullion/cmd/bench/echo"))
	writeScript(t, filepath.Join(home, ".bash_profile"), `echo 'Welcome! PATH=/nowhere'; echo 'nvm: loading' >&2; sleep 1; export PATH="$HOME:$PATH"`)
	d.Launch()
	d.Must("server", "add", "found", "--", "npx", "-y", "some-server")
	if listed := servertest.JSON[[]api.Server](d, "server", "list"); len(listed) != 1 || listed[0].Tools != 1 {
		t.Errorf("the servers are %+v, want one with the echo tool", listed)
	}
}
