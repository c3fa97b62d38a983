package mail

import (
	"bytes"
	"context"
	"slices"
	"time"

	"mullion/panes/agent"
	"mullion/panes/screen"
)

// typingPause is how long after their last key the user counts as typing. It covers the time
// that a key takes to show in the input box, where it becomes a draft.
const typingPause = time.Second

// A Box is one pane's mailbox. It outlives the pane's processes.
//
// The pane reports to it through Expect, Started, Connected, Observe, Hook, Keys and Stopped. These are
// quick and call nothing, so the pane may hold its own locks.
type Box struct {
	office    *Office
	workspace *workspace
	ctx       context.Context // ends when the box or the office closes
	cancel    context.CancelFunc

	// The office's mu guards the rest.
	owner       Party
	closed      bool
	process     *process // nil while no agent runs
	expected    bool     // a process is on its way, so having none does not mean that the agent is gone
	usersTurn   bool
	typingUntil time.Time
	keyCount    int  // of the user's key reports
	endedInCR   bool // the last of them ended in Enter

	queue       []*Record // not typed yet, oldest first
	unconfirmed []*Record
	flight      *flight
	work

	backlog Backlog       // as last announced
	changed chan struct{} // closed at the next change, if anyone waits
}

// A process is one run of the pane's agent.
type process struct {
	Recipient
	Dialect
	ctx    context.Context
	cancel context.CancelFunc

	connected bool // it has listed Mullion's tools
	sight
	sightings int
	// hitch is why the last attempt typed nothing. It holds until the next sighting.
	hitch string
}

// A sight is what delivery needs to know of one moment in a pane.
type sight struct {
	agent.Verdict
	column     int // of the cursor
	takesPaste bool
}

func sightOf(view screen.View, verdict agent.Verdict) sight {
	return sight{Verdict: verdict, column: view.Cursor.X, takesPaste: view.BracketedPaste}
}

// Open returns the mailbox of an agent pane, with any messages that were kept for it.
func (o *Office) Open(owner Party, workspace string) *Box {
	o.mu.Lock()
	defer o.mu.Unlock()
	b := &Box{office: o, workspace: o.workspace(workspace), owner: owner, work: newWork()}
	b.ctx, b.cancel = context.WithCancel(o.ctx)
	for _, r := range o.restored[owner.Pane] {
		r.Workspace, r.To = workspace, owner
		b.usersTurn = b.usersTurn || r.UsersTurn
		if r.Status == Queued {
			b.queue = append(b.queue, r)
		} else {
			b.unconfirmed = append(b.unconfirmed, r)
		}
	}
	delete(o.restored, owner.Pane)
	o.boxes[owner.Pane] = b
	b.workspace.boxes[b] = true
	b.touch()
	o.workers.Go(b.deliverAll)
	return b
}

// Party returns the box's owner, as a sender.
func (b *Box) Party() Party {
	b.office.mu.Lock()
	defer b.office.mu.Unlock()
	return b.owner
}

// Backlog returns how much the box holds, and why it waits.
func (b *Box) Backlog() Backlog {
	b.office.mu.Lock()
	defer b.office.mu.Unlock()
	return b.backlog
}

// Rename changes the owner's name.
func (b *Box) Rename(name string) {
	b.update(func() {
		b.owner.Name = name
		for _, r := range b.queue {
			r.To = b.owner
		}
	})
}

// Expect reports whether an agent process is on its way, as during a restart or a worktree's set-up.
func (b *Box) Expect(process bool) { b.update(func() { b.expected = process }) }

// Started reports a new agent process.
func (b *Box) Started(recipient Recipient, dialect Dialect) {
	b.update(func() {
		b.stop()
		b.expected = false
		b.process = &process{Recipient: recipient, Dialect: dialect}
		b.process.State = agent.Starting
		b.process.ctx, b.process.cancel = context.WithCancel(b.ctx)
	})
}

// Connected reports that the agent has listed Mullion's tools.
func (b *Box) Connected() {
	b.update(func() {
		if b.process != nil {
			b.process.connected = true
		}
	})
}

// Observe reports the screen and the verdict on it, whether or not the verdict changed.
func (b *Box) Observe(view screen.View, verdict agent.Verdict) {
	if view.Syncing {
		return // half a frame; the rest follows
	}
	b.update(func() {
		if b.process != nil {
			b.see(sightOf(view, verdict))
		}
	})
}

// Hook reports an event of the agent, with the verdict that follows from it.
func (b *Box) Hook(event agent.Event, verdict agent.Verdict) {
	b.update(func() {
		if b.process == nil {
			return
		}
		b.followTurn(event)
		if event.Kind == agent.PromptSubmitted {
			b.setUsersTurn(false)
			if b.endedInCR {
				b.typingUntil = time.Time{} // those keys were this prompt
			}
			b.confirm(event.Prompt)
		}
		seen := b.process.sight
		seen.Verdict = verdict
		b.see(seen)
	})
}

