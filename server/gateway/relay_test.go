package gateway

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"mullion/server/upstream/wire"
)

func TestToolsCallsAndErrorsKeepTheirBytes(t *testing.T) {
	eachTransport(t, func(t *testing.T, l *lab) {
		a := l.agent("1")
		contains(t, a.request("tools/list", `{}`).Body.Get("tools"), strings.Replace(oddTool, `"reply"`, `"mock_reply"`, 1))

		const rest = `"arguments":{"z":9007199254740993,"a":"<\u00e9>"},"_meta":{"trace":1.50},"x-new":[]}`
		equal(t, outcome(a.request("tools/call", `{"name":"mock_params",`+rest)), `{"name":"params",`+rest)

		const result = `{"x-new":18446744073709551615,"content":[{"type":"hologram","z":1,"a":"\/"}],"_meta":{"n":1e400}}`
		equal(t, string(a.reply(a.startCall("mock_reply", `{"result":`+result+`}`)).Body.Value()), result)

		const failure = `{"code":-31999,"message":"no","data":{"z":9007199254740993,"a":null}}`
		equal(t, string(a.reply(a.startCall("mock_reply", `{"error":`+failure+`}`)).Error), failure)

		equal(t, len(a.call("mock_big", `{"size":3145728}`)), 3<<20)
	})
}

func TestAgentsThatUseTheSameIdsGetTheirOwnReplies(t *testing.T) {
	eachTransport(t, func(t *testing.T, l *lab) {
		var agents sync.WaitGroup
		for pane := range 8 {
			a := l.agent(fmt.Sprint(pane))
			agents.Go(func() {
				for n := range 25 {
					mine := fmt.Sprintf(`{"pane":%d,"n":%d}`, pane, n)
					contains(t, a.call("mock_params", mine), mine)
				}
			})
		}
		agents.Wait()
	})
}

func TestALongCallWithProgressDelaysNothingAndIsCancelled(t *testing.T) {
	eachTransport(t, func(t *testing.T, l *lab) {
		a, b := l.agent("1"), l.agent("2")
		long := a.start("tools/call", `{"name":"mock_hold","_meta":{"progressToken":"same"}}`)
		equal(t, string(a.expect("notifications/progress").Body.Value()), `{"progressToken":"same","progress":9007199254740993}`)
		other := b.hold()
		equal(t, a.call("mock_count", `{}`), "1")
		equal(t, b.call("read_pane", `{}`), "built in")

		var upstreamID []byte
		for line := range strings.Lines(l.journal()) {
			if m := must(wire.Parse([]byte(line))); m.Body.Text("name") == "hold" && upstreamID == nil {
				upstreamID = m.ID
			}
		}
		a.cancel(long)
		l.awaitJournal(fmt.Sprintf(`"notifications/cancelled","params":{"requestId":%s,"reason":"bored"}`, upstreamID))

		a.call("mock_release", `{}`)
		equal(t, outcome(b.reply(other)), "released")
		a.expectNothing()
	})
}

func TestAnAgentThatLeavesCancelsItsCalls(t *testing.T) {
	l := newLab(t)
	l.add("mock", local(mockScript{Journal: l.path("journal")}))
	l.PaneStarted(l.seat("1"), true)
	out, in, served := l.pipes(l.seat("1"))
	must(fmt.Fprintln(in, `{"id":1,"method":"tools/call","params":{"name":"mock_hold"}}`))
	l.awaitJournal(`"hold"`)
	out.Close()
	must(fmt.Fprintln(in, `{"id":2,"method":"ping"}`))
	check(t, <-served)
	l.awaitJournal("the agent closed the connection")
}

func TestRequestsPipedInAreAnsweredAfterTheInputEnds(t *testing.T) {
	l := newLab(t)
	l.add("mock", local(mockScript{}))
	a := l.agent("1")
	a.pid("mock")
	id := a.startCall("mock_big", `{"size":1048576}`)
	a.in.Close()
	equal(t, len(outcome(a.reply(id))), 1<<20)
	check(t, <-a.served)
}

