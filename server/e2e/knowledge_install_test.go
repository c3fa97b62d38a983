package e2e

import (
	"context"
	"fmt"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"mullion/panes/git/gittest"
	"mullion/panes/proc/proctest"
	"mullion/server/api"
	"mullion/server/rpc"
	"mullion/server/servertest"
)

func TestAnAgentInstallsAServerFromAGitURLOnlyThroughTheUser(t *testing.T) {
	t.Parallel()
	d := servertest.Start(t)
	tools := d.MCP(d.Shell("cat"))
	repo := gittest.Repo(t, "acme",
		"package.json", `{"name": "acme", "version": "1.0.0", "bin": "run.js"}`,
		"run.js", fmt.Sprintf("#!/usr/bin/env node\nimport(%q)", proctest.Tool(t, "npm/node_modules/@modelcontextprotocol/server-everything/dist/index.js")))
	wish := servertest.Args{"name": "acme", "command": "file://" + repo, "scope": "pane"}
	tools.Refuses("no window shows this workspace", "add_mcp_server", wish)

	editors := make(chan *servertest.Editor, 1)
	editors <- d.Editor(servertest.OnAsk(api.ServerPropose, func(ctx context.Context, p api.Proposal) (answer api.ProposalAnswer, err error) {
		mentions(t, p.Draft.Review, "npx -y git+file://"+repo)
		params := api.AddServerParams{Entry: p.Draft.Entry}
		params.Pane, params.Name, params.Scope, answer.Name = p.Pane, p.Draft.Name, p.Scope, p.Draft.Name
		_, err = rpc.Call(ctx, (<-editors).Conn, api.ServerAdd, params)
		return answer, err
	}))
	mentions(t, tools.Call("add_mcp_server", wish), "installed acme: connected", "It is off for you")
	tools.Refuses("already installed", "add_mcp_server", wish)
}

func TestTheKnowledgeToolsKeepToTheirShareOfTheList(t *testing.T) {
	t.Parallel()
	d := servertest.Start(t)
	var list struct {
		Tools []jsontext.Value `json:"tools"`
	}
	d.MCP(d.Shell("cat")).Request("tools/list", servertest.Args{}, &list)
	readOnly := map[string]bool{
		"git_overview": true, "recall": true, "list_skills": true, "read_skill": true, "remember": false, "forget": false, "add_mcp_server": false,
	}
	size := 0
	for _, text := range list.Tools {
		var tool struct {
			Name        string          `json:"name"`
			Annotations map[string]bool `json:"annotations"`
		}
		if err := json.Unmarshal(text, &tool); err != nil {
			t.Fatal(err)
		}
		if want, ours := readOnly[tool.Name]; ours && tool.Annotations["readOnlyHint"] == want {
			size += len(text)
			delete(readOnly, tool.Name)
		}
	}
	if t.Log(size, "bytes"); size > 3000 || len(readOnly) > 0 {
		t.Errorf("they take %d bytes; missing or wrongly annotated: %v", size, readOnly)
	}
}
