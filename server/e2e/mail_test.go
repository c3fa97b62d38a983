package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"mullion/panes/agent"
	"mullion/panes/fakeagent"
	"mullion/panes/mail"
	"mullion/panes/proc/proctest"
	"mullion/server/api"
	"mullion/server/servertest"
)

// A pair is two fake agents. Vex sends, and Rex receives.
type pair struct {
	*servertest.Daemon
	rex, vex servertest.Agent
	asVex    *servertest.MCP
}

func newPair(t *testing.T) pair {
	t.Parallel()
	d := servertest.Start(t)
	p := pair{Daemon: d, rex: d.Fake(), vex: d.Fake()}
	p.asVex = d.MCP(p.vex.Pane)
	return p
}

// send has Vex message Rex, and checks the outcome.
func (p pair) send(text string, queue bool, want mail.Status, because string) (receipt api.Receipt) {
	p.T.Helper()
	answer, refusal := p.asVex.Try("send_prompt", servertest.Args{"to": 1, "message": text, "queue": queue})
	if refusal != nil {
		answer = refusal.Error()
	}
	err := json.Unmarshal([]byte(answer), &receipt)
	if err != nil || receipt.Status != want || !strings.Contains(receipt.Reason, because) || (refusal != nil) != (want == mail.Refused) {
		p.T.Fatalf("send_prompt answered %s; want %s because of %q", answer, want, because)
	}
	return receipt
}

func messageIn(d *servertest.Daemon, id string) api.Message {
	all := servertest.JSON[[]api.Message](d, "mail", "list")
	if i := slices.IndexFunc(all, func(m api.Message) bool { return m.ID == id }); i >= 0 {
		return all[i]
	}
	return api.Message{}
}

func (p pair) awaitDelivery(receipt api.Receipt) {
	p.T.Helper()
	proctest.Await(p.T, "the message to be delivered", func() bool { return messageIn(p.Daemon, receipt.ID).Status == mail.Delivered })
}

// expectOnly checks that Rex got just these messages, whole and in order, and that no key reached a dialog.
func (p pair) expectOnly(bodies ...string) {
	p.T.Helper()
	var got []string
	for _, prompt := range p.rex.Events(fakeagent.Submitted) {
		if lines := strings.Split(strings.TrimSpace(prompt), "\n"); lines[0] == "[message from Vex, pane 2]" {
			prompt = strings.Join(lines[1:len(lines)-1], "\n")
		}
		got = append(got, prompt)
	}
	if intruded := p.rex.Events(fakeagent.Intruded); !slices.Equal(got, bodies) || len(intruded) > 0 {
		p.T.Errorf("Rex got %.300q, want %.300q; its dialogs got %.300q", got, bodies, intruded)
	}
}

func TestIdleAgentGetsAnAttributedMessage(t *testing.T) {
	p := newPair(t)
	receipt := p.send("hello", false, mail.Delivered, "")
	if got, want := p.rex.AwaitPrompt("hello"), "[message from Vex, pane 2]\nhello\n[end of message "+receipt.ID+"]"; got != want {
		t.Errorf("Rex got %q", got)
	}
	p.AwaitState(p.rex.Pane, agent.Idle)
	if _, err := p.Feed("from\r\nstandard input\n", "pane", "send", "rex", "-"); err != nil {
		t.Fatal(err)
	}
	p.rex.AwaitPrompt("[message from the user]\nfrom\nstandard input\n[end")
}

func TestBusyAgentRefusesOrQueuesInOrder(t *testing.T) {
	p := newPair(t)
	p.send("HOLD", false, mail.Delivered, "")
	p.send("now", false, mail.Refused, "busy")
	p.Refuses("busy", "pane", "send", "1", "now")
	p.send("first", true, mail.Queued, "busy")
	withdrawn := p.send("never mind", true, mail.Queued, "busy")
	last := p.send("second", true, mail.Queued, "busy")
	if why := p.Must("pane", "explain", "1"); !strings.Contains(why, "3 waiting: the agent is busy") {
		t.Errorf("explain says:\n%s", why)
	}
	if list := p.Must("mail", "list"); !strings.Contains(list, "AGE") || messageIn(p.Daemon, withdrawn.ID).Sent.IsZero() {
		t.Errorf("the list shows no age:\n%s", list)
	}
	p.Must("mail", "withdraw", withdrawn.ID)
	p.vex.AwaitPrompt("was not delivered: the user withdrew it")
	p.rex.Do(fakeagent.Finish)
	p.awaitDelivery(last)
	p.expectOnly("HOLD", "first", "second")
	p.Refuses("no longer waiting", "mail", "withdraw", last.ID)
}

