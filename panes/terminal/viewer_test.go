package terminal

import (
	"context"
	"strconv"
	"strings"
	"sync"
	"testing"

	"golang.org/x/term"

	"mullion/panes/proc/proctest"
	"mullion/panes/screen"
)

// A tab stands for the user's terminal. Like a real one, it answers the queries that it is sent.
type tab struct {
	*Viewer
	t      *testing.T
	pty    *pseudoTerminal
	cancel context.CancelFunc

	mu       sync.Mutex // while it is held, the tab reads nothing
	screen   *screen.Screen
	received int
}

func (r *rig) attach(cols, rows int, options AttachOptions) *tab {
	r.t.Helper()
	pty, err := openPseudoTerminal(cols, rows)
	if err != nil {
		r.t.Fatal(err)
	}
	if _, err := term.MakeRaw(int(pty.slave.Fd())); err != nil {
		r.t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	lent := borrow(pty.slave).File
	b := &tab{t: r.t, pty: pty, cancel: cancel, screen: screen.New(cols, rows), Viewer: r.Attach(ctx, lent, lent, cols, rows, options)}
	go func() {
		buffer := make([]byte, 4096)
		for n, err := pty.master.Read(buffer); err == nil; n, err = pty.master.Read(buffer) {
			b.mu.Lock()
			_, _ = pty.master.Write(b.screen.Feed(buffer[:n], false).Replies)
			b.received += n
			b.mu.Unlock()
		}
	}()
	r.t.Cleanup(func() {
		cancel()
		<-b.Done()
		pty.close()
	})
	return b
}

func (b *tab) press(keys string) {
	if _, err := b.pty.master.WriteString(keys); err != nil {
		b.t.Error(err)
	}
}

func (b *tab) await(what string, holds func(*screen.Screen) bool) {
	b.t.Helper()
	proctest.Await(b.t, "the tab to show "+what, func() bool {
		b.mu.Lock()
		defer b.mu.Unlock()
		return holds(b.screen)
	})
}

func (b *tab) awaitText(text string) {
	b.t.Helper()
	b.await(text, func(s *screen.Screen) bool { return strings.Contains(s.Text(0), text) })
}

func TestAttachRestoresHistoryAndFinishesASequence(t *testing.T) {
	r := newRig(t)
	wait, open := r.gate()
	r.start(`seq 100; printf '\033[?2004hhalf\033[3'; ` + wait + `printf '1mred'; exec sleep 1000`)
	r.awaitText("half")
	tab := r.attach(80, 24, AttachOptions{})
	tab.awaitText("half")
	open()
	r.awaitText("halfred")
	tab.await("what the terminal does", func(s *screen.Screen) bool {
		view := s.View()
		return s.Text(0) == r.Text(0) && view.Cursor == r.View().Cursor && view.BracketedPaste && view.Lines[23].Cells[4].Fg == screen.Palette(1)
	})
}

func TestQueryGetsOneAnswerHoweverManyWatch(t *testing.T) {
	for viewers := range 3 {
		r := newRig(t)
		wait, open := r.gate()
		r.startRaw(wait + `printf '\033[6n\033]7501;?\007asked'; cat >input`)
		var tabs []*tab
		for range viewers {
			tabs = append(tabs, r.attach(80, 24, AttachOptions{}))
			tabs[len(tabs)-1].awaitText("ready")
		}
		open()
		want := "\x1b[1;6R\x1b]7501;?\x1b\\"
		r.awaitFile("input", want)
		for _, tab := range tabs {
			tab.awaitText("asked")
			tab.press(".") // this would come after any answer of its own
			want += "."
			r.awaitFile("input", want)
		}
	}
}

func TestKeysMouseAndPasteReachTheProgram(t *testing.T) {
	r := newRig(t)
	r.startRaw("cat >input")
	tab := r.attach(80, 24, AttachOptions{})
	const reports = "\x1b[I\x1b[<0;3;4M"
	tab.press(reports)
	r.awaitFile("input", reports)
	if r.heard(&r.keys) != "" {
		t.Error("focus and the mouse counted as typing")
	}
	keys := "\x03\x1c\x1b[13;2u\x1b[200~" + strings.Repeat("a long paste\r", 40_000) + "\x1b[201~"
	tab.press(keys)
	r.awaitFile("input", reports+keys)
	if r.heard(&r.keys) != keys {
		t.Errorf("OnKeys heard %.100q", r.heard(&r.keys))
	}
}

func TestSizeFollowsTheViewerUsedLast(t *testing.T) {
	r := newRig(t)
	r.start(`trap 'echo "size $(stty size)"' WINCH; stty -echo; echo ready; while :; do sleep 1000 & wait; done`)
	r.awaitText("ready")
	sized := func(want string, tabs ...*tab) {
		t.Helper()
		for _, tab := range tabs {
			tab.await(want, func(s *screen.Screen) bool { return strings.HasSuffix(s.Text(1), "size "+want) })
		}
	}
	large := r.attach(100, 30, AttachOptions{})
	sized("30 100", large)
	small := r.attach(40, 10, AttachOptions{})
	sized("10 40", large, small)
	large.press("x")
	sized("30 100", large, small)
	large.mu.Lock()
	large.screen.Resize(90, 20)
	large.mu.Unlock()
	large.pty.resize(90, 20)
	large.Resize(100, 30) // news that was overtaken
	sized("20 90", large, small)
	large.cancel()
	sized("10 40", small)
}

func TestDetachingLeavesTheTerminalSaneAndTheProgramRunning(t *testing.T) {
	r := newRig(t)
	run := r.start(`stty raw -echo; printf 'shell\033[?1049h\033[?2004h\033[?25lfull screen'; cat >input`)
	tab := r.attach(80, 24, AttachOptions{DetachKey: 0x1c})
	tab.awaitText("full screen")
	tab.press("kept\x1c")
	<-tab.Done()
	tab.await("a plain screen", func(s *screen.Screen) bool {
		view := s.View()
		return !view.Alternate && !view.BracketedPaste && view.Cursor == screen.Cursor{Y: 1, Visible: true}
	})
	r.awaitFile("input", "kept")
	if !proctest.Alive(run.Pid()) {
		t.Error("the program ended")
	}
}

func TestStalledViewerSlowsNobodyAndRecovers(t *testing.T) {
	r := newRig(t)
	wait, open := r.gate()
	r.start("echo ready; " + wait + "seq 400000; echo finished; exec sleep 1000")
	stalled, other := r.attach(80, 24, AttachOptions{}), r.attach(80, 24, AttachOptions{})
	stalled.awaitText("ready")
	stalled.mu.Lock()
	open()
	other.awaitText("400000\nfinished")
	if backlog := stalled.out.backlog(); backlog > 2*maxViewerBacklog {
		t.Errorf("%d bytes wait for the stalled viewer", backlog)
	}
	stalled.mu.Unlock()
	for _, tab := range []*tab{stalled, other} {
		tab.await("the end", func(s *screen.Screen) bool {
			lines := strings.Split(s.Text(screen.HistoryRows), "\n")
			for i, line := range lines[:len(lines)-1] {
				if line != strconv.Itoa(400002-len(lines)+i) {
					return false
				}
			}
			return len(lines) == screen.HistoryRows
		})
	}
}

func TestViewerSeesAFloodAndCanInterruptIt(t *testing.T) {
	r := newRig(t)
	tab := r.attach(80, 24, AttachOptions{})
	r.start(`trap 'echo interrupted; exec sleep 1000' INT; seq 100000; yes flooding`)
	tab.await("the flood", func(s *screen.Screen) bool { return strings.Contains(s.View().Text(), "flooding") })
	tab.press("\x03")
	tab.await("all of the history", func(s *screen.Screen) bool {
		return strings.HasSuffix(s.Text(1), "interrupted") && s.Text(screen.HistoryRows) == r.Text(screen.HistoryRows)
	})
}

func TestLargeCopyReachesTheViewer(t *testing.T) {
	r := newRig(t)
	wait, open := r.gate()
	r.startRaw(wait + `printf '\033]52;c;'; head -c 600000 /dev/zero | tr '\0' A; printf '\007copied'; exec sleep 1000`)
	tab := r.attach(80, 24, AttachOptions{})
	tab.awaitText("ready")
	open()
	tab.await("that it got the copy", func(s *screen.Screen) bool { return s.Text(0) == "readycopied" && tab.received > 600_000 })
}

func TestRepaintRestoresModesThatAViewerLost(t *testing.T) {
	r := newRig(t)
	r.startRaw(`printf '\033[?2004hset'; exec sleep 1000`)
	tab := r.attach(80, 24, AttachOptions{})
	tab.awaitText("set")
	tab.await("nothing", func(s *screen.Screen) bool { s.Feed([]byte("\x18\x1bc"), false); return true })
	r.Repaint()
	tab.await("the screen again", func(s *screen.Screen) bool { return s.Text(0) == "readyset" && s.View().BracketedPaste })
}

func TestViewerEndsWithItsTabOrTheTerminal(t *testing.T) {
	r := newRig(t)
	r.start("exec yes")
	closed, open := r.attach(80, 24, AttachOptions{}), r.attach(80, 24, AttachOptions{})
	closed.pty.close()
	<-closed.Done()
	r.Close()
	<-open.Done()
	<-r.attach(80, 24, AttachOptions{}).Done()
}
