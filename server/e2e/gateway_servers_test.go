package e2e

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"

	"mullion/panes/proc/proctest"
	"mullion/server/servertest"
)

// An sdkPlan is what testdata/sdk-agent.mjs does.
type sdkPlan struct {
	Argv        []string          `json:"argv"`
	Env         map[string]string `json:"env"`
	Roots       bool              `json:"roots"`
	Elicitation jsontext.Value    `json:"elicitation,omitzero"`
	Steps       jsontext.Value    `json:"steps"`
}

func (plan sdkPlan) run(d *servertest.Daemon) []string {
	d.T.Helper()
	input, err := json.Marshal(plan)
	if err != nil {
		d.T.Fatal(err)
	}
	cmd := exec.Command(proctest.Tool(d.T, "conda/bin/node"), filepath.Join(proctest.Root(), "server/e2e/testdata/sdk-agent.mjs"))
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stderr = d.Dir, d.Env, bytes.NewReader(input), os.Stderr
	out, err := cmd.Output()
	if err != nil {
		d.T.Fatalf("the SDK's client: %v\n%s", err, out)
	}
	return strings.Split(strings.TrimSpace(string(out)), "\n")
}

func serverProgram(t testing.TB, name string) string {
	return proctest.Tool(t, "npm/node_modules/.bin/"+name)
}

// compareWithDirect takes the same steps with a server directly and through `mullion mcp`, and returns the
// answers if they are the same. In steps, "@" stands before the name of a tool or a prompt.
func compareWithDirect(t *testing.T, d *servertest.Daemon, direct sdkPlan, reset func()) string {
	t.Helper()
	pane := d.Shell("exec sleep 600")
	bridge := []string{d.Binary, "mcp", "--pane", pane.ID}
	own := sdkPlan{Argv: bridge, Steps: []byte(`[["listTools"], ["listPrompts"]]`)}.run(d) // Mullion's, which come first
	add := []string{"server", "add", "real"}
	for name, value := range direct.Env {
		add = append(add, "--env", name+"="+value)
	}
	d.Must(slices.Concat(add, []string{"--"}, direct.Argv)...)
	d.Must("server", "on", "real")

	through := direct
	through.Argv, through.Env = bridge, nil
	through.Steps = bytes.ReplaceAll(direct.Steps, []byte(`"@`), []byte(`"real_`))
	direct.Steps = bytes.ReplaceAll(direct.Steps, []byte(`"@`), []byte(`"`))

	clock := regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d-]+Z`) // in the names of files that a server saves
	answers := func(plan sdkPlan) []string {
		reset()
		lines := plan.run(d)
		for i, line := range lines {
			for _, list := range own {
				items := list[strings.Index(list, "[")+1 : strings.LastIndex(list, "]")]
				line = strings.Replace(line, "["+items+",", "[", 1)
			}
			lines[i] = clock.ReplaceAllString(strings.ReplaceAll(line, `"name":"real_`, `"name":"`), "TIME")
		}
		return lines
	}
	want, got := answers(direct), answers(through)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("-direct +through Mullion:\n%s", diff)
	}
	return strings.Join(got, "\n")
}

func TestServerEverythingAnswersTheSameThroughMullion(t *testing.T) {
	d := servertest.Start(t)
	answers := compareWithDirect(t, d, sdkPlan{
		Argv: []string{serverProgram(t, "mcp-server-everything")}, Roots: true, Elicitation: []byte(`{"action":"decline"}`),
		Steps: []byte(`[
			["callTool", {"name": "@echo", "arguments": {"message": "<héllo> \u2028 😀"}}],
			["listTools"], ["listPrompts"], ["listResources"], ["listResourceTemplates"], ["ping"],
			["callTool", {"name": "@get-sum", "arguments": {"a": 1.5, "b": 2}}],
			["callTool", {"name": "@get-sum", "arguments": {"a": "one"}}],
			["callTool", {"name": "@get-tiny-image"}],
			["callTool", {"name": "@get-annotated-message", "arguments": {"messageType": "error", "includeImage": true}}],
			["callTool", {"name": "@get-structured-content", "arguments": {"location": "Chicago"}}],
			["callTool", {"name": "@get-resource-links", "arguments": {"count": 2}}],
			["callTool", {"name": "@get-roots-list", "arguments": {}}],
			["callTool", {"name": "@trigger-long-running-operation", "arguments": {"duration": 0.2, "steps": 2}, "_meta": {"progressToken": "p"}}],
			["callTool", {"name": "@trigger-sampling-request", "arguments": {"prompt": "hi"}}],
			["callTool", {"name": "@trigger-elicitation-request", "arguments": {}}],
			["callTool", {"name": "@gzip-file-as-resource", "arguments": {"name": "a.gz", "data": "data:text/plain,hello"}}],
			["readResource", {"uri": "demo://resource/session/a.gz"}],
			["readResource", {"uri": "demo://resource/static/document/architecture.md"}],
			["readResource", {"uri": "demo://resource/dynamic/text/none"}],
			["subscribeResource", {"uri": "demo://resource/dynamic/text/1"}],
			["unsubscribeResource", {"uri": "demo://resource/dynamic/text/1"}],
			["getPrompt", {"name": "@args-prompt", "arguments": {"city": "Oslo"}}],
			["complete", {"ref": {"type": "ref/prompt", "name": "@completable-prompt"}, "argument": {"name": "department", "value": "E"}}],
			["complete", {"ref": {"type": "ref/resource", "uri": "demo://resource/dynamic/text/{resourceId}"}, "argument": {"name": "resourceId", "value": "3"}}]
		]`),
	}, func() {})
	mentions(t, answers, "The sum of 1.5 and 2 is 3.5", `"progress":2`, "sampled", "elicitation/create", "file://"+d.Dir, "Oslo", "Engineering", "application/gzip")
}

func TestServerFilesystemAnswersTheSameThroughMullion(t *testing.T) {
	d := servertest.Start(t)
	files := filepath.Join(filepath.Dir(d.Dir), "files")
	reset := func() {
		if err := errors.Join(os.RemoveAll(files), os.Mkdir(files, 0o700)); err != nil {
			t.Fatal(err)
		}
	}
	reset()
	answers := compareWithDirect(t, d, sdkPlan{
		Argv: []string{serverProgram(t, "mcp-server-filesystem"), files},
		Steps: fmt.Appendf(nil, `[
			["listTools"],
			["callTool", {"name": "@list_allowed_directories", "arguments": {}}],
			["callTool", {"name": "@write_file", "arguments": {"path": "%[1]s/a.txt", "content": "one\n%[2]s\n"}}],
			["callTool", {"name": "@edit_file", "arguments": {"path": "%[1]s/a.txt", "edits": [{"oldText": "one", "newText": "two"}]}}],
			["callTool", {"name": "@read_text_file", "arguments": {"path": "%[1]s/a.txt"}}],
			["callTool", {"name": "@directory_tree", "arguments": {"path": "%[1]s"}}],
			["callTool", {"name": "@read_text_file", "arguments": {"path": "%[3]s/outside"}}]
		]`, files, strings.Repeat("é", 200_000), d.Dir),
	}, reset)
	mentions(t, answers, `Allowed directories:\n`+files+`"`, `two\néé`, "Access denied")
}