func TestNoKeyReachesADialog(t *testing.T) {
	p := newPair(t)
	p.rex.Become(fakeagent.Ask, agent.Blocked)
	p.send("now", false, mail.Refused, "dialog")
	p.rex.Become(fakeagent.Finish, agent.Idle)

	p.rex.Do(fakeagent.AskOnPaste)
	caught := p.send("between paste and Enter", false, mail.Unconfirmed, "a dialog opened")
	if now := p.Now(p.rex.Pane); now.Unconfirmed != 1 {
		t.Errorf("the user is not shown it: %+v", now)
	}
	p.rex.Do(fakeagent.Finish)
	p.awaitDelivery(caught)
	p.expectOnly("between paste and Enter")
}

func TestNothingIsTypedIntoAScreenThatNoRuleKnows(t *testing.T) {
	p := newPair(t)
	p.rex.Become(fakeagent.Mystery, agent.Unknown)
	waiting := p.send("later", true, mail.Queued, "does not recognise")
	p.rex.Type("\x1b")
	p.awaitDelivery(waiting)
	p.expectOnly("later")
}

func TestADraftStaysAndGhostTextIsNone(t *testing.T) {
	p := newPair(t)
	p.rex.Do(fakeagent.Suggest)
	p.AwaitText(p.rex.Pane, "try asking")
	p.send("over ghost text", false, mail.Delivered, "")
	p.rex.Type("half a line")
	proctest.Await(t, "the draft", func() bool { now := p.Now(p.rex.Pane); return now.Draft && now.State == agent.Idle })
	waiting := p.send("after the draft", true, mail.Queued, "draft")
	p.Refuses("unsent text", "pane", "close", "1")
	p.Refuses("unsent text", "pane", "restart", "1")
	p.rex.Type(", finished\r")
	p.awaitDelivery(waiting)
	p.expectOnly("over ghost text", "half a line, finished", "after the draft")
}

func TestSlowAgentGetsOneSubmission(t *testing.T) {
	p := newPair(t)
	long := strings.TrimSpace(strings.Repeat("a line of the report\n", 1250))
	p.rex.Do(fakeagent.StallOnPaste)
	p.send(long, false, mail.Delivered, "")
	p.AwaitState(p.rex.Pane, agent.Idle)
	p.rex.Do(fakeagent.NewlineOnEnter)
	p.send("twice entered", false, mail.Delivered, "")
	p.expectOnly(long, "twice entered")
}

func TestLostPasteIsUnconfirmedAndNotTypedAgain(t *testing.T) {
	p := newPair(t)
	p.rex.Do(fakeagent.DropPaste)
	p.send("lost", false, mail.Unconfirmed, "has not shown")
	next := p.send("next", true, mail.Queued, "has not taken the last message")
	p.Must("mail", "release", "1")
	p.awaitDelivery(next)
	p.expectOnly("next")
}

func TestUserSpeaksFirstAfterAnInterruptOrADenial(t *testing.T) {
	p := newPair(t)
	p.send("HOLD", false, mail.Delivered, "")
	p.rex.Type("\x1b")
	p.AwaitState(p.rex.Pane, agent.Idle)
	waiting := p.send("after Esc", true, mail.Queued, "the next turn is the user's")
	p.rex.Type("my turn\r")
	p.awaitDelivery(waiting)

	p.AwaitState(p.rex.Pane, agent.Idle)
	p.send("ASK", false, mail.Delivered, "")
	p.AwaitState(p.rex.Pane, agent.Blocked)
	waiting = p.send("after the denial", true, mail.Queued, "dialog")
	p.rex.Type("\x1b")
	proctest.Await(t, "the user's turn", func() bool { return strings.Contains(messageIn(p.Daemon, waiting.ID).Reason, "the user's") })
	p.As(p.vex.Pane).Refuses("only the user", "mail", "release", "1")
	p.Must("mail", "release", "1")
	p.awaitDelivery(waiting)
	p.expectOnly("HOLD", "my turn", "after Esc", "ASK", "after the denial")
}

