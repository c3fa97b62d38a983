package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/creack/pty"

	"mullion/panes/proc/proctest"
	"mullion/panes/screen"
	"mullion/panes/screen/screentest"
	"mullion/server/api"
	"mullion/server/servertest"
)

const tmux = "tmux"

// A host keeps programs in terminals.
type host interface {
	// open runs a shell script in a new pane, and returns the command that attaches to it.
	// A pane for an agent has its screen watched, where the host can do that.
	open(script string, agent bool) (attach *exec.Cmd)
	// pid is that of the host's server.
	pid() int
}

// bothHosts makes the two sides of a suite.
func bothHosts(measure func(*trial, host)) map[string]func(*trial) {
	return map[string]func(*trial){
		mullion: func(t *trial) { measure(t, newMullionHost(t)) },
		tmux:    func(t *trial) { measure(t, newTmuxHost(t)) },
	}
}

type mullionHost struct {
	*servertest.Daemon
	daemon int
}

// newMullionHost starts a daemon for which Claude Code is a stand-in that runs a script.
func newMullionHost(t *trial) mullionHost {
	bin := t.TempDir()
	t.check(os.WriteFile(filepath.Join(bin, "claude"), []byte("#!/bin/sh\neval \"$SCRIPT\"\n"), 0o700))
	d := servertest.Start(t).With("PATH=" + bin + ":" + os.Getenv("PATH"))
	return mullionHost{d, d.Pid()}
}

func (h mullionHost) pid() int { return h.daemon }

func (h mullionHost) openAgent(script string) api.Pane {
	return h.With("SCRIPT="+script).Open("--agent", "claude")
}

func (h mullionHost) open(script string, agent bool) *exec.Cmd {
	open := h.Shell
	if agent {
		open = h.openAgent
	}
	return h.Command("pane", "attach", open(script).ID)
}

func (h mullionHost) addServer(name string, command ...string) {
	h.Must(append([]string{"server", "add", name, "--"}, command...)...)
	h.Must("server", "on", name)
}

type tmuxHost struct {
	t      *trial
	socket string
	server int
}

// newTmuxHost starts a server with as much history as Mullion's and no status line, whose clock would wake it.
func newTmuxHost(t *trial) tmuxHost {
	dir := t.TempDir()
	h := tmuxHost{t: t, socket: filepath.Join(dir, "socket")}
	settings := "set -g status off\nset -g history-limit " + strconv.Itoa(screen.HistoryRows) + "\n"
	t.check(os.WriteFile(filepath.Join(dir, "settings"), []byte(settings), 0o600))
	h.server = t.start(h.command("-D", "-f", filepath.Join(dir, "settings"))).Pid()
	proctest.Await(t, "tmux to listen", func() bool { return h.command("-N", "list-sessions").Run() == nil })
	return h
}

func (h tmuxHost) command(args ...string) *exec.Cmd {
	return exec.Command("tmux", append([]string{"-u", "-S", h.socket}, args...)...)
}

func (h tmuxHost) pid() int { return h.server }

func (h tmuxHost) open(script string, _ bool) *exec.Cmd {
	session, err := h.command("new-session", "-d", "-P", "-x", strconv.Itoa(screentest.Cols), "-y", strconv.Itoa(screentest.Rows), "sh", "-c", script).Output()
	h.t.check(err)
	return h.command("attach", "-t", strings.TrimSpace(string(session)))
}

// A window is the user's terminal, with an attach command in it. It takes output as fast as that comes.
type window struct {
	t      *trial
	master *os.File
	pid    int
	buffer []byte
}

// attach returns when the pane has shown READY.
func (t *trial) attach(cmd *exec.Cmd) *window {
	master, slave, err := pty.Open()
	t.check(err)
	defer slave.Close()
	t.Cleanup(func() { master.Close() })
	t.check(pty.Setsize(master, &pty.Winsize{Cols: screentest.Cols, Rows: screentest.Rows}))
	cmd.Env = append(cmd.Environ(), "TERM=xterm-256color")
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = slave, slave, slave, &syscall.SysProcAttr{Setctty: true}
	process := t.start(cmd)
	deadline := time.AfterFunc(proctest.Patience, process.Stop) // which ends a read that would never return
	t.Cleanup(func() { deadline.Stop() })
	w := &window{t: t, master: master, pid: process.Pid(), buffer: make([]byte, 64<<10)}
	w.readUntil("READY")
	return w
}

func (w *window) readUntil(text string) {
	for kept := 0; ; {
		n, err := w.master.Read(w.buffer[kept:])
		if err != nil {
			w.t.Fatalf("waiting for %s in an attached terminal: %v", text, err)
		}
		seen := w.buffer[:kept+n]
		if bytes.Contains(seen, []byte(text)) {
			return
		}
		kept = copy(w.buffer, seen[max(len(seen)-len(text), 0):])
	}
}
