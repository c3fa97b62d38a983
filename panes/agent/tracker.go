package agent

import (
	"fmt"
	"slices"

	"mullion/panes/screen"
)

// A Tracker follows one agent process. It has no clock, so silence never changes its verdict, and
// it is not safe for concurrent use.
//
// No source is enough alone. Hooks are exact about turns, but some CLIs call none after Esc, a
// denial or an error. A status report can lag, and says nothing of menus. So any source can show
// that the agent is busy or blocked, and it is idle only when its input box is on screen and no
// source says otherwise.
type Tracker struct {
	profile *Profile
	config  string // the CLI's own folder

	status     status
	statusFrom string          // where status came from, in words
	titled     status          // the status in the title, at the last look
	background bool            // status is "working" only for processes left running
	blockers   map[string]bool // child reports that are blocked

	turn     bool // a turn has begun, and nothing has ended it
	asked    bool // a hook told of a dialog, which has not been answered
	prompt   string
	turnID   string
	lastHook string // the name of the last hook that began or ended a turn

	stopKey bool // the user pressed a key in this turn that may have ended it
	denied  bool // the user refused a permission in this turn
	yielded bool // the user ended the last turn

	named   bool // the title has been that of a conversation
	cleared bool // and then that of none

	seen     reading // at the last look
	state    State   // at the last look
	resuming bool    // its conversation is still being loaded
	started  bool    // the box has been on screen
}

// NewTracker returns a Tracker for a process that has just started.
func NewTracker(profile *Profile) *Tracker {
	return &Tracker{profile: profile, blockers: map[string]bool{}, state: Starting}
}

// NewTracker returns a Tracker for the process that c starts. Unlike one made from the profile
// alone, it knows where the CLI keeps its transcripts and whether it resumes a conversation.
func (c Command) NewTracker() *Tracker {
	t := NewTracker(c.profile)
	t.config, t.resuming = c.config, c.resumes && c.profile.Hooks.AwaitResume
	return t
}

// maxBlockers bounds what a program in the pane can make the Tracker remember.
const maxBlockers = 64

// Status takes the payload of an OSC 7501 report.
func (t *Tracker) Status(payload string) {
	switch r := parseReport(payload); {
	case !t.profile.Status.OSC:
	case r.child == "":
		t.background = r.status == statusWorking && t.profile.Status.Background.matches(r.message)
		t.setStatus(r.status, "OSC 7501")
	case r.status == statusBlocked && len(t.blockers) < maxBlockers:
		t.blockers[r.child] = true
	default:
		delete(t.blockers, r.child)
	}
}

func (t *Tracker) setStatus(next status, source string) {
	if !next.active() && !next.resting() {
		next = statusNone
		clear(t.blockers)
	}
	// "idle" is also sent before a turn, and can arrive after the hook that begins it.
	if next == statusDone || next == statusError || next == statusIdle && t.status.active() {
		t.endTurn(next == statusIdle && (t.turn || t.stopKey))
	}
	t.status, t.statusFrom = next, source
}

func (t *Tracker) endTurn(byUser bool) {
	t.yielded = t.yielded || t.denied || byUser
	t.turn, t.asked, t.stopKey, t.denied = false, false, false, false
}

// Hook takes a call of `mullion hook` and returns what it means.
func (t *Tracker) Hook(name string, payload []byte) Event {
	call := parseDocument(payload)
	event, turnID := t.profile.event(name, call), call.text(t.profile.Hooks.Turn)
	t.resuming = t.resuming && event.Kind == Ignored
	switch event.Kind {
	case PromptSubmitted:
		t.turn, t.asked, t.stopKey, t.denied, t.yielded = true, false, false, false, false
		t.turnID, t.prompt, t.lastHook, t.cleared = turnID, event.Prompt, name, false
		event.Prompt = t.profile.Input.restore(event.Prompt)
	case TurnStarted:
		t.turn, t.turnID, t.lastHook = true, turnID, name
	case TurnEnded, TurnFailed, Interrupted:
		if t.turn && turnID != "" && turnID != t.turnID {
			return Event{}
		}
		t.endTurn(event.Kind == Interrupted)
		t.lastHook = name
		if event.Kind == TurnEnded && event.Answer == "" {
			event.Answer = t.transcribedAnswer(event.Session, call)
		}
	case Asked:
		t.asked = true
	case Answered, Denied:
		t.asked, t.denied = false, t.denied || event.Kind == Denied
	case SessionStarted, SessionResumed:
		t.cleared = false
	case Ignored:
	}
	return event
}

