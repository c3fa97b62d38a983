package panes

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"mullion/panes/agent"
	"mullion/panes/guard"
	"mullion/panes/terminal"
)

// lastLines is how much of its output is stored when a process ends by itself.
const lastLines = 100

// A run is one start of a pane, until its process ends. Its fields are guarded by the pane's mu.
type run struct {
	cancel context.CancelFunc
	done   chan struct{}
	stale  chan struct{} // holds a token while the verdict may be out of date

	pid       int
	command   agent.Command
	tracker   *agent.Tracker // nil before the agent starts, and in a plain terminal
	verdict   agent.Verdict
	connected bool
}

func (r *run) needsSetup() bool { return r.command.NeedsSetup && !r.connected }

// awaitStart makes the pane `starting`, so that it never looks exited on the way to its next process.
func (p *Pane) awaitStart() {
	p.expect(true)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.exitCode = 0
	p.run = &run{verdict: agent.Verdict{State: agent.Starting, Why: "its process has not started yet"}}
}

func (p *Pane) expect(process bool) {
	if p.box != nil {
		p.box.Expect(process)
	}
}

// Restart ends the process, if there is one, and starts another that resumes the conversation.
// A pane restored from the store has no environment, and takes env. Losing a draft takes force.
func (p *Pane) Restart(ctx context.Context, env []string, force bool) error {
	if !force && p.Info().Draft {
		return p.draftError("use --force to restart it anyway")
	}
	if own := p.Env(); own != nil {
		env = own
	}
	req := Request{Wish: Wish{Agent: p.Agent}, Dir: p.Dir, Env: cleanEnv(env)}
	// What can be known to fail does so before a working process is given up.
	if err := p.checkDir(); err != nil {
		return err
	}
	if _, err := p.manager.chooseProfile(ctx, &req); err != nil {
		return err
	}
	p.mu.Lock()
	p.env = req.Env
	p.mu.Unlock()
	return p.start(nil)
}

// Stop ends the process. The pane stays.
func (p *Pane) Stop() {
	p.life.Lock()
	defer p.life.Unlock()
	if !p.manager.isStopping() {
		p.note(func(r *Record) { r.AtRest = true })
	}
	if p.halt() {
		p.term.Print(exitedNotice("stopped", p.Number))
		p.rest(0)
	}
}

// halt ends the current run without saying what comes next, and reports whether there was one. It needs life.
func (p *Pane) halt() bool {
	p.mu.Lock()
	r := p.run
	p.mu.Unlock()
	if r != nil && r.cancel != nil {
		r.cancel()
		<-r.done
	}
	return r != nil
}

func (p *Pane) rest(exitCode int) {
	p.expect(false)
	p.mu.Lock()
	p.run, p.exitCode = nil, exitCode
	p.mu.Unlock()
	p.announce()
}

func (p *Pane) start(setUp *setUp) error {
	p.life.Lock()
	defer p.life.Unlock()
	if p.ctx.Err() != nil || p.manager.isStopping() {
		return fmt.Errorf("%s has been closed", p)
	}
	p.expect(true) // before the old process ends, so that nobody who waits for the pane is told that it is gone
	p.halt()
	p.awaitStart()
	p.note(func(r *Record) { r.AtRest, r.LastWords = false, "" })
	ctx, cancel := context.WithCancel(context.Background())
	p.mu.Lock()
	r := p.run
	r.cancel, r.done, r.stale = cancel, make(chan struct{}), make(chan struct{}, 1)
	p.mu.Unlock()
	p.announce()

	// The caller hears of a failure to start, unless a set-up command makes that too long a wait.
	started := make(chan error, 1)
	var once sync.Once
	report := func(err error) (heard bool) {
		once.Do(func() { started <- err; heard = true })
		return heard
	}
	if setUp != nil {
		report(nil)
	}
	go func() {
		defer close(r.done)
		defer cancel()
		var code int
		err := guard.Try(func() (err error) {
			code, err = p.live(ctx, r, setUp, func() { report(nil) })
			return err
		})
		if ctx.Err() != nil {
			return // whoever halted the run says what comes next
		}
		guard.Run(func() { p.ended(code, err) })
		if err != nil && !report(err) {
			p.manager.config.Observer.Warn(p, fmt.Sprintf("%s did not start: %v", p, err))
		}
	}()
	return <-started
}

// live takes a run from its set-up command to the end of its process.
func (p *Pane) live(ctx context.Context, r *run, setUp *setUp, started func()) (exitCode int, err error) {
	if setUp != nil {
		if err := setUp.in(ctx, p, r); err != nil {
			return 0, err
		}
	}
	profile, err := p.manager.config.Profiles.Get(p.Agent)
	if err != nil {
		return 0, err
	}
	command, err := p.command(ctx, profile)
	if err != nil {
		return 0, err
	}
	// Its first output, hook and tool call may come before spawn returns.
	observer := p.manager.config.Observer
	observer.Started(p, profile)
	defer observer.Stopped(p)
	defer p.track(r, profile, command)()
	process, err := p.spawn(r, command.Argv, command.Env)
	if err != nil {
		return 0, err
	}
	defer process.Stop()
	started()
	p.watch(ctx, r, process.Done())
	if ctx.Err() != nil {
		return 0, ctx.Err()
	}
	return process.ExitCode(), nil
}

func (p *Pane) spawn(r *run, argv, env []string) (*terminal.Run, error) {
	process, err := p.term.Run(argv, p.Dir, env)
	if err != nil {
		return nil, errors.Join(p.checkDir(), err)
	}
	p.mu.Lock()
	r.pid = process.Pid()
	p.mu.Unlock()
	p.announce()
	return process, nil
}

// ended records a run that nobody halted.
func (p *Pane) ended(code int, failure error) {
	how := "exited"
	switch {
	case failure != nil:
		p.term.Print(failure.Error())
		how, code = "did not start", 1
	case code != 0:
		how = fmt.Sprintf("exited with code %d", code)
	}
	words := p.term.Text(lastLines)
	p.note(func(r *Record) { r.AtRest, r.LastWords = true, words })
	p.term.Print(exitedNotice(how, p.Number))
	p.rest(code)
}

func exitedNotice(how string, number int) string {
	return fmt.Sprintf("[%s; Restart in the pane's menu, or `mullion pane restart %d`, resumes it]", how, number)
}
