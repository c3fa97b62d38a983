package terminal

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"

	"mullion/panes/proc/proctest"
	"mullion/panes/screen"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A rig is a terminal whose programs are shell scripts in a scratch folder.
type rig struct {
	*Terminal
	t   *testing.T
	dir string

	mu             sync.Mutex
	keys, statuses []string
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t, dir: t.TempDir()}
	note := func(list *[]string, text string) {
		r.mu.Lock()
		defer r.mu.Unlock()
		*list = append(*list, text)
	}
	r.Terminal = New(Config{
		Cols: 80, Rows: 24,
		OnKeys:   func(keys []byte) { note(&r.keys, string(keys)) },
		OnStatus: func(payload string) { note(&r.statuses, payload) },
	})
	t.Cleanup(r.Close)
	return r
}

func (r *rig) heard(list *[]string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return strings.Join(*list, "")
}

func (r *rig) start(script string) *Run {
	r.t.Helper()
	run, err := r.Run([]string{"sh", "-c", script}, r.dir, []string{"PATH=" + os.Getenv("PATH"), "TERM=dumb", "COLUMNS=7"})
	if err != nil {
		r.t.Fatal(err)
	}
	return run
}

// startRaw starts a script whose input is passed on byte by byte, without echo.
func (r *rig) startRaw(script string) *Run {
	r.t.Helper()
	run := r.start("stty raw -echo; printf ready; " + script)
	r.awaitText("ready")
	return run
}

func (r *rig) awaitText(text string) {
	r.t.Helper()
	proctest.Await(r.t, "the terminal to show "+text, func() bool { return strings.Contains(r.Text(0), text) })
}

func (r *rig) awaitFile(name, want string) {
	r.t.Helper()
	var got []byte
	proctest.Await(r.t, "the file "+name, func() bool {
		var err error
		got, err = os.ReadFile(filepath.Join(r.dir, name))
		return err == nil && len(got) >= len(want)
	})
	if string(got) != want {
		r.t.Fatalf("%s holds %.200q, want %.200q", name, got, want)
	}
}

// gate returns a command that waits, and a function that lets it go on.
func (r *rig) gate() (wait string, open func()) {
	path := filepath.Join(r.dir, "gate")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		r.t.Fatal(err)
	}
	return "read _ <gate; ", func() {
		if err := os.WriteFile(path, []byte("\n"), 0); err != nil {
			r.t.Error(err)
		}
	}
}

func always(screen.View) bool { return true }

func TestAllOutputIsOnScreenWhenARunIsDone(t *testing.T) {
	r := newRig(t)
	run := r.start(`echo "$TERM $(stty size) ${COLUMNS:-none}"; seq 5000; printf '\033]7501;state=done\007'; exit 3`)
	<-run.Done()
	lines := strings.Split(r.Text(0), "\n")
	if run.ExitCode() != 3 || lines[0] != "xterm-256color 24 80 none" || lines[len(lines)-1] != "5000" || r.heard(&r.statuses) != "state=done" {
		t.Errorf("exit code %d, lines %q to %q, statuses %q", run.ExitCode(), lines[0], lines[len(lines)-1], r.statuses)
	}
}

func TestHistorySurvivesARestartAndModesDoNot(t *testing.T) {
	r := newRig(t)
	first := r.start(`echo first; printf '\033[?1049h\033[?2004hcrashed'; exec sleep 1000`)
	r.awaitText("crashed")
	if _, err := r.Run([]string{"true"}, "", os.Environ()); !errors.Is(err, ErrRunning) {
		t.Errorf("a second program: %v", err)
	}
	first.Stop()
	r.Print("it ended\x1b[2J")
	if view := r.View(); view.Text() != "\ncrashed\nit ended[2J" || view.BracketedPaste {
		t.Errorf("after the first program: %q, bracketed paste %t", view.Text(), view.BracketedPaste)
	}
	if err := r.Type(t.Context(), []byte("x")); !errors.Is(err, ErrNotRunning) {
		t.Errorf("typing with no program: %v", err)
	}
	<-r.start("echo second").Done()
	if got := r.Text(0); got != "first\nsecond" {
		t.Errorf("after the second program: %q", got)
	}
}

func TestRunNamesWhatIsMissing(t *testing.T) {
	r := newRig(t)
	if _, err := r.Run([]string{"no-such-agent"}, r.dir, os.Environ()); !errors.Is(err, exec.ErrNotFound) {
		t.Errorf("a missing program: %v", err)
	}
	if _, err := r.Run([]string{"sh"}, r.dir+"/gone", os.Environ()); err == nil || !strings.Contains(err.Error(), "/gone") {
		t.Errorf("a missing folder: %v", err)
	}
	r.Close()
	if _, err := r.Run([]string{"sh"}, r.dir, os.Environ()); !errors.Is(err, ErrClosed) {
		t.Errorf("a closed terminal: %v", err)
	}
}

func TestProgramThatAsksAndNeverReadsBlocksNothing(t *testing.T) {
	r := newRig(t)
	run := r.startRaw(`yes "$(printf '\033[c')" | head -n 300000; printf finished; exec sleep 1000`)
	r.awaitText("finished")
	if backlog := run.input.backlog(); backlog == 0 || backlog > 2*maxReplyBacklog {
		t.Errorf("%d bytes of answers wait", backlog)
	}
}

