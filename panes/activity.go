package panes

import (
	"context"
	"fmt"
	"time"

	"mullion/panes/agent"
	"mullion/panes/mail"
	"mullion/panes/screen"
)

// assessGap spaces out the looks at a screen that keeps changing. A quiet one is looked at without delay.
const assessGap = 8 * time.Millisecond

// track starts to follow an agent's signals, and returns the function that stops it.
func (p *Pane) track(r *run, profile *agent.Profile, command agent.Command) (stop func()) {
	p.assessing.Lock()
	defer p.assessing.Unlock()
	p.mu.Lock()
	r.command = command
	if p.Plain {
		r.verdict = agent.Verdict{State: agent.Running, Why: "it is a plain terminal"}
		p.mu.Unlock()
		return func() {}
	}
	r.tracker, r.verdict.Why = command.NewTracker(), "it has shown nothing yet"
	p.mu.Unlock()
	p.box.Started(recipient{p, r}, profile)
	return func() {
		p.assessing.Lock()
		defer p.assessing.Unlock()
		p.mu.Lock()
		r.tracker = nil
		p.mu.Unlock()
		p.box.Stopped()
	}
}

// watch keeps the verdict current until the process ends.
func (p *Pane) watch(ctx context.Context, r *run, ended <-chan struct{}) {
	for {
		select {
		case <-r.stale:
			p.reassess(r)
			time.Sleep(assessGap)
		case <-ended:
			return
		case <-ctx.Done():
			return
		}
	}
}

func (p *Pane) reassess(r *run) {
	p.assessing.Lock()
	defer p.assessing.Unlock()
	if view := p.term.View(); !view.Syncing { // half a frame says nothing, and its end will wake us
		p.box.Observe(view, p.judge(r, view))
	}
}

// judge updates the verdict. It needs assessing.
func (p *Pane) judge(r *run, view screen.View) agent.Verdict {
	verdict := recipient{p, r}.Assess(view)
	p.mu.Lock()
	changed := verdict.State != r.verdict.State || verdict.Box != r.verdict.Box
	cleared := verdict.Cleared && !r.verdict.Cleared
	r.verdict = verdict
	p.mu.Unlock()
	if cleared {
		p.note(func(record *Record) { record.Session = "" })
	}
	if changed {
		p.announce()
	}
	return verdict
}

// signal passes something to the tracker, if an agent is running, and has the verdict renewed.
func (p *Pane) signal(pass func(*agent.Tracker)) *run {
	p.mu.Lock()
	defer p.mu.Unlock()
	r := p.run
	if r == nil || r.tracker == nil {
		return nil
	}
	pass(r.tracker)
	select {
	case r.stale <- struct{}{}:
	default:
	}
	return r
}

func (p *Pane) onOutput()               { p.signal(func(*agent.Tracker) {}) }
func (p *Pane) onStatus(payload string) { p.signal(func(t *agent.Tracker) { t.Status(payload) }) }

func (p *Pane) onKeys(keys []byte) {
	p.signal(func(t *agent.Tracker) { t.Keys(keys) })
	p.box.Keys(keys)
}

// Hook takes a report from one of the agent's hooks.
func (p *Pane) Hook(name string, payload []byte) {
	event := p.hear(name, payload)
	p.note(func(record *Record) {
		record.Session = event.Resume(record.Session)
		if event.Kind == agent.TurnEnded && record.TaskIsPrompt {
			record.Task, record.TaskIsPrompt = "", false
		}
	})
}

func (p *Pane) hear(name string, payload []byte) (event agent.Event) {
	p.assessing.Lock()
	defer p.assessing.Unlock()
	r := p.signal(func(t *agent.Tracker) {
		if event = t.Hook(name, payload); event.Rank != "" {
			p.run.command.Rank = event.Rank
		}
	})
	if r != nil {
		p.box.Hook(event, p.judge(r, p.term.View()))
	}
	return event
}

// Connected notes that the agent has listed Mullion's tools.
func (p *Pane) Connected() {
	if p.signal(func(*agent.Tracker) { p.run.connected = true }) != nil {
		p.box.Connected()
		p.announce()
	}
}

// rank is how much the pane's agent may do unasked. When that is not known, it is the least.
func (p *Pane) rank() agent.Rank {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.run == nil || p.run.tracker == nil || p.run.command.Rank == "" {
		return agent.RankAsks
	}
	return p.run.command.Rank
}

// An Explanation gives the reasons behind a pane's Info.
type Explanation struct {
	Info
	// Why names the signal or rule that gave the state.
	Why string `json:"why"`
	// WhyWaiting says what holds up its messages, if any wait.
	WhyWaiting string     `json:"whyWaiting,omitzero"`
	Rank       agent.Rank `json:"rank,omitzero"`
	// Connected says that its agent has Mullion's tools.
	Connected bool `json:"connected"`
	// Resumable says that a restart resumes its conversation, rather than starting one.
	Resumable bool `json:"resumable"`
	// OtherServers are MCP servers from the CLI's own configuration that could not be kept out.
	OtherServers []string `json:"otherServers,omitzero"`
}

// Explain says why the pane is as it is.
func (p *Pane) Explain() Explanation {
	explanation := Explanation{Info: p.Info()}
	if p.box != nil {
		explanation.WhyWaiting = p.box.Backlog().Why
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	explanation.State, explanation.Why = p.verdict().State, p.verdict().Why
	explanation.Resumable = p.record.Session != ""
	if r := p.run; r != nil {
		explanation.Rank, explanation.Connected, explanation.OtherServers = r.command.Rank, r.connected, r.command.OtherServers
	}
	return explanation
}

// A recipient is one run, as its mailbox sees it.
type recipient struct {
	pane *Pane
	run  *run
}

func (r recipient) Hold() mail.Keyboard { return r.pane.term.Hold() }

func (r recipient) Assess(view screen.View) agent.Verdict {
	r.pane.mu.Lock()
	defer r.pane.mu.Unlock()
	if r.run.tracker == nil {
		return agent.Verdict{State: agent.Exited, Why: fmt.Sprintf("pane %d's process has ended", r.pane.Number)}
	}
	return r.run.tracker.Assess(view)
}
