package gateway

import (
	"fmt"
	"testing"

	"mullion/server/registry"
	"mullion/server/registry/entry"
)

const (
	form   = `{"message":"Who?","requestedSchema":{"type":"object","properties":{"z":{"type":"integer","maximum":9007199254740993},"a":{"type":"string"}}}}`
	elicit = `{"method":"elicitation/create","params":` + form + `}`
	filled = `{"action":"accept","content":{"z":9007199254740993}}`
)

// fillIn answers the next elicitation.
func (a *agent) fillIn() {
	a.t.Helper()
	question := a.expect("elicitation/create")
	equal(a.t, string(question.Body.Value()), form)
	a.write(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, question.ID, filled))
}

func TestAServersQuestionGoesToThePaneThatCalled(t *testing.T) {
	eachTransport(t, func(t *testing.T, l *lab) {
		a, b := l.agent("1"), l.agent("2")
		b.call("mock_count", `{}`)
		a.hold()
		id := a.startCall("mock_ask", elicit)
		a.fillIn()
		equal(t, outcome(a.reply(id)), filled)
		b.expectNothing()
	})
}

func TestAQuestionThatMayBeAnotherPanesIsDeclined(t *testing.T) {
	l := newLab(t)
	l.add("mock", local(mockScript{}))
	a, b := l.agent("1"), l.agent("2")
	held := b.hold()
	contains(t, a.call("mock_ask", elicit), "calls from several panes overlap")

	b.cancel(held) // the server may not have stopped working on it
	b.expectNothing()
	contains(t, a.call("mock_ask", elicit), "calls from several panes overlap")
	a.expectNothing()
	b.expectNothing()
}

func TestOverHTTPAQuestionFindsItsPaneAmongOverlappingCalls(t *testing.T) {
	l := newLab(t)
	l.add("mock", entry.Entry{URL: newWebMock(t, mockScript{}).URL + "/mcp"})
	a, b := l.agent("1"), l.agent("2")
	b.hold()
	id := a.startCall("mock_ask", elicit)
	a.fillIn()
	equal(t, outcome(a.reply(id)), filled)
	b.expectNothing()
}

func TestAQuestionThatTheAgentCannotAnswerIsDeclined(t *testing.T) {
	l := newLab(t)
	l.add("mock", local(mockScript{}))
	a := l.agent("1")
	contains(t, a.call("mock_ask", `{"method":"sampling/createMessage"}`), "does not support sampling")
	contains(t, a.call("mock_ask", `{"method":"elicitation/create","params":{"mode":"url"}}`), "does not support elicitation by URL")
	contains(t, a.call("mock_ask", `{"method":"tasks/list"}`), "-32601")
	equal(t, a.call("mock_ask", `{"method":"ping"}`), `{}`)
	a.expectNothing()
}

func TestSwitchingOffWithdrawsAnOpenQuestion(t *testing.T) {
	l := newLab(t)
	l.add("mock", local(mockScript{}))
	a := l.agent("1")
	a.startCall("mock_ask", elicit)
	question := a.expect("elicitation/create")
	l.turn(false, "1", "mock", "")
	equal(t, string(a.expect("notifications/cancelled").Body.Get("requestId")), string(question.ID))
}

func TestMullionAnswersForRootsFromTheServersScope(t *testing.T) {
	l := newLab(t)
	shared := local(mockScript{Journal: l.path("journal")})
	shared.Share = registry.ShareAll
	l.add("shared", shared)
	l.add("mock", local(mockScript{}))
	other := registry.Seat{Pane: "2", Project: l.dir, Checkout: t.TempDir()}
	a := l.agent("1")
	a.pid("shared")
	l.PaneStarted(other, true)
	l.awaitJournal("notifications/roots/list_changed")

	const ask = `{"method":"roots/list"}`
	own := a.call("mock_ask", ask)
	contains(t, own, `"uri":"file://`+l.dir+`"`)
	lacks(t, own, other.Checkout)
	contains(t, a.call("shared_ask", ask), l.dir, other.Checkout)
	a.expectNothing()
}

func TestAServerHearsOfRootsThatChangedWhileItStarted(t *testing.T) {
	l := newLab(t)
	gate, open := l.gate()
	shared := local(mockScript{Journal: l.path("journal"), Gate: gate})
	shared.Share = registry.ShareAll
	l.define("shared", shared)
	l.turn(true, "", "shared", "")
	l.agent("1").tools()
	l.PaneStarted(registry.Seat{Pane: "2", Project: l.dir, Checkout: t.TempDir()}, true)
	open()
	l.awaitJournal("notifications/roots/list_changed")
}
