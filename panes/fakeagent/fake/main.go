// Command fake is the program that package fakeagent describes. `fake -install FOLDER` adds it to the
// Mullion whose configuration is in that folder.
package main

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"

	"github.com/go-json-experiment/json"
	"golang.org/x/term"

	"mullion/panes/fakeagent"
)

var (
	install = flag.String("install", "", "add the profile to this configuration folder, and exit")
	config  = flag.String("config", "", "Mullion's configuration folder")
	mullion = flag.String("mullion", "", "the binary for hooks and the bridge")
	resume  = flag.String("resume", "", "the session to resume")
	_       = flag.String("mode", "", "the permission mode")
	trust   = flag.Bool("trust", false, "start on a trust dialog")
	reply   = flag.Bool("reply", false, "answer each agent's message with another")
	seed    = flag.Uint64("chaos", 0, "misbehave at random, from this seed")
)

func main() {
	flag.Parse()
	if *install != "" {
		check(fakeagent.Install(*install, must(os.Executable())))
		return
	}
	must(term.MakeRaw(syscall.Stdin))
	pane := os.Getenv("MULLION_PANE")
	a := &agent{
		log:     must(os.OpenFile(fakeagent.Log(*config, pane), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)),
		session: cmp.Or(*resume, rand.Text()),
		armed:   map[fakeagent.Order]bool{},
	}
	go a.takeOrders(listen(fakeagent.Socket(*config, pane)))
	go a.followSize()
	a.do(a.start)
	a.readKeys(bufio.NewReader(os.Stdin))
}

func listen(socket string) net.Listener {
	os.Remove(socket) // of the last process in this pane
	return must(net.Listen("unix", socket))
}

func (a *agent) takeOrders(listener net.Listener) {
	for {
		conn := must(listener.Accept())
		order, _ := bufio.NewReader(conn).ReadString('\n')
		a.do(func() { a.obey(fakeagent.Order(strings.TrimSpace(order))) })
		fmt.Fprintln(conn)
		conn.Close()
	}
}

func (a *agent) followSize() {
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	for range resized {
		a.do(func() {})
	}
}

func (a *agent) record(kind fakeagent.Kind, text string) {
	must(a.log.Write(append(must(json.Marshal(fakeagent.Event{Kind: kind, Text: text})), '\n')))
}

func (a *agent) hook(event, text string) {
	cmd := exec.Command(*mullion, "hook", event)
	cmd.Stdin = strings.NewReader(string(must(json.Marshal(map[string]string{"session": a.session, "text": text}))))
	check(cmd.Run())
}

// connect lists Mullion's tools, and keeps the bridge for as long as the agent lives.
func (a *agent) connect() {
	cmd := exec.Command(*mullion, "mcp")
	a.bridge = must(cmd.StdinPipe())
	answers := bufio.NewReader(must(cmd.StdoutPipe()))
	check(cmd.Start())
	fmt.Fprintln(a.bridge, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"fake","version":"1"}}}`)
	must(answers.ReadString('\n'))
	fmt.Fprintln(a.bridge, `{"jsonrpc":"2.0","method":"notifications/initialized"}`+"\n"+`{"jsonrpc":"2.0","id":2,"method":"tools/list"}`)
	go func() { _, _ = answers.WriteTo(io.Discard) }()
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
