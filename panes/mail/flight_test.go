package mail

import (
	"errors"
	"testing"
	"time"

	"mullion/panes/agent"
)

// launch queues a message and has its paste written to an agent that does not read it yet.
func (l *lab) launch(text string) Receipt {
	l.Helper()
	l.rex.do(func() { l.rex.verdict.State, l.rex.stalled = agent.Busy, true })
	receipt := l.send(text, true, Queued, "busy")
	l.rex.become(agent.Idle)
	return receipt
}

func (p *puppet) catchUp() { p.do(func() { p.stalled = false }) }

func TestDeliveryWaitsOnlyForTheProfilesGap(t *testing.T) {
	for _, gap := range []time.Duration{0, 150 * time.Millisecond} {
		inLab(t, func(l *lab) {
			l.rex.do(func() { l.rex.gap = gap })
			start := time.Now()
			l.send("see @file", false, Delivered, "")
			if took := time.Since(start); took != gap {
				l.Errorf("delivery took %v on the fake clock, want %v", took, gap)
			}
			l.expectKeys(l.rex, `see \@file`, "\r")
		})
	}
}

func TestGapCountsFromWhenThePasteShows(t *testing.T) {
	inLab(t, func(l *lab) {
		l.rex.do(func() { l.rex.gap = 150 * time.Millisecond })
		l.launch("slow")
		pass(time.Second)
		l.rex.catchUp()
		pass(149 * time.Millisecond)
		l.expectKeys(l.rex, "slow")
		pass(time.Millisecond)
		l.expectKeys(l.rex, "slow", "\r")
	})
}

func TestWhatChangesWhileTheIntentIsStoredStopsThePaste(t *testing.T) {
	for name, change := range map[string]func(*puppet){
		"a dialog":     func(p *puppet) { p.verdict.State = agent.Blocked },
		"a draft":      func(p *puppet) { p.show("half") },
		"an interrupt": func(p *puppet) { p.verdict.UsersTurn = true },
		"a key":        func(p *puppet) { p.Keys([]byte("h")) },
	} {
		t.Run(name, func(t *testing.T) {
			inLab(t, func(l *lab) {
				l.disk.onPut = func(Record) {
					l.disk.onPut = nil
					l.rex.mu.Lock()
					defer l.rex.mu.Unlock()
					change(l.rex) // and the mailbox has not been told of the screen yet
				}
				receipt := l.send("later", true, Queued, "")
				l.expectKeys(l.rex)
				l.crash()
				l.expectStatus(receipt, Delivered, "")
			})
		})
	}
}

func TestFloodedTerminalIsTriedOncePerSighting(t *testing.T) {
	inLab(t, func(l *lab) {
		l.rex.do(func() { l.rex.flooding = true })
		receipt := l.send("later", true, Queued, whyRedrawing)
		l.rex.do(func() {
			if l.rex.flooding = false; l.rex.attempts != 1 {
				l.Errorf("%d attempts", l.rex.attempts)
			}
		})
		l.expectStatus(receipt, Delivered, "")
	})
}

func TestUsersKeysWaitForTheSubmission(t *testing.T) {
	inLab(t, func(l *lab) {
		receipt := l.launch("first")
		l.rex.press("mine")
		l.rex.catchUp()
		l.expectKeys(l.rex, "first", "\r", "mine")
		l.expectStatus(receipt, Delivered, "")
	})
}

func TestPasteThatTheUserHasTouchedIsTheirs(t *testing.T) {
	inLab(t, func(l *lab) {
		receipt := l.launch("first")
		l.rex.press(" ") // changes nothing that the box shows
		pass(holdLimit)
		l.expectKeys(l.rex, "first", " ")
		l.rex.catchUp()
		pass(time.Minute)
		l.expectKeys(l.rex, "first", " ")
		l.expectStatus(receipt, Unconfirmed, "Enter was not pressed")
		l.rex.press("\r")
		l.expectStatus(receipt, Delivered, "")
	})
}

func TestDialogAfterThePasteGetsOnlyTheUsersKeys(t *testing.T) {
	for _, denied := range []bool{false, true} {
		inLab(t, func(l *lab) {
			l.rex.do(func() { l.rex.gap = time.Second })
			receipt := l.launch("first")
			l.rex.catchUp()
			l.rex.become(agent.Blocked)
			l.expectStatus(receipt, Unconfirmed, "a dialog opened")
			l.rex.press("1")
			l.expectKeys(l.rex, "first", "1")
			l.rex.do(func() { l.rex.verdict.State, l.rex.verdict.UsersTurn = agent.Idle, denied })
			pass(time.Minute)
			if denied {
				l.expectKeys(l.rex, "first", "1")
				l.rex.Release()
				pass(time.Minute)
			}
			l.expectKeys(l.rex, "first", "1", "\r")
			l.expectStatus(receipt, Delivered, "")
			l.expectKeys(l.vex)
		})
	}
}

func TestPasteThatADialogSwallowedIsReportedAndNotRepeated(t *testing.T) {
	inLab(t, func(l *lab) {
		lost := l.launch("lost")
		l.rex.become(agent.Blocked)
		l.rex.catchUp()
		l.send("next", true, Queued, "dialog")
		l.rex.press("1")
		l.rex.become(agent.Idle)
		pass(typingPause)
		l.expectKeys(l.rex, "lost", "1", "next", "\r")
		l.expectKeys(l.vex, `Your message `+lost.ID+` to Rex, pane 1 ("lost") may not have been delivered: a dialog opened after the paste, so Enter was not pressed.`, "\r")
	})
}

