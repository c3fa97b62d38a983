package mail

import (
	"context"
	"fmt"
	"slices"
	"time"

	"mullion/panes/agent"
)

const (
	// MaxQueue is how many messages may wait for one pane.
	MaxQueue = 100
	// patience is how long a sender waits for an obstacle that passes by itself.
	patience = 3 * time.Second
)

// Why a message waits.
const (
	whyExited     = "the agent has exited; restart its pane"
	whyStarting   = "the agent is starting"
	whyBusy       = "the agent is busy"
	whyBlocked    = "the agent is waiting for the user to answer a dialog"
	whyUnknown    = "the pane shows a screen that Mullion does not recognise, such as a menu"
	whyDraft      = "the agent's input box holds a draft"
	whyNoPaste    = "the agent is not accepting pasted text"
	whyTyping     = "the user is typing in the pane"
	whyRedrawing  = "the pane's screen is changing"
	whyBehind     = "another message is ahead of it"
	whyUsersTurn  = "the user interrupted the agent or denied it a permission, so the next turn is the user's; their prompt or `mullion mail release` ends the wait"
	whyNoTools    = "the agent has not connected to Mullion's tools; `mullion mail release` sends the task without them"
	whyUnanswered = "the agent has not taken the last message that was typed; `mullion mail release` moves on"
)

// Send delivers a post now if the agent can take it. Otherwise it queues or refuses the post.
func (b *Box) Send(ctx context.Context, post Post) Receipt {
	invalid := Check(post.Text)
	o := b.office
	o.mu.Lock()
	defer o.mu.Unlock()
	defer b.touch()
	r := o.newRecord(b.workspace.key, post.From, b.owner, post.Text)
	r.FirstTask, r.UsersTurn = post.FirstTask, b.usersTurn && !post.From.isUser()
	if post.From.isUser() {
		o.userActed(b.workspace)
	}
	switch {
	case invalid != nil:
		b.refuse(r, invalid.Error())
	case b.closed:
		b.refuse(r, "the pane was closed")
	case post.From.Pane == b.owner.Pane:
		b.refuse(r, "a pane cannot message itself; name another pane")
	case len(b.queue) >= MaxQueue:
		b.refuse(r, fmt.Sprintf("%d messages already wait for this pane, which is the limit; send it when the agent has caught up", MaxQueue))
	default:
		b.queue = append(b.queue, r)
		b.touch()
		b.accompany(ctx, r, post.Queue || post.FirstTask)
	}
	return Receipt{ID: r.ID, Status: r.Status, Reason: r.Reason}
}

// accompany stays with a new message until it has an outcome or meets an obstacle.
func (b *Box) accompany(ctx context.Context, r *Record, mayWait bool) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for r.Status == Queued {
		if r.Typed {
			// A flight has a deadline of its own, and its sender must hear how it went.
			if !b.sleep(b.office.ctx, time.Time{}) && r.Status == Queued {
				r.Status, r.Reason = Unconfirmed, "Mullion stopped while typing it"
			}
			continue
		}
		why := b.obstacle(r)
		passing := why == "" || why == whyRedrawing || why == whyTyping && !mayWait
		switch {
		case passing && ctx.Err() == nil:
			b.sleep(ctx, time.Time{})
		case mayWait:
			b.promise(r, why)
			return
		case why == "":
			b.refuse(r, "the sender gave up before it was typed")
		default:
			b.refuse(r, why+". Send it with queue to have it wait")
		}
	}
}

// promise makes a waiting message durable before its sender is told that it waits.
func (b *Box) promise(r *Record, why string) {
	r.Promised, r.Reason = true, why
	b.announce(r)
	b.office.mu.Unlock()
	err := b.office.save(r)
	b.office.mu.Lock()
	if err != nil && r.Status == Queued && !r.Typed {
		r.Promised = false
		b.refuse(r, fmt.Sprintf("Mullion cannot store it: %v", err))
	}
}

// Imminent reports whether the agent is about to get a message, with no help from the user.
// The channel is closed when that may have changed.
func (b *Box) Imminent() (bool, <-chan struct{}) {
	b.office.mu.Lock()
	defer b.office.mu.Unlock()
	if f := b.flight; f != nil {
		return f.Status == Queued, b.nextChange()
	}
	next := b.next()
	return next != nil && slices.Contains([]string{"", whyRedrawing, whyTyping, whyNoTools}, b.obstacle(next)), b.nextChange()
}

