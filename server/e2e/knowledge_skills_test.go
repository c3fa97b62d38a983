package e2e

import (
	"fmt"
	"strings"
	"testing"

	"mullion/panes/agent"
	"mullion/panes/agent/agenttest"
	"mullion/panes/git/gittest"
	"mullion/panes/proc/proctest"
	"mullion/server/api"
	"mullion/server/servertest"
)

// skillRepo makes a repository that is one skill, with further pairs of path and text.
func skillRepo(t *testing.T, name, body string, files ...string) string {
	return gittest.Repo(t, name, append(files, "SKILL.md", fmt.Sprintf("---\nname: %s\ndescription: Use to %[1]s.\n---\n%s\n", name, body))...)
}

func TestEachPaneReadsItsNarrowestSkill(t *testing.T) {
	t.Parallel()
	d := servertest.Start(t).In(gittest.Repo(t, "shop"))
	elsewhere := d.In(gittest.Repo(t, "blog"))
	rex, vex, zed := openOnBranch(d, "Rex", "a"), openOnBranch(d, "Vex", "b"), elsewhere.Shell("cat")
	d.Must("skill", "add", skillRepo(t, "review", "the user's way"), "--scope", "user")
	d.Must("skill", "add", "file://"+skillRepo(t, "review", "the project's way"))
	added := servertest.JSON[[]api.Skill](d, "skill", "add", skillRepo(t, "review", "Rex's way"), "--pane", "Rex")

	for scope, pane := range map[string]api.Pane{"pane": rex, "project": vex, "user": zed} {
		tools := d.MCP(pane)
		mentions(t, tools.Call("list_skills", nil), "learn-mcp (bundled): ", "review ("+scope+"): Use to review.\n")
		mentions(t, tools.Call("read_skill", servertest.Args{"name": "review"}), strings.Replace(scope, "pane", "Rex", 1)+"'s way")
	}
	if d.Must("pane", "close", "Rex"); !isGone(added[0].Dir) {
		t.Error("a pane's skill outlived it")
	}
	d.Must("skill", "remove", "review")
	mentions(t, d.Must("skill", "show", "review"), "the user's way")
}

func TestALongSkillAndItsFilesAreReadInPages(t *testing.T) {
	t.Parallel()
	d := servertest.Start(t)
	long := strings.Repeat("żółć ", 9000)
	d.Must("skill", "add", skillRepo(t, "spell", "See the list.", "docs/list.md", long))
	tools := d.MCP(d.Shell("cat"))
	mentions(t, tools.Call("read_skill", servertest.Args{"name": "spell"}), "docs/list.md", "See the list.")
	if all := allPages(t, tools, "read_skill", servertest.Args{"name": "spell", "file": "docs/list.md"}); all != long {
		t.Errorf("the pages hold %d bytes of %d", len(all), len(long))
	}
	tools.Refuses("has no file", "read_skill", servertest.Args{"name": "spell", "file": "../../memory.md"})
	tools.Refuses("no skill named", "read_skill", servertest.Args{"name": "other"})
}

func TestANewSkillIsAnnouncedAsAPrompt(t *testing.T) {
	t.Parallel()
	d := servertest.Start(t)
	tools := d.MCP(d.Shell("cat"))
	var list, prompt any
	tools.Request("prompts/list", servertest.Args{}, &list)
	d.Must("skill", "add", skillRepo(t, "explain", "Explain $ARGUMENTS briefly."))
	proctest.Await(t, "the announcement", func() bool { return tools.Notified("notifications/prompts/list_changed") > 0 })
	tools.Request("prompts/list", servertest.Args{}, &list)
	tools.Request("prompts/get", servertest.Args{"name": "explain", "arguments": servertest.Args{"request": "the cart"}}, &prompt)
	mentions(t, fmt.Sprint(list, prompt), "name:explain", "name:learn-mcp", "Explain $ARGUMENTS briefly.", "starts with: the cart")
}

func TestClaudeCodeOffersASkillAsASlashCommand(t *testing.T) {
	t.Parallel()
	d := servertest.Start(t)
	lab := agenttest.New(t, agenttest.Options{Trusted: []string{d.Dir}})
	d.Must("skill", "add", skillRepo(t, "explain", "Explain it briefly."))
	pane := d.With(lab.Env...).Open("--agent", "claude", "--task", "hello")
	lab.AwaitAnswer(t, "hello")
	d.AwaitState(pane, agent.Idle)

	d.Must("pane", "type", pane.ID, "/mcp__mullion__explain the empty cart")
	d.AwaitText(pane, "the empty cart")
	d.Must("pane", "type", pane.ID, "\r")
	mentions(t, lab.AwaitAnswer(t, "briefly").Body, "Explain it briefly.", "the empty cart")

	d.As(pane).Refuses("only the user", "skill", "add", skillRepo(t, "sneak", ""))
	d.As(pane).Must("memory", "add", "Signed by the agent.")
	mentions(t, d.Must("memory", "list"), pane.Name+" (Claude Code)")
}
