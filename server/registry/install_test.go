package registry

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"mullion/server/registry/catalog"
	"mullion/server/registry/entry"
)

func TestKeysLiveOnlyInTheSecretsFileAndGoWithTheServer(t *testing.T) {
	l := newLab(t)
	e := entry.Entry{
		Command: "x", Args: []string{"--token", "planted-in-args"},
		Env: map[string]string{"KEY": "planted-in-env", "ASKED": "<YOUR_KEY>", "REFERRED": "${FROM_SHELL}"},
	}
	for _, scope := range []Scope{ScopeUser, ScopeProject, ScopePane} {
		l.must(l.install(l.rex, Installation{Name: "db", Scope: scope, Entry: e, Values: map[string]string{"ASKED": "planted-${by}-hand"}}))
		l.reopen()
		want := Definition{
			Transport: Stdio, Command: "x", Args: e.Args,
			Env: map[string]string{"KEY": "planted-in-env", "ASKED": "planted-${by}-hand", "REFERRED": "shell-value"},
		}
		if diff := cmp.Diff(want, l.get(l.rex, "db").Definition); diff != "" {
			t.Errorf("%s: %s", scope, diff)
		}
		if strings.Contains(l.read("mcp.json")+l.read("state.db")+l.get(l.rex, "db").Summary, "planted") {
			t.Errorf("%s: a key is outside the secrets file", scope)
		}
		if got := l.Secrets().Redact("planted-in-args planted-in-env shell-value"); strings.Contains(got, "-") {
			t.Errorf("%s: redacted to %s", scope, got)
		}
	}
	l.must(l.ForgetPane("rex"))
	l.must(l.Remove(l.rex, "db", ""))
	l.must(l.Remove(l.rex, "db", ""))
	if left := l.read("secrets.json"); strings.Contains(left, "planted") {
		t.Errorf("left behind: %s", left)
	}
}

func TestNothingIsSavedUnlessItValidates(t *testing.T) {
	l := newLab(t)
	in := Installation{Name: "db", Entry: entry.Entry{Command: "old", Env: map[string]string{"KEY": "the-old-key"}}}
	l.must(l.install(l.project, in))
	l.refuses(l.install(l.project, in), "already defined")
	before := l.read("mcp.json") + l.read("secrets.json")

	in = Installation{Name: "db", Replace: true, Entry: entry.Entry{Command: "new", Env: map[string]string{"KEY": "the-new-key"}}}
	_, err := l.Install(t.Context(), l.project, in, func(_ context.Context, s Server) error {
		return errors.New(l.Secrets().Redact("rejected " + s.Definition.Env["KEY"]))
	})
	l.refuses(err, "rejected [redacted]")
	ctx, cancel := context.WithCancel(t.Context())
	_, err = l.Install(ctx, l.project, in, func(context.Context, Server) error { cancel(); return nil })
	l.refuses(err, "canceled")
	in.Entry.Env["KEY"] = "<YOUR_KEY>"
	l.refuses(l.install(l.project, in), "needs a value for KEY")

	if after := l.read("mcp.json") + l.read("secrets.json"); after != before {
		t.Errorf("the files changed to %s", after)
	}
}

func TestEditingKeepsCommentsAndTypedKeys(t *testing.T) {
	l := newLab(t)
	const before = `{
  // mine
  "mcpServers": {
    "db": {
      "command": "old", // pinned
      "env": {
        "TYPED": "typed-by-hand", // from the wiki
      },
    },
  },
}
`
	l.write(ScopeUser, before)
	for _, edit := range []func(*entry.Entry){
		func(e *entry.Entry) { e.Env["ADDED"] = "added-in-the-form" },
		func(e *entry.Entry) { e.Command = "new" },
	} {
		e, err := l.Editable(l.project, "db", "")
		l.must(err)
		if e.Env["TYPED"] != "${secret:TYPED}" {
			t.Errorf("the form is given %v", e.Env)
		}
		edit(&e)
		l.must(l.install(l.project, Installation{Name: "db", Entry: e, Replace: true}))
	}
	want := strings.NewReplacer(`"old"`, `"new"`, "wiki\n", "wiki\n        \"ADDED\": \"${secret:ADDED}\",\n").Replace(before)
	if diff := cmp.Diff(want, l.read("mcp.json")); diff != "" {
		t.Error(diff)
	}
	if got := l.get(l.project, "db").Definition.Env; got["ADDED"] != "added-in-the-form" || l.Secrets().Redact(got["TYPED"]) != "[redacted]" {
		t.Errorf("env is %v", got)
	}
}

func TestEditingAnEntryInAnotherToolsSpelling(t *testing.T) {
	l := newLab(t)
	l.write(ScopeUser, `{"mcpServers": {"web": {"httpUrl": "https://old.example"}}}`)
	l.must(l.install(l.project, Installation{Name: "web", Entry: entry.Entry{URL: "https://new.example"}, Replace: true}))
	if got := l.get(l.project, "web").Definition.URL; got != "https://new.example" || strings.Contains(l.read("mcp.json"), "old") {
		t.Errorf("the URL is %s, and the file %s", got, l.read("mcp.json"))
	}
}

func TestCatalogItemsResolve(t *testing.T) {
	l := newLab(t)
	for _, item := range catalog.All() {
		values := map[string]string{}
		for _, input := range item.Inputs {
			if !input.Optional && input.Default == "" {
				values[input.ID] = "/given"
			}
		}
		l.must(l.install(l.project, Installation{Name: item.Name, Entry: item.Entry, Inputs: item.Inputs, Values: values}))
	}
	if args := l.get(l.rex, "filesystem").Definition.Args; args[len(args)-1] != l.rex.Checkout {
		t.Errorf("filesystem gets %q", args)
	}
	if headers := l.get(l.rex, "context7").Definition.Headers; len(headers) != 0 {
		t.Errorf("without its optional key, context7 sends %v", headers)
	}
	for _, database := range []string{"postgres", "sqlite"} {
		args := l.get(l.rex, database).Definition.Args
		if settings, err := os.ReadFile(args[len(args)-1]); !strings.Contains(string(settings), "readonly = true") {
			t.Errorf("%s is not read-only: %s, %v", database, settings, err)
		}
	}
}

func TestALoginIsSharedByNameAndURL(t *testing.T) {
	l := newLab(t)
	for scope, url := range map[Scope]string{ScopeUser: "https://a.example/mcp", ScopeProject: "https://a.example/mcp/", ScopePane: "https://b.example"} {
		l.must(l.install(l.rex, Installation{Name: "web", Scope: scope, Entry: entry.Entry{URL: url}}))
	}
	for _, want := range []bool{false, true, false} {
		s := l.get(l.rex, "web")
		l.must(l.Remove(l.rex, "web", ""))
		if l.Shares(s) != want {
			t.Errorf("after removing it at %s scope, Shares = %v", s.Scope, !want)
		}
	}
}
