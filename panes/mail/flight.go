package mail

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"mullion/panes/agent"
	"mullion/panes/guard"
	"mullion/panes/screen"
)

const (
	// holdLimit is how long the user's keys wait for an agent that is slow to take a message.
	holdLimit = 3 * time.Second
	// confirmLimit is how long after the paste a message without proof becomes unconfirmed.
	confirmLimit = 15 * time.Second
	// newlineGap is the pause before a further Enter, when the last one became a newline.
	newlineGap = 250 * time.Millisecond
	maxEnters  = 3
)

// A flight is the delivery of one message, from the decision to type it until the agent takes it
// or it is gone from the pane. It goes on after the message is called unconfirmed: until then a
// second paste could run into it, and it may yet be submitted.
type flight struct {
	*Record
	process *process
	text    string // as pasted

	holding  bool // the user's keys are held
	keysHeld bool // and there are some
	pasted   bool
	deadline *time.Timer
	overdue  bool // the deadline has passed
	stirred  bool // the pane has looked other than idle and empty since the paste
	read     bool // the agent has certainly read the paste
	answered bool // the user has pressed keys, behind the paste, in a dialog
	touched  bool // the user's keys have reached the input box, so the paste is theirs now

	enters  int
	entered sight     // at the last Enter
	enterAt time.Time // zero unless the screen calls for an Enter
}

// deliverAll is the box's worker: the only goroutine that types.
func (b *Box) deliverAll() {
	deliver := func() {
		if f := b.takeOff(b.office.limits()); f != nil {
			b.fly(f)
		}
	}
	for b.awaitChance() {
		if !guard.Run(deliver) {
			b.update(func() {
				b.abandonFlight("Mullion failed while typing it")
				if b.process != nil {
					b.process.hitch = "Mullion failed while typing; its log has the cause"
				}
			})
		}
	}
}

// awaitChance waits until there is something to type. It returns false when the box closes.
func (b *Box) awaitChance() bool {
	b.office.mu.Lock()
	defer b.office.mu.Unlock()
	for b.ctx.Err() == nil {
		var alarm time.Time
		if (b.flight != nil || len(b.queue) > 0) && time.Now().Before(b.typingUntil) {
			alarm = b.typingUntil
		} else if b.hasChance() {
			return true
		}
		b.sleep(b.ctx, alarm)
	}
	return false
}

func (b *Box) hasChance() bool {
	if f := b.flight; f != nil {
		return f.process.hitch == "" && b.wantsEnter(f, f.process.sight) && !time.Now().Before(b.typingUntil)
	}
	next := b.next()
	return next != nil && b.obstacle(next) == ""
}

// takeOff returns the flight to work on: the current one, or a new one for the next message.
func (b *Box) takeOff(limits Limits) (f *flight) {
	b.update(func() {
		if !b.hasChance() {
			return
		}
		if r := b.next(); b.flight == nil && b.office.admit(b.workspace, r, limits) {
			r.Typed = true
			b.flight = &flight{Record: r, process: b.process}
		}
		f = b.flight
	})
	return f
}

func (b *Box) fly(f *flight) {
	var (
		pasted  bool
		message Message
		keys    int
	)
	b.update(func() { pasted, message, keys = f.pasted, b.office.asOfNow(f.Message), b.keyCount })
	if !pasted {
		if err := b.office.save(f.Record); err != nil {
			b.update(func() {
				b.abandonFlight("")
				f.process.hitch = fmt.Sprintf("Mullion cannot store its messages: %v", err)
			})
			return
		}
	}
	keyboard := f.process.Hold()
	defer keyboard.Release()
	b.update(func() { f.holding = true })
	defer b.update(func() {
		f.holding = false
		if f.keysHeld {
			b.keysReachAgent()
		}
		if !f.pasted && b.flight == f {
			b.abandonFlight("")
		}
	})

	ctx, cancel := context.WithTimeout(f.process.ctx, holdLimit)
	defer cancel()
	if !pasted && !b.paste(ctx, f, keyboard, f.process.Inert(envelope(&message)), keys) {
		return
	}
	for b.awaitEnter(ctx, f) {
		b.enter(ctx, f, keyboard)
	}
}

