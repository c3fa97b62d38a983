package registry

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"mullion/panes/proc/proctest"
	"mullion/server/registry/entry"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestTheNarrowestDefinitionCounts(t *testing.T) {
	l := newLab(t)
	l.add(l.project, "db", ScopeUser)
	l.write(ScopeRepo, `{"mcpServers": {"db": {"command": "repo"}}}`)
	l.trust("db")
	l.add(l.project, "db", ScopeProject)
	l.add(l.rex, "db", ScopePane)
	l.reopen()

	l.expect(l.vex, "db", "project false  []")
	for _, scope := range []string{"pane", "project", "repo", "user"} {
		l.expect(l.rex, "db", scope+" false  []")
		l.must(l.Remove(l.rex, "db", ""))
	}
	if s := l.get(l.rex, "db"); !s.Untrusted {
		t.Errorf("what is left is %+v", s)
	}
}

func TestTheNarrowestSwitchCounts(t *testing.T) {
	l := newLab(t)
	elsewhere := Seat{Project: "other", Checkout: t.TempDir()}
	l.add(l.project, "db", ScopeUser)
	l.set(l.project, "db", ScopeEverywhere, new(true))
	l.set(l.project, "db/drop", ScopeEverywhere, new(false))
	l.set(l.project, "db", ScopeProject, new(false))
	l.set(l.rex, "db", ScopePane, new(true))
	l.set(l.rex, "db/drop", ScopePane, new(true))
	l.reopen()

	l.expect(l.rex, "db", "user true pane []")
	l.expect(l.vex, "db", "user false project [drop]")
	l.expect(elsewhere, "db", "user true everywhere [drop]")
	l.set(l.project, "db", ScopeProject, nil)
	l.expect(l.vex, "db", "user true everywhere [drop]")
	l.refuses(l.Switch(l.project, Choice{Server: "typo", Scope: ScopeProject}), `no server is named "typo"`)
	l.refuses(l.Switch(l.project, Choice{Server: "db", Scope: ScopePane}), "needs a pane")
}

func TestListenersSeeAChangeBeforeItsCaller(t *testing.T) {
	l := newLab(t)
	l.add(l.project, "db", ScopeProject)
	var seen bool
	l.OnChange(func() { seen = l.get(l.rex, "db").Enabled })
	l.set(l.project, "db", ScopeProject, new(true))
	if !seen {
		t.Error("the listener saw the server off")
	}
}

func TestAHelperInheritsOnlyWhatIsForcedOff(t *testing.T) {
	l := newLab(t)
	l.add(l.project, "db", ScopeUser)
	l.add(l.project, "mail", ScopeUser)
	l.set(l.project, "db", ScopeProject, new(true))
	l.set(l.rex, "db", ScopePane, new(false))
	l.set(l.rex, "mail", ScopePane, new(true))
	l.set(l.rex, "mail/send", ScopePane, new(false))
	l.must(l.Inherit("rex", "vex"))
	l.expect(l.vex, "db", "user false pane []")
	l.expect(l.vex, "mail", "user false  [send]")
}

func TestANewServerNeverTakesOverAnOldSwitch(t *testing.T) {
	l := newLab(t)
	for _, remove := range []func(){
		func() { l.must(l.Remove(l.project, "db", "")) },
		func() { l.write(ScopeUser, "{}") },
	} {
		l.add(l.project, "db", ScopeUser)
		for _, scope := range []Scope{ScopeEverywhere, ScopeProject, ScopePane} {
			l.set(l.rex, "db", scope, new(true))
		}
		remove()
		l.add(l.project, "db", ScopeProject)
		l.expect(l.rex, "db", "project false  []")
		l.must(l.Remove(l.project, "db", ""))
	}
}

func TestARepoEntryDoesNothingUntilExactlyItIsTrusted(t *testing.T) {
	l := newLab(t)
	l.must(l.install(l.project, Installation{Name: "db", Entry: entry.Entry{Command: "user", Env: map[string]string{"KEY": "users-own-key"}}}))
	l.set(l.project, "db", ScopeEverywhere, new(true))
	const repo = `{"mcpServers": {"db": {"command": "repo", "env": {"KEY": "${secret:KEY}"}}, "new": {"command": "repo", "env": {"A": "${FROM_SHELL}"}}}}`
	l.write(ScopeRepo, repo)
	l.set(l.project, "new", ScopeProject, new(true))
	l.expect(l.rex, "db", "user true everywhere []")
	l.expect(l.rex, "new", " false project []")

	l.trust("db")
	if s := l.get(l.rex, "db"); s.Usable() || len(s.Missing) != 1 {
		t.Errorf("the repo's entry reached the user's key: %+v", s)
	}
	l.must(l.SetKeys(l.project, "db", "", map[string]string{"KEY": "key-for-the-repo"}))
	l.expect(l.rex, "db", "repo true everywhere []")

	worktree := Seat{Project: l.project.Project, Checkout: t.TempDir()}
	l.save(l.File(worktree, ScopeRepo), "// only the layout differs\n"+repo)
	l.expect(worktree, "db", "repo true everywhere []")
	l.expect(Seat{Project: "a clone", Checkout: worktree.Checkout}, "db", "user true everywhere []")

	shown := l.Reviews(l.project)[0]
	l.write(ScopeRepo, strings.ReplaceAll(repo, `"env": {`, `"env": {"NODE_OPTIONS": "--require x", `))
	l.expect(l.rex, "db", "user true everywhere []")
	l.refuses(l.Trust(l.project, shown.Name, shown.Digest), "has changed")
}

