package screen

// This file carries out controls and sequences. What a viewer would do alike is passed on as it is.
// What depends on state that viewers are not given (origin mode, tab stops, the saved cursor,
// character sets) is relayed as its outcome.

func (s *Screen) execute(control byte) {
	s.last = 0
	switch control {
	case '\b':
		s.x = max(min(s.x, s.cols-1)-1, 0)
	case '\t':
		s.tab(1)
		return
	case '\n', '\v', '\f':
		if s.newline {
			s.execute('\r')
		}
		s.rows[s.y].wraps = false
		s.settle()
		s.index()
	case '\r':
		s.x = 0
	case 0x0E: // SO
		s.charset = 1
		return
	case 0x0F: // SI
		s.charset = 0
		return
	case bel:
	default:
		return
	}
	if s.relaying {
		s.effects.Relay = append(s.effects.Relay, control)
	}
}

// settle cancels a pending wrap.
func (s *Screen) settle() { s.x = min(s.x, s.cols-1) }

func (s *Screen) dispatch(escape bool) {
	q, last := &s.parser.seq, s.last
	s.last = 0
	switch {
	case escape:
		s.escape(q)
	case q.prefix != 0 || q.intermediate != 0:
		s.privateSequence(q)
	case q.final == 'b': // REP
		for n := min(q.arg(0, 1), s.cols); n > 0 && last != 0; n-- {
			s.print(last)
		}
	case s.drawingSequence(q):
		s.emitSequence(q)
	default:
		s.stateSequence(q)
	}
}

func (s *Screen) escape(q *sequence) {
	if q.intermediate != 0 {
		if q.intermediate == '(' || q.intermediate == ')' {
			s.graphics[q.intermediate-'('] = q.final == '0'
		}
		return
	}
	switch q.final {
	case '7':
		s.saveCursor()
	case '8':
		s.restoreCursor()
	case 'D': // IND
		s.settle()
		s.index()
		s.emit("\x1bD")
	case 'E': // NEL
		s.x = 0
		s.index()
		s.emit("\x1bE")
	case 'M': // RI
		if s.settle(); s.y == s.top {
			s.scrollDown(s.top, 1)
		} else {
			s.y = max(s.y-1, 0)
		}
		s.emit("\x1bM")
	case 'H': // HTS
		s.tabs[min(s.x, s.cols-1)] = true
	case '=', '>':
		s.setPrivateMode(keypadMode, q.final == '=')
	case 'c': // RIS
		s.reset()
		s.history.wipe()
		s.emit(leaveAlternate + "\x1b[0m\x1b[r\x1b[H\x1b[J\x1b[3J")
		s.emitState()
	}
}

// drawingSequence carries out the sequences that viewers get as they are, and reports whether q is one.
func (s *Screen) drawingSequence(q *sequence) bool {
	n := q.arg(0, 1)
	switch q.final {
	case 'm':
		s.pen.style = s.pen.style.apply(q)
	case 'A': // CUU
		s.up(n)
	case 'B': // CUD
		s.down(n)
	case 'C', 'a': // CUF, HPR
		s.x = min(s.x+n, s.cols-1)
	case 'D': // CUB
		s.x = max(min(s.x, s.cols-1)-n, 0)
	case 'E': // CNL
		s.down(n)
		s.x = 0
	case 'F': // CPL
		s.up(n)
		s.x = 0
	case 'G', '`': // CHA, HPA
		s.x = min(n, s.cols) - 1
	case 'J':
		return s.eraseInDisplay(q.arg(0, 0))
	case 'K':
		return s.eraseInLine(q.arg(0, 0))
	case 'X': // ECH
		s.settle()
		s.eraseInRow(s.x, s.x+n)
	case '@': // ICH
		s.settle()
		s.insertCells(n)
	case 'P': // DCH
		s.settle()
		s.deleteCells(n)
	case 'L', 'M': // IL, DL
		if s.settle(); s.y >= s.top && s.y <= s.bottom {
			s.shiftRows(q, s.y, q.final == 'M')
			s.x = 0
		}
	case 'S', 'T': // SU, SD
		if q.count > 1 {
			return false // mouse highlighting
		}
		s.shiftRows(q, s.top, q.final == 'S')
	default:
		return false
	}
	return true
}

