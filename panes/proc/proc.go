// Package proc starts programs so that they can be ended with everything they started,
// and answers questions about processes and their environment.
//
// A program's tree is its session, the descendants of that session's members, and the sessions
// those descendants lead. A process that has left both its session and its parent, as tmux and
// ssh-agent do on purpose, is no longer part of it.
package proc

import (
	"os/exec"
	"sync"
	"syscall"
	"time"
)

// A Process is a running program and its tree.
type Process struct {
	cmd  *exec.Cmd
	end  func()
	done chan struct{}
	err  error
}

// Start starts cmd in a session of its own, and waits for it in the background.
// When the program exits, whatever it left running is ended.
func Start(cmd *exec.Cmd) (*Process, error) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setsid, cmd.SysProcAttr.Setpgid = true, false
	if cmd.WaitDelay == 0 {
		// A process that left the tree may hold the program's output open for ever.
		cmd.WaitDelay = grace
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	pid := cmd.Process.Pid
	warden.watch(pid)
	p := &Process{cmd: cmd, done: make(chan struct{}), end: sync.OnceFunc(func() { endTrees(pid) })}
	go func() {
		// Until it is reaped, the leader keeps its id from being given to a stranger.
		awaitExit(pid)
		p.end()
		warden.forget(pid)
		p.err = cmd.Wait()
		close(p.done)
	}()
	return p, nil
}

// Pid returns the program's process id, which is also its session's.
func (p *Process) Pid() int { return p.cmd.Process.Pid }

// Done is closed when the program has exited and the rest of its tree is gone.
func (p *Process) Done() <-chan struct{} { return p.done }

// Err waits for Done and returns what [exec.Cmd.Wait] did.
func (p *Process) Err() error {
	<-p.done
	return p.err
}

// ExitCode waits for Done and returns the exit status as a shell reports it: 128 plus the signal, if one ended it.
func (p *Process) ExitCode() int {
	<-p.done
	if status, ok := p.cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return p.cmd.ProcessState.ExitCode()
}

// Stop asks the whole tree to end, kills what is left after two seconds, and waits for Done.
func (p *Process) Stop() {
	p.end()
	<-p.done
}

// grace is how long a tree has to end by itself once it is asked to.
const grace = 2 * time.Second
