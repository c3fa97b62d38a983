package agenttest

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mullion/panes/proc/proctest"
)

// A Lab is a model and a home folder in which every CLI is set up to use it.
type Lab struct {
	*Model
	Home string
	// Env is the whole environment for a CLI, or for whatever opens its pane.
	Env []string
}

// New starts a Lab for one test. The test's package must run under [proctest.Main].
func New(t testing.TB, o Options) *Lab {
	t.Helper()
	proctest.Tool(t, "npm/node_modules/.bin/claude")
	lab := &Lab{Model: &Model{}}
	server := httptest.NewServer(lab.Model)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	// Not in the folder for temporary files, where Codex distrusts a home. It goes with the isolated one.
	home, err := os.MkdirTemp(os.Getenv("HOME"), "user")
	if err != nil {
		t.Fatal(err)
	}
	if lab.Home, err = filepath.EvalSymlinks(home); err != nil {
		t.Fatal(err)
	}
	env, err := PrepareHome(lab.Home, os.Getenv("MULLION_TOOLS"), server.URL, o)
	if err != nil {
		t.Fatal(err)
	}
	lab.Env = []string{"TMPDIR=" + os.TempDir()}
	for name, value := range env {
		lab.Env = append(lab.Env, name+"="+value)
	}
	return lab
}

// AwaitAnswer waits until the model has ended a turn whose prompt contains text, and returns its last request.
func (m *Model) AwaitAnswer(t testing.TB, text string) Request {
	t.Helper()
	return m.awaitRequest(t, "the model to answer "+text, func(r Request) bool { return r.Answered && strings.Contains(r.Prompt, text) })
}

// AwaitHold waits until a turn is at the named hold, and returns its request.
func (m *Model) AwaitHold(t testing.TB, name string) Request {
	t.Helper()
	return m.awaitRequest(t, "a turn to reach the hold "+name, func(r Request) bool { return r.Holding == name })
}

func (m *Model) awaitRequest(t testing.TB, what string, fits func(Request) bool) (request Request) {
	t.Helper()
	proctest.Await(t, what, func() bool {
		requests := m.Requests()
		at := slices.IndexFunc(requests, fits)
		if at >= 0 {
			request = requests[at]
		}
		return at >= 0
	})
	return request
}