func TestSecondPasteNeverJoinsOneThatIsUnread(t *testing.T) {
	for _, detour := range []agent.State{agent.Idle, agent.Busy, agent.Blocked, agent.Unknown} {
		inLab(t, func(l *lab) {
			first := l.launch("first")
			l.send("second", true, Queued, whyBehind)
			l.rex.become(detour)
			l.rex.become(agent.Idle)
			l.rex.Release()
			pass(confirmLimit - time.Second)
			l.expectKeys(l.rex, "first")
			l.rex.catchUp()
			l.expectStatus(first, Delivered, "")
			l.rex.finish("")
			l.expectKeys(l.rex, "first", "\r", "second", "\r")
		})
	}
}

func TestAgentThatNeverReactsHoldsItsMailUntilReleased(t *testing.T) {
	inLab(t, func(l *lab) {
		l.rex.do(func() { l.rex.stalled = true })
		l.send("lost", false, Unconfirmed, "has not shown")
		pass(time.Hour)
		l.send("next", true, Queued, whyUnanswered)
		l.rex.do(func() { l.rex.stalled, l.rex.unread = false, nil })
		l.rex.Release()
		l.expectKeys(l.rex, "lost", "next", "\r")
	})
}

func TestEnterIsRepeatedOnlyAfterANewline(t *testing.T) {
	inLab(t, func(l *lab) {
		l.rex.do(func() { l.rex.newlines = 2 })
		l.send("newline", false, Delivered, "")
		l.rex.finish("")

		l.rex.do(func() { l.rex.gap = time.Second })
		receipt := l.launch("unread")
		l.rex.catchUp()
		l.rex.do(func() { l.rex.stalled = true })
		pass(time.Minute)
		l.expectStatus(receipt, Unconfirmed, "has not confirmed")
		l.expectKeys(l.rex, "newline", "\r", "\r", "\r", "unread", "\r")
		l.rex.catchUp()
		l.expectStatus(receipt, Delivered, "")
	})
}

func TestOnlyTheHookConfirmsWhereThereIsOne(t *testing.T) {
	inLab(t, func(l *lab) {
		l.rex.do(func() { l.rex.mute = true })
		receipt := l.send("unheard", false, Unconfirmed, "has not confirmed")
		l.rex.do(func() {
			l.rex.Hook(agent.Event{Kind: agent.PromptSubmitted, Prompt: "another " + receipt.ID}, l.rex.verdict)
		})
		l.expectStatus(receipt, Unconfirmed, "")

		l.rex.do(func() { l.rex.hookless, l.rex.verdict.State = true, agent.Idle })
		l.send("seen to start a turn", false, Delivered, "")
	})
}

func TestCrashNeverTypesAMessageTwice(t *testing.T) {
	inLab(t, func(l *lab) {
		typed := l.launch("typed")
		l.send("waiting", true, Queued, "")
		l.crash()
		l.expectStatus(typed, Unconfirmed, "Mullion stopped")
		l.expectKeys(l.rex, "waiting", "\r")
		if notices := l.vex.typed(); len(notices) != 2 {
			l.Errorf("the sender was sent %q", notices)
		}

		l.crash()
		l.expectKeys(l.rex)
		l.expectKeys(l.vex)
		if m, err := l.Get("w", typed.ID); err != nil || m.Text != "typed" {
			l.Fatalf("the unconfirmed message is %+v, %v", m, err)
		}
		if err := l.Withdraw("w", typed.ID); err != nil {
			l.Fatal(err)
		}
		if left, _ := l.disk.All(); len(left) > 0 {
			l.Errorf("the store still has %+v", left)
		}
	})
}

func TestRestartInMidFlightLeavesTheNewProcessAlone(t *testing.T) {
	inLab(t, func(l *lab) {
		receipt := l.launch("first")
		l.rex.restart()
		l.rex.catchUp()
		l.expectStatus(receipt, Unconfirmed, "the agent ended")
		l.send("second", false, Delivered, "")
		l.expectKeys(l.rex, "first", "second", "\r")
	})
}

func TestNothingIsTypedOrPromisedThatCannotBeStored(t *testing.T) {
	inLab(t, func(l *lab) {
		l.rex.become(agent.Busy)
		kept := l.send("kept", true, Queued, "")
		l.disk.fail(errors.New("disk full"))
		l.send("not kept", true, Refused, "disk full")
		l.rex.finish("")
		l.expectStatus(kept, Queued, "disk full")
		l.expectKeys(l.rex)
		l.disk.fail(nil)
		l.rex.become(agent.Idle)
		l.expectKeys(l.rex, "kept", "\r")
	})
}

type brokenDialect struct{ Dialect }

func (brokenDialect) Inert(string) string { panic("a fault in a profile") }

func TestPanicInADeliveryLosesNothing(t *testing.T) {
	inLab(t, func(l *lab) {
		l.rex.do(func() { l.rex.Started(l.rex, brokenDialect{l.rex}) })
		l.send("kept", true, Queued, "Mullion failed")
		l.rex.press("x")
		l.rex.restart()
		pass(typingPause)
		l.expectKeys(l.rex, "x", "kept", "\r")
	})
}

func TestPanicInASubscriberStopsNoMail(t *testing.T) {
	inLab(t, func(l *lab) {
		l.Subscribe(func(Change) { panic("a fault in a view") })
		l.send("hello", false, Delivered, "")
		if stored, _ := l.disk.All(); len(stored) > 0 {
			l.Errorf("the delivered message is still stored: %v", stored)
		}
	})
}
