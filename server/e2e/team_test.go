package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mullion/panes/agent"
	"mullion/panes/fakeagent"
	"mullion/panes/git/gittest"
	"mullion/panes/proc/proctest"
	"mullion/server/api"
	"mullion/server/servertest"
)

func TestAgentSeesItselfAndItsNeighbours(t *testing.T) {
	p := newPair(t)
	log := p.Shell("seq 3000; cat")
	p.AwaitText(log, "3000")
	mentions(t, p.asVex.Call("set_task_description", servertest.Args{"description": "front\x1b[2J\nend  work"}), `"Vex: front [2J end work"`)
	mentions(t, p.asVex.Call("get_workspace_info", nil), `"name":"Vex"`, p.Dir, `"editor_connected":false`, `"fake"`)
	mentions(t, p.asVex.Call("list_panes", nil),
		`{"number":1,"name":"Rex","agent":"fake","state":"idle"`, `"name":"Vex","you":true`, `"task":"front [2J end work"`, `"state":"running"`)
	if got := p.asVex.Call("read_pane", servertest.Args{"pane": 3, "lines": 2}); strings.TrimSpace(got) != "Ada (pane 3) is running.\n2999\n3000" {
		t.Errorf("read_pane = %q", got)
	}
	mentions(t, p.asVex.Call("read_pane", servertest.Args{"pane": "ada", "lines": 5000}), "Earlier output is cut", "\n1001\n")
	p.asVex.Call("set_task_description", servertest.Args{"description": ""})
	if task := p.Now(p.vex.Pane).Task; task != "" {
		t.Errorf("the task is still %q", task)
	}
}

func TestAgentOpensAndClosesHelpers(t *testing.T) {
	t.Parallel()
	d := servertest.Start(t)
	boss := d.With("COLOUR=green").Fake("--mode", "careful")
	asBoss := d.With("COLOUR=of the bridge").MCP(boss.Pane)
	asBoss.Refuses("not on screen", "open_pane", nil)

	shown := make(chan api.Pane, 10)
	d.Editor(servertest.OnEvent(api.PaneOpened, func(pane api.Pane) { shown <- pane }))
	asBoss.Call("open_pane", servertest.Args{"name": "Helper", "count": 2, "task": "do your part"})
	var helpers []servertest.Agent
	for _, name := range []string{"Helper", "Helper-2"} {
		helper := d.Steer(<-shown)
		helper.AwaitPrompt("[message from Rex, pane 1]\ndo your part")
		if helper.Name != name || helper.Opener != "Rex" || helper.Mode != "careful" {
			t.Errorf("opened %+v", helper.Pane)
		}
		helpers = append(helpers, helper)
	}
	d.As(boss.Pane).Refuses("allows more than", "pane", "open", "--mode", "free")
	d.As(boss.Pane).Refuses("cannot pass arguments", "pane", "open", "--agent", "shell", "--", "touch", "x")
	asBoss.Refuses(`no argument "args"`, "open_pane", servertest.Args{"args": []string{"-mode", "free"}})
	asBoss.Refuses("takes no task", "open_pane", servertest.Args{"agent": "shell", "task": "touch x"})
	asBoss.Refuses("agents may have 12 panes", "open_pane", servertest.Args{"count": 11})

	asBoss.Call("open_pane", servertest.Args{"agent": "shell"})
	shell := <-shown
	d.Must("pane", "type", shell.Name, "echo is-$COLOUR\r")
	d.AwaitText(shell, "is-green")

	d.MCP(helpers[0].Pane).Refuses("ask the user", "close_pane", servertest.Args{"pane": "rex"})
	helpers[1].Type("my note")
	proctest.Await(t, "the draft", func() bool { return d.Now(helpers[1].Pane).Draft })
	asBoss.Refuses("unsent text", "close_pane", servertest.Args{"pane": "helper-2"})
	helpers[0].Become(fakeagent.Work, agent.Busy)
	asBoss.Call("close_pane", servertest.Args{"pane": "helper"})
	finished := d.Shell("true")
	d.AwaitState(finished, agent.Exited)
	asBoss.Call("close_pane", servertest.Args{"pane": finished.Number})
	if got := namesOf(d.Panes()); !slices.Equal(got, []string{"Rex", "Helper-2", shell.Name}) {
		t.Errorf("the panes are %q", got)
	}
}

