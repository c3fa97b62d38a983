package e2e

import (
	"slices"
	"strings"
	"testing"

	"mullion/server/servertest"
)

func TestTheShellCompletesNames(t *testing.T) {
	t.Parallel()
	d := servertest.Start(t)
	d.Fake()
	d.Shell("cat")
	d.Must("server", "add", "docs", "--no-check", "--", "true")
	d.Must("server", "add", "own", "--no-check", "--pane", "Rex", "--", "true")
	for line, want := range map[string][]string{
		"pane send":                     {"Rex", "Vex"},
		"pane send Rex":                 nil,
		"mail release":                  {"Rex", "Vex"},
		"memory list --pane":            {"Rex", "Vex"},
		"server on":                     {"docs"},
		"server on --pane Rex":          {"docs", "own"},
		"server on --pane Nobody":       nil,
		"server on docs --pane":         {"Rex", "Vex"},
		"skill show":                    {"learn-mcp"},
		"pane open --agent fake --mode": {"careful", "free"},
		"pane open --repo":              {"project"},
	} {
		got := strings.Fields(d.Must(slices.Concat([]string{"__completeNoDesc"}, strings.Fields(line), []string{""})...))
		if noFiles := ":4"; !slices.Equal(got, append(want, noFiles)) {
			t.Errorf("%q completes to %q, want %q", line, got, want)
		}
	}
}

func TestSwitchingOffNamesThePanesThatKeepTheServer(t *testing.T) {
	t.Parallel()
	d := servertest.Start(t)
	d.Shell("cat")
	d.Must("server", "add", "db", "--no-check", "--", "true")
	d.Must("server", "add", "notes", "--no-check", "--pane", "Rex", "--", "true")
	d.Must("server", "on", "db", "--pane", "Rex")
	mentions(t, d.Must("server", "off", "db"), "db is off in this project", "db is on in Rex")
	mentions(t, d.Must("server", "list"), "db is on in Rex", "Rex has its own notes, which is off")
	if out := d.Must("server", "on", "db"); strings.Contains(out, "Rex") {
		t.Errorf("Rex no longer differs: %s", out)
	}
}