func TestBuiltinToolsRunConcurrentlyAndAreCancelled(t *testing.T) {
	l := newLab(t)
	a := l.agent("1")
	first := a.startCall("block", `{}`)
	firstCtx := <-l.blocked
	a.startCall("block", `{}`)
	secondCtx := <-l.blocked
	equal(t, a.call("read_pane", `{}`), "built in")

	a.cancel(first)
	<-firstCtx.Done()
	equal(t, secondCtx.Err(), nil)
	a.expectNothing()
}

func TestAPanicEndsOnlyItsCall(t *testing.T) {
	l := newLab(t)
	a := l.agent("1")
	a.startCall("block", `{}`)
	bystander := <-l.blocked
	contains(t, a.call("read_pane", `{"panic":true}`), "failed: ", "on purpose")
	equal(t, a.call("read_pane", `{}`), "built in")
	equal(t, bystander.Err(), nil)
}

func TestMalformedMessagesGetAnErrorAndTheConnectionGoesOn(t *testing.T) {
	l := newLab(t)
	a := l.agent("1")
	for line, want := range map[string]string{
		`{"id":7,"method":`:                                       "-32700",
		`{"id":7,"method":"ping"} x`:                              "after the end",
		`[{"id":7,"method":"ping"}]`:                              "one JSON object a line",
		`{"id":{},"method":"ping"}`:                               "a string or a number",
		`{"id":7}`:                                                "no method",
		`{"id":7,"method":"ping","params":[]}`:                    "must be an object",
		`{"id":7,"method":"nonsense"}`:                            "-32601",
		`{"id":7,"method":"tools/call"}`:                          "is not among this pane's tools",
		`{"id":7,"method":"tools/list","params":{"cursor":"x"}}`:  "one page",
		`{"id":7,"method":"logging/setLevel","params":{}}`:        "not a log level",
		`{"id":7,"params":{"a":` + strings.Repeat("[", 1_000_000): "max depth",
		strings.Repeat(" ", wire.MaxMessage+1):                    "over the limit of 64 MiB",
	} {
		a.write(line)
		contains(t, a.take(want, wire.Message.IsReply).Error, want)
	}
	a.expectNothing()
}

func TestOpenRequestsAreBounded(t *testing.T) {
	l := newLab(t)
	l.add("mock", local(mockScript{}))
	a := l.agent("1")
	for range maxOpenRequests {
		a.startCall("mock_hold", `{}`)
	}
	contains(t, a.call("read_pane", `{}`), "requests are open already")
	equal(t, l.agent("2").call("mock_release", `{}`), "done")
}

func TestAnAgentThatStopsReadingHoldsUpNobody(t *testing.T) {
	l := newLab(t)
	l.add("mock", local(mockScript{}))
	b := l.agent("2")
	_, in, served := l.pipes(l.seat("1"))
	ask := func(id, size int) {
		must(fmt.Fprintf(in, `{"id":%d,"method":"tools/call","params":{"name":"mock_big","arguments":{"size":%d}}}`+"\n", id, size))
	}
	ask(0, 1<<20)
	equal(t, b.call("mock_count", `{}`), "1")

	for id := range 9 {
		ask(1+id, 8<<20)
	}
	contains(t, (<-served).Error(), "unread")
	equal(t, b.call("mock_count", `{}`), "2")
}

