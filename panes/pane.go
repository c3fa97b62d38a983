package panes

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"mullion/panes/agent"
	"mullion/panes/git"
	"mullion/panes/mail"
	"mullion/panes/terminal"
)

// Origin is what never changes about a pane.
type Origin struct {
	// ID is never used again, unlike a number or a nickname.
	ID        string `json:"id"`
	Workspace string `json:"workspace"`
	Number    int    `json:"number"`
	Agent     string `json:"agent"`
	AgentName string `json:"agentName"`
	// Plain marks a terminal without an agent.
	Plain bool      `json:"plain,omitzero"`
	Dir   string    `json:"dir"`
	Place git.Place `json:"place"`
	// Opener is the id of the pane whose agent opened this one, or empty for the user.
	Opener     string   `json:"opener,omitzero"`
	OpenerName string   `json:"openerName,omitzero"`
	Mode       string   `json:"mode,omitzero"`
	Args       []string `json:"args,omitzero"`
}

// A Record is what is stored of a pane. Its environment, which holds keys, is not.
type Record struct {
	Origin
	Name string `json:"name"`
	Task string `json:"task,omitzero"`
	// TaskIsPrompt marks a description taken from the first task. It goes when that turn ends.
	TaskIsPrompt bool `json:"taskIsPrompt,omitzero"`
	// Session is the conversation that a restart resumes.
	Session string `json:"session,omitzero"`
	// AtRest says that the last process ended by itself or on request, and not with the daemon.
	AtRest bool `json:"atRest,omitzero"`
	// LastWords is the end of the output of a process that ended by itself, which often says why.
	LastWords string `json:"lastWords,omitzero"`
}

// Info describes a pane to the user and to its neighbours.
type Info struct {
	ID        string      `json:"id"`
	Number    int         `json:"number"`
	Name      string      `json:"name"`
	Agent     string      `json:"agent"`
	AgentName string      `json:"agentName"`
	State     agent.State `json:"state"`
	Cwd       string      `json:"cwd"`
	Branch    string      `json:"branch"`
	Task      string      `json:"task"`
	// Pid is 0 while no process runs.
	Pid  int    `json:"pid"`
	Mode string `json:"mode,omitzero"`
	// Opener is the nickname of the agent that opened it, or empty for the user.
	Opener string `json:"opener,omitzero"`
	// Draft says that its input box holds text that has not been sent.
	Draft bool `json:"draft,omitzero"`
	// Waiting and Unconfirmed count its messages.
	Waiting     int `json:"waiting,omitzero"`
	Unconfirmed int `json:"unconfirmed,omitzero"`
	// NeedsSetup says that its CLI lacks Mullion's one-time MCP entry, and has not connected.
	NeedsSetup bool `json:"needsSetup,omitzero"`
	// Interrupted says that it has exited only because the daemon did.
	Interrupted bool `json:"interrupted,omitzero"`
	// ExitCode is set when its process ended by itself with a failure.
	ExitCode int `json:"exitCode,omitzero"`
}

// A Pane is a terminal with a number and a nickname, and usually an agent in it.
type Pane struct {
	Origin
	manager *Manager
	term    *terminal.Terminal
	box     *mail.Box // nil for a plain terminal
	light   bool
	ctx     context.Context // ends when the pane is closed
	cancel  context.CancelFunc

	// Locks are taken in this order. The terminal's own comes between assessing and mu.
	life      sync.Mutex // one start, stop or close at a time
	assessing sync.Mutex // keeps verdicts in the order of their screens
	saving    sync.Mutex // keeps writes to the store in order
	mu        sync.Mutex

	record   Record
	env      []string
	run      *run // nil while exited
	exitCode int
	changed  chan struct{} // closed and replaced at each change
}

func (m *Manager) newPane(record Record, env []string, light bool) *Pane {
	p := &Pane{Origin: record.Origin, manager: m, record: record, env: env, light: light, changed: make(chan struct{})}
	p.ctx, p.cancel = context.WithCancel(context.Background())
	config := terminal.Config{Light: light, NoSuspend: !p.Plain}
	if p.Plain {
		config.OnKeys = func([]byte) { m.config.Mail.UserActed(p.Workspace) }
	} else {
		config.OnOutput, config.OnStatus, config.OnKeys = p.onOutput, p.onStatus, p.onKeys
		p.box = m.config.Mail.Open(p.Party(), p.Workspace)
	}
	p.term = terminal.New(config)
	return p
}