// asOfNow returns m with its sender as the recipient will find them, so that a reply cannot go astray.
func (o *Office) asOfNow(m Message) Message {
	if sender := o.boxes[m.From.Pane]; sender != nil {
		m.From = sender.owner
	} else if m.From.isAgent() {
		m.Text = "(Mullion: the sender's pane has closed, and another may have its name or number. Do not reply.)\n" + m.Text
	}
	return m
}

// paste types text, unless the pane has changed or the user has typed since keys were counted.
func (b *Box) paste(ctx context.Context, f *flight, keyboard Keyboard, text string, keys int) bool {
	return b.writeIf(ctx, f, keyboard, ansi.BracketedPasteStart+text+ansi.BracketedPasteEnd, func(now sight) bool {
		interrupted := now.UsersTurn && !f.process.UsersTurn && !f.From.isUser()
		if now.unready() != "" || interrupted || b.keyCount != keys || b.obstacle(f.Record) != "" {
			return false
		}
		f.pasted, f.text, f.Reason = true, text, "it is being typed"
		b.queue = without(b.queue, f.Record)
		f.deadline = time.AfterFunc(confirmLimit, func() {
			guard.Run(func() { b.update(func() { b.giveUpWaiting(f) }) })
		})
		return true
	})
}

func (b *Box) enter(ctx context.Context, f *flight, keyboard Keyboard) {
	b.writeIf(ctx, f, keyboard, "\r", func(now sight) bool {
		if !b.wantsEnter(f, now) {
			return false
		}
		f.enters++
		f.entered, f.enterAt = now, time.Time{}
		return true
	})
}

// writeIf types keys if the flight is still on and accept, which runs under the office's lock,
// likes the screen as it is at that instant.
func (b *Box) writeIf(ctx context.Context, f *flight, keyboard Keyboard, keys string, accept func(sight) bool) bool {
	p := f.process
	var sightings int
	b.update(func() { sightings = p.sightings })
	outdated := true // our last sighting is, if the terminal is too far behind even to ask
	written, err := keyboard.WriteIf(ctx, []byte(keys), func(view screen.View) (ok bool) {
		now := sightOf(view, p.Assess(view))
		b.update(func() {
			outdated = view.Syncing || now != p.sight
			ok = b.flight == f && !view.Syncing && accept(now)
		})
		return ok
	})
	if written {
		return true // a slow agent gets the rest in its own time, and one that has ended ends the flight
	}
	// Each hitch lasts until the next sighting, which keeps the worker from trying in a loop.
	b.update(func() {
		switch {
		case errors.Is(err, context.DeadlineExceeded): // the next try waits for the agent again
		case err != nil:
			p.hitch = fmt.Sprintf("Mullion cannot type into the pane: %v", err)
		case outdated && p.sightings == sightings:
			p.hitch = whyRedrawing
		}
	})
	return false
}

// awaitEnter waits until Enter is due. It returns false when the user should have the keyboard back.
func (b *Box) awaitEnter(ctx context.Context, f *flight) bool {
	b.office.mu.Lock()
	defer b.office.mu.Unlock()
	p := f.process
	for b.flight == f && p.State != agent.Blocked && p.State != agent.Busy && ctx.Err() == nil {
		var alarm time.Time
		switch {
		case f.enters > 0 && p.Box == agent.BoxEmpty:
			return false // only the confirmation is to come
		case !b.wantsEnter(f, p.sight):
			f.enterAt = time.Time{}
		case p.hitch == "":
			if f.enterAt.IsZero() {
				f.enterAt = time.Now().Add(max(p.EnterGap(), time.Duration(f.enters)*newlineGap))
			}
			if alarm = f.enterAt; !time.Now().Before(alarm) {
				return true
			}
		}
		b.sleep(ctx, alarm)
	}
	return false
}

