package screen

import "slices"

// Resize sets the screen's size and reports whether that changed it. Text on the primary screen is wrapped anew;
// the alternate screen is cut, since its program will draw it again.
func (s *Screen) Resize(cols, rows int) bool {
	cols, rows = fit(cols, rows)
	if cols == s.cols && rows == s.height {
		return false
	}
	if s.grid == &s.primary {
		s.reflow(&s.cursor, cols, rows)
	} else {
		s.reflow(&s.primary.saved, cols, rows)
		s.crop(cols, rows)
	}
	s.cols, s.height, s.last = cols, rows, 0
	s.primary.top, s.primary.bottom = 0, rows-1
	s.alt.top, s.alt.bottom = 0, rows-1
	s.extendTabs()
	s.pruneExtras()
	return true
}

func (s *Screen) crop(cols, height int) {
	above := max(s.y+1-height, 0)
	s.rows = withHeight(s.rows[above:], height)
	for _, r := range s.rows {
		r.cut(cols)
		r.wraps = r.wraps && cols == s.cols
	}
	s.x, s.y = min(s.x, cols-1), s.y-above
}

func withHeight(rows []*row, height int) []*row {
	fitted := append(make([]*row, 0, height), rows[:min(len(rows), height)]...)
	for len(fitted) < height {
		fitted = append(fitted, &row{})
	}
	fitted[height-1].wraps = false
	return fitted
}

// reflow touches only as much history as comes into sight. It moves rows in and out of history
// as xterm.js does, so that a viewer's own history still meets the screen.
func (s *Screen) reflow(at *cursor, cols, height int) {
	rows, y := s.primary.rows, min(at.y, s.height-1)
	hadHistory := s.history.rows > 0
	if y < s.height-1 {
		rows = withHeight(rows, max(height, y+1))
	}
	caret := place{rows[y], min(at.x, s.cols)}
	rows = rewrap(append(s.popLine(false), rows...), cols, &caret)
	for len(rows) < height && s.history.rows > 0 {
		rows = append(rewrap(s.popLine(true), cols, &caret), rows...)
	}
	y = slices.Index(rows, caret.row)
	for !hadHistory && len(rows) > max(height, y+1) && len(rows[len(rows)-1].cells) == 0 {
		rows = rows[:len(rows)-1]
	}
	above := min(max(len(rows)-height, 0), y)
	for _, r := range rows[:above] {
		s.history.push(r, &s.extras)
	}
	s.primary.rows = withHeight(rows[above:], height)
	at.x, at.y = caret.x, y-above
}

// popLine takes from history the rows that wrap onto what follows, after its last row if whole is set.
func (s *Screen) popLine(whole bool) []*row {
	var line []*row
	for s.history.rows > 0 && (whole && line == nil || s.history.last().wraps()) {
		line = append(line, s.history.pop(&s.extras))
	}
	slices.Reverse(line)
	return line
}

type place struct {
	row *row
	x   int
}

// rewrap lays the rows' lines out at another width. If caret is on one of them, it keeps to its character.
func rewrap(rows []*row, cols int, caret *place) []*row {
	var laid []*row
	for len(rows) > 0 {
		var line row
		offset := -1
		for more := true; more && len(rows) > 0; rows = rows[1:] {
			if rows[0] == caret.row {
				offset = len(line.cells) + caret.x
			}
			line.cells = append(line.cells, rows[0].cells...)
			more = rows[0].wraps
		}
		cells := line.cells
		for len(cells) > cols && cells[len(cells)-1].char == 0 {
			cells = cells[:len(cells)-1] // erased space, even if it is coloured, is not text to wrap
		}
		for more := true; more; {
			n := fitting(cells, cols)
			more = n < len(cells)
			r := &row{cells: slices.Clone(cells[:n]), wraps: more}
			if offset >= 0 && (offset < n || !more) {
				*caret = place{r, min(offset, max(n, cols-1))}
			}
			laid, cells, offset = append(laid, r), cells[n:], offset-n
		}
	}
	return laid
}