func TestAgentIsIdleAfterAnErrorAndBesideABackgroundProcess(t *testing.T) {
	p := newPair(t)
	for _, text := range []string{"FAIL", "BACKGROUND", "still there?"} {
		p.send(text, false, mail.Delivered, "")
		p.AwaitState(p.rex.Pane, agent.Idle)
	}
}

func TestFirstTaskWaitsForTheTrustDialog(t *testing.T) {
	t.Parallel()
	d := servertest.Start(t)
	rex := d.StartFake("--task", "first\ntask HOLD", "--", "-trust")
	d.AwaitState(rex.Pane, agent.Blocked)
	if now := d.Now(rex.Pane); now.Waiting != 1 || now.Task != "first task HOLD" || len(rex.Events(fakeagent.Intruded)) > 0 {
		t.Fatalf("on the dialog: %+v", now)
	}
	rex.Type("\r")
	rex.AwaitPrompt("[message from the user]\nfirst\ntask HOLD\n")
	rex.Become(fakeagent.Finish, agent.Idle)
	if task := d.Now(rex.Pane).Task; task != "" {
		t.Errorf("when done, its title still says %q", task)
	}
}

func TestAgentsThatAlwaysAnswerEachOtherArePaused(t *testing.T) {
	for setting, want := range map[string]struct {
		limit, messages int
		reason          string
	}{
		"messagesWithoutUser":   {5, 5, "paused after 5 with no input"},
		"pairMessagesPerMinute": {12, 12, "paused after 12 in a minute"},
	} {
		t.Run(setting, func(t *testing.T) {
			t.Parallel()
			d := servertest.Start(t)
			d.Must("settings", setting, fmt.Sprint(want.limit))
			rex, vex := d.Fake("--", "-reply"), d.Fake("--", "-reply")
			d.As(vex.Pane).Must("pane", "send", "1", "hello")
			for round := 1; round <= 2; round++ {
				proctest.Await(t, "the pause", func() bool { return strings.Contains(d.Must("mail", "list"), "Paused: ") })
				sent := len(rex.Events(fakeagent.Submitted)) + len(vex.Events(fakeagent.Submitted))
				if list := d.Must("mail", "list"); sent != round*want.messages || !strings.Contains(list, want.reason) {
					t.Fatalf("round %d ended after %d messages:\n%s", round, sent, list)
				}
				d.Must("mail", "release", "1")
			}
		})
	}
}

func TestMailOutlivesTheAgentAndTheDaemon(t *testing.T) {
	p := newPair(t)
	p.send("HOLD", false, mail.Delivered, "")
	p.send("through a restart HOLD", true, mail.Queued, "busy")
	last := p.send("through a crash", true, mail.Queued, "busy")
	p.Must("pane", "restart", "1", "--force")
	p.rex.AwaitPrompt("through a restart")
	proctest.Await(t, "the confirmation", func() bool { return p.Now(p.rex.Pane).State == agent.Busy })
	p.Kill()
	p.Must("pane", "resume")
	p.awaitDelivery(last)
	p.expectOnly("HOLD", "through a restart HOLD", "through a crash")
	if starts := p.rex.Events(fakeagent.Started); len(starts) != 3 || starts[0] != "" || starts[1] == "" || starts[2] != starts[1] {
		t.Errorf("Rex's sessions were %q", starts)
	}
	p.AwaitState(p.vex.Pane, agent.Idle)
	if starts := p.vex.Events(fakeagent.Started); !slices.Equal(starts, []string{"", ""}) {
		t.Errorf("Vex never had a turn, and resumed %q", starts)
	}
}

func TestMailStaysWithItsPaneAndItsSenderHearsOfAFailure(t *testing.T) {
	p := newPair(t)
	p.rex.Become(fakeagent.Work, agent.Busy)
	p.send("for the old Rex", true, mail.Queued, "busy")
	p.Refuses("--force", "pane", "close", "1")
	p.Must("pane", "close", "1", "--force")
	p.vex.AwaitPrompt("was not delivered: the pane was closed")
	if successor := p.Fake("--name", "Rex"); p.Now(successor.Pane).Waiting > 0 || len(successor.Events(fakeagent.Pasted)) > 0 {
		t.Error("the new Rex got the old one's mail")
	}
}

