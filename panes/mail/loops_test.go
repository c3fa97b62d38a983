package mail

import (
	"testing"
	"time"

	"mullion/panes/agent"
)

// exchange delivers messages between Vex and Rex, in turns.
func (l *lab) exchange(messages int, apart time.Duration) {
	l.Helper()
	from, to := l.vex, l.rex
	for range messages {
		pass(apart)
		l.post(to, Post{From: from.Party(), Text: "and you?"}, Delivered, "")
		to.finish("")
		from, to = to, from
	}
}

func TestPairPauseHoldsOnlyThatPairUntilLifted(t *testing.T) {
	inLab(t, func(l *lab) {
		l.exchange(12, time.Second)
		held := l.send("thirteenth", true, Queued, "paused after 12 in a minute")
		l.post(l.vex, Post{From: l.rex.Party(), Text: "back"}, Refused, "paused")
		for _, from := range []Party{l.pane(3, "Wren").Party(), {}} {
			l.post(l.rex, Post{From: from, Text: "from another"}, Delivered, "")
			l.rex.finish("")
		}
		pass(time.Hour)
		l.expectStatus(held, Queued, "paused")
		l.vex.Release()
		l.expectStatus(held, Delivered, "")
		if left := l.Pauses("w"); len(left) > 0 {
			l.Errorf("still paused: %+v", left)
		}
	})
}

func TestSlowLoopPausesUntilTheUserActs(t *testing.T) {
	for _, act := range []func(*lab){
		func(l *lab) { l.vex.press("x") },
		func(l *lab) { l.UserActed("w") },
		func(l *lab) { l.LiftPauses("w") },
	} {
		inLab(t, func(l *lab) {
			l.exchange(50, 5*time.Second)
			pass(time.Minute)
			held := l.send("one more", true, Queued, "paused after 50")
			l.UserActed("another workspace")
			l.expectStatus(held, Queued, "paused")
			act(l)
			l.expectStatus(held, Delivered, "")
		})
	}
}

func TestOnlyTypedMessagesCountTowardTheLimitsOfTheMoment(t *testing.T) {
	inLab(t, func(l *lab) {
		l.limits.PairPerMinute = 2
		l.rex.become(agent.Busy)
		for range 5 {
			l.send("refused", false, Refused, whyBusy)
		}
		l.rex.finish("")
		l.exchange(2, 0)
		l.send("third", false, Refused, "paused after 2")
	})
}
