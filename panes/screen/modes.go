package screen

import "slices"

// modes are the terminal's switches.
type modes struct {
	flags                modeFlag
	insert, newline      bool
	mouse, mouseEncoding int // the private mode of each kind that is set, or 0
	cursorShape          int
	otherKeys            int // xterm's modifyOtherKeys
}

// A modeFlag is a private mode that is independent of the others.
type modeFlag uint16

const (
	cursorKeys modeFlag = 1 << iota
	reverseVideo
	autoWrap
	cursorVisible
	keypad
	focusReports
	alternateScroll
	bracketedPaste
	syncing
)

const (
	originMode = 6
	keypadMode = 66
)

var (
	flagModes      = [...]int{1, 5, 7, 25, keypadMode, 1004, 1007, 2004, 2026} // in the flags' order
	mouseModes     = [...]int{9, 1000, 1002, 1003}
	mouseEncodings = [...]int{1006, 1016}
	alternateModes = [...]int{47, 1047, 1049}
)

func defaultModes() modes { return modes{flags: autoWrap | cursorVisible | alternateScroll} }

func (m *modes) has(f modeFlag) bool { return m.flags&f != 0 }

func (s *Screen) privateSequence(q *sequence) {
	switch (command{q.prefix, q.intermediate, q.final}) {
	case command{'?', 0, 'h'}, command{'?', 0, 'l'}:
		for _, mode := range q.params[:q.count] {
			s.setPrivateMode(int(mode), q.final == 'h')
		}
	case command{'?', 0, 'J'}, command{'?', 0, 'K'}: // no cell is protected, so these erase like any other
		if q.prefix = 0; s.drawingSequence(q) {
			s.emitSequence(q)
		}
	case command{0, ' ', 'q'}: // DECSCUSR
		s.cursorShape = q.arg(0, 0)
		s.emitSequence(q)
	case command{0, '!', 'p'}: // DECSTR
		s.softReset()
	case command{'>', 0, 'm'}:
		if q.arg(0, 0) == 4 {
			s.otherKeys = q.arg(1, 0)
			s.emitSequence(q)
		}
	case command{'>', 0, 'u'}, command{'<', 0, 'u'}, command{'=', 0, 'u'}:
		s.changeKeyboard(q)
		s.emitKeyboard()
	default:
		s.answer(q)
	}
}

// A command is a control sequence without its parameters.
type command struct{ prefix, intermediate, final byte }

func (s *Screen) setANSIMode(mode int, on bool) {
	switch mode {
	case 4:
		s.insert = on
		s.emitMode("", mode, on)
	case 20:
		s.newline = on
	}
}

func (s *Screen) setPrivateMode(mode int, on bool) {
	chosen := 0
	if on {
		chosen = mode
	}
	switch i := slices.Index(flagModes[:], mode); {
	case i >= 0:
		if s.flags &^= 1 << i; on {
			s.flags |= 1 << i
		}
		s.emitFlag(i)
	case slices.Contains(mouseModes[:], mode):
		s.mouse = chosen
		s.emitChoice(mouseModes[:], chosen)
	case slices.Contains(mouseEncodings[:], mode):
		s.mouseEncoding = chosen
		s.emitChoice(mouseEncodings[:], chosen)
	case mode == originMode:
		s.origin = on
		s.moveTo(0, s.home())
	case mode == 1048 || slices.Contains(alternateModes[:], mode):
		if on && mode >= 1048 {
			s.saveCursor()
		}
		if mode != 1048 {
			s.showAlternate(on)
		}
		if !on && mode >= 1048 {
			s.restoreCursor()
		}
	}
}

// privateMode says whether a mode is set, and whether it is one that the screen has.
func (s *Screen) privateMode(mode int) (on, known bool) {
	switch i := slices.Index(flagModes[:], mode); {
	case i >= 0:
		return s.has(1 << i), true
	case slices.Contains(mouseModes[:], mode), slices.Contains(mouseEncodings[:], mode):
		return mode == s.mouse || mode == s.mouseEncoding, true
	case slices.Contains(alternateModes[:], mode):
		return s.grid == &s.alt, true
	}
	return s.origin, mode == originMode
}

func (s *Screen) showAlternate(on bool) {
	if on == (s.grid == &s.alt) {
		return
	}
	if on {
		s.alt = newGrid(s.height)
		s.grid = &s.alt
		s.eraseRows(0, s.height)
		s.emit(enterAlternate)
	} else {
		s.alt, s.grid = grid{}, &s.primary
		s.emit(leaveAlternate)
	}
	s.settle()
	s.emitKeyboard()
	s.emitMargins()
	s.emitCursor()
	s.emitPen()
}

func (s *Screen) softReset() {
	s.flags, s.insert = defaultModes().flags, false
	s.top, s.bottom = 0, s.height-1
	s.cursor, s.saved = cursor{x: s.x, y: s.y}, cursor{}
	s.emitState()
}

// changeKeyboard pushes, pops or edits the flags of the kitty keyboard protocol.
func (s *Screen) changeKeyboard(q *sequence) {
	const allFlags, maxDepth = 31, 16
	flags := q.arg(0, 0) & allFlags
	switch q.prefix {
	case '>':
		s.keyboard = append(s.keyboard[max(len(s.keyboard)+1-maxDepth, 0):], flags)
	case '<':
		s.keyboard = s.keyboard[:max(len(s.keyboard)-q.arg(0, 1), 0)]
	case '=':
		switch q.arg(1, 1) {
		case 2:
			flags |= s.keyboardFlags()
		case 3:
			flags = s.keyboardFlags() &^ flags
		}
		s.keyboard = append(s.keyboard[:max(len(s.keyboard)-1, 0)], flags)
	}
}

func (g *grid) keyboardFlags() int {
	if len(g.keyboard) == 0 {
		return 0
	}
	return g.keyboard[len(g.keyboard)-1]
}
