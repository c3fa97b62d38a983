package e2e

import (
	"bufio"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"mullion/panes/proc/proctest"
	"mullion/server/api"
	"mullion/server/servertest"
)

// TestMullionPassesTheClientConformanceSuite plays the user and an agent, while the suite judges the daemon.
func TestMullionPassesTheClientConformanceSuite(t *testing.T) {
	suite := proctest.Tool(t, "npm/node_modules/.bin/conformance")
	listing, err := exec.Command(suite, "list", "--client").Output()
	released := regexp.MustCompile(`- (\S+) \[\d{4}-`).FindAllStringSubmatch(string(listing), -1)
	if err != nil || len(released) != 20 {
		t.Fatalf("want the 20 scenarios for released revisions, got %v\n%s", err, listing)
	}

	d := servertest.Start(t)
	pane := d.Shell("exec sleep 600")
	agent := d.MCP(pane)
	for _, match := range released {
		scenario := match[1]
		t.Run(scenario, func(t *testing.T) {
			d := d.In(d.Dir)
			d.T = t
			run := startScenario(t, suite, scenario)
			entry := map[string]any{"url": run.url, "oauth": map[string]string{"clientId": run.ClientID, "clientSecret": run.ClientSecret}}
			if scenario == "auth/basic-cimd" {
				entry["oauth"] = map[string]string{"clientMetadataUrl": "https://conformance-test.local/client-metadata.json"}
			}
			snippet, _ := json.Marshal(entry)
			if _, err := d.Feed(string(snippet), "server", "add", "suite", "--from", "-"); err != nil {
				t.Fatal(err)
			}
			defer d.Must("server", "remove", "suite") // which closes the streams that the suite's exit waits for
			d.Must("server", "on", "suite")

			// The first login, and one more if the server then asks for more scopes.
			for range 2 {
				if servertest.JSON[[]api.Server](d, "server", "list")[0].Status == api.ServerNeedsAuth {
					approveLogin(d, "suite")
				}
				if !callEveryTool(d, pane, agent) {
					break
				}
			}
		})
	}
}

// callEveryTool reports whether the server needs a login afterwards.
func callEveryTool(d *servertest.Daemon, pane api.Pane, agent *servertest.MCP) (needsLogin bool) {
	for _, tool := range agent.Tools() {
		switch {
		case strings.Contains(tool, "elicitation"):
			sdkPlan{
				Argv:        []string{d.Binary, "mcp", "--pane", pane.ID},
				Elicitation: []byte(`{"action":"accept","content":{}}`),
				Steps:       fmt.Appendf(nil, `[["callTool", {"name": %q}]]`, tool),
			}.run(d)
		case strings.HasPrefix(tool, "suite_"):
			if _, err := agent.Try(tool, servertest.Args{"a": 1, "b": 2}); err != nil && !strings.Contains(err.Error(), "needs a login") {
				d.T.Errorf("%s: %v", tool, err)
			}
		}
	}
	return servertest.JSON[[]api.Server](d, "server", "list")[0].Status == api.ServerNeedsAuth
}

// approveLogin runs `server login`, and visits the address that it prints.
func approveLogin(d *servertest.Daemon, name string) {
	cmd := d.With("BROWSER=true").Command("server", "login", name)
	notes, err := cmd.StderrPipe()
	if err = errors.Join(err, cmd.Start()); err != nil {
		d.T.Fatal(err)
	}
	for lines := bufio.NewScanner(notes); lines.Scan(); {
		d.T.Log(lines.Text())
		if strings.HasPrefix(lines.Text(), "http") {
			resp, err := http.Get(lines.Text())
			if err != nil {
				d.T.Fatal(err)
			}
			resp.Body.Close()
		}
	}
	_ = cmd.Wait() // one scenario never accepts a token; the suite judges the others
}

// A scenarioRun is the suite, waiting for a client that only hands over what it was given.
type scenarioRun struct {
	ClientID     string `json:"client_id"`
	ClientSecret string `json:"client_secret"`

	url, dir string
	suite    *exec.Cmd
}

func startScenario(t *testing.T, suite, scenario string) *scenarioRun {
	run := &scenarioRun{dir: t.TempDir()}
	writeScript(t, filepath.Join(run.dir, "client"), `echo "$1 ${MCP_CONFORMANCE_CONTEXT:-null}" >draft; mv draft given
while [ -e given ]; do sleep 0.05; done`)
	run.suite = exec.Command(suite, "client", "--scenario", scenario, "--command", "./client", "--output-dir", "out", "--timeout", "120000")
	run.suite.Dir = run.dir
	if err := run.suite.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { run.judge(t) })

	var given []byte
	proctest.Await(t, "the suite's server", func() bool {
		given, _ = os.ReadFile(filepath.Join(run.dir, "given"))
		return given != nil
	})
	var context string
	run.url, context, _ = strings.Cut(string(given), " ")
	if context != "null\n" {
		if err := json.Unmarshal([]byte(context), run); err != nil {
			t.Fatal(err)
		}
	}
	return run
}

func (run *scenarioRun) judge(t *testing.T) {
	_ = os.Remove(filepath.Join(run.dir, "given"))
	_ = run.suite.Wait() // its checks say more than its exit status

	var checks []struct {
		ID          string `json:"id"`
		Status      string `json:"status"`
		Description string `json:"description"`
		Error       string `json:"errorMessage"`
	}
	err := filepath.WalkDir(run.dir, func(path string, _ os.DirEntry, err error) error {
		if filepath.Base(path) == "checks.json" {
			data, _ := os.ReadFile(path)
			return json.Unmarshal(data, &checks)
		}
		return err
	})
	passed := 0
	for _, check := range checks {
		switch {
		case check.Status == "SUCCESS":
			passed++
		case check.Status == "INFO":
		case check.ID == "client-sse-retry-timing" && !strings.Contains(check.Error, "early"): // a busy machine can only make it late
			t.Log(check.Error)
		default:
			t.Errorf("%s %s: %s %s", check.Status, check.ID, check.Description, check.Error)
		}
	}
	if err != nil || passed == 0 {
		t.Errorf("no check passed: %v", err)
	}
}
