package screen

import "unicode/utf8"

// printASCII prints a run of printable ASCII.
func (s *Screen) printASCII(text []byte) {
	if s.graphics[s.charset] {
		for _, b := range text {
			s.print(lineDrawing(b))
		}
		return
	}
	if s.relaying {
		s.effects.Relay = append(s.effects.Relay, text...)
	}
	s.last = rune(text[len(text)-1])
	for len(text) > 0 {
		s.makeRoom(1)
		cells := s.advance(min(len(text), s.cols-s.x))
		fill(cells, text, s.pen)
		text = text[len(cells):]
	}
}

// fill sets the cells to the ASCII at the start of text.
func fill(cells []cell, text []byte, pen cell) {
	for i, b := range text[:len(cells)] {
		cells[i] = cell{rune(b), pen.extra, pen.style}
	}
}

func (s *Screen) print(char rune) {
	const lastControl = 0x9F // some terminals obey controls that are encoded as UTF-8
	if char >= utf8.RuneSelf && char <= lastControl {
		return
	}
	width := s.widths.of(char)
	if width == 0 {
		s.combine(char)
		return
	}
	if s.last = 0; !s.makeRoom(width) {
		s.emitCursor()
		return
	}
	s.emitRune(char)
	s.last = char
	cells := s.advance(width)
	cells[0] = cell{char, s.pen.extra, s.pen.style}
	if width == 2 {
		cells[1] = cell{wideTail, s.pen.extra, s.pen.style}
	}
}

// combine adds a mark to the character just printed. With no such character it is dropped.
func (s *Screen) combine(mark rune) {
	if s.last == 0 {
		return
	}
	s.pruneExtras()
	base, _ := s.lastCell()
	e := s.extras.at(base.extra)
	if e.marks += string(mark); len(e.marks) <= maxMarks {
		base.extra = s.extras.add(e)
		s.emitRune(mark)
	}
}

// lastCell returns the character just printed, and its column.
func (s *Screen) lastCell() (*cell, int) {
	x := s.x - s.widths.of(s.last)
	return &s.rows[s.y].cells[x], x
}

// makeRoom wraps, if a character of that width does not fit on the row. It reports whether it can be printed.
func (s *Screen) makeRoom(width int) bool {
	return s.x+width <= s.cols || s.wrap(width)
}

func (s *Screen) wrap(width int) bool {
	if !s.has(autoWrap) {
		s.x = s.cols - 1
		return width == 1
	}
	r := s.rows[s.y]
	r.span(s.x, s.x) // blanks before the cursor are part of the line
	r.cut(s.x)
	r.wraps = s.y == s.bottom || s.y < s.height-1
	s.x = 0
	s.index()
	return true
}

// advance moves the cursor over n cells that fit on its row, and returns them to be filled.
func (s *Screen) advance(n int) []cell {
	if s.insert {
		s.insertCells(n)
	}
	s.x += n
	return s.rows[s.y].span(s.x-n, s.x)
}

// lineDrawing translates from the DEC special graphics set.
func lineDrawing(b byte) rune {
	if b < '`' {
		return rune(b)
	}
	return []rune("◆▒␉␌␍␊°±␤␋┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·")[b-'`']
}
