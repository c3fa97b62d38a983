package main

import (
	"strings"
	"time"

	"mullion/panes/git/gittest"
	"mullion/server/servertest"
)

const aTenth = "a tenth of that"

// A scene is a daemon with much of something, at a size of 1 or 10, and what is timed in it.
type scene struct {
	name, atTen string
	// build returns an action for each name in timed.
	build func(s stage, size int) []func()
	timed []string
	// commands are timed too. Those joined by " && " undo each other.
	commands []string
}

// A stage is a daemon in a repo, with one agent that takes messages.
type stage struct {
	mullionHost
	t     *trial
	agent *servertest.MCP
}

func (s stage) tool(name string, args servertest.Args) func() {
	return func() { s.agent.Call(name, args) }
}

func (s stage) command(line string) func() {
	return func() {
		for command := range strings.SplitSeq(line, " && ") {
			s.Must(strings.Fields(command)...)
		}
	}
}

// scaleSuites check that cost grows no faster than the job.
func scaleSuites() (all []suite) {
	for _, sc := range []scene{manyPanes, manyServers, hugeBuffer, manyWorktrees, muchKnowledge, longPage} {
		for _, line := range sc.commands {
			sc.timed = append(sc.timed, "`"+line+"`")
		}
		metric := func(i int) string { return sc.atTen + ": " + sc.timed[i] }
		at := func(size int) func(*trial) {
			return func(t *trial) {
				h := newMullionHost(t)
				h.Daemon = h.In(gittest.Repo(t, "shop", "a.txt", "a"))
				s := stage{h, t, h.MCP(h.Fake().Pane)}
				actions := sc.build(s, size)
				for _, line := range sc.commands {
					actions = append(actions, s.command(line))
				}
				for i, action := range actions {
					t.record(metric(i), quantile(timeEach(scaled(t, 150*time.Millisecond), time.Millisecond, action), 0.5))
				}
			}
		}
		s := suite{name: sc.name, rounds: 1, sides: map[string]func(*trial){mullion: at(10), aTenth: at(1)}}
		for i := range sc.timed {
			s.rows = append(s.rows, row{metric(i), "ms", aTenth, atMost(10)})
		}
		all = append(all, s)
	}
	return all
}
