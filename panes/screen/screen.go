// Package screen is a terminal emulator without a display: it keeps what a program has drawn.
//
// Besides its grid and history it produces two byte streams for real terminals, called viewers:
// [Screen.Paint] brings one to the current state, and [Effects.Relay] keeps it there. The relay
// is written from what was understood, not copied from the input. So it holds only whole
// sequences, no queries, and nothing that Paint could not restore.
//
// Where terminals differ, a Screen behaves as xterm.js does, which is what VS Code shows.
package screen

import (
	"slices"
	"strings"
)

// The largest screen. A larger size is cut down to it.
const (
	MaxCols = 1024
	MaxRows = 512
)

// A Screen is the state of one terminal. It is not safe for concurrent use.
type Screen struct {
	// Light says that the user's theme is light, for programs that ask for the terminal's colours.
	Light bool

	cols, height int
	*grid        // the one that shows
	primary, alt grid
	history      history
	extras       extras
	cursor
	modes
	tabs   []bool
	title  string
	titles []string
	last   rune // the character just printed; 0 if anything else came since

	parser   parserState
	widths   widthCache
	relaying bool
	effects  Effects
}

// cursor is what DECSC saves.
type cursor struct {
	x, y     int  // x is the screen's width while a wrap is pending
	pen      cell // what a printed character looks like
	origin   bool // rows are addressed from the top margin
	graphics [2]bool
	charset  int // which of graphics is in use
}

// Effects is what a piece of output asks of the world outside the screen.
type Effects struct {
	Replies  []byte   // answers to queries, for the program's input
	Relay    []byte   // for viewers
	Statuses []string // payloads of OSC 7501, by which agents report their state
}

// New returns a blank screen.
func New(cols, rows int) *Screen {
	s := &Screen{}
	s.cols, s.height = fit(cols, rows)
	s.reset()
	return s
}

func fit(cols, rows int) (int, int) {
	return min(max(cols, 2), MaxCols), min(max(rows, 1), MaxRows)
}

func (s *Screen) reset() {
	s.primary, s.alt = newGrid(s.height), grid{}
	s.grid = &s.primary
	s.cursor, s.modes = cursor{}, defaultModes()
	s.tabs = nil
	s.extendTabs()
}

// Size returns the screen's width and height.
func (s *Screen) Size() (cols, rows int) { return s.cols, s.height }

// Feed takes a program's output, which may be cut anywhere. Relay is filled in only if relay is set.
// The result is valid until the screen is next used.
func (s *Screen) Feed(output []byte, relay bool) Effects {
	s.begin(relay)
	s.parse(output)
	return s.effects
}

func (s *Screen) begin(relay bool) {
	s.relaying = relay
	s.effects = Effects{Replies: s.effects.Replies[:0], Relay: s.effects.Relay[:0]}
}

// Write is Feed for a caller that wants only the picture.
func (s *Screen) Write(output []byte) (int, error) {
	s.Feed(output, false)
	return len(output), nil
}

// Reclaim undoes what a program that has gone may have left behind: a half-written sequence,
// modes, margins and colours. It puts the cursor on a fresh line below the text, and returns the relay.
// The alternate screen stays if keepAlternate is set, since it may show why the program ended.
func (s *Screen) Reclaim(keepAlternate bool) []byte {
	s.begin(true)
	s.parser = parserState{}
	if s.grid == &s.alt && !keepAlternate {
		s.showAlternate(false)
		s.y = 0
	}
	s.modes, s.primary.keyboard, s.alt.keyboard = defaultModes(), nil, nil
	s.softReset()
	if used := s.usedRows(); used > s.y {
		s.moveTo(0, used-1)
		s.execute('\n')
	} else {
		s.moveTo(0, s.y)
	}
	return s.effects.Relay
}

// View copies the visible screen.
func (s *Screen) View() View {
	view := View{
		Cols: s.cols, Rows: s.height, Lines: make([]Line, s.height), Title: s.title,
		Cursor:    Cursor{X: min(s.x, s.cols-1), Y: s.y, Visible: s.has(cursorVisible)},
		Alternate: s.grid == &s.alt, BracketedPaste: s.has(bracketedPaste), Syncing: s.has(syncing),
	}
	for y, r := range s.rows {
		line := Line{Cells: make([]Cell, len(r.cells)), Wrapped: r.wraps}
		var shown Cell
		for x, c := range r.cells {
			if x == 0 || c.style != r.cells[x-1].style {
				shown = c.style.view()
			}
			var text [8]byte
			shown.Text, shown.Width = string(s.appendText(text[:0], c)), r.width(x)
			line.Cells[x] = shown
		}
		view.Lines[y] = line
	}
	return view
}

// Text returns the last lines of history and screen, or all of them if lines is not positive.
// A line that wrapped is one line. While the alternate screen shows, there is no history.
func (s *Screen) Text(lines int) string {
	var found []string // last first
	var pieces []string
	finish := func() {
		slices.Reverse(pieces)
		if line := strings.TrimRight(strings.Join(pieces, ""), " "); line != "" || len(found) > 0 {
			found = append(found, line)
		}
		pieces = pieces[:0]
	}
	var text []byte
	add := func(r *row) bool {
		if !r.wraps {
			finish()
		}
		text = text[:0]
		for _, c := range r.cells {
			text = s.appendText(text, c)
		}
		pieces = append(pieces, string(text))
		return lines <= 0 || len(found) < lines
	}
	for _, r := range slices.Backward(s.rows) {
		add(r)
	}
	if s.grid == &s.primary {
		var r row
		for packed := range s.history.backward() {
			if packed.unpack(&r, &s.extras); !add(&r) {
				break
			}
		}
		s.pruneExtras()
	}
	finish()
	if lines > 0 && len(found) > lines {
		found = found[:lines]
	}
	slices.Reverse(found)
	return strings.Join(found, "\n")
}
