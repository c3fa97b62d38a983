package screen

import "slices"

// A grid is the primary or the alternate screen.
type grid struct {
	rows        []*row
	top, bottom int // the scroll region, both included
	saved       cursor
	keyboard    []int // the stack of kitty keyboard flags
}

func newGrid(height int) grid {
	g := grid{rows: make([]*row, height), bottom: height - 1}
	for y := range g.rows {
		g.rows[y] = &row{}
	}
	return g
}

// usedRows counts the rows down to the last that holds anything.
func (g *grid) usedRows() int {
	used := len(g.rows)
	for used > 0 && len(g.rows[used-1].cells) == 0 {
		used--
	}
	return used
}

// A row ends at the last cell that was written, so erasing to its end and scrolling touch no cells.
type row struct {
	cells []cell
	wraps bool // its text continues on the next row
}

func (r *row) width(x int) int {
	switch {
	case r.cells[x].char == wideTail:
		return 0
	case x+1 < len(r.cells) && r.cells[x+1].char == wideTail:
		return 2
	}
	return 1
}

// fitting counts the leading cells that fit in that many columns without dividing a character.
func fitting(cells []cell, columns int) int {
	if columns < len(cells) && cells[columns].char == wideTail {
		return columns - 1
	}
	return min(len(cells), columns)
}

// split makes x a boundary between characters, by blanking a wide one that straddles it.
func (r *row) split(x int) {
	if x < len(r.cells) && r.cells[x].char == wideTail {
		blank := cell{style: r.cells[x].style & background}
		r.cells[x-1], r.cells[x] = blank, blank
	}
}

// span returns the cells from x up to end, all of which the caller must overwrite.
func (r *row) span(x, end int) []cell {
	used := len(r.cells)
	if x < used {
		r.split(x)
		r.split(end)
	}
	if end > used {
		r.cells = slices.Grow(r.cells, end-used)[:end]
		if x > used {
			clear(r.cells[used:x])
		}
	}
	return r.cells[x:end]
}

// cut drops the cells from x on.
func (r *row) cut(x int) {
	if x < len(r.cells) {
		r.split(x)
		r.cells = r.cells[:x]
	}
}

// erase blanks the cells from x up to end.
func (r *row) erase(x, end int, blank cell) {
	if blank.style == 0 && end >= len(r.cells) {
		r.cut(x)
		return
	}
	cells := r.span(x, end)
	for i := range cells {
		cells[i] = blank
	}
}

// blank is what erasing leaves: the pen's background and nothing else.
func (s *Screen) blank() cell { return cell{style: s.pen.style & background} }

// eraseInRow blanks the cursor's row from x up to end.
func (s *Screen) eraseInRow(x, end int) {
	if end = min(end, s.cols); x == 0 && end == s.cols {
		s.eraseRows(s.y, s.y+1)
	} else if x < end {
		r := s.rows[s.y]
		r.erase(x, end, s.blank())
		r.wraps = r.wraps && end < s.cols
	}
}

func (s *Screen) eraseRows(y, end int) {
	if y < end {
		s.unwrapAbove(y)
	}
	for _, r := range s.rows[y:end] {
		s.wipe(r)
	}
}

func (s *Screen) wipe(r *row) {
	r.erase(0, s.cols, s.blank())
	r.wraps = false
}

// unwrapAbove records that row y no longer continues the one above it.
func (s *Screen) unwrapAbove(y int) {
	if y > 0 {
		s.rows[y-1].wraps = false
	} else if s.grid == &s.primary {
		s.history.unwrapLast()
	}
}

// insertCells opens a gap of n blanks at the cursor; what passes the edge is lost.
func (s *Screen) insertCells(n int) {
	r := s.rows[s.y]
	n = min(n, s.cols-s.x)
	r.split(s.x)
	r.cut(s.cols - n)
	if used := len(r.cells); s.x < used {
		r.cells = slices.Grow(r.cells, n)[:used+n]
		copy(r.cells[s.x+n:], r.cells[s.x:])
		clear(r.cells[s.x : s.x+n])
	}
	r.erase(s.x, s.x+n, s.blank())
}

func (s *Screen) deleteCells(n int) {
	r := s.rows[s.y]
	n = min(n, s.cols-s.x)
	if s.x < len(r.cells) {
		r.split(s.x)
		r.split(s.x + n)
		r.cells = slices.Delete(r.cells, s.x, min(s.x+n, len(r.cells)))
	}
	r.erase(s.cols-n, s.cols, s.blank())
	r.wraps = false
}

// scrollUp moves the rows from y to the bottom margin up by n, dropping the first n.
func (s *Screen) scrollUp(y, n int) {
	region := s.rows[y : s.bottom+1]
	for range min(n, len(region)) {
		first := region[0]
		copy(region, region[1:])
		region[len(region)-1] = first
		s.wipe(first)
	}
}

// scrollDown moves the rows from y to the bottom margin down by n, dropping the last n.
func (s *Screen) scrollDown(y, n int) {
	region := s.rows[y : s.bottom+1]
	for range min(n, len(region)) {
		last := region[len(region)-1]
		copy(region[1:], region)
		region[0] = last
		s.wipe(last)
	}
	s.unwrapAbove(y)
	s.rows[s.bottom].wraps = false
}

// index moves the cursor down a row, scrolling at the bottom margin.
func (s *Screen) index() {
	if s.y != s.bottom {
		s.y = min(s.y+1, s.height-1)
		return
	}
	if s.top == 0 && s.grid == &s.primary {
		s.history.push(s.rows[0], &s.extras)
		s.history.scrolled++
	}
	s.scrollUp(s.top, 1)
}