func TestServerMemoryAnswersTheSameThroughMullion(t *testing.T) {
	d := servertest.Start(t)
	file := filepath.Join(d.Dir, "memory.jsonl")
	answers := compareWithDirect(t, d, sdkPlan{
		Argv: []string{serverProgram(t, "mcp-server-memory")}, Env: map[string]string{"MEMORY_FILE_PATH": file},
		Steps: []byte(`[
			["listTools"], ["listResources"],
			["callTool", {"name": "@create_entities", "arguments": {"entities": [{"name": "Ada", "entityType": "person", "observations": ["counts"]}]}}],
			["callTool", {"name": "@add_observations", "arguments": {"observations": [{"entityName": "Nobody", "contents": ["x"]}]}}],
			["callTool", {"name": "@search_nodes", "arguments": {"query": "counts"}}],
			["readResource", {"uri": "memory://knowledge-graph"}]
		]`),
	}, func() { os.Remove(file) })
	mentions(t, answers, `"structuredContent":{"entities":[{"name":"Ada"`, "Nobody not found")
}

func TestPlaywrightAnswersTheSameThroughMullion(t *testing.T) {
	d := servertest.Start(t)
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatal(err)
	}
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<!doctype html><title>Shop</title><h1>Basket</h1><button>Pay</button>`)
	}))
	defer site.Close()
	answers := compareWithDirect(t, d, sdkPlan{
		Argv:  []string{serverProgram(t, "playwright-mcp"), "--headless", "--isolated", "--no-sandbox", "--executable-path", chromium},
		Roots: true,
		Steps: fmt.Appendf(nil, `[
			["listTools"],
			["callTool", {"name": "@browser_navigate", "arguments": {"url": %q}}],
			["callTool", {"name": "@browser_snapshot", "arguments": {}}],
			["callTool", {"name": "@browser_evaluate", "arguments": {"function": "() => document.title.length * 1001"}}],
			["callTool", {"name": "@browser_close", "arguments": {}}]
		]`, site.URL),
	}, func() {})
	mentions(t, answers, `button \"Pay\"`, "4004")
}
