package mail

import (
	"fmt"
	"slices"
	"time"
)

// Limits say when agents that keep messaging each other are paused. Zero turns a limit off.
type Limits struct {
	// PairPerMinute is how many messages two agents may exchange in a minute.
	PairPerMinute int `json:"pairPerMinute"`
	// WithoutUser is how many messages a workspace's agents may send with no input from the user.
	WithoutUser int `json:"withoutUser"`
}

// DefaultLimits returns the limits that hold unless the user changes them.
func DefaultLimits() Limits { return Limits{PairPerMinute: 12, WithoutUser: 50} }

// A Pause holds back agents' messages until the user lifts it.
type Pause struct {
	Between []Party   `json:"between"` // two agents, or none for the whole workspace
	Since   time.Time `json:"since"`
	Reason  string    `json:"reason"`
}

func (p Pause) names(party Party) bool {
	return slices.ContainsFunc(p.Between, func(other Party) bool { return other.Pane == party.Pane })
}

func (p Pause) isGeneral() bool { return len(p.Between) == 0 }

// loops counts a workspace's messages between agents.
type loops struct {
	pauses      []Pause
	lastMinute  []exchange
	withoutUser int
}

type exchange struct {
	from, to Party
	at       time.Time
}

func (l *loops) pauseFor(r *Record) *Pause {
	if !r.From.isAgent() {
		return nil
	}
	for i, p := range l.pauses {
		if p.isGeneral() || p.names(r.From) && p.names(r.To) {
			return &l.pauses[i]
		}
	}
	return nil
}

// admit counts a message that is about to be typed. If it is one too many, a pause begins instead.
func (o *Office) admit(w *workspace, r *Record, limits Limits) bool {
	if !r.From.isAgent() || r.counted {
		return true
	}
	now := time.Now()
	pause := Pause{Between: []Party{r.From, r.To}, Since: now}
	w.lastMinute = slices.DeleteFunc(w.lastMinute, func(e exchange) bool { return now.Sub(e.at) >= time.Minute })
	exchanged := 0
	for _, e := range w.lastMinute {
		if pause.names(e.from) && pause.names(e.to) {
			exchanged++
		}
	}
	switch {
	case limits.PairPerMinute > 0 && exchanged >= limits.PairPerMinute:
		pause.Reason = fmt.Sprintf("messages between %s and %s are paused after %d in a minute; the user can lift the pause with `mullion mail release %d`",
			r.From.Name, r.To.Name, exchanged, r.To.Number)
	case limits.WithoutUser > 0 && w.withoutUser >= limits.WithoutUser:
		pause.Between = nil
		pause.Reason = fmt.Sprintf("messages between agents are paused after %d with no input from the user; their next input or `mullion mail release %d` lifts the pause",
			w.withoutUser, r.To.Number)
	default:
		r.counted = true
		w.withoutUser++
		w.lastMinute = append(w.lastMinute, exchange{r.From, r.To, now})
		return true
	}
	w.pauses = append(w.pauses, pause)
	o.announce(Change{Workspace: w.key, Pause: &pause})
	w.touch()
	return false
}

// UserActed reports input from the user that no mailbox sees, such as keys in a plain terminal.
func (o *Office) UserActed(workspace string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.userActed(o.workspace(workspace))
}

func (o *Office) userActed(w *workspace) {
	w.withoutUser = 0
	o.lift(w, Pause.isGeneral)
}

// Pauses returns a workspace's pauses, oldest first.
func (o *Office) Pauses(workspace string) []Pause {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clone(o.workspace(workspace).pauses)
}

// LiftPauses ends all of a workspace's pauses.
func (o *Office) LiftPauses(workspace string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	w := o.workspace(workspace)
	w.withoutUser = 0
	o.lift(w, func(Pause) bool { return true })
}

// lift ends the chosen pauses. Their pairs start counting afresh.
func (o *Office) lift(w *workspace, chosen func(Pause) bool) {
	if !slices.ContainsFunc(w.pauses, chosen) {
		return
	}
	for _, p := range w.pauses {
		if chosen(p) {
			w.lastMinute = slices.DeleteFunc(w.lastMinute, func(e exchange) bool { return p.names(e.from) && p.names(e.to) })
		}
	}
	w.pauses = slices.DeleteFunc(w.pauses, chosen)
	o.announce(Change{Workspace: w.key})
	w.touch()
}

func (w *workspace) touch() {
	for b := range w.boxes {
		b.touch()
	}
}
