package servertest

import (
	"bufio"
	"bytes"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"

	"mullion/panes/agent"
	"mullion/panes/fakeagent"
	"mullion/panes/proc/proctest"
	"mullion/server/api"
)

// An Agent is a pane that runs the fake agent.
type Agent struct {
	api.Pane
	d *Daemon
}

// InstallFake adds the agent "fake".
func (d *Daemon) InstallFake() {
	d.T.Helper()
	if _, err := os.Stat(filepath.Dir(fakeagent.Log(d.Dirs.Config, ""))); err == nil {
		return
	}
	if err := fakeagent.Install(d.Dirs.Config, proctest.Build(d.T, "mullion/panes/fakeagent/fake")); err != nil {
		d.T.Fatal(err)
	}
}

// Fake opens a fake agent with the flags of `pane open`, and waits until it is idle.
func (d *Daemon) Fake(flags ...string) Agent {
	d.T.Helper()
	a := d.StartFake(flags...)
	d.AwaitState(a.Pane, agent.Idle)
	return a
}

// StartFake is Fake without the wait.
func (d *Daemon) StartFake(flags ...string) Agent {
	d.T.Helper()
	d.InstallFake()
	return d.Steer(d.Open(append([]string{"--agent", "fake"}, flags...)...))
}

// Steer takes charge of a fake agent that was opened some other way.
func (d *Daemon) Steer(pane api.Pane) Agent { return Agent{pane, d} }

// Do returns when the agent has carried out an order, which the daemon may not have seen yet.
func (a Agent) Do(order fakeagent.Order) {
	a.d.T.Helper()
	conn, err := net.Dial("unix", fakeagent.Socket(a.d.Dirs.Config, a.ID))
	if err != nil {
		a.d.T.Fatal(err)
	}
	defer conn.Close()
	fmt.Fprintln(conn, order)
	if _, err := bufio.NewReader(conn).ReadString('\n'); err != nil {
		a.d.T.Fatal(err)
	}
}

// Become gives an order, and waits for the state that it leads to.
func (a Agent) Become(order fakeagent.Order, state api.State) {
	a.d.T.Helper()
	a.Do(order)
	a.d.AwaitState(a.Pane, state)
}

// Type sends keys as the user.
func (a Agent) Type(keys string) {
	a.d.T.Helper()
	a.d.Must("pane", "type", a.ID, keys)
}

// Events returns the texts of the agent's events of one kind so far.
func (a Agent) Events(kind fakeagent.Kind) (texts []string) {
	log, _ := os.ReadFile(fakeagent.Log(a.d.Dirs.Config, a.ID))
	for line := range bytes.Lines(log) {
		var event fakeagent.Event
		if json.Unmarshal(line, &event) == nil && event.Kind == kind { // the last line may be half written
			texts = append(texts, event.Text)
		}
	}
	return texts
}

// AwaitPrompt waits for a submitted prompt that holds some text, and returns it.
func (a Agent) AwaitPrompt(want string) (prompt string) {
	a.d.T.Helper()
	proctest.Await(a.d.T, a.Name+" to be prompted with "+want, func() bool {
		for _, prompt = range a.Events(fakeagent.Submitted) {
			if strings.Contains(prompt, want) {
				return true
			}
		}
		return false
	})
	return prompt
}
