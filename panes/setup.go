package panes

import (
	"context"
	"fmt"
	"sync/atomic"

	"mullion/panes/git"
	"mullion/panes/proc"
)

// A setUp prepares a new worktree. One of the panes opened in it runs the command, and the others wait.
type setUp struct {
	command  string
	worktree git.Added
	claimed  atomic.Bool
	done     chan struct{}
	err      error // set before done closes
}

func newSetUp(command string, worktree git.Added) *setUp {
	return &setUp{command: command, worktree: worktree, done: make(chan struct{})}
}

// in runs the command in a pane's terminal, or waits for the pane that does.
func (s *setUp) in(ctx context.Context, p *Pane, r *run) error {
	p.mu.Lock()
	r.verdict.Why = "its worktree's set-up command is running"
	p.mu.Unlock()
	if s.claimed.CompareAndSwap(false, true) {
		s.err = s.run(ctx, p, r)
		close(s.done)
		return s.err
	}
	p.term.Print("Waiting for the worktree's set-up command, which runs in another pane.")
	select {
	case <-s.done:
		return s.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *setUp) run(ctx context.Context, p *Pane, r *run) error {
	p.term.Print("Setting up the worktree: " + s.command)
	env := p.processEnv()
	process, err := p.spawn(r, []string{proc.Shell(env), "-c", s.command}, env)
	if err != nil {
		return err
	}
	select {
	case <-process.Done():
	case <-ctx.Done():
		process.Stop()
	}
	if code := process.ExitCode(); code != 0 {
		return fmt.Errorf("the set-up command failed with code %d; a restart goes on without it", code)
	}
	return s.worktree.Settle(ctx)
}
