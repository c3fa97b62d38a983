package mail

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"mullion/panes/agent"
)

// A waiting is a wait under way.
type waiting struct {
	*lab
	ended chan Result
}

func (l *lab) wait(waiter, target *puppet) waiting {
	w := waiting{l, make(chan Result, 1)}
	go func() {
		result, err := target.Wait(l.Context(), waiter.Party())
		if err != nil {
			result = Result{Outcome: "error", Reason: err.Error()}
		}
		w.ended <- result
	}()
	synctest.Wait()
	return w
}

func (w waiting) expect(outcome Outcome, text string) {
	w.Helper()
	synctest.Wait()
	got := Result{Outcome: Working}
	if len(w.ended) > 0 {
		got = <-w.ended
	}
	if got.Outcome != outcome || !strings.Contains(got.Reason+got.Answer, text) {
		w.Fatalf("the wait gave %+v, want %s with %q", got, outcome, text)
	}
}

func TestWaitGivesTheAnswerToTheWaitersOwnWork(t *testing.T) {
	inLab(t, func(l *lab) {
		l.rex.become(agent.Busy)
		l.send("mine", true, Queued, "")
		l.post(l.rex, Post{Text: "the user's", Queue: true}, Queued, "")
		w := l.wait(l.vex, l.rex)
		l.rex.finish("earlier work")
		w.expect(Working, "")
		l.rex.finish("for Vex")
		w.expect(Finished, "for Vex")

		w = l.wait(l.vex, l.rex) // with nothing of its own left, for whatever the agent does
		w.expect(Working, "")
		l.rex.finish("for the user")
		w.expect(Finished, "for the user")
	})
}

func TestAnswerKeepsUntilItIsCollected(t *testing.T) {
	inLab(t, func(l *lab) {
		l.send("mine", false, Delivered, "")
		ctx, cancel := context.WithTimeout(l.Context(), time.Minute)
		defer cancel()
		if got, _ := l.rex.Wait(ctx, l.vex.Party()); got != (Result{Outcome: Working, Reason: whyBusy}) {
			l.Errorf("a wait that ran out gave %+v", got)
		}
		l.rex.finish("for Vex")
		l.rex.become(agent.Busy)
		l.rex.finish("of a turn that it began by itself")
		l.wait(l.vex, l.rex).expect(Finished, "for Vex")
	})
}

func TestWaitEndsEarly(t *testing.T) {
	for name, c := range map[string]struct {
		happen  func(*puppet)
		outcome Outcome
		text    string
	}{
		"dialog":    {func(p *puppet) { p.become(agent.Blocked) }, Blocked, "dialog"},
		"interrupt": {(*puppet).interrupt, Blocked, "interrupted"},
		"restart":   {(*puppet).restart, Gone, "middle of its turn"},
		"close":     {func(p *puppet) { p.Close() }, Gone, ""},
		"error": {func(p *puppet) {
			p.Hook(agent.Event{Kind: agent.TurnFailed, Answer: "rate limit"}, agent.Verdict{State: agent.Idle})
		}, Failed, "rate limit"},
	} {
		t.Run(name, func(t *testing.T) {
			inLab(t, func(l *lab) {
				l.send("job", false, Delivered, "")
				w := l.wait(l.vex, l.rex)
				c.happen(l.rex)
				w.expect(c.outcome, c.text)
			})
		})
	}
}

func TestWorkGoesOnAfterTheUserRedirectsIt(t *testing.T) {
	inLab(t, func(l *lab) {
		l.send("job", false, Delivered, "")
		l.rex.interrupt()
		l.rex.press("not like that")
		l.rex.press("\r")
		w := l.wait(l.vex, l.rex)
		l.rex.finish("like this")
		w.expect(Finished, "like this")
	})
}

func TestWaitAllowsForAnAnswerThatFollowsIdle(t *testing.T) {
	inLab(t, func(l *lab) {
		l.send("job", false, Delivered, "")
		w := l.wait(l.vex, l.rex)
		l.rex.become(agent.Idle)
		l.rex.finish("late")
		w.expect(Finished, "late")

		l.send("no answer comes", false, Delivered, "")
		w = l.wait(l.vex, l.rex)
		l.rex.become(agent.Idle)
		pass(answerGrace)
		w.expect(Finished, "")
	})
}

func TestWaiterHearsOfAFailureOnce(t *testing.T) {
	inLab(t, func(l *lab) {
		l.rex.become(agent.Busy)
		l.vex.become(agent.Busy)
		receipt := l.send("job", true, Queued, "")
		w := l.wait(l.vex, l.rex)
		if err := l.Withdraw("w", receipt.ID); err != nil {
			l.Fatal(err)
		}
		w.expect(Undelivered, "the user withdrew it")
		l.vex.finish("")
		l.expectKeys(l.vex)
	})
}

func TestCircleOfWaitsIsRefused(t *testing.T) {
	inLab(t, func(l *lab) {
		wren := l.pane(3, "Wren")
		for _, p := range []*puppet{l.rex, l.vex, wren} {
			p.become(agent.Busy)
		}
		l.wait(l.rex, l.rex).expect("error", "itself")
		first := l.wait(l.vex, l.rex)
		l.wait(l.rex, wren)
		l.wait(wren, l.vex).expect("error", "Vex is waiting for you")
		l.rex.become(agent.Blocked)
		first.expect(Blocked, "")
		l.wait(wren, l.vex).expect(Working, "")
	})
}
