// Package terminal runs programs on a pseudo-terminal, keeps their screen, and shows it to viewers.
//
// Nothing here waits for a slow reader. A program that stops reading gets its input later, and a
// viewer that stops reading is left behind and painted afresh when it recovers.
package terminal

import (
	"cmp"
	"errors"
	"log/slog"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"unicode"

	"mullion/panes/screen"
)

// Errors about the state of a terminal.
var (
	ErrClosed     = errors.New("the terminal is closed")
	ErrRunning    = errors.New("a program is already running in the terminal")
	ErrNotRunning = errors.New("no program is running in the terminal")
)

// Config describes a terminal. The callbacks are optional and must be quick. They may read the
// terminal, but not type into it or stop it, nor wait for a lock held by someone who does.
type Config struct {
	Cols, Rows int  // until a viewer attaches; 120 by 40 if zero
	Light      bool // the user's theme is light
	// NoSuspend withholds Ctrl+Z, for a program that has no shell to bring it back.
	NoSuspend bool

	OnStatus func(payload string) // for each OSC 7501 report, before OnOutput
	OnOutput func()               // after each piece of output is on the screen
	OnKeys   func(keys []byte)    // when the user types or pastes, before the program sees it; keys is borrowed
}

// A Terminal outlives the programs that run in it, so viewers and history survive a restart.
type Terminal struct {
	config Config

	// feeding is held from reading output until the callbacks have heard of it. It is taken before mu.
	feeding sync.Mutex
	// keyboard has a token in it during a Hold, and while the user's keys are being queued.
	keyboard chan struct{}

	mu      sync.Mutex
	screen  *screen.Screen
	view    *screen.View // nil if the screen has changed since
	viewers []*Viewer    // the last is the one used most recently, and decides the size
	run     *Run         // nil if none is running
	closed  bool
}

// New returns a blank terminal.
func New(config Config) *Terminal {
	t := &Terminal{config: config, keyboard: make(chan struct{}, 1)}
	t.newScreen(cmp.Or(config.Cols, 120), cmp.Or(config.Rows, 40))
	return t
}

func (t *Terminal) newScreen(cols, rows int) {
	t.screen, t.view = screen.New(cols, rows), nil
	t.screen.Light = t.config.Light
}

// View returns what the screen shows.
func (t *Terminal) View() screen.View {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.view == nil {
		t.view = new(t.screen.View())
	}
	return *t.view
}

// Text returns the last lines of history and screen, or all of them if lines is not positive. A line that wrapped is one line.
func (t *Terminal) Text(lines int) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.screen.Text(lines)
}

// Print shows a notice of Mullion's own, dimmed and on lines of its own, between programs. Controls in it are dropped.
func (t *Terminal) Print(text string) {
	text = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' {
			return -1
		}
		return r
	}, strings.Trim(text, "\r\n"))
	t.mu.Lock()
	defer t.mu.Unlock()
	t.show([]byte("\x1b[2m" + strings.ReplaceAll(text, "\n", "\r\n") + "\x1b[22m\r\n"))
}

// show puts output on the screen and passes it to the viewers. The caller holds mu.
func (t *Terminal) show(output []byte) screen.Effects {
	following := slices.ContainsFunc(t.viewers, func(v *Viewer) bool { return !v.behind })
	effects := t.screen.Feed(output, following)
	t.changed(effects.Relay, len(output))
	return effects
}

func (t *Terminal) changed(relay []byte, output int) {
	t.view = nil
	for _, v := range t.viewers {
		v.follow(relay, output)
	}
}

// Close stops the program, if one runs, and detaches the viewers.
func (t *Terminal) Close() {
	t.mu.Lock()
	t.closed = true
	t.mu.Unlock()
	if run, err := t.running(); err == nil {
		run.Stop()
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, v := range t.viewers {
		v.detach()
	}
}

func (t *Terminal) running() (*Run, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.run == nil {
		return nil, ErrNotRunning
	}
	return t.run, nil
}

// contain, when deferred, makes a panic end this terminal's program instead of the daemon.
func (t *Terminal) contain() {
	failure := recover()
	if failure == nil {
		return
	}
	slog.Error("panic in a terminal", "panic", failure, "stack", string(debug.Stack()))
	t.mu.Lock()
	t.newScreen(t.screen.Size())
	run := t.run
	t.mu.Unlock()
	t.Repaint()
	t.Print("Mullion hit an internal error in this pane. The daemon's log has the details.")
	if run != nil {
		go run.Stop()
	}
}