func TestHeldKeysFollowInOrder(t *testing.T) {
	r := newRig(t)
	r.startRaw("cat >input")
	tab := r.attach(80, 24, AttachOptions{})
	hold := r.Hold()
	tab.press("user")
	proctest.Await(t, "the keys to be noticed", func() bool { return r.heard(&r.keys) == "user" })
	for keys, accepted := range map[string]bool{"refused,": false, "message,": true} {
		if written, err := hold.WriteIf(t.Context(), []byte(keys), func(screen.View) bool { return accepted }); written != accepted || err != nil {
			t.Errorf("%s written: %t, %v", keys, written, err)
		}
	}
	r.awaitFile("input", "message,")
	hold.Release()
	hold.Release()
	r.awaitFile("input", "message,user")
}

func TestCheckSeesADialogThatWasWrittenButNotYetRead(t *testing.T) {
	r := newRig(t)
	wait, open := r.gate()
	run := r.startRaw(wait + `printf '\033]7501;state=blocked\007Proceed?'; : >shown; exec sleep 1000`)
	// Stop the pump, as if it had not been scheduled yet.
	if err := run.pty.master.SetReadDeadline(time.Now()); err != nil {
		t.Fatal(err)
	}
	open()
	r.awaitFile("shown", "")
	hold := r.Hold()
	defer hold.Release()
	written, err := hold.WriteIf(t.Context(), []byte("\r"), func(view screen.View) bool {
		return !strings.Contains(view.Text(), "Proceed?") || r.heard(&r.statuses) == ""
	})
	if written || err != nil {
		t.Errorf("Enter was written: %t, %v", written, err)
	}
}

func TestPasteStaysWholeWhenTheProgramStallsInIt(t *testing.T) {
	r := newRig(t)
	wait, open := r.gate()
	run := r.startRaw(wait + `printf '\033[5n'; cat >input`)
	paste := strings.Repeat("0123456789", 30_000)
	ctx, cancel := context.WithCancel(t.Context())
	hold := r.Hold()
	go func() {
		proctest.Await(t, "the paste to stall", func() bool { return run.input.backlog() > 0 })
		cancel()
	}()
	if written, err := hold.WriteIf(ctx, []byte(paste), always); !written || !errors.Is(err, context.Canceled) {
		t.Errorf("the paste: %t, %v", written, err)
	}
	if written, err := hold.WriteIf(ctx, []byte("\r"), always); written || err == nil {
		t.Errorf("Enter behind a stalled paste: %t, %v", written, err)
	}
	hold.Release()
	open()
	r.awaitFile("input", paste+"\x1b[0n")
}

func TestHoldDoesNotCarryOverToTheNextProgram(t *testing.T) {
	r := newRig(t)
	first := r.start("exec sleep 1000")
	hold := r.Hold()
	defer hold.Release()
	first.Stop()
	r.start("exec sleep 1000")
	if written, err := hold.WriteIf(t.Context(), []byte("\r"), always); written || !errors.Is(err, ErrNotRunning) {
		t.Errorf("written: %t, %v", written, err)
	}
}

func TestPanicEndsOnlyThatProgram(t *testing.T) {
	r := newRig(t)
	r.config.OnOutput = func() { panic("a bug") }
	<-r.start("echo hello; exec sleep 1000").Done()
	r.awaitText("internal error")
}

func TestInputIsSorted(t *testing.T) {
	for _, c := range []struct {
		input, passed, keys string
		detach              bool
	}{
		{"a\x1b[Ib\x1b[O\x1b[<35;1;2M\x1b[M !!\x1b[A\x1b", "", "ab\x1b[A\x1b", false},
		{"ab\x1ccd", "ab", "ab", true},
		{"a\x1b[92;5u", "a", "a", true},
		{"a\x1b[92:124;133:1u", "a", "a", true},
		{"a\x1b[27;5;92~", "a", "a", true},
		{"\x1b[92;7u\x1b[93;5u\x1b[", "", "\x1b[92;7u\x1b[93;5u\x1b[", false},
		{"\x1b[200~\x1c\x1b[I\x1b[201~", "", "\x1b[200~\x1c\x1b[I\x1b[201~", false},
	} {
		if !c.detach {
			c.passed = c.input
		}
		passed, keys, detach := (&inputSorter{detachKey: 0x1c}).sort([]byte(c.input))
		if !slices.Equal([]string{string(passed), string(keys)}, []string{c.passed, c.keys}) || detach != c.detach {
			t.Errorf("%q: passed %q, keys %q, detach %t", c.input, passed, keys, detach)
		}
	}
}

func TestProgramsGetTheSignalsThatTheDaemonWasStartedIgnoring(t *testing.T) {
	signal.Ignore(syscall.SIGINT, syscall.SIGHUP, syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU)
	r := newRig(t)
	// A shell cannot trap a signal that it inherited as ignored.
	<-r.start(`for s in INT HUP TSTP TTIN TTOU; do trap "echo $s" $s; kill -$s $$; done`).Done()
	if got := r.Text(0); got != "INT\nHUP\nTSTP\nTTIN\nTTOU" {
		t.Errorf("the program caught %q", got)
	}
}
