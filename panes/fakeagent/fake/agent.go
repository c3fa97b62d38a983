package main

import (
	"encoding/base64"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"time"

	"mullion/panes/fakeagent"
)

var sender = regexp.MustCompile(`^\[message from .*, pane (\d+)\]`)

type agent struct {
	log     *os.File
	session string
	bridge  io.WriteCloser
	chaos   *rand.Rand

	mu         sync.Mutex
	status     string // for OSC 7501
	transcript []string
	box, shown string // the input, and how the box shows it
	ghost      string
	turns      int
	inTurn     bool
	armed      map[fakeagent.Order]bool

	dialog string
	// Each dialog is drawn with a query. The terminal's answer marks the moment at which it had read that dialog.
	queries, answers int
	newDialog        bool
}

// do makes a change and draws the result.
func (a *agent) do(change func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	change()
	a.draw()
}

func (a *agent) start() {
	a.record(fakeagent.Started, *resume)
	if *seed != 0 {
		a.chaos = rand.New(rand.NewPCG(*seed, 0))
		go a.misbehave()
	}
	if *trust {
		a.open("Trust this folder?", "blocked")
		return
	}
	a.status = "idle"
	a.connect()
}

func (a *agent) obey(order fakeagent.Order) {
	switch order {
	case fakeagent.Finish:
		a.finish()
	case fakeagent.Work:
		a.inTurn, a.status = true, "working"
	case fakeagent.Ask:
		a.inTurn = true
		a.open("Allow this command?", "blocked")
	case fakeagent.Mystery:
		a.open("Shall we?", a.status)
	case fakeagent.Suggest:
		a.ghost = "try asking for a review"
	default:
		a.armed[order] = true
	}
}

// fires reports whether an order was waiting for this moment.
func (a *agent) fires(order fakeagent.Order) bool {
	armed := a.armed[order]
	delete(a.armed, order)
	return armed
}

func (a *agent) open(dialog, status string) { a.dialog, a.status, a.newDialog = dialog, status, true }

func (a *agent) answer(approved bool) {
	a.dialog = ""
	switch {
	case a.bridge == nil:
		a.status = "idle"
		a.connect()
	case a.inTurn && approved:
		a.finish()
	case a.inTurn:
		a.inTurn, a.status = false, "idle"
	}
}

func (a *agent) submit() {
	prompt := a.box
	a.box, a.shown, a.ghost, a.inTurn, a.status = "", "", "", true, "working"
	a.record(fakeagent.Submitted, prompt)
	a.transcript = append(a.transcript, strings.Split(prompt, "\n")...)
	a.hook("prompt", prompt)
	a.draw()
	if from := sender.FindStringSubmatch(prompt); from != nil && *reply {
		go func() { _ = exec.Command(*mullion, "pane", "send", from[1], "and you?", "--queue").Run() }()
	}
	switch {
	case strings.Contains(prompt, "HOLD"):
	case strings.Contains(prompt, "ASK"):
		a.obey(fakeagent.Ask)
	case strings.Contains(prompt, "FAIL"):
		a.inTurn, a.status = false, "error"
	case strings.Contains(prompt, "BACKGROUND"):
		a.finish()
		a.status = "working:msg=" + base64.StdEncoding.EncodeToString([]byte("1 shell still running"))
	case a.chaos == nil || a.chaos.IntN(8) > 0:
		a.finish()
	}
}

func (a *agent) finish() {
	a.turns++
	answer := fmt.Sprint("answer ", a.turns)
	a.transcript = append(a.transcript, answer)
	a.hook("stop", answer)
	a.dialog, a.inTurn, a.status = "", false, "done"
}

// misbehave changes state at moments that have nothing to do with what the terminal is doing.
func (a *agent) misbehave() {
	orders := []fakeagent.Order{fakeagent.Work, fakeagent.Ask, fakeagent.Mystery, fakeagent.Suggest, fakeagent.AskOnPaste, fakeagent.NewlineOnEnter}
	for pause := time.Duration(0); ; time.Sleep(pause) {
		a.do(func() {
			pause = time.Duration(a.chaos.IntN(40)) * time.Millisecond
			switch roll := a.chaos.IntN(600); {
			case a.dialog != "" || a.inTurn:
				a.answer(true)
			case roll == 0:
				a.obey(fakeagent.StallOnPaste)
			case roll < 60:
				a.obey(orders[roll%len(orders)])
			}
		})
	}
}