func TestPromptsCompletionAndInstructions(t *testing.T) {
	eachTransport(t, func(t *testing.T, l *lab) {
		a := l.agent("1")
		contains(t, a.hello.Text("instructions"), "Be brief.\n\n", "mock_<tool>", "Mind the gap.")
		equal(t, string(a.request("prompts/list", `{}`).Body.Value()), `{"prompts":[{"name":"skill"},{"name":"mock_greet","x-extra":9007199254740993}]}`)
		equal(t, string(a.request("prompts/get", `{"name":"mock_greet","arguments":{"b":"1"}}`).Body.Get("got")), `{"name":"greet","arguments":{"b":"1"}}`)
		equal(t, a.request("prompts/get", `{"name":"skill","arguments":{"topic":"tests"}}`).Body.Text("description"), "1 tests")
		contains(t, a.request("prompts/get", `{"name":"mock_other"}`).Error, "not among this pane's prompts")

		const argument = `,"argument":{"name":"b","value":"x"}}`
		equal(t, string(a.request("completion/complete", `{"ref":{"type":"ref/prompt","name":"mock_greet"}`+argument).Body.Get("got")),
			`{"ref":{"type":"ref/prompt","name":"greet"}`+argument)
		const template = `{"ref":{"type":"ref/resource","uri":"mock:///{id}"}` + argument
		equal(t, string(a.request("completion/complete", template).Body.Get("got")), template)

		l.PromptsChanged()
		a.expect("notifications/prompts/list_changed")
	})
}

func TestResourcesReachTheServerThatHasThem(t *testing.T) {
	l := newLab(t)
	l.add("one", local(mockScript{Label: "one"}))
	l.add("two", local(mockScript{Label: "two"}))
	a := l.agent("1")
	equal(t, string(a.request("resources/list", `{}`).Body.Get("resources")),
		`[{"uri":"mock://note","name":"note"},{"uri":"mullion://two/mock://note","name":"note"}]`)
	contains(t, a.request("resources/templates/list", `{}`).Body.Value(), "mock://one/{id}", "mock://two/{id}")

	a.call("two_count", `{}`)
	for _, read := range [][2]string{{"link://from-a-result", "two"}, {"mock://note", "one"}, {"mullion://two/mock://note", "two"}, {"mock://one/7", "one"}, {"mock://two/7", "two"}} {
		contains(t, a.request("resources/read", `{"uri":"`+read[0]+`"}`).Body.Value(), `"text":"`+read[1]+`"`)
	}

	l.turn(false, "", "one", "")
	l.turn(false, "", "two", "")
	contains(t, a.request("resources/read", `{"uri":"mock://note"}`).Error, "-32002")
}

func TestUpdatesReachOnlySubscribers(t *testing.T) {
	eachTransport(t, func(t *testing.T, l *lab) {
		const note, update = `{"uri":"mock://note"}`, `{"method":"notifications/resources/updated","params":{"uri":"mock://note"}}`
		a, b, c := l.agent("1"), l.agent("2"), l.agent("3")
		a.request("resources/subscribe", note)
		b.request("resources/subscribe", note)
		a.request("resources/unsubscribe", note)
		c.call("mock_notify", update)
		equal(t, string(b.expect("notifications/resources/updated").Body.Value()), note)
		a.expectNothing()
		c.expectNothing()

		lacks(t, l.journal(), "unsubscribe")
		b.request("resources/unsubscribe", note)
		l.awaitJournal("unsubscribe")
	})
}

func TestAServersNewToolIsAnnounced(t *testing.T) {
	eachTransport(t, func(t *testing.T, l *lab) {
		a, b := l.agent("1"), l.agent("2")
		a.call("mock_grow", `{"name":"fresh"}`)
		b.expect("notifications/tools/list_changed")
		equal(t, slices.Contains(b.tools(), "mock_fresh"), true)
		equal(t, b.call("mock_fresh", `{}`), "fresh")
	})
}

func TestLogMessagesReachACallerThatAskedForThem(t *testing.T) {
	l := newLab(t)
	l.add("mock", local(mockScript{}))
	a := l.agent("1")
	const warning = `{"method":"notifications/message","params":{"level":"warning","data":"low disk"}}`
	a.call("mock_notify", warning)
	a.expectNothing()
	a.request("logging/setLevel", `{"level":"info"}`)
	a.call("mock_notify", warning)
	equal(t, a.expect("notifications/message").Body.Text("data"), "low disk")
	contains(t, l.logOf("mock"), `warning: "low disk"`)
}
