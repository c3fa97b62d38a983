package main

import (
	"os/exec"
	"slices"
	"sync"
	"time"

	"mullion/panes/proc/proctest"
	"mullion/server/api"
	"mullion/server/servertest"
)

const (
	teamMemory = "Memory for 8 panes using 3 npm servers"
	listed     = "From opening a pane to its tools being listed"
	coldCall   = "From opening a pane to its first result, servers stopped"
	warmCall   = "From opening a pane to its first result, servers running"

	ownServers = "each agent's own servers"
)

// An npmServer comes with a call that does little.
type npmServer struct {
	name            string
	args            []string
	tool, arguments string
}

func npmServers() []npmServer {
	return []npmServer{
		{"everything", nil, "echo", `{"message":"hello"}`},
		{"filesystem", []string{"."}, "list_allowed_directories", "{}"},
		{"memory", nil, "read_graph", "{}"},
	}
}

func (s npmServer) program(t *trial) string {
	return proctest.Tool(t, "npm/node_modules/.bin/mcp-server-"+s.name)
}

// A toolbox has the client and the name by which an agent calls each of npmServers.
type toolbox struct {
	clients []*client
	tools   []string
}

func (b toolbox) call(i int) { b.clients[i].call(b.tools[i], npmServers()[i].arguments) }

func (b toolbox) callAll() {
	for i := range b.tools {
		b.call(i)
	}
}

// startOwn starts the servers side by side, as an agent does.
func startOwn(t *trial) toolbox {
	b := toolbox{tools: make([]string, len(npmServers()))}
	var group sync.WaitGroup
	for i, s := range npmServers() {
		c := t.overPipes(exec.Command(s.program(t), s.args...))
		b.clients = append(b.clients, c)
		group.Go(func() { b.tools[i] = c.initialize().find(s.tool)[0] })
	}
	group.Wait()
	return b
}

// newSharingHost has the servers installed and on, and not running.
func newSharingHost(t *trial) mullionHost {
	h := newMullionHost(t)
	for _, s := range npmServers() {
		h.addServer(s.name, append([]string{s.program(t)}, s.args...)...)
	}
	proctest.Await(t, "the servers to stop", func() bool { return len(t.family(h.pid())) <= 2 }) // with the warden
	return h
}

func openShared(t *trial, h mullionHost) toolbox {
	c := t.bridge(h.Daemon, h.openAgent("exec sleep 1000")).initialize()
	var tools []string
	for _, s := range npmServers() {
		tools = append(tools, s.name+"_"+s.tool)
	}
	return toolbox{slices.Repeat([]*client{c}, len(tools)), c.find(tools...)}
}

func sharingSuite() suite {
	return suite{name: "sharing", rounds: 1, rows: []row{{teamMemory, "MiB", ownServers, timesLess(5)}}, sides: map[string]func(*trial){
		mullion: func(t *trial) {
			h := newSharingHost(t)
			var bridges, agents []int
			for range teamSize {
				b := openShared(t, h)
				b.callAll()
				bridges = append(bridges, b.clients[0].pid)
			}
			for _, pane := range servertest.JSON[[]api.Pane](h.Daemon, "pane", "list") {
				agents = append(agents, pane.Pid)
			}
			t.record(teamMemory, t.memory(append(t.family(h.pid(), agents...), bridges...)...))
		},
		ownServers: func(t *trial) {
			var servers []int
			for range teamSize {
				b := startOwn(t)
				b.callAll()
				for _, c := range b.clients {
					servers = append(servers, t.family(c.pid)...)
				}
			}
			t.record(teamMemory, t.memory(servers...))
		},
	}}
}

func openingSuite() suite {
	measure := func(t *trial, open func() toolbox) {
		for _, metric := range []string{coldCall, warmCall} {
			began := time.Now()
			b := open()
			t.record(listed, since(began, time.Millisecond))
			b.call(0)
			t.record(metric, since(began, time.Millisecond))
			b.callAll()
		}
	}
	return suite{
		name: "opening", rounds: 3,
		rows: []row{{listed, "ms", ownServers, timesLess(10)}, {coldCall, "ms", ownServers, atMost(1)}, {warmCall, "ms", ownServers, atMost(1)}},
		sides: map[string]func(*trial){
			mullion: func(t *trial) {
				h := newSharingHost(t)
				measure(t, func() toolbox { return openShared(t, h) })
			},
			ownServers: func(t *trial) { measure(t, func() toolbox { return startOwn(t) }) },
		},
	}
}
