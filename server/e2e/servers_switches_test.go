package e2e

import (
	"slices"
	"strings"
	"testing"

	"mullion/panes/git/gittest"
	"mullion/panes/proc/proctest"
	"mullion/server/api"
	"mullion/server/servertest"
)

func everythingScript(t *testing.T) string {
	t.Helper()
	return proctest.Tool(t, "npm/node_modules/@modelcontextprotocol/server-everything/dist/index.js")
}

// installEverything adds the reference server, with the flags of `server add`.
func installEverything(t *testing.T, d *servertest.Daemon, flags ...string) string {
	t.Helper()
	return d.Must(slices.Concat([]string{"server", "add", "everything"}, flags, []string{"--", "node", everythingScript(t)})...)
}

func listedServers(d *servertest.Daemon) []api.Server {
	d.T.Helper()
	return servertest.JSON[[]api.Server](d, "server", "list")
}

func TestSwitchesHandAServerToTheRightPanes(t *testing.T) {
	t.Parallel()
	d := servertest.Start(t)
	rex, vex := d.Shell("cat"), d.Shell("cat")
	abroad := d.In(gittest.Repo(t, "other"))
	tools := []*servertest.MCP{d.MCP(rex), d.MCP(vex), abroad.MCP(abroad.Shell("cat"))}
	mentions(t, installEverything(t, d), "everything: connected · ", "It is off")

	for _, step := range []struct {
		command string
		have    []bool
	}{
		{"reset everything", []bool{false, false, false}},
		{"on everything --pane " + rex.Name, []bool{true, false, false}},
		{"on everything --everywhere", []bool{true, true, true}},
		{"off everything", []bool{true, false, true}},
		{"reset everything --pane 1", []bool{false, false, true}},
		{"reset everything", []bool{true, true, true}},
		{"off everything --tool everything_echo --pane 2", []bool{true, false, true}},
		{"remove everything", []bool{false, false, false}},
	} {
		d.Must(append([]string{"server"}, strings.Fields(step.command)...)...)
		for i, mcp := range tools {
			_, err := mcp.Try("everything_echo", servertest.Args{"message": "hi"})
			if listed := slices.Contains(mcp.Tools(), "everything_echo"); listed != step.have[i] || (err == nil) != step.have[i] {
				t.Errorf("after %q, pane %d: listed %v, call %v", step.command, i, listed, err)
			}
		}
	}
	d.Refuses(`no server is named "everything"`, "server", "on", "everything")
}

func TestOnePaneRunsTheSameServerWithItsOwnKey(t *testing.T) {
	t.Parallel()
	d := servertest.Start(t)
	rex, vex := d.Shell("cat"), d.Shell("cat")
	installEverything(t, d, "--no-check", "--env", "API_KEY=the-users-key")
	installEverything(t, d, "--no-check", "--env", "API_KEY=the-panes-key", "--pane", vex.Name)
	d.Must("server", "on", "everything")
	mentions(t, d.MCP(rex).Call("everything_get-env", servertest.Args{}), "the-users-key")
	mentions(t, d.MCP(vex).Call("everything_get-env", servertest.Args{}), "the-panes-key")
	d.Refuses(`has no tool "ecko"`, "server", "off", "everything", "--tool", "ecko")

	calls := servertest.JSON[[]api.ToolCall](d, "server", "calls", "--pane", vex.Name)
	if len(calls) != 1 || calls[0].PaneName != vex.Name || calls[0].Tool != "get-env" || !strings.Contains(calls[0].Result, "[redacted]") {
		t.Errorf("history: %+v", calls)
	}
	d.Must("pane", "close", vex.Name, "--force")
	if kept := gittest.Read(t, d.Dirs.State, "secrets.json"); strings.Contains(kept, "the-panes-key") || !strings.Contains(kept, "the-users-key") {
		t.Errorf("after the pane closed, the secrets are %s", kept)
	}
}

func TestARepoServerRunsOnlyOnceTrusted(t *testing.T) {
	t.Parallel()
	entry := `{"command": "sh", "args": ["-c", "touch ran; exec node ` + everythingScript(t) + `"]}`
	repo := gittest.Repo(t, "shop", ".mullion/mcp.json", `{"mcpServers": {"everything": `+entry+`, "team": `+entry+`}}`)
	d := servertest.Start(t).In(repo)
	installEverything(t, d, "--no-check")
	d.Must("server", "on", "everything")
	mentions(t, d.Must("server", "on", "team"), "until you trust it")
	tools := d.MCP(d.Shell("cat"))

	tools.Call("everything_echo", servertest.Args{"message": "the user's own"})
	d.Refuses("not trusted", "server", "restart", "team")
	d.Refuses("not trusted", "server", "off", "team", "--tool", "echo")
	var got []string
	for _, s := range listedServers(d) {
		got = append(got, strings.Join([]string{s.Name, string(s.Scope), string(s.Status)}, " "))
	}
	if want := []string{"everything user running", "everything repo untrusted", "team repo untrusted"}; !slices.Equal(got, want) || !isGone(repo+"/ran") {
		t.Fatalf("listed %q; the repo's command ran: %v", got, !isGone(repo+"/ran"))
	}

	d.Must("server", "trust", "team")
	tools.Call("team_echo", servertest.Args{"message": "hi"})
	gittest.Write(t, repo, ".mullion/mcp.json", `{"mcpServers": {"team": {"command": "changed"}}}`)
	proctest.Await(t, "the changed entry to lose its tools", func() bool { return !slices.Contains(tools.Tools(), "team_echo") })
}

func TestAnAgentCanOnlyLookAtServers(t *testing.T) {
	t.Parallel()
	d := servertest.Start(t)
	installEverything(t, d, "--no-check", "--env", "API_KEY=the-users-key")
	agent := d.As(d.Fake().Pane)
	for _, command := range []string{
		"on everything", "off everything --everywhere", "reset everything --pane 1", "add evil -- touch x", "add linear", "import", "remove everything",
		"restart everything", "logs everything", "login everything", "logout everything", "keys everything --set API_KEY=x", "calls",
	} {
		agent.Refuses("only the user", append([]string{"server"}, strings.Fields(command)...)...)
	}
	if list := agent.Must("server", "list", "--json"); !strings.Contains(list, "everything") || strings.Contains(list, "the-users-key") {
		t.Errorf("the agent sees %s", list)
	}
}