// WaitsFromUser reports whether a message of the user's is queued. Unlike an agent, the user gets no notice of its failure.
func (b *Box) WaitsFromUser() bool {
	b.office.mu.Lock()
	defer b.office.mu.Unlock()
	return slices.ContainsFunc(b.queue, func(r *Record) bool { return r.From.isUser() })
}

// unfinished returns every message that the box holds.
func (b *Box) unfinished() []*Record {
	records := slices.Concat(b.queue, b.unconfirmed)
	if f := b.flight; f != nil && f.pasted && f.Status == Queued {
		records = append(records, f.Record)
	}
	return records
}

// next returns the oldest message that is not held for the user, or else the oldest.
func (b *Box) next() *Record {
	for _, r := range b.queue {
		if b.heldForUser(r) == "" {
			return r
		}
	}
	if len(b.queue) > 0 {
		return b.queue[0]
	}
	return nil
}

// heldForUser says why r waits for the user's word. Other senders' messages may pass it.
func (b *Box) heldForUser(r *Record) string {
	if r.From.isUser() {
		return ""
	}
	if pause := b.workspace.pauseFor(r); pause != nil {
		return pause.Reason
	}
	if b.usersTurn {
		return whyUsersTurn
	}
	return ""
}

// obstacle says why r cannot be pasted now. It is empty if r can be, or is about to be.
func (b *Box) obstacle(r *Record) string {
	p := b.process
	if why := b.heldForUser(r); why != "" {
		return why
	}
	if p == nil && b.expected {
		return whyStarting
	} else if p == nil {
		return whyExited
	}
	if why := p.unready(); why != "" {
		return why
	}
	switch f := b.flight; {
	case f != nil && f.overdue:
		return whyUnanswered
	case f != nil && f.Record != r, b.next() != r:
		return whyBehind
	case r.FirstTask && !p.connected:
		return whyNoTools
	case time.Now().Before(b.typingUntil):
		return whyTyping
	}
	return p.hitch
}

// unready says why nothing may be pasted into the pane as it is.
func (s sight) unready() string {
	switch {
	case s.State == agent.Exited:
		return whyExited
	case s.State == agent.Starting:
		return whyStarting
	case s.State == agent.Busy:
		return whyBusy
	case s.State == agent.Blocked:
		return whyBlocked
	case s.State == agent.Idle && s.Box == agent.BoxFilled:
		return whyDraft
	case s.State != agent.Idle, s.Box != agent.BoxEmpty:
		return whyUnknown
	case !s.takesPaste:
		return whyNoPaste
	}
	return ""
}

func (b *Box) withdraw(r *Record) error {
	defer b.touch()
	if b.flight != nil && b.flight.Record == r {
		if b.flight.pasted && r.Status == Queued {
			return fmt.Errorf("message %s is being typed; it is too late to withdraw it", r.ID)
		}
		b.abandonFlight(r.Reason)
	}
	if r.Status == Queued {
		b.refuse(r, "the user withdrew it")
	} else {
		b.finish(r)
	}
	return nil
}

func (b *Box) refuse(r *Record, reason string) {
	r.Status, r.Reason = Refused, reason
	b.tellSender(r)
	b.finish(r)
}

// finish moves r from the box to the workspace's log.
func (b *Box) finish(r *Record) {
	if r.worthKeeping() {
		b.office.saveLater(r)
	}
	b.queue, b.unconfirmed = without(b.queue, r), without(b.unconfirmed, r)
	r.logged, r.Text = true, excerpt(r.Text, listedChars)
	w := b.workspace
	w.log = append(w.log, r)
	if len(w.log) > logLength {
		w.log = slices.Delete(w.log, 0, 1)
	}
	b.announce(r)
}

// tellSender queues the notice that the sender of a failed message is owed, if any.
func (b *Box) tellSender(r *Record) {
	sender := b.office.boxes[r.From.Pane]
	if sender == nil {
		return
	}
	if notice := b.office.notice(r); notice != nil {
		sender.queue = append(sender.queue, notice)
		sender.announce(notice)
		sender.touch()
	}
}

func (b *Box) announce(r *Record) {
	b.office.announce(Change{Workspace: r.Workspace, Message: new(r.listed())})
}

func without(records []*Record, r *Record) []*Record {
	return slices.DeleteFunc(records, func(other *Record) bool { return other == r })
}
