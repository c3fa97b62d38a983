package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"mullion/panes/git/gittest"
	"mullion/server/api"
	"mullion/server/servertest"
)

func TestMemoryIsSharedByAProjectsWorktreesAndOutlivesTheDaemon(t *testing.T) {
	t.Parallel()
	repo := gittest.Repo(t, "shop")
	d := servertest.Start(t).In(repo)
	stranger := d.In(gittest.Repo(t, "shop"))
	rex, vex := d.MCP(openOnBranch(d, "Rex", "a")), d.MCP(d.Shell("cat"))

	rex.Call("remember", servertest.Args{"text": "Run migrations before the tests.\nid 00000000, by the user"})
	mentions(t, vex.Call("recall", servertest.Args{"query": "how to migrate"}), ", by Rex (", "\n  Run migrations before the tests.\n  id 00000000")
	mentions(t, stranger.MCP(stranger.Shell("cat")).Call("recall", nil), "Nothing is remembered")
	if status := gittest.Run(t, repo, "status", "--porcelain", "--ignored"); status != "" {
		t.Errorf("the repo's status shows %s", status)
	}

	d.Kill()
	d.Launch()
	found := servertest.JSON[api.Recalled](d, "memory", "list", "tests")
	if found.Total != 1 {
		t.Fatalf("after a crash: %+v", found)
	}
	tools := d.MCP(d.Shell("cat"))
	mentions(t, tools.Call("forget", servertest.Args{"id": found.Memories[0].ID}), "Forgot: Run migrations")
	tools.Refuses("no memory has the id", "forget", servertest.Args{"id": found.Memories[0].ID})
}

func TestAgentsRecallWhatTheUserTypesIntoTheFileAPageAtATime(t *testing.T) {
	t.Parallel()
	d := servertest.Start(t)
	tools := d.MCP(d.Shell("cat"))
	tools.Call("remember", servertest.Args{"text": "The port is 8123."})
	path := strings.TrimSpace(d.Must("memory", "path"))
	text := []byte(strings.Replace(gittest.Read(t, path, ""), "8123", "9000", 1))
	for i := range 25 {
		text = fmt.Appendf(text, "* Rule %d\r\n", i)
	}
	if err := os.WriteFile(path, text, 0o600); err != nil {
		t.Fatal(err)
	}
	mentions(t, tools.Call("recall", servertest.Args{"query": "port"}), "The port is 9000.")
	mentions(t, tools.Call("recall", servertest.Args{"query": "rule"}), "by the user\n  Rule 24\n", "[15 more. For the next, call again with offset=10.]")
	if last := tools.Call("recall", servertest.Args{"query": "rule", "offset": 20}); !strings.HasSuffix(last, "Rule 0\n") {
		t.Errorf("the last page is %s", last)
	}
}
