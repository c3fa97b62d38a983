package main

import (
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"mullion/panes/agent/agenttest"
	"mullion/panes/proc/proctest"
	"mullion/panes/terminal"
	"mullion/server/servertest"
)

const blindScript = "a script that pastes blindly"

// A cli is a real agent, with the arguments that keep it to one process as Mullion's do.
type cli struct {
	name string
	argv []string
}

func clis() []cli {
	return []cli{{"Claude Code", []string{"claude"}}, {"Codex", []string{"codex", "--no-daemon"}}}
}

func (c cli) metric() string {
	return "From the model's answer to its getting a queued message: " + c.name
}

func deliverySuite() suite {
	s := suite{name: "delivery", rounds: 2, sides: map[string]func(*trial){mullion: deliverByMullion, blindScript: deliverBlindly}}
	for _, c := range clis() {
		s.rows = append(s.rows, row{c.metric(), "ms", blindScript, atMostMore(50)})
	}
	return s
}

// measureDelivery holds a turn at the model, has a message queued behind it, and lets the turn go.
// send submits a prompt when the agent is next idle.
func measureDelivery(t *trial, c cli, lab *agenttest.Lab, send func(prompt string)) {
	hold := func(turn int) string { return fmt.Sprint("turn", turn, "x") }
	send(agenttest.Hold(hold(0)) + "please")
	for turn := range scaled(t, 9) {
		lab.AwaitHold(t, hold(turn))
		send(agenttest.Hold(hold(turn+1)) + "please")
		time.Sleep(300 * time.Millisecond) // real turns last long enough for the CLI to draw them
		began := time.Now()
		lab.Release(hold(turn))
		for len(lab.Prompts(hold(turn+1))) == 0 { // proctest.Await's pauses grow too coarse
			if time.Sleep(time.Millisecond); time.Since(began) > proctest.Patience {
				t.Fatalf("%s never got the message", c.name)
			}
		}
		t.record(c.metric(), since(began, time.Millisecond))
	}
}

func deliverByMullion(t *trial) {
	d := servertest.Start(t)
	for _, c := range clis() {
		lab := agenttest.New(t, agenttest.Options{Trusted: []string{d.Dir}})
		pane := d.With(lab.Env...).Open("--agent", c.argv[0])
		measureDelivery(t, c, lab, func(prompt string) { d.Must("pane", "send", pane.ID, prompt, "--queue") })
		d.Must("pane", "close", pane.ID, "--force")
	}
}

// deliverBlindly writes a paste and Enter the moment that the CLI reports the end of its turn.
func deliverBlindly(t *trial) {
	dir := t.TempDir()
	for _, c := range clis() {
		lab := agenttest.New(t, agenttest.Options{Trusted: []string{dir}})
		prompts, ready := make(chan string, 1), make(chan struct{}, 1)
		var started atomic.Bool
		term := terminal.New(terminal.Config{OnStatus: func(payload string) {
			if strings.HasPrefix(payload, "state=done") && len(prompts) > 0 || strings.HasPrefix(payload, "state=idle") && !started.Swap(true) {
				select {
				case ready <- struct{}{}:
				default:
				}
			}
		}})
		t.Cleanup(term.Close)
		_, err := term.Run(c.argv, dir, lab.Env)
		t.check(err)
		go func() {
			for {
				select {
				case <-ready:
					_ = term.Type(t.Context(), []byte("\x1b[200~"+<-prompts+"\x1b[201~\r")) // a failure shows as a message that never arrives
				case <-t.Context().Done():
					return
				}
			}
		}()
		measureDelivery(t, c, lab, func(prompt string) { prompts <- prompt })
		term.Close()
	}
}