func (s *Screen) shiftRows(q *sequence, y int, up bool) {
	n := min(q.arg(0, 1), s.height)
	q.params[0] = int32(n) // a viewer may loop that many times
	if up {
		s.unwrapAbove(y)
		s.scrollUp(y, n)
	} else {
		s.scrollDown(y, n)
	}
}

func (s *Screen) up(n int) {
	limit := 0
	if s.y >= s.top {
		limit = s.top
	}
	s.settle()
	s.y = max(s.y-n, limit)
}

func (s *Screen) down(n int) {
	limit := s.height - 1
	if s.y <= s.bottom {
		limit = s.bottom
	}
	s.settle()
	s.y = min(s.y+n, limit)
}

func (s *Screen) eraseInLine(part int) bool {
	switch part {
	case 0:
		s.eraseInRow(s.x, s.cols)
	case 1:
		s.eraseInRow(0, s.x+1)
	case 2:
		s.eraseInRow(0, s.cols)
	}
	return part <= 2
}

func (s *Screen) eraseInDisplay(part int) bool {
	switch part {
	case 0:
		s.eraseInLine(0)
		s.eraseRows(s.y+1, s.height)
	case 1:
		s.eraseInLine(1)
		s.eraseRows(0, s.y)
	case 2:
		s.eraseRows(0, s.height)
	case 3:
		if s.grid != &s.primary {
			return false
		}
		s.history.wipe()
	}
	return part <= 3
}

func (s *Screen) stateSequence(q *sequence) {
	switch n := q.arg(0, 1); q.final {
	case 'H', 'f': // CUP
		s.moveTo(q.arg(1, 1)-1, s.home()+n-1)
	case 'd': // VPA
		s.moveTo(s.x, s.home()+n-1)
	case 'e': // VPR
		s.moveTo(s.x, s.y+n)
	case 'I': // CHT
		s.tab(n)
	case 'Z': // CBT
		s.tab(-n)
	case 'g': // TBC
		if q.arg(0, 0) == 0 {
			s.tabs[min(s.x, s.cols-1)] = false
		} else if n == 3 {
			clear(s.tabs)
		}
	case 'r': // DECSTBM
		if top, bottom := n-1, min(q.arg(1, s.height), s.height)-1; top < bottom {
			s.top, s.bottom = top, bottom
			s.emitMargins()
			s.moveTo(0, s.home())
		}
	case 's':
		s.saveCursor()
	case 'u':
		s.restoreCursor()
	case 'h', 'l':
		for _, mode := range q.params[:q.count] {
			s.setANSIMode(int(mode), q.final == 'h')
		}
	case 't':
		s.windowOperation(q)
	default:
		s.answer(q)
	}
}

// home is the row that addresses count from.
func (s *Screen) home() int {
	if s.origin {
		return s.top
	}
	return 0
}

func (s *Screen) moveTo(x, y int) {
	if s.origin {
		y = min(max(y, s.top), s.bottom)
	}
	s.x, s.y = min(x, s.cols-1), min(y, s.height-1)
	s.emitCursor()
}

// tab moves over n tab stops, backwards if n is negative.
func (s *Screen) tab(n int) {
	if s.x == s.cols {
		return
	}
	x := s.x
	for n > 0 && x < s.cols-1 {
		if x++; s.tabs[x] {
			n--
		}
	}
	for n < 0 && x > 0 {
		if x--; s.tabs[x] {
			n++
		}
	}
	s.moveTo(x, s.y)
}

func (s *Screen) extendTabs() {
	for x := len(s.tabs); x < s.cols; x++ {
		s.tabs = append(s.tabs, x%8 == 0)
	}
}

func (s *Screen) saveCursor() { s.saved = s.cursor }

// restoreCursor leaves an open hyperlink as it is: that is not part of what is saved.
func (s *Screen) restoreCursor() {
	link := s.pen.extra
	s.cursor = s.saved
	s.pen.extra = link
	s.moveTo(s.x, s.y)
	s.emitPen()
}