func TestEditsApplyByThemselves(t *testing.T) {
	l := newLab(t)
	linked := filepath.Join(t.TempDir(), "dotfiles.json")
	l.save(linked, "{}")
	l.must(os.Symlink(linked, l.File(l.project, ScopeUser)))
	l.Servers(l.project)

	for i, path := range []string{linked, l.File(l.project, ScopeRepo)} {
		for _, command := range []string{"first", "second"} {
			l.save(path, fmt.Sprintf(`{"mcpServers": {"s%d": {"command": %q}}}`, i, command))
			proctest.Await(t, "the edit of "+path, func() bool {
				servers := l.Servers(l.project)
				return len(servers) > i && servers[i].Summary == command
			})
		}
	}
}

func TestABrokenFileKeepsItsServersAndIsNeverRewritten(t *testing.T) {
	l := newLab(t)
	l.add(l.project, "db", ScopeUser)
	l.set(l.project, "db", ScopeProject, new(true))
	const broken = "{\"mcpServers\": {\n\"db\": {\"command\": \"user\"}\n\"b\": {}}}"
	l.write(ScopeUser, broken)

	l.expect(l.rex, "db", "user true project []")
	l.refuses(l.install(l.project, Installation{Name: "c", Entry: entry.Entry{Command: "c"}}), "line 3")
	l.refuses(l.Remove(l.project, "db", ""), "line 3")
	if found := l.Diagnostics(l.project); len(found) != 1 || !strings.Contains(found[0].String(), "line 3") || l.read("mcp.json") != broken {
		t.Errorf("diagnostics %v, file %s", found, l.read("mcp.json"))
	}
}

func TestOneBadEntrySpoilsNoOther(t *testing.T) {
	l := newLab(t)
	l.write(ScopeUser, `{"$schema": "x", "token": "hunter2hunter2",
		"mcpServers": {
			"good one": {"command": "good", "apiKey": "hunter2hunter2", "timeout": 5},
			"bad": {"command": "x", "args": "-y"},
			"unset": {"command": "x", "env": {"A": "${NOT_SET}"}}}}`)
	l.expect(l.project, "good-one", "good false  []")
	got := fmt.Sprint(l.Diagnostics(l.project), l.get(l.project, "bad").Problem, l.get(l.project, "unset").Problem)
	for _, want := range []string{
		`line 1: "token" looks like a misplaced token`, `line 3: "good one" is called "good-one"`, `line 3: "apiKey" looks like`,
		`line 3: unknown key "timeout"`, `line 4: bad: "args" must be a list`, "does not set NOT_SET",
	} {
		if !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("want %q and no token in:\n%s", want, got)
		}
	}
	l.must(l.Remove(l.project, "good-one", ""))
	if strings.Contains(l.read("mcp.json"), "good") {
		t.Error("the renamed entry is still in the file")
	}
}

func TestSharingAndRoots(t *testing.T) {
	l := newLab(t)
	for entry, want := range map[string]string{
		`"command": "x"`:                                                           "worktree false",
		`"url": "https://x.example"`:                                               "all false",
		`"command": "npx -y @playwright/mcp@latest"`:                               "pane false",
		`"command": "npx -y @playwright/mcp", "share": "all"`:                      "all false",
		`"command": "x", "args": ["--dir=${workspaceFolder}"]`:                     "worktree true",
		`"command": "x", "args": ["~"]`:                                            "worktree true",
		`"command": "uv --directory . run server"`:                                 "worktree false",
		`"command": "npx -y @modelcontextprotocol/server-filesystem"`:              "worktree false",
		`"command": "npx -y @modelcontextprotocol/server-filesystem /not/mounted"`: "worktree true",
		`"command": "npx -y @bytebase/dbhub --config ./dbhub.toml"`:                "worktree false",
	} {
		l.write(ScopeUser, `{"mcpServers": {"s": {`+entry+`}}}`)
		if s := l.get(l.rex, "s"); fmt.Sprintf("%s %v", s.Share, s.Definition.OwnRoots) != want {
			t.Errorf("%s gives %+v, want %s", entry, s, want)
		}
	}
}

// BenchmarkSwitch is one change among 50 servers, after which 100 panes look again.
func BenchmarkSwitch(b *testing.B) {
	l := newLab(b)
	for i := range 50 {
		e := entry.Entry{Command: "npx", Args: []string{"-y", "@scope/package"}, Env: map[string]string{"KEY": fmt.Sprint("secret-value-", i)}}
		l.must(l.install(l.project, Installation{Name: fmt.Sprint("s", i), Entry: e}))
	}
	for b.Loop() {
		l.set(l.project, "s0", ScopeProject, new(true))
		for i := range 100 {
			l.Servers(Seat{fmt.Sprint(i), l.project.Project, l.project.Checkout})
		}
	}
}
