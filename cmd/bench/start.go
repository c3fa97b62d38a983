package main

import (
	"os/exec"
	"strings"
	"time"

	"mullion/panes/proc/proctest"
	"mullion/server/home"
)

const (
	hookStart = "`mullion hook`, start to exit"
	mcpStart  = "`mullion mcp`, start to first answer"
	listStart = "`mullion pane list`, start to exit"

	emptyProgram = "an empty Go program"
)

func startSuite() suite {
	return suite{
		name: "start", rounds: 5, sides: map[string]func(*trial){mullion: startMullion, emptyProgram: startEmpty},
		rows: []row{{hookStart, "ms", emptyProgram, atMost(3)}, {mcpStart, "ms", emptyProgram, atMost(3)}, {listStart, "ms", emptyProgram, atMost(3)}},
	}
}

func (t *trial) timeStarts(metric string, run func()) {
	t.record(metric, quantile(timeEach(scaled(t, 150*time.Millisecond), time.Millisecond, run), 0.5))
}

func (t *trial) runToEnd(cmd *exec.Cmd) {
	cmd.Stdin = strings.NewReader(`{"session_id":"00000000-0000-4000-8000-000000000000"}`)
	_, err := cmd.Output()
	t.check(err)
}

func startEmpty(t *trial) {
	program := proctest.Build(t, "mullion/cmd/bench/empty")
	for _, metric := range []string{hookStart, mcpStart, listStart} {
		t.timeStarts(metric, func() { t.runToEnd(exec.Command(program)) })
	}
}

func startMullion(t *trial) {
	h := newMullionHost(t)
	inPane := h.As(h.openAgent("exec sleep 1000")).With(home.SocketVar + "=" + h.Dirs.Socket())
	t.timeStarts(hookStart, func() { t.runToEnd(inPane.Command("hook", "Stop")) })
	t.timeStarts(listStart, func() { t.runToEnd(h.Command("pane", "list")) })
	t.timeStarts(mcpStart, func() { t.overPipes(inPane.Command("mcp")).initialize() })
}