func (t *Tracker) transcribedAnswer(session string, call document) string {
	vars := variables{"config": t.config, "session": session}
	for field := range call {
		vars["hook."+field] = call.text(field)
	}
	return t.profile.Hooks.Transcript.lastAnswer(vars, t.prompt)
}

// Keys takes input from the user.
func (t *Tracker) Keys(input []byte) {
	for _, key := range splitKeys(input) {
		stops := key == escapeKey || key == ctrlCKey
		inTurn := t.turn || t.state == Busy
		switch {
		case t.state == Blocked && inTurn && (stops || slices.Contains(t.seen.refusals, key)):
			t.stopKey, t.denied, t.asked = true, true, false
		case t.state == Busy && stops:
			t.stopKey = true
		case t.state == Idle && key == enterKey && t.seen.box == BoxFilled && !t.profile.ConfirmsPrompts():
			t.stopKey, t.yielded = false, false
		}
	}
}

// Assess gives the verdict for the current screen. Call it after each signal and each change of the screen.
func (t *Tracker) Assess(view screen.View) Verdict {
	if t.profile.Plain() {
		return Verdict{State: Running, Box: BoxNone, Why: "it is a plain terminal"}
	}
	if titled := t.profile.Status.inTitle(view.Title); titled != t.titled {
		t.titled = titled
		t.setStatus(titled, "the title")
	}
	seen := t.profile.Screen.read(view)
	if seen.box != BoxNone && t.seen.box == BoxNone {
		t.asked = false // the dialog has gone, and not every CLI has a hook for that
	}
	t.seen = seen
	t.started = t.started || seen.box != BoxNone

	verdict := Verdict{Box: seen.box, BoxText: seen.boxText}
	verdict.State, verdict.Why = t.judge()
	verdict.UsersTurn = t.yielded || verdict.State == Idle && (t.stopKey || t.denied)
	t.state = verdict.State

	if rules := t.profile.Status; rules.Named.matches(view.Title) {
		t.named, t.cleared = true, false
	} else if t.named && t.state == Idle && rules.Cleared.matches(view.Title) {
		t.named, t.cleared = false, true
	}
	verdict.Cleared = t.cleared
	return verdict
}

func (t *Tracker) judge() (State, string) {
	reported := fmt.Sprintf("%s says %s", t.statusFrom, t.status)
	switch {
	case t.status == statusBlocked:
		return Blocked, reported
	case len(t.blockers) > 0:
		return Blocked, fmt.Sprintf("OSC 7501 says that %q is blocked", sortedKeys(t.blockers)[0])
	case t.seen.dialog != "":
		return Blocked, "the screen shows " + t.seen.dialog
	case t.asked:
		return Blocked, "a hook told of a question for the user"
	case t.status == statusWorking && (t.turn || !t.background):
		return Busy, reported
	case t.seen.busy != "":
		return Busy, "the screen shows " + t.seen.busy
	case t.turn && (!t.stopKey || t.seen.box == BoxNone):
		return Busy, "hook " + t.lastHook + " began a turn, and nothing has ended it"
	case t.seen.cover != "":
		return Unknown, "the screen shows " + t.seen.cover
	case t.resuming:
		return Starting, "no hook has said yet that its conversation is loaded"
	case !t.started:
		return Starting, "its input box has not appeared yet"
	case t.seen.box == BoxNone:
		return Unknown, "no rule knows this screen: the input box is not on it, or does not have the cursor"
	case t.turn:
		return Idle, "the user stopped the turn, and the input box is back"
	case t.status == statusWorking:
		return Idle, "the turn has ended; only background processes run"
	case t.status != statusNone:
		return Idle, reported + ", and the input box is on screen"
	case t.profile.Status.OSC && t.statusFrom != "":
		return Unknown, "it has withdrawn its OSC 7501 status"
	case t.profile.Status.OSC:
		return Starting, "it has not reported its status by OSC 7501"
	case t.lastHook != "":
		return Idle, "hook " + t.lastHook + " ended the turn, and the input box is on screen"
	}
	return Idle, "no turn has begun, and the input box is on screen"
}
