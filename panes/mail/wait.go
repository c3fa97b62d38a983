package mail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"mullion/panes/agent"
)

// answerGrace is how long a wait allows for the hook that carries the answer, in CLIs whose
// screen says idle first. A turn that ends in an error may have no such hook.
const answerGrace = time.Second

// Outcome is how a wait for a pane ended.
type Outcome string

const (
	Finished    Outcome = "finished"    // the agent has done what it was sent
	Failed      Outcome = "failed"      // its turn ended in an error, such as the model's API failing
	Blocked     Outcome = "blocked"     // nothing will happen until the user acts
	Gone        Outcome = "gone"        // the agent ended, or its pane was closed
	Undelivered Outcome = "undelivered" // what the waiter sent did not reach the agent
	Working     Outcome = "working"     // the wait ran out first
)

// A Result is the end of a wait.
type Result struct {
	Outcome Outcome
	Reason  string
	// Answer is what the agent said last in that turn, if its CLI reports it.
	Answer string
}

// A turn is an agent's work from a prompt until it is idle again.
type turn struct {
	answer   string
	reported bool      // the agent has told us of its end
	ended    time.Time // when the pane was first seen idle
	failed   bool      // answer is an error of the CLI
	cutShort bool      // the process ended first
}

// work follows what a box's agent does for whom. Its maps are keyed by the sender's pane.
type work struct {
	turn     *turn
	assigned map[string]bool  // their message has been delivered, and the agent is not done
	done     map[string]*turn // the turn that did it, until they collect it
	awaited  []*Box           // the boxes that this box's agent waits for
}

func newWork() work {
	return work{turn: &turn{reported: true}, assigned: map[string]bool{}, done: map[string]*turn{}}
}

func (w *work) followTurn(event agent.Event) {
	over := !w.turn.ended.IsZero()
	switch event.Kind {
	case agent.PromptSubmitted:
		w.turn = &turn{}
	case agent.TurnStarted:
		if over {
			w.turn = &turn{}
		}
	case agent.TurnEnded, agent.TurnFailed:
		if over && w.turn.reported { // of a turn that began unannounced
			w.turn = &turn{}
		}
		w.turn.answer, w.turn.reported, w.turn.failed = event.Answer, true, event.Kind == agent.TurnFailed
	}
}

func (w *work) assign(sender Party) {
	if sender.isAgent() {
		w.assigned[sender.Pane] = true
	}
}

// followWork ends the turn when the agent is idle. After an interrupt the work is still open:
// the user's next prompt carries it on.
func (b *Box) followWork() {
	if b.process.State == agent.Idle && !b.usersTurn {
		b.finishWork(false)
	}
}

func (w *work) finishWork(cutShort bool) {
	if w.turn.ended.IsZero() {
		w.turn.ended, w.turn.cutShort = time.Now(), cutShort
	}
	for sender := range w.assigned {
		w.done[sender] = w.turn
	}
	clear(w.assigned)
}

// Wait waits until the agent has finished what waiter sent it, needs the user, or is gone. If
// waiter has sent nothing, it waits for all of the agent's work. It fails if the agent is itself
// waiting for waiter.
func (b *Box) Wait(ctx context.Context, waiter Party) (Result, error) {
	b.office.mu.Lock()
	defer b.office.mu.Unlock()
	own := b.office.boxes[waiter.Pane]
	if own == b {
		return Result{}, errors.New("a pane cannot wait for itself; name another pane")
	}
	result, lookAgain := b.progress(waiter, own)
	if result.Outcome == Working && own != nil {
		if b.awaits(own) {
			return Result{}, fmt.Errorf("%s is waiting for you, so neither would ever finish; end your turn, and your answer will reach it", b.owner.Name)
		}
		own.awaited = append(own.awaited, b)
		defer func() {
			i := slices.Index(own.awaited, b)
			own.awaited = slices.Delete(own.awaited, i, i+1)
		}()
	}
	// A result is handed out once, so a wait that has been given up must not take it.
	for result.Outcome == Working && b.sleep(ctx, lookAgain) {
		result, lookAgain = b.progress(waiter, own)
	}
	return result, nil
}

