package gateway

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"mullion/panes/proc/proctest"
	"mullion/server/registry/entry"
	"mullion/server/upstream"
	"mullion/server/upstream/wire"
)

const apiKey = "sk-live-0123456789abcdef"

func TestACrashFailsItsCallsAtOnceAndNoneIsRepeated(t *testing.T) {
	l := newLab(t)
	e := local(mockScript{Journal: l.path("journal")})
	e.Env = map[string]string{"API_KEY": apiKey}
	mock := l.add("mock", e)
	a, b := l.agent("1"), l.agent("2")
	b.request("resources/subscribe", `{"uri":"mock://note"}`)
	held, pid := b.hold(), a.pid("mock")

	const why = "exited with status 3\nfatal: cannot log in with [redacted]"
	contains(t, a.call("mock_crash", `{}`), "failed: ", why, "not sent again")
	contains(t, outcome(b.reply(held)), "failed: ", why)
	contains(t, <-l.crashes, "mock: ", why)
	lacks(t, l.logOf("mock"), apiKey)

	proctest.Await(t, "the restart", func() bool { return l.Status(l.seat(""), mock).State == StateRunning })
	equal(t, a.pid("mock") != pid, true)
	equal(t, strings.Count(l.journal(), `"crash"`), 1)
	equal(t, strings.Count(l.journal(), `"hold"`), 1)
	equal(t, strings.Count(l.journal(), `"resources/subscribe"`), 2)
}

func TestAServerThatKeepsFailingIsBackedOffUntilTheUserRestartsIt(t *testing.T) {
	l := newLab(t)
	e := local(mockScript{})
	e.Command, e.Args = "sh", append([]string{"-c", `echo >>starts; [ -e broken ] && { echo no database >&2; exit 1; }; exec "$@"`, "sh", e.Command}, e.Args...)
	mock := l.add("mock", e)
	a := l.agent("1")
	check(t, os.WriteFile(l.path("broken"), nil, 0o600))
	proctest.Await(t, "the back-off", func() bool { return strings.Contains(a.call("mock_count", `{}`), "it keeps failing") })
	starts := len(must(os.ReadFile(l.path("starts"))))
	contains(t, a.call("mock_count", `{}`), "it keeps failing", "no database")
	equal(t, len(must(os.ReadFile(l.path("starts")))), starts)
	status := l.Status(l.seat(""), mock)
	equal(t, status.State, StateErrored)
	contains(t, status.Error, "no database")

	check(t, os.Remove(l.path("broken")))
	equal(t, l.Restart(t.Context(), l.seat(""), mock).State, StateRunning)
	equal(t, a.call("mock_count", `{}`), "1")
}

func TestValidationNamesTheCause(t *testing.T) {
	l := newLab(t)
	for want, e := range map[string]entry.Entry{
		"no-such-program is not in your login shell's PATH": {Command: "no-such-program"},
		"exited with status 2\nusage: give a token":         {Command: "sh", Args: []string{"-c", "echo usage: give a token; exit 2"}},
		"closed its standard input or output":               {Command: "sh", Args: []string{"-c", "exec sleep 600 >&-"}},
		"cannot use its working directory":                  {Command: "cat", Cwd: l.path("gone")},
		"Mullion does not answer initialize":                {Command: "cat"},
		"connection refused":                                {URL: "http://127.0.0.1:1/mcp"},
		"HTTP 404":                                          {URL: newWebMock(t, mockScript{}).URL + "/typo"},
	} {
		status := l.Validate(t.Context(), l.seat(""), l.define("bad", e))
		equal(t, status.State, StateErrored)
		contains(t, status.Error, want)
	}
}

func TestAServerGetsItsOwnEnvironmentAndASmallBase(t *testing.T) {
	l := newLab(t)
	e := local(mockScript{})
	e.Env = map[string]string{"API_KEY": apiKey}
	l.add("mock", e)
	var names []string
	for setting := range strings.Lines(l.agent("1").call("mock_env", `{}`)) {
		name, _, _ := strings.Cut(setting, "=")
		names = append(names, name)
	}
	slices.Sort(names)
	equal(t, strings.Join(names, " "), "API_KEY HOME LANG PATH cwd")
}

func TestABannerAFloodAndPagesAreTakenInStride(t *testing.T) {
	l := newLab(t)
	l.add("mock", local(mockScript{Banner: true, PageSize: 3}))
	contains(t, l.logOf("mock"), "\nMock server 1.0 is listening\n")
	a := l.agent("1")
	equal(t, len(a.tools()), 2+14)
	equal(t, a.call("mock_flood", `{}`), "done")
	proctest.Await(t, "the end of the flood", func() bool { return strings.HasSuffix(l.logOf("mock"), "…\nlast\n") })
	equal(t, len(l.logOf("mock")) < 16<<10, true)
}

