package terminal

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"mullion/panes/proc"
)

// A Run is one program's time in a terminal.
type Run struct {
	terminal *Terminal
	process  *proc.Process
	pty      *pseudoTerminal
	input    *outbox
	buffer   []byte // for output; guarded by the terminal's feeding
	done     chan struct{}
}

// maxReplyBacklog is where answers stop for a program that asks and never reads.
const maxReplyBacklog = 1 << 20

// Run starts a program in dir, found by the PATH in env. The variables that describe a terminal are set to describe this one.
func (t *Terminal) Run(argv []string, dir string, env []string) (*Run, error) {
	if len(argv) == 0 {
		return nil, errors.New("no command to run")
	}
	path, err := proc.LookPath(argv[0], env, dir)
	if err != nil {
		return nil, err
	}
	env = append(proc.Without(env, "COLUMNS", "LINES", "TERMCAP", "TMUX", "TMUX_PANE", "STY"),
		"TERM=xterm-256color", "COLORTERM=truecolor")
	if dir != "" {
		// Starting in a missing folder is otherwise reported as a missing program.
		if _, err := os.Stat(dir); err != nil {
			return nil, fmt.Errorf("working directory: %w", err)
		}
		env = append(env, "PWD="+dir)
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return nil, ErrClosed
	}
	if t.run != nil {
		return nil, ErrRunning
	}
	pty, err := openPseudoTerminal(t.screen.Size())
	if err != nil {
		return nil, fmt.Errorf("open a pseudo-terminal: %w", err)
	}
	catchIgnoredSignals()
	process, err := proc.Start(&exec.Cmd{
		Path: path, Args: argv, Dir: dir, Env: env,
		Stdin: pty.slave, Stdout: pty.slave, Stderr: pty.slave,
		SysProcAttr: &syscall.SysProcAttr{Setctty: true},
	})
	if err != nil {
		pty.close()
		return nil, err
	}
	t.changed(t.screen.Reclaim(false), 0)
	t.run = &Run{
		terminal: t, process: process, pty: pty, input: newOutbox(pty.master),
		buffer: make([]byte, 16<<10), done: make(chan struct{}),
	}
	go t.run.pump()
	go t.run.finish()
	return t.run, nil
}

// Pid returns the program's process id.
func (r *Run) Pid() int { return r.process.Pid() }

// Done is closed when the program and all it started are gone, and their output is on the screen.
func (r *Run) Done() <-chan struct{} { return r.done }

// ExitCode waits for the program's exit status, which is 128 plus the signal if one ended it.
func (r *Run) ExitCode() int { return r.process.ExitCode() }

// Stop ends the program and all it started, and waits for Done.
func (r *Run) Stop() {
	r.process.Stop()
	<-r.done
}

// pump reads output until the pseudo-terminal is closed.
func (r *Run) pump() {
	t := r.terminal
	defer t.contain()
	read := func(fd uintptr) (int, error) {
		t.feeding.Lock()
		defer t.feeding.Unlock()
		return r.read(fd)
	}
	r.pty.master.readEach(read)
}

// read takes one piece of output, if any is waiting. The caller holds feeding.
func (r *Run) read(fd uintptr) (int, error) {
	n, err := r.pty.master.readNow(fd, r.buffer)
	if n <= 0 {
		return 0, err
	}
	config := &r.terminal.config
	for _, payload := range r.show(r.buffer[:n]) {
		if config.OnStatus != nil {
			config.OnStatus(payload)
		}
	}
	if config.OnOutput != nil {
		config.OnOutput()
	}
	return n, nil
}

func (r *Run) show(output []byte) (statuses []string) {
	r.terminal.mu.Lock()
	defer r.terminal.mu.Unlock()
	effects := r.terminal.show(output)
	if len(effects.Replies) > 0 && r.input.backlog() < maxReplyBacklog {
		r.input.send(effects.Replies)
	}
	return effects.Statuses
}

// catchUp takes the output that is waiting, and reports whether it got to the end: a flood has none.
// The caller holds feeding.
func (r *Run) catchUp() (caughtUp bool) {
	const beyondKernelBuffers = 1 << 20
	r.pty.master.use(func(fd uintptr) {
		for total := 0; total < beyondKernelBuffers && !caughtUp; {
			n, _ := r.read(fd)
			total, caughtUp = total+n, n == 0
		}
	})
	return caughtUp
}

func (r *Run) finish() {
	t := r.terminal
	defer close(r.done)
	<-r.process.Done()
	func() {
		defer t.contain()
		t.feeding.Lock()
		defer t.feeding.Unlock()
		r.catchUp()
	}()
	r.pty.close()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.run = nil
	t.changed(t.screen.Reclaim(true), 0)
}