func TestAnAttachedTerminalPutsAWorkspaceOnScreen(t *testing.T) {
	p := newPair(t)
	p.Attach(p.rex.Pane)
	mentions(t, p.asVex.Call("open_pane", nil), `"opened_by":"Vex"`)
}

func TestAgentReachesNoOtherWorkspace(t *testing.T) {
	p := newPair(t)
	elsewhere := p.In(gittest.Repo(t, "elsewhere", "secret", ""))
	stranger := elsewhere.Fake("--name", "Stranger")
	p.Editor()
	for _, ref := range []string{stranger.Name, stranger.ID} {
		p.asVex.Refuses("there is no pane", "send_prompt", servertest.Args{"to": ref, "message": "hi"})
		for _, tool := range []string{"read_pane", "close_pane", "wait_for_pane"} {
			p.asVex.Refuses("there is no pane", tool, servertest.Args{"pane": ref})
		}
		elsewhere.As(p.vex.Pane).Refuses("there is no pane", "pane", "read", ref)
	}
	p.asVex.Refuses("has no repo", "open_pane", servertest.Args{"repo": elsewhere.Dir})
	if got := namesOf(elsewhere.As(p.vex.Pane).Panes()); !slices.Equal(got, []string{"Rex", "Vex"}) {
		t.Errorf("from another folder it sees %q", got)
	}
}

func TestAgentsCommandsHaveAnAgentsRights(t *testing.T) {
	p := newPair(t)
	asVex := p.As(p.vex.Pane)
	for _, command := range []string{
		"pane type 1 x", "pane rename 1 Max", "pane restart 1", "pane resume", "daemon stop", "doctor", "settings maxAgentPanes 99",
		"project setup true", "mail withdraw x", "server add x -- true", "server on x", "server remove x",
	} {
		asVex.Refuses("only the user may", strings.Fields(command)...)
	}
	asVex.Refuses("cannot act as another pane", "mcp", "--pane", "1")
	asVex.Refuses("the user opened it", "pane", "close", "1", "--force")
	asVex.Must("pane", "send", "1", "by command")
	p.rex.AwaitPrompt("[message from Vex, pane 2]\nby command")
}

func TestAgentCannotShedItsIdentity(t *testing.T) {
	t.Parallel()
	d := servertest.Start(t)
	rex := d.Fake()
	// This agent is a shell, so that the test can run commands among its descendants.
	profile := `{"name": "Scripted", "start": {"command": ["sh"], "args": ["-c"]}}`
	if err := os.WriteFile(filepath.Join(d.Dirs.Config, "agents", "scripted.json"), []byte(profile), 0o600); err != nil {
		t.Fatal(err)
	}
	for script, want := range map[string]string{
		"env -u MULLION_PANE %s pane type 1 x":                  "only the user may",
		"(env -u MULLION_PANE %s pane type 1 x &)":              "only the user may",
		"env MULLION_PANE=" + rex.ID + " %s pane send 1 forged": "claims to be in another pane",
		"env MULLION_PANE=p-nobody %s pane type 1 x":            "not an open pane",
	} {
		d.AwaitText(d.Open("--agent", "scripted", "--", fmt.Sprintf(script, d.Binary)+"; cat"), want)
	}
	d.AwaitText(d.Shell(d.Binary+" pane rename 1 Max && echo the user may; cat"), "the user may")
}

func TestAMisnamedArgumentIsRefusedRatherThanLeftAtItsDefault(t *testing.T) {
	p := newPair(t)
	p.Editor()
	p.asVex.Refuses(`no argument "prompt"; it takes agent, branch, count, name, repo, task`, "open_pane", servertest.Args{"prompt": "review"})
	p.asVex.Refuses(`no argument "file_path"`, "read_editor_buffer", servertest.Args{"file_path": "a.go"})
	p.asVex.Refuses("array of strings", "ask_user", servertest.Args{"question": "Which?", "options": []any{servertest.Args{"label": "a"}}})
	mentions(t, p.asVex.Call("read_pane", servertest.Args{"pane": 1, "wait_for_previous": true}), "Rex (pane 1) is idle")
	if all := p.Panes(); len(all) != 2 {
		t.Errorf("the panes are %v", namesOf(all))
	}
}