// wantsEnter reports whether Enter would submit the flight's message and nothing else.
func (b *Box) wantsEnter(f *flight, now sight) bool {
	// An Enter that the agent has yet to read leaves the screen as it was. One that it took for
	// a newline moves the cursor back, or adds a row.
	newline := now.column < f.entered.column || now.BoxText == f.entered.BoxText+"\n"
	due := f.enters == 0 || f.enters < maxEnters && newline
	return f.pasted && due && !f.touched && (f.From.isUser() || !b.usersTurn) &&
		now.State == agent.Idle && now.Box == agent.BoxFilled && f.process.Shows(now.BoxText, f.text)
}

// keysReachAgent notes that keys of the user have gone through. A dialog keeps its keys to itself.
func (b *Box) keysReachAgent() {
	if f := b.flight; f != nil && f.pasted {
		f.keysHeld = false
		inDialog := f.process.State == agent.Blocked
		f.answered, f.touched = f.answered || inDialog, f.touched || !inDialog
	}
}

// followFlight draws from the latest sighting what it means for the message in flight.
func (b *Box) followFlight() {
	f := b.flight
	if f == nil || !f.pasted {
		return
	}
	p := f.process
	ready := p.State == agent.Idle && p.Box == agent.BoxEmpty
	working := p.State == agent.Busy || p.State == agent.Blocked
	f.stirred = f.stirred || !ready
	f.read = f.read || p.Box == agent.BoxFilled || f.answered && p.State != agent.Blocked
	switch {
	case f.enters > 0 && !p.ConfirmsPrompts() && working && p.Box != agent.BoxFilled:
		b.turn = &turn{}
		b.setUsersTurn(false)
		b.delivered(f.Record)
	case f.enters == 0 && p.State == agent.Blocked:
		b.doubt(f, "a dialog opened after the paste, so Enter was not pressed")
	case f.enters == 0 && p.State == agent.Busy:
		b.doubt(f, "the agent became busy after the paste, so Enter was not pressed")
	case ready && (f.read && f.Status == Unconfirmed || f.stirred && f.overdue):
		// An empty box alone proves nothing: a stalled agent has yet to show the paste, and
		// would join the next one to it.
		b.abandonFlight(f.Reason)
	}
}

func (b *Box) giveUpWaiting(f *flight) {
	if b.flight != f {
		return
	}
	f.overdue = true
	switch {
	case f.enters > 0:
		b.doubt(f, "Enter was pressed, but the agent has not confirmed the prompt")
	case f.process.Box == agent.BoxFilled:
		b.doubt(f, "the input box holds other text than the paste, so Enter was not pressed")
	default:
		b.doubt(f, "the paste has not shown in the input box, so Enter was not pressed")
	}
	b.followFlight()
}

// confirm marks as delivered each typed message that a submitted prompt holds.
func (b *Box) confirm(prompt string) {
	holds := func(r *Record) bool { return strings.Contains(prompt, footer(&r.Message)) }
	// Some CLIs' hooks leave the text out.
	if f := b.flight; f != nil && f.pasted && (holds(f.Record) || prompt == "" && f.enters > 0) {
		b.delivered(f.Record)
	}
	for _, r := range slices.Clone(b.unconfirmed) {
		if holds(r) {
			b.delivered(r)
		}
	}
}

func (b *Box) delivered(r *Record) {
	if f := b.flight; f != nil && f.Record == r {
		f.deadline.Stop()
		b.flight = nil
	}
	r.Status, r.Reason = Delivered, "the agent took it as a prompt"
	b.assign(r.From)
	b.finish(r)
}

func (b *Box) doubt(f *flight, reason string) {
	if f.Status != Queued {
		return
	}
	f.Status, f.Reason = Unconfirmed, reason
	b.unconfirmed = append(b.unconfirmed, f.Record)
	if len(b.unconfirmed) > MaxQueue {
		b.finish(b.unconfirmed[0])
	}
	b.office.saveLater(f.Record)
	b.announce(f.Record)
}

// abandonFlight ends the flight. A message of which nothing was typed goes back to waiting.
func (b *Box) abandonFlight(reason string) {
	f := b.flight
	if f == nil {
		return
	}
	b.flight = nil
	if !f.pasted {
		f.Typed = false
		b.office.saveLater(f.Record)
		return
	}
	f.deadline.Stop()
	b.doubt(f, reason)
	b.tellSender(f.Record)
}
