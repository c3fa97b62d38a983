package mail

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"mullion/panes/agent"
	"mullion/panes/screen"
)

func TestRefusalNamesTheObstacleAndTheWayOut(t *testing.T) {
	for why, verdict := range map[string]agent.Verdict{
		whyStarting:  {State: agent.Starting, Box: agent.BoxEmpty},
		whyBusy:      {State: agent.Busy, Box: agent.BoxEmpty},
		whyBlocked:   {State: agent.Blocked, Box: agent.BoxEmpty},
		whyUnknown:   {State: agent.Idle, Box: agent.BoxNone},
		whyDraft:     {State: agent.Idle, Box: agent.BoxFilled},
		whyUsersTurn: {State: agent.Idle, Box: agent.BoxEmpty, UsersTurn: true},
	} {
		inLab(t, func(l *lab) {
			l.rex.do(func() { l.rex.verdict = verdict })
			l.send("now", false, Refused, why+". Send it with queue")
			l.send("later", true, Queued, why)
			pass(time.Hour)
			l.expectKeys(l.rex)
			if got := l.rex.Backlog(); got != (Backlog{Waiting: 1, Why: why}) {
				l.Errorf("the backlog is %+v", got)
			}
		})
	}
}

func TestAgentWithoutBracketedPasteIsNotTypedInto(t *testing.T) {
	inLab(t, func(l *lab) {
		l.rex.Observe(screen.View{}, l.rex.verdict)
		l.send("each line would be a prompt", false, Refused, whyNoPaste)
	})
}

func TestMessageWaitsForTheUserToStopTyping(t *testing.T) {
	inLab(t, func(l *lab) {
		l.rex.press("\x15")
		start := time.Now()
		l.send("soon", false, Delivered, "")
		if took := time.Since(start); took != typingPause {
			l.Errorf("it waited %v", took)
		}

		l.rex.finish("")
		l.rex.press("my prompt")
		l.rex.press("\r")
		next := l.send("no pause after a submitted prompt", true, Queued, whyBusy)
		l.rex.finish("")
		l.expectStatus(next, Delivered, "")
	})
}

func TestUsersTurnOutlastsRestartsAndTheirMessageGoesFirst(t *testing.T) {
	inLab(t, func(l *lab) {
		l.rex.become(agent.Busy)
		held := l.send("from Vex", true, Queued, whyBusy)
		l.rex.interrupt()
		l.rex.restart()
		pass(time.Minute)
		l.expectStatus(held, Queued, whyUsersTurn)
		l.crash()
		l.expectStatus(held, Queued, whyUsersTurn)
		l.post(l.rex, Post{Text: "from the user"}, Delivered, "")
		l.rex.finish("")
		l.expectKeys(l.rex, "from the user", "\r", "from Vex", "\r")
	})
}

func TestReleaseCoversOneInterrupt(t *testing.T) {
	for _, hookless := range []bool{false, true} {
		inLab(t, func(l *lab) {
			l.rex.do(func() { l.rex.hookless, l.rex.verdict.State = hookless, agent.Busy })
			l.send("first", true, Queued, "")
			second := l.send("second", true, Queued, "")
			l.rex.interrupt()
			l.rex.Release()
			pass(typingPause)
			l.rex.interrupt()
			pass(time.Minute)
			l.expectKeys(l.rex, "first", "\r")
			l.expectStatus(second, Queued, whyUsersTurn)
		})
	}
}

func TestFirstTaskWaitsForOurToolsOrARelease(t *testing.T) {
	for _, goAhead := range []func(*Box){(*Box).Connected, (*Box).Release} {
		inLab(t, func(l *lab) {
			l.rex.Connected()
			l.rex.restart() // the last process's connection does not count
			l.post(l.rex, Post{Text: "task", FirstTask: true}, Queued, whyNoTools)
			l.send("follow-up", true, Queued, whyBehind)
			goAhead(l.rex.Box)
			l.expectKeys(l.rex, "task", "\r")
		})
	}
}

func TestOrderSurvivesACrash(t *testing.T) {
	inLab(t, func(l *lab) {
		l.rex.Stopped()
		var want []string
		for text := range strings.FieldsSeq("a b c d e f g h") {
			l.send(text, true, Queued, whyExited)
			want = append(want, text, "\r")
		}
		l.crash()
		for range want {
			l.rex.finish("")
		}
		l.expectKeys(l.rex, want...)
	})
}

func TestReplyCannotGoAstray(t *testing.T) {
	inLab(t, func(l *lab) {
		l.rex.become(agent.Busy)
		l.send("renamed", true, Queued, "")
		l.send("closed", true, Queued, "")
		l.vex.Rename("Wren")
		l.rex.finish("")
		l.vex.Close()
		l.rex.finish("")
		keys := l.rex.typed()
		if !strings.Contains(keys[0], "[message from Wren, pane 2]\nrenamed") || !strings.Contains(keys[2], "Do not reply.)\nclosed") {
			l.Errorf("Rex was sent %q", keys)
		}
	})
}

func TestMessageBeingTypedCannotBeWithdrawn(t *testing.T) {
	inLab(t, func(l *lab) {
		receipt := l.launch("under way")
		if err := l.Withdraw("w", receipt.ID); err == nil || !strings.Contains(err.Error(), "too late") {
			l.Errorf("withdrawing gave %v", err)
		}
		if err := l.Withdraw("another workspace", receipt.ID); err == nil || !strings.Contains(err.Error(), "no message") {
			l.Errorf("withdrawing from elsewhere gave %v", err)
		}
		pass(confirmLimit)
		if err := l.Withdraw("w", receipt.ID); err != nil {
			l.Fatal(err)
		}
		l.rex.catchUp()
		l.expectKeys(l.rex, "under way") // once dismissed, it is never submitted
	})
}

func TestSubscribersHearOfEachOutcomeAndBacklog(t *testing.T) {
	inLab(t, func(l *lab) {
		var outcomes []string
		var last Backlog
		l.Subscribe(func(c Change) {
			if c.Message != nil {
				outcomes = append(outcomes, string(c.Message.Status))
			}
			if c.Pane == l.rex.Party().Pane {
				last = l.rex.Backlog()
			}
		})
		l.rex.become(agent.Busy)
		l.send("now", false, Refused, "")
		l.send("later", true, Queued, "")
		l.rex.become(agent.Blocked)
		if last.Why != whyBlocked {
			l.Errorf("the last backlog heard of is %+v", last)
		}
		l.rex.finish("")
		synctest.Wait()
		if got := strings.Join(outcomes, " "); got != "refused queued delivered" || last != (Backlog{}) {
			l.Errorf("heard of %q, and last of %+v", got, last)
		}
	})
}