func TestOneServersMalformedOutputCannotBreakTheSharedConnection(t *testing.T) {
	l := newLab(t)
	l.add("mock", local(mockScript{RawTools: []string{
		`{"name":"latin1","description":null,"outputSchema":{"type":"array"}}`,
		`{"name":"latin1"}`, `{"name":"scalar","inputSchema":{"type":"string"}}`, `{"name":"odd","title":7}`, `{}`, `7`,
	}}))
	a := l.agent("1")
	contains(t, a.request("tools/list", `{}`).Body.Value(), `},{"name":"mock_latin1","inputSchema":{"type":"object"}},{"name":"mock_params"`)
	contains(t, l.logOf("mock"), "its input is not an object", "its title is not text", "it has no name")
	equal(t, a.call("mock_latin1", `{}`), "caf\uFFFD")
}

func TestAServerThatDiesOnItsFirstListFailsValidation(t *testing.T) {
	l := newLab(t)
	const script = `read -r line; echo '{"id":1,"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}}}}'; read -r line; read -r line; exit 4`
	status := l.Validate(t.Context(), l.seat(""), l.define("bad", entry.Entry{Command: "sh", Args: []string{"-c", script}}))
	contains(t, status.Error, "exited with status 4")
}

func TestAServerThatStopsReadingHoldsUpNobody(t *testing.T) {
	l := newLab(t)
	gate, open := l.gate()
	l.add("deaf", local(mockScript{}))
	l.add("mock", local(mockScript{}))
	a := l.agent("1")
	a.call("deaf_deafen", fmt.Sprintf(`{"until":%q}`, gate))
	large := fmt.Sprintf(`{"text":%q}`, strings.Repeat("x", 1<<20))
	stuck, dropped := a.startCall("deaf_count", large), a.startCall("deaf_hold", large)
	a.cancel(dropped)
	equal(t, a.call("mock_count", `{}`), "1")
	equal(t, a.call("read_pane", `{}`), "built in")
	open()
	equal(t, outcome(a.reply(stuck)), "1")

	pid := a.pid("deaf")
	a.call("deaf_deafen", fmt.Sprintf(`{"until":%q}`, gate))
	stuck = a.startCall("deaf_count", large)
	l.turn(false, "", "deaf", "")
	contains(t, outcome(a.reply(stuck)), "switched off")
	awaitExit(t, pid)
}

func TestAnOversizedReplyFailsItsCall(t *testing.T) {
	l := newLab(t)
	l.add("mock", local(mockScript{}))
	a := l.agent("1")
	contains(t, a.call("mock_big", fmt.Sprintf(`{"size":%d}`, wire.MaxMessage)), "failed: ", "over the limit of 64 MiB")
	equal(t, a.call("mock_count", `{}`), "1")
}

func TestHistoryIsBoundedAndHoldsNoSecret(t *testing.T) {
	l := newLab(t)
	e := local(mockScript{})
	e.Env = map[string]string{"API_KEY": apiKey}
	l.add("mock", e)
	a, b := l.agent("1"), l.agent("2")
	awaitCalls := func(last int64) {
		proctest.Await(t, "the history", func() bool { calls := l.History(HistoryFilter{}); return len(calls) > 0 && calls[0].ID == last })
	}
	contains(t, a.call("mock_params", `{"key":"`+apiKey+`"}`), apiKey)
	a.call("mock_params", `{"keys":"`+strings.Repeat(apiKey, 1000)+`"}`)
	a.call("mock_reply", `{"error":{"code":1,"message":"no"}}`)
	awaitCalls(3)
	b.call("read_pane", `{}`)
	awaitCalls(4)

	calls := l.History(HistoryFilter{Pane: "1", Server: "mock"})
	equal(t, len(calls), 3)
	equal(t, calls[0].Failed && !calls[1].Failed, true)
	equal(t, calls[2].Tool+calls[2].Arguments, `params{"key":"[redacted]"}`)
	equal(t, calls[2].Millis > 0, true)
	equal(t, strings.HasSuffix(calls[1].Result, "…"), true)
	lacks(t, fmt.Sprint(calls), apiKey[:4])
	equal(t, l.History(HistoryFilter{Limit: 1})[0].Server, "mullion")

	for range historySize {
		b.call("mock_count", `{}`)
	}
	awaitCalls(4 + historySize)
	equal(t, len(l.History(HistoryFilter{})), historySize)
	equal(t, len(l.History(HistoryFilter{Pane: "1"})), 0)
}

func TestAListThatRepeatsASecretIsNotCachedOnDisk(t *testing.T) {
	l := newLab(t)
	e := local(mockScript{Label: apiKey})
	e.Env = map[string]string{"API_KEY": apiKey}
	mock := l.add("mock", e)
	l.reopen()
	for _, template := range l.pool.Report(l.seat(""), mock).Catalog.List(upstream.Templates) {
		lacks(t, template.Key, apiKey)
	}
}

func TestForgetDropsTheCacheAndTheLog(t *testing.T) {
	l := newLab(t)
	mock := l.add("mock", local(mockScript{}))
	check(t, l.Forget(mock))
	equal(t, l.logOf("mock"), "")
	l.reopen()
	equal(t, len(l.Status(l.seat(""), mock).Tools), 0)
}
