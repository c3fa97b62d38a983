package screen

import (
	"slices"
	"strings"
)

// A Mark says how much of the history a viewer has. The zero Mark is that of a new viewer.
type Mark struct {
	painted     bool
	rows, wipes int
}

// Mark returns the mark of a viewer that is up to date.
func (s *Screen) Mark() Mark { return Mark{true, s.history.scrolled, s.history.wipes} }

// takeOver readies a viewer in any state for painting, and hides the painting until it is done.
const takeOver = "\x1b[?2026h\x1b[?7h\x1b[4l\x1b[0m\x1b]8;;\x1b\\"

// Paint returns the bytes that bring a viewer of the given size up to date: the history it lacks,
// the screen, the modes and the cursor. A viewer of another size gets the part that fits, and cannot follow the relay.
func (s *Screen) Paint(since Mark, cols, rows int) []byte {
	defer s.divertRelay()()
	p := painter{Screen: s, cols: max(cols, 2), height: max(rows, 1)}
	s.emit(takeOver)
	if since.painted {
		s.emit(popKeyboard + leaveAlternate + "\x1b[0m\x1b[r")
	} else {
		// Keep the viewer's title, and scroll what it shows into its own history.
		s.emit("\x1b[22;0t" + strings.Repeat("\n", p.height-1))
	}
	missed := s.history.scrolled - since.rows
	if since.wipes != s.history.wipes && since.painted {
		s.emit("\x1b[3J")
	}
	if since.wipes != s.history.wipes || !since.painted {
		missed = HistoryRows
	}

	p.clear()
	p.paintHistory(missed)
	skipped := p.paintGrid(&s.primary)
	if s.grid == &s.alt {
		s.emit(popKeyboard + enterAlternate)
		p.clear()
		skipped = p.paintGrid(&s.alt)
	}
	if s.title != "" {
		s.emitCommand(2, s.title)
	}
	if p.cols == s.cols && p.height == s.height {
		s.emitState()
		s.emitLastCharacter()
	} else {
		s.emitKeyboard()
		s.emitControl("", "H", s.y-skipped+1, s.x+1)
		s.emitModes()
	}
	s.pruneExtras()
	return s.effects.Relay
}

// emitLastCharacter prints it again, so that a combining mark that comes next finds it.
func (s *Screen) emitLastCharacter() {
	if s.last == 0 {
		return
	}
	c, x := s.lastCell()
	s.emitControl("", "G", x+1)
	if s.insert {
		s.emitControl("", "P", s.x-x)
	}
	s.effects.Relay = s.appendText(s.effects.Relay, *c)
}

// Farewell returns the bytes that give a viewer back to its user, whatever part of the relay it has seen.
func (s *Screen) Farewell() []byte {
	plain := New(s.cols, s.height)
	plain.begin(true)
	plain.emit("\x18" + popKeyboard + leaveAlternate + "\x1b[23;0t")
	used := s.primary.usedRows()
	plain.y = max(used-1, 0)
	plain.emitState()
	if used > 0 {
		plain.emit("\r\n")
	}
	return plain.effects.Relay
}

// divertRelay lends the relay to a painting, which is too large to keep a buffer for.
func (s *Screen) divertRelay() (restore func()) {
	kept := s.effects.Relay
	s.effects.Relay, s.relaying = nil, true
	return func() { s.effects.Relay = kept }
}

// A painter prints rows one after another, so that the viewer wraps and scrolls them itself and can reflow them later.
type painter struct {
	*Screen
	cols, height int // the viewer's
	column       int // of its cursor
	started      bool
	wraps        bool // the last row's text goes on
}

// clear goes in two steps: some terminals copy a screen that is erased whole into their history.
func (p *painter) clear() {
	p.emit("\x1b[2H\x1b[J\x1b[H\x1b[2K")
	p.column, p.started, p.wraps = 0, false, false
}

func (p *painter) paintHistory(count int) {
	missed, size := make([]packedRow, 0, min(max(count, 0), p.history.rows)), 0
	for packed := range p.history.backward() {
		if len(missed) >= count {
			break
		}
		missed, size = append(missed, packed), size+len(packed)
	}
	p.effects.Relay = slices.Grow(p.effects.Relay, size+size/4)
	var r row
	for _, packed := range slices.Backward(missed) {
		packed.unpack(&r, &p.extras)
		p.paintRow(&r, p.wraps)
	}
}

// paintGrid fills the viewer's screen, and returns how many rows it skipped to keep the cursor in sight.
func (p *painter) paintGrid(g *grid) (skipped int) {
	skipped = min(max(p.y+1-p.height, 0), len(g.rows))
	for y := skipped; y < skipped+p.height; y++ {
		var r row
		if y < len(g.rows) {
			r = *g.rows[y]
		}
		if len(r.cells) > p.cols {
			r = row{cells: r.cells[:fitting(r.cells, p.cols)]}
		}
		p.paintRow(&r, p.wraps && len(r.cells) > 0 && p.column+r.width(0) > p.cols)
	}
	return skipped
}

func (p *painter) paintRow(r *row, continues bool) {
	if p.started && !continues {
		p.emit("\r\n")
		p.column = 0
	}
	p.emitCells(r.cells)
	wrapped := false
	for rest := r.cells; len(rest) > 0; {
		n := fitting(rest, p.cols-p.column)
		if p.column, rest = p.column+n, rest[n:]; len(rest) > 0 {
			p.column, wrapped = 0, true
		}
	}
	if wrapped && p.column < p.cols {
		p.emit("\x1b[K") // a row that scrolls in takes the background of the character that wrapped
	}
	p.started, p.wraps = true, r.wraps
}
