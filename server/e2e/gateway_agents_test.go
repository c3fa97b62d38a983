package e2e

import (
	"strings"
	"testing"

	"mullion/panes/agent"
	"mullion/panes/agent/agenttest"
	"mullion/server/servertest"
)

func TestARunningAgentGetsAServerLiveAndLosesItAgain(t *testing.T) {
	for _, id := range []string{"claude", "codex"} {
		t.Run(id, func(t *testing.T) {
			d := servertest.Start(t)
			lab := agenttest.New(t, agenttest.Options{Trusted: []string{d.Dir}, AllowMullion: true})
			d.Must("server", "add", "everything", "--", serverProgram(t, "mcp-server-everything"))
			pane := d.With(lab.Env...).Open("--agent", id, "--task", "hello")
			lab.AwaitAnswer(t, "hello")
			turn := func(label string) string {
				d.AwaitState(pane, agent.Idle)
				d.Must("pane", "send", pane.ID, "--queue", label+" "+agenttest.Call("everything_echo", map[string]any{"message": "hi"}))
				return strings.Join(lab.AwaitAnswer(t, label).Results, "\n")
			}

			d.Must("server", "on", "everything", "--pane", pane.ID)
			mentions(t, turn("while-on"), "Echo: hi")
			d.Must("server", "off", "everything", "--pane", pane.ID)
			if result := turn("while-off"); result == "" || strings.Contains(result, "Echo: hi") {
				t.Errorf("with the server off the call gave %q", result)
			}
		})
	}
}