func (b *Box) see(now sight) {
	p := b.process
	if now.UsersTurn != p.UsersTurn {
		// Only edges count, so that a release holds and a restart does not end the user's turn.
		b.setUsersTurn(now.UsersTurn)
	}
	p.sight, p.hitch = now, ""
	p.sightings++
	b.followFlight()
	b.followWork()
}

func (b *Box) setUsersTurn(is bool) {
	b.usersTurn = is
	for _, r := range b.queue {
		if held := is && !r.From.isUser(); held != r.UsersTurn {
			r.UsersTurn = held
			b.office.saveLater(r)
		}
	}
}

// Keys reports keys that the user typed into the pane.
func (b *Box) Keys(keys []byte) {
	b.update(func() {
		b.keyCount++
		b.typingUntil = time.Now().Add(typingPause)
		b.endedInCR = bytes.HasSuffix(keys, []byte("\r"))
		if f := b.flight; f != nil && f.holding {
			f.keysHeld = true
		} else {
			b.keysReachAgent()
		}
		if p := b.process; p != nil && p.UsersTurn && p.State != agent.Idle {
			// The verdict has said so since before a release, so a second interrupt makes no edge.
			b.setUsersTurn(true)
		}
		b.office.userActed(b.workspace)
	})
}

// Stopped reports that the agent's process has ended.
func (b *Box) Stopped() { b.update(b.stop) }

func (b *Box) stop() {
	if b.process == nil {
		return
	}
	b.abandonFlight("the agent ended before it confirmed the message")
	b.finishWork(true)
	b.process.cancel()
	b.process = nil
}

// Close ends the mailbox for good, and tells the senders of what still waits.
func (b *Box) Close() {
	var dropped []*Record
	b.update(func() {
		if b.closed {
			return
		}
		b.stop()
		b.closed = true
		dropped = b.unfinished()
		for _, r := range dropped {
			if r.Status == Queued {
				b.refuse(r, "the pane was closed")
			} else {
				b.finish(r)
			}
		}
		delete(b.office.boxes, b.owner.Pane)
		delete(b.workspace.boxes, b)
		b.office.lift(b.workspace, func(p Pause) bool { return p.names(b.owner) })
		b.cancel()
	})
	// Now rather than as a chore, so that no text outlives a close that was acknowledged.
	for _, r := range dropped {
		_ = b.office.save(r) // the chore that repeats this reports a failure
	}
}

// Release lets go of what waits on the user's word: messages held for the user's turn or by a
// loop pause, a first task whose agent lacks our tools, and mail behind a message that was lost.
func (b *Box) Release() {
	b.update(func() {
		b.setUsersTurn(false)
		if b.process != nil && slices.ContainsFunc(b.queue, func(r *Record) bool { return r.FirstTask }) {
			b.process.connected = true
		}
		if f := b.flight; f != nil && f.overdue && b.process.Box != agent.BoxFilled {
			b.abandonFlight(f.Reason)
		}
		b.office.userActed(b.workspace)
		b.office.lift(b.workspace, func(p Pause) bool { return p.names(b.owner) })
	})
}

// update runs change under the office's lock, and wakes whoever waits on the box.
func (b *Box) update(change func()) {
	b.office.mu.Lock()
	defer b.office.mu.Unlock()
	change()
	b.touch()
}

func (b *Box) touch() {
	if b.changed != nil {
		close(b.changed)
		b.changed = nil
	}
	backlog := Backlog{Waiting: len(b.queue), Unconfirmed: len(b.unconfirmed)}
	if next := b.next(); next != nil {
		backlog.Why = b.obstacle(next)
	}
	if backlog != b.backlog {
		b.backlog = backlog
		b.office.announce(Change{Workspace: b.workspace.key, Pane: b.owner.Pane})
	}
}

func (b *Box) nextChange() <-chan struct{} {
	if b.changed == nil {
		b.changed = make(chan struct{})
	}
	return b.changed
}

// sleep waits, without the office's lock, until the box changes, alarm passes (if it is set) or
// ctx ends. It reports whether ctx is still live.
func (b *Box) sleep(ctx context.Context, alarm time.Time) bool {
	changed := b.nextChange()
	b.office.mu.Unlock()
	defer b.office.mu.Lock()
	var rings <-chan time.Time
	if !alarm.IsZero() {
		rings = time.After(time.Until(alarm))
	}
	select {
	case <-changed:
	case <-rings:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