// Context ends when the pane is closed.
func (p *Pane) Context() context.Context { return p.ctx }

// Terminal lasts as long as the pane, through restarts.
func (p *Pane) Terminal() *terminal.Terminal { return p.term }

// Name is the nickname.
func (p *Pane) Name() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.record.Name
}

// String names the pane in a sentence.
func (p *Pane) String() string { return fmt.Sprintf("%s (pane %d)", p.Name(), p.Number) }

// Env is the environment that the pane was opened with. It is nil for a restored pane until that is restarted.
func (p *Pane) Env() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.env)
}

// Running reports whether the pane has a process, or is about to.
func (p *Pane) Running() bool { return p.State() != agent.Exited }

// State is the pane's activity.
func (p *Pane) State() agent.State {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.verdict().State
}

// Pid is the process that leads the pane's session, or 0.
func (p *Pane) Pid() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.run == nil {
		return 0
	}
	return p.run.pid
}

func (p *Pane) verdict() agent.Verdict {
	if p.run == nil {
		return agent.Verdict{State: agent.Exited, Why: "no process is running"}
	}
	return p.run.verdict
}

// Info describes the pane as it is now.
func (p *Pane) Info() Info {
	info := Info{
		ID: p.ID, Number: p.Number, Agent: p.Agent, AgentName: p.AgentName,
		Cwd: p.Dir, Branch: p.Place.Branch, Mode: p.Mode, Opener: p.OpenerName,
	}
	if place, err := git.Locate(context.Background(), p.Place.Root); err == nil {
		info.Branch = place.Branch // agents switch branches
	}
	if opener := p.manager.Get(p.Opener); opener != nil {
		info.Opener = opener.Name()
	}
	if p.box != nil {
		backlog := p.box.Backlog()
		info.Waiting, info.Unconfirmed = backlog.Waiting, backlog.Unconfirmed
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	info.Name, info.Task, info.ExitCode = p.record.Name, p.record.Task, p.exitCode
	info.State, info.Draft = p.verdict().State, p.verdict().Box == agent.BoxFilled
	info.Interrupted = p.run == nil && !p.record.AtRest
	if r := p.run; r != nil {
		info.Pid, info.NeedsSetup = r.pid, r.needsSetup()
	}
	return info
}

// announce follows every change that Info shows.
func (p *Pane) announce() {
	p.mu.Lock()
	close(p.changed)
	p.changed = make(chan struct{})
	p.mu.Unlock()
	p.manager.config.Observer.Changed(p)
}

// update changes the record, on disk first, so that nobody sees a change that a crash would take back.
func (p *Pane) update(change func(*Record)) error {
	p.saving.Lock()
	defer p.saving.Unlock()
	p.mu.Lock()
	before := p.record
	p.mu.Unlock()
	record := before
	change(&record)
	if p.ctx.Err() != nil || record.sameNotes(before) {
		return nil
	}
	if err := p.manager.config.Records.Put(p.ID, record); err != nil {
		return err
	}
	p.mu.Lock()
	p.record = record
	p.mu.Unlock()
	p.announce()
	return nil
}

// note is update for a change that nobody is waiting to hear of.
func (p *Pane) note(change func(*Record)) {
	if err := p.update(change); err != nil {
		p.manager.config.Observer.Warn(p, fmt.Sprintf("%s may not resume where it left off: %v", p, err))
	}
}

func (r Record) sameNotes(other Record) bool {
	return r.Name == other.Name && r.Task == other.Task && r.TaskIsPrompt == other.TaskIsPrompt &&
		r.Session == other.Session && r.AtRest == other.AtRest && r.LastWords == other.LastWords
}

func (p *Pane) scratch() string { return filepath.Join(p.manager.config.Dir, "panes", p.ID) }
