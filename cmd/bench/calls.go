package main

import (
	"fmt"
	"net"
	"os/exec"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"mullion/panes/proc/proctest"
	"mullion/server/api"
	"mullion/server/servertest"
)

const (
	smallCall = "Small tool call, p50"
	largeCall = "1 MiB result, p50"
	callRate  = "Calls a second from 8 panes"

	direct   = "the server directly"
	mcpProxy = "mcp-proxy"

	teamSize = 8
)

func callSuite() suite {
	return suite{
		name: "calls", rounds: 5,
		sides: map[string]func(*trial){mullion: callsThroughMullion, direct: callsDirectly, mcpProxy: callsThroughProxy},
		rows: []row{
			{smallCall, "µs", direct, atMost(3)},
			{smallCall, "µs", mcpProxy, target{}},
			{largeCall, "ms", direct, atMost(1.35)},
			{largeCall, "ms", mcpProxy, target{}},
			{callRate, "calls", mcpProxy, atLeast(12)},
		},
	}
}

func echoServer(t *trial) string { return proctest.Build(t, "mullion/cmd/bench/echo") }

func callsDirectly(t *trial) {
	measureCalls(t, 1, func() *client { return t.overPipes(exec.Command(echoServer(t))) })
}

func callsThroughMullion(t *trial) {
	h := newMullionHost(t)
	h.addServer("test", echoServer(t))
	measureCalls(t, teamSize, func() *client { return t.bridge(h.Daemon, h.openAgent("exec sleep 1000")) })
}

// bridge runs `mullion mcp` for a pane.
func (t *trial) bridge(d *servertest.Daemon, pane api.Pane) *client {
	return t.overPipes(d.Command("mcp", "--pane", pane.ID))
}

func callsThroughProxy(t *trial) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	t.check(err)
	address := listener.Addr().(*net.TCPAddr)
	listener.Close()
	t.start(exec.Command(proctest.Tool(t, "npm/node_modules/.bin/mcp-proxy"),
		"--host", "127.0.0.1", "--port", strconv.Itoa(address.Port), "--server", "stream", "--", echoServer(t)))
	proctest.Await(t, "mcp-proxy to listen", func() bool {
		conn, err := net.Dial("tcp", address.String())
		return err == nil && conn.Close() == nil
	})
	measureCalls(t, teamSize, func() *client { return t.overHTTP(fmt.Sprintf("http://%s/mcp", address)) })
}

func measureCalls(t *trial, count int, connect func() *client) {
	var clients []*client
	for range count {
		clients = append(clients, connect().initialize())
	}
	first, tool, period := clients[0], clients[0].find("echo")[0], scaled(t, 700*time.Millisecond)
	// Every client numbers its requests from 1, so a gateway that confused them would fail here.
	echo := func(c *client) {
		text := fmt.Sprintf("%p-%d", c, c.lastID)
		if got := c.call(tool, `{"text":"`+text+`"}`); got != text {
			t.Fatalf("echoed %.100q for %q", got, text)
		}
	}
	rate := func() float64 {
		var calls atomic.Int64
		var group sync.WaitGroup
		began := time.Now()
		for _, c := range clients {
			group.Go(func() { calls.Add(int64(len(timeEach(period, time.Second, func() { echo(c) })))) })
		}
		group.Wait()
		return float64(calls.Load()) / since(began, time.Second)
	}
	rate() // Node's compiler needs warming up
	t.record(smallCall, quantile(timeEach(period/2, time.Microsecond, func() { echo(first) }), 0.5))
	t.record(callRate, rate())
	t.record(largeCall, quantile(timeEach(period/2, time.Millisecond, func() {
		if size := len(first.call(tool, `{"size":1048576}`)); size != 1<<20 {
			t.Fatalf("got %d bytes of 1 MiB", size)
		}
	}), 0.5))
}