func TestMessagesThatCannotBeSentAreRefusedWithTheCause(t *testing.T) {
	p := newPair(t)
	shell := p.Shell("cat")
	for cause, args := range map[string]servertest.Args{
		"never messaged":          {"to": shell.Name, "message": "ls", "queue": true},
		"cannot message itself":   {"to": "vex", "message": "hi"},
		"use one of 1 (Rex)":      {"to": "nobody", "message": "hi"},
		"limit is 100 kB":         {"to": 1, "message": strings.Repeat("x", 103_000)},
		"is empty":                {"to": 1, "message": " \n"},
		`"message" is missing`:    {"to": 1, "text": "hi"},
		"must be of type boolean": {"to": 1, "message": "hi", "queue": "yes"},
	} {
		p.asVex.Refuses(cause, "send_prompt", args)
	}
	p.Refuses("never messaged", "pane", "send", shell.Name, "ls")
	p.rex.Become(fakeagent.Work, agent.Busy)
	for range mail.MaxQueue {
		p.send("more", true, mail.Queued, "")
	}
	p.send("too many", true, mail.Refused, "which is the limit")
	if text := p.Must("pane", "read", shell.Name); text != "" {
		t.Errorf("the plain terminal got %q", text)
	}
}

func TestWaitingForAHelper(t *testing.T) {
	p := newPair(t)
	wait := func(want string, seconds int) {
		t.Helper()
		if got := p.asVex.Call("wait_for_pane", servertest.Args{"pane": "rex", "timeout_seconds": seconds}); !strings.Contains(got, want) {
			t.Errorf("wait_for_pane = %q, want %q", got, want)
		}
	}
	p.rex.Become(fakeagent.Work, agent.Busy)
	p.send("my job", true, mail.Queued, "busy")
	wait("has not finished", 1)
	p.rex.Do(fakeagent.Finish) // not the work that Vex sent
	wait("has finished. Its last answer:\nanswer 2", 0)

	p.send("ASK", false, mail.Delivered, "")
	wait("blocked", 0)
	p.rex.Become(fakeagent.Finish, agent.Idle)
	p.send("HOLD", false, mail.Delivered, "")
	p.Must("pane", "restart", "1", "--force")
	wait("gone", 0)
}

func TestTwoAgentsCannotWaitForEachOther(t *testing.T) {
	p := newPair(t)
	p.rex.Become(fakeagent.Work, agent.Busy)
	p.vex.Become(fakeagent.Work, agent.Busy)
	ended := make(chan error)
	for other, mcp := range map[string]*servertest.MCP{"rex": p.asVex, "vex": p.MCP(p.rex.Pane)} {
		go func() {
			_, err := mcp.Try("wait_for_pane", servertest.Args{"pane": other})
			ended <- err
		}()
	}
	if err := <-ended; err == nil || !strings.Contains(err.Error(), "is waiting for you") {
		t.Errorf("the first wait to end gave %v", err)
	}
	p.rex.Do(fakeagent.Finish)
	p.vex.Do(fakeagent.Finish)
	if err := <-ended; err != nil {
		t.Errorf("the other wait gave %v", err)
	}
}

func TestWaitingForIdleWaitsForTheWorkThatWasQueued(t *testing.T) {
	t.Parallel()
	d := servertest.Start(t)
	rex := d.StartFake("--task", "one", "--", "-trust")
	d.AwaitState(rex.Pane, agent.Blocked)
	d.Must("pane", "send", rex.ID, "two", "--queue")
	rex.Type("\r") // the agent is now idle for a second, in which the user counts as typing
	d.Must("pane", "wait", rex.ID)
	mentions(t, d.Must("pane", "read", rex.ID), "answer 2")
}

func TestClosingAPaneSaysThatTheUsersMessageWasDropped(t *testing.T) {
	p := newPair(t)
	p.rex.Become(fakeagent.Work, agent.Busy)
	p.Must("pane", "send", "Rex", "later", "--queue")
	mentions(t, p.Must("pane", "close", "Rex", "--force"), "was dropped")
	if out := p.Must("pane", "close", "Vex"); out != "" {
		t.Errorf("with nothing waiting, close printed %q", out)
	}
}
