package gateway

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"mullion/panes/proc/proctest"
	"mullion/server/registry"
)

func TestOffCutsARunningAgentOffAtOnce(t *testing.T) {
	eachTransport(t, func(t *testing.T, l *lab) {
		a, b := l.agent("1"), l.agent("2")
		mine, theirs := a.hold(), b.hold()
		l.turn(false, "1", "mock", "")
		contains(t, outcome(a.reply(mine)), "failed: ", `"mock" is switched off for this pane`)
		a.expect("notifications/tools/list_changed")
		l.awaitJournal("the user switched it off")
		equal(t, strings.Join(a.tools(), " "), "block read_pane")

		b.call("mock_release", `{}`)
		equal(t, outcome(b.reply(theirs)), "released")
		b.expectNothing()
	})
}

func TestAnAgentThatNeverListsAgainIsRefusedOrOfferedARestart(t *testing.T) {
	l := newLab(t)
	l.add("mock", local(mockScript{}))
	l.add("later", local(mockScript{}))
	l.turn(false, "", "later", "")
	l.PaneStarted(l.seat("deaf"), false)
	l.PaneStarted(l.seat("keen"), true)
	deaf, keen := l.agent("deaf"), l.agent("keen")
	deaf.tools()
	keen.tools()

	l.turn(false, "", "mock", "")
	contains(t, deaf.call("mock_count", `{}`), "failed: ", "switched off", "ask the user")
	equal(t, len(l.StalePanes()), 0)
	l.turn(true, "", "mock", "")
	equal(t, deaf.call("mock_count", `{}`), "1")
	equal(t, len(l.StalePanes()), 0)

	l.turn(true, "", "later", "")
	equal(t, fmt.Sprint(l.StalePanes()), "[deaf]")
	deaf.tools()
	equal(t, len(l.StalePanes()), 0)
}

func TestOneToolCanBeSwitchedOff(t *testing.T) {
	l := newLab(t)
	l.add("mock", local(mockScript{}))
	a := l.agent("1")
	held := a.hold()
	l.turn(false, "1", "mock", "hold")
	contains(t, outcome(a.reply(held)), `The tool "hold"`, "switched off")
	a.expect("notifications/tools/list_changed")
	equal(t, slices.Contains(a.tools(), "mock_hold"), false)
	contains(t, a.call("mock_hold", `{}`), "switched off")
	contains(t, outcome(a.request("tools/call", `{"name":"hold","n\u0061me":"mock_params"}`)), `{"name":"params","name":"params"}`)
}

func TestAServerStartsOnFirstUseAndStopsWithItsLastPane(t *testing.T) {
	l := newLab(t)
	mock := l.add("mock", local(mockScript{}))
	l.PaneStarted(l.seat("1"), true)
	l.PaneStarted(l.seat("2"), true)
	a := l.agent("1")
	equal(t, slices.Contains(a.tools(), "mock_pid"), true)
	equal(t, l.Status(l.seat("1"), mock).State, StateStopped)

	pid := a.pid("mock")
	a.in.Close()
	check(t, <-a.served)
	l.PaneStopped("1")
	equal(t, l.Status(l.seat("2"), mock).State, StateRunning)
	equal(t, proctest.Alive(pid), true)

	l.PaneStopped("2")
	awaitExit(t, pid)
	equal(t, l.Status(l.seat("2"), mock).State, StateStopped)
}

func TestShareDecidesHowManyProcessesThereAre(t *testing.T) {
	for share, want := range map[registry.Share]int{registry.ShareAll: 1, registry.ShareWorktree: 2, registry.SharePane: 4} {
		t.Run(string(share), func(t *testing.T) {
			l := newLab(t)
			e := local(mockScript{})
			e.Share = share
			mock := l.add("mock", e)
			checkouts, pids := []string{l.dir, t.TempDir()}, map[int]bool{}
			for pane := range 4 {
				seat := registry.Seat{Pane: fmt.Sprint(pane), Project: l.dir, Checkout: checkouts[pane%2]}
				a := l.agentAt(seat)
				pids[a.pid("mock")] = true
				equal(t, strings.HasSuffix(a.call("mock_env", `{}`), seat.Checkout), share != registry.ShareAll)
			}
			equal(t, len(pids), want)
			equal(t, l.Status(l.seat(""), mock).Processes, want)
		})
	}
}

func TestPanesDoNotSeeEachOthersStateInAServerSharedByPane(t *testing.T) {
	l := newLab(t)
	e := local(mockScript{Journal: l.path("journal")})
	e.Share = registry.SharePane
	l.add("mock", e)
	a, b := l.agent("1"), l.agent("2")
	b.pid("mock")
	a.call("mock_count", `{}`)
	proctest.Await(t, "the first list", func() bool { return strings.Count(l.journal(), "tools/list") == 3 })
	a.call("mock_grow", `{"name":"private"}`)
	a.expect("notifications/tools/list_changed")
	equal(t, a.call("mock_count", `{}`), "2")
	equal(t, b.call("mock_count", `{}`), "1")
	equal(t, slices.Contains(b.tools(), "mock_private"), false)
	equal(t, slices.Contains(l.agent("not-started").tools(), "mock_private"), false)
}

func TestAChangedDefinitionReplacesTheProcess(t *testing.T) {
	l := newLab(t)
	l.add("mock", local(mockScript{}))
	a := l.agent("1")
	pid, held := a.pid("mock"), a.hold()
	l.define("mock", local(mockScript{Tools: []string{"extra"}}))
	contains(t, outcome(a.reply(held)), "changed the settings")
	equal(t, a.call("mock_extra", `{}`), "extra")
	awaitExit(t, pid)
}

func TestACachedListNeedsNoProcessEvenInANewDaemon(t *testing.T) {
	l := newLab(t)
	l.add("mock", local(mockScript{Journal: l.path("journal")}))
	l.reopen()
	before := l.journal()
	a := l.agent("1")
	contains(t, a.request("tools/list", `{}`).Body.Value(), oddTool[len(`{"x-first":1,"name":"reply"`):])
	contains(t, a.hello.Text("instructions"), "Mind the gap.")
	equal(t, l.journal(), before)

	a.pid("mock")
	a.tools()
	a.expectNothing() // the fresh list is the same, so no change is announced
}

func TestASlowStartDelaysNoOtherTool(t *testing.T) {
	l := newLab(t)
	gate, open := l.gate()
	l.add("quick", local(mockScript{}))
	l.define("slow", local(mockScript{Gate: gate}))
	l.turn(true, "", "slow", "")
	a := l.agent("1")
	early := a.startCall("slow_count", `{}`)
	listed := a.tools()
	equal(t, slices.Contains(listed, "quick_count"), true)
	equal(t, slices.Contains(listed, "slow_count"), false)
	equal(t, a.call("quick_count", `{}`), "1")

	open()
	equal(t, outcome(a.reply(early)), "1")
	a.expect("notifications/tools/list_changed")
	equal(t, slices.Contains(a.tools(), "slow_count"), true)
}
