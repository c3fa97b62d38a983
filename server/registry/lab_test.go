package registry

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mullion/server/registry/entry"
	"mullion/server/store"
)

// A lab is a registry with one project, seen from the project and from two panes.
type lab struct {
	*Registry
	t                 testing.TB
	project, rex, vex Seat
}

func newLab(t testing.TB) *lab {
	dir, checkout := t.TempDir(), t.TempDir()
	db, err := store.Open(filepath.Join(dir, "state.db"))
	if err != nil {
		t.Fatal(err)
	}
	l := &lab{t: t, project: Seat{"", checkout, checkout}, rex: Seat{"rex", checkout, checkout}, vex: Seat{"vex", checkout, checkout}}
	l.Registry, err = Open(Config{ConfigDir: dir, StateDir: dir, DB: db, Environ: func() []string { return []string{"FROM_SHELL=shell-value"} }})
	l.must(err)
	t.Cleanup(func() { l.Close(); db.Close() })
	return l
}

func (l *lab) must(err error) {
	l.t.Helper()
	if err != nil {
		l.t.Fatal(err)
	}
}

func (l *lab) refuses(err error, cause string) {
	l.t.Helper()
	if err == nil || !strings.Contains(err.Error(), cause) {
		l.t.Errorf("got error %v, want one about %q", err, cause)
	}
}

func (l *lab) reopen() {
	l.Close()
	var err error
	l.Registry, err = Open(l.config)
	l.must(err)
}

func (l *lab) install(seat Seat, in Installation) error {
	_, err := l.Install(l.t.Context(), seat, in, nil)
	return err
}

// add defines a server whose command is the name of its scope.
func (l *lab) add(seat Seat, name string, scope Scope) {
	l.t.Helper()
	l.must(l.install(seat, Installation{Name: name, Scope: scope, Entry: entry.Entry{Command: string(scope)}}))
}

func (l *lab) set(seat Seat, name string, scope Scope, on *bool) {
	l.t.Helper()
	server, tool := splitSwitchKey(name)
	l.must(l.Switch(seat, Choice{server, tool, scope, on}))
}

func (l *lab) get(seat Seat, name string) Server {
	l.t.Helper()
	for _, s := range l.Servers(seat) {
		if s.Name == name {
			return s
		}
	}
	l.t.Fatalf("no %s among %+v", name, l.Servers(seat))
	return Server{}
}

// expect compares a server's command, usability, deciding switch and switched-off tools.
func (l *lab) expect(seat Seat, name, want string) {
	l.t.Helper()
	s := l.get(seat, name)
	if got := fmt.Sprintf("%s %v %s %v", s.Definition.Command, s.Usable(), s.DecidedBy, s.OffTools); got != want {
		l.t.Errorf("%s for %q is %q, want %q (%s)", name, seat.Pane, got, want, s.Problem)
	}
}

func (l *lab) save(path, text string) {
	l.t.Helper()
	l.must(os.MkdirAll(filepath.Dir(path), 0o700))
	l.must(os.WriteFile(path, []byte(text), 0o600))
}

func (l *lab) write(scope Scope, text string) {
	l.t.Helper()
	l.save(l.File(l.project, scope), text)
	l.Refresh()
}

func (l *lab) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(l.config.StateDir, name))
	return string(data)
}

func (l *lab) trust(name string) {
	l.t.Helper()
	for _, review := range l.Reviews(l.project) {
		if review.Name == name {
			l.must(l.Trust(l.project, name, review.Digest))
			return
		}
	}
	l.t.Fatalf("%s does not wait for trust", name)
}