// awaits reports whether b's agent waits for other's, directly or through others.
func (b *Box) awaits(other *Box) bool {
	return slices.ContainsFunc(b.awaited, func(next *Box) bool { return next == other || next.awaits(other) })
}

// progress says how far the agent is with waiter's work, and when to look again if nothing changes.
func (b *Box) progress(waiter Party, own *Box) (Result, time.Time) {
	fromWaiter := func(r *Record) bool { return waiter.isAgent() && r.From.Pane == waiter.Pane }
	var pending *Record
	if i := slices.IndexFunc(b.queue, fromWaiter); i >= 0 {
		pending = b.queue[i]
	}
	inFlight := b.flight != nil && fromWaiter(b.flight.Record)
	if pending == nil && !inFlight && !b.assigned[waiter.Pane] {
		if failures := own.takeNotices(b); failures != "" {
			return Result{Outcome: Undelivered, Reason: failures}, time.Time{}
		}
		if t := b.done[waiter.Pane]; t != nil {
			return b.collect(t, waiter)
		}
		pending = b.next()
	}

	p := b.process
	switch {
	case b.closed:
		return Result{Outcome: Gone, Reason: "its pane was closed"}, time.Time{}
	case p == nil && b.expected:
		return Result{Outcome: Working, Reason: whyStarting}, time.Time{}
	case p == nil:
		return Result{Outcome: Gone, Reason: whyExited}, time.Time{}
	case p.State == agent.Blocked:
		return Result{Outcome: Blocked, Reason: whyBlocked}, time.Time{}
	case pending != nil && b.heldForUser(pending) != "":
		return Result{Outcome: Blocked, Reason: b.heldForUser(pending)}, time.Time{}
	case p.State != agent.Idle:
		return Result{Outcome: Working, Reason: p.unready()}, time.Time{}
	case b.flight != nil && b.flight.Status == Unconfirmed && !b.wantsEnter(b.flight, p.sight):
		return Result{Outcome: Blocked, Reason: "message " + b.flight.ID + " is unconfirmed: " + b.flight.Reason}, time.Time{}
	case b.flight != nil:
		return Result{Outcome: Working, Reason: "a message is being typed"}, time.Time{}
	case b.usersTurn && pending == nil:
		return Result{Outcome: Blocked, Reason: whyUsersTurn}, time.Time{}
	case pending != nil && b.obstacle(pending) == whyDraft:
		return Result{Outcome: Blocked, Reason: "a message waits, because " + whyDraft}, time.Time{}
	case pending != nil:
		return Result{Outcome: Working, Reason: b.obstacle(pending)}, time.Time{}
	}
	return b.collect(b.turn, waiter)
}

func (b *Box) collect(t *turn, waiter Party) (Result, time.Time) {
	due := t.ended.Add(answerGrace)
	if !t.reported && !t.cutShort && t == b.turn && b.process != nil && b.process.ConfirmsPrompts() && time.Now().Before(due) {
		return Result{Outcome: Working, Reason: "its turn is ending"}, due
	}
	delete(b.done, waiter.Pane)
	switch {
	case t.cutShort && !t.reported:
		return Result{Outcome: Gone, Reason: "the agent ended in the middle of its turn, and a restart does not carry that turn on"}, time.Time{}
	case t.failed:
		return Result{Outcome: Failed, Reason: cmp.Or(t.answer, "its turn ended in an error")}, time.Time{}
	}
	return Result{Outcome: Finished, Answer: t.answer}, time.Time{}
}

// takeNotices hands over the waiting notices about another box, which then need no turn of their own.
func (b *Box) takeNotices(about *Box) string {
	if b == nil {
		return ""
	}
	var texts []string
	for _, r := range slices.Clone(b.queue) {
		if r.About == about.owner.Pane && !r.Typed {
			texts = append(texts, r.Text)
			r.Status, r.Reason = Delivered, "the agent got it as the result of a wait"
			b.finish(r)
			b.touch()
		}
	}
	return strings.Join(texts, "\n")
}
