package agent

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
)

// hookRules give meaning to a CLI's hook calls.
type hookRules struct {
	Session string `json:"session"` // where payloads hold the conversation's id
	Mode    string `json:"mode"`    // and the permission mode
	// Turn is where they hold the turn's id, for a CLI whose calls can arrive after the next turn began.
	Turn   string     `json:"turn"`
	Events []hookRule `json:"events"` // the first that fits applies

	// AwaitResume is for a CLI that takes a prompt before it has loaded the conversation that it
	// resumes. It is then starting until its first hook.
	AwaitResume bool           `json:"awaitResume"`
	Transcript  transcriptRule `json:"transcript"`
}

type hookRule struct {
	On    string             `json:"on"`
	When  map[string]pattern `json:"when"`
	Means Kind               `json:"means"`
	Text  string             `json:"text"` // where the payload holds the prompt or the answer
}

func (r hookRules) check() error {
	kinds := []Kind{Ignored, SessionStarted, SessionResumed, PromptSubmitted, TurnStarted, TurnEnded, TurnFailed, Interrupted, Asked, Answered, Denied}
	for _, rule := range r.Events {
		if !slices.Contains(kinds, rule.Means) {
			return fmt.Errorf("hook %s means %q: use one of %q", rule.On, rule.Means, kinds)
		}
	}
	return nil
}

// event interprets a hook call.
func (p *Profile) event(name string, call document) Event {
	at := slices.IndexFunc(p.Hooks.Events, func(rule hookRule) bool { return rule.On == name && call.matchesAll(rule.When) })
	if at < 0 || p.Hooks.Events[at].Means == Ignored {
		return Event{}
	}
	rule := p.Hooks.Events[at]
	event := Event{Kind: rule.Means, Session: call.text(p.Hooks.Session)}
	if rule.Means == PromptSubmitted {
		event.Prompt = call.text(rule.Text)
	} else {
		event.Answer = call.text(rule.Text)
	}
	if name := call.text(p.Hooks.Mode); name != "" {
		mode, _ := p.Permissions.loosest(func(m modeRule) bool { return m.Reported.matches(name) })
		event.Rank = mode.Rank
	}
	return event
}

// A status is a CLI's own word for its state, as in OSC 7501.
type status string

const (
	statusNone    status = ""
	statusIdle    status = "idle" // at rest without having finished a turn
	statusWorking status = "working"
	statusBlocked status = "blocked"
	statusDone    status = "done"
	statusError   status = "error"
)

func (s status) active() bool { return s == statusWorking || s == statusBlocked }

func (s status) resting() bool { return s == statusIdle || s == statusDone || s == statusError }

// statusRules say where a CLI reports its status.
type statusRules struct {
	// OSC says that the CLI sends OSC 7501, and is still starting until it has.
	OSC bool `json:"osc"`
	// Background matches the message of a "working" report that is only about processes left running.
	Background pattern `json:"background"`
	// Titles read the status from the terminal's title.
	Titles map[status]pattern `json:"titles"`
	// Named and Cleared match the title during a conversation and after /clear, for a CLI that has no
	// hook for that.
	Named   pattern `json:"named"`
	Cleared pattern `json:"cleared"`
}

func (r statusRules) check() error {
	for s := range r.Titles {
		if !s.active() && !s.resting() {
			return fmt.Errorf(`"status.titles" has %q: use idle, working, blocked, done or error`, s)
		}
	}
	return nil
}

func (r statusRules) inTitle(title string) status {
	for _, s := range []status{statusBlocked, statusWorking, statusError, statusDone, statusIdle} {
		if r.Titles[s].matches(title) {
			return s
		}
	}
	return statusNone
}

// A report is an OSC 7501 payload, such as state=blocked:app=codex:id=startup/trust:msg=BASE64.
type report struct {
	status  status
	child   string // set when it is about a dialog or task, and not the agent itself
	message string
}

func parseReport(payload string) report {
	var r report
	for field := range strings.SplitSeq(payload, ":") {
		switch key, value, _ := strings.Cut(field, "="); key {
		case "state":
			r.status = status(value)
		case "id":
			r.child = value
		case "msg":
			message, _ := base64.StdEncoding.DecodeString(value)
			r.message = string(message)
		}
	}
	return r
}
