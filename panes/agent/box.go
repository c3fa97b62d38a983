package agent

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"mullion/panes/screen"
)

// A boxRule finds the input box: the rows between a top and a bottom edge that have the cursor in them.
type boxRule struct {
	Top pattern `json:"top"`
	// Bottom also gives the box's right edge, so that a sidebar is not read as a draft.
	Bottom pattern `json:"bottom"`
	// Shaded says that the box may have a background colour and blank rows for edges.
	Shaded bool `json:"shaded"`
	// Bare says that it may have only blank rows for edges, as in a terminal with few colours.
	Bare bool `json:"bare"`
	// Prompt precedes the text on the first row, and is as wide as the indent of the other rows.
	Prompt pattern `json:"prompt"`
	// Scrolled takes the place of Prompt when the start of the text is out of sight.
	Scrolled pattern `json:"scrolled"`
	// Margin follows the text on a row.
	Margin pattern `json:"margin"`
	// Captioned says that the box opens with a blank row, and closes with one and a caption.
	Captioned bool `json:"captioned"`
	// VisibleCursor says that the CLI hides the cursor while keys go elsewhere.
	VisibleCursor bool `json:"visibleCursor"`
	// Footer is for a CLI that takes the cursor away while its tab has no focus. The last box on the
	// screen then counts if the text below it matches.
	Footer pattern `json:"footer"`
	// Placeholder matches, without whitespace, what an empty box shows in neither dim nor italic type.
	Placeholder pattern `json:"placeholder"`
}

// A frame is where a box is: the rows of its edges, and the column after its last.
type frame struct {
	top, bottom, right int
	bare               bool // a blank row in the text would be taken for the bottom edge
}

// A foundBox is an input box on a screen.
type foundBox struct {
	top, footer int // the row of its top edge, and the first row after its text and edges
	condition   Box
	text        string
}

func (b boxRule) find(view screen.View, rows []string) (foundBox, bool) {
	if view.Cursor.Y >= len(rows) || b.VisibleCursor && !view.Cursor.Visible {
		return foundBox{}, false
	}
	if f, found := shadeAround(view, view.Cursor.Y); found && b.Shaded {
		return b.read(view, rows, f, &view.Cursor)
	}
	if f, found := b.edgesAround(rows, view.Cursor.Y); found {
		return b.read(view, rows, f, &view.Cursor)
	}
	if f, found := b.blanksAround(rows, view.Cursor.Y); found && b.Bare {
		f.right = view.Cols
		return b.read(view, rows, f, &view.Cursor)
	}
	for y := len(rows) - 1; y > 0 && b.Footer.given(); y-- {
		if b.Bottom.matches(rows[y]) {
			if f, found := b.edgesAround(rows, y-1); found && b.Footer.matches(joinRows(rows[y+1:])) {
				return b.read(view, rows, f, nil)
			}
			break
		}
	}
	return foundBox{}, false
}

func (b boxRule) edgesAround(rows []string, y int) (frame, bool) {
	f := frame{top: y, bottom: y}
	for f.top >= 0 && !b.Top.matches(rows[f.top]) {
		f.top--
	}
	for ; f.bottom < len(rows) && !b.Bottom.matches(rows[f.bottom]); f.bottom++ {
		if b.Top.matches(rows[f.bottom]) {
			return f, false // the cursor is above the box
		}
	}
	if f.top < 0 || f.top == y || f.bottom == y || f.bottom == len(rows) {
		return f, false
	}
	f.right, _ = b.Bottom.endColumn(rows[f.bottom])
	return f, true
}

func (b boxRule) blanksAround(rows []string, y int) (frame, bool) {
	first := y
	for first > 0 && (rows[first] == "" || b.Scrolled.matches(rows[first])) {
		first--
	}
	gap := slices.Index(rows[y+1:], "")
	return frame{top: first - 1, bottom: y + 1 + gap, bare: true}, first > 0 && rows[first-1] == "" && gap >= 0
}

func shadeAround(view screen.View, y int) (frame, bool) {
	shaded := func(y int) bool {
		return y >= 0 && y < len(view.Lines) && len(view.Lines[y].Cells) > 0 && view.Lines[y].Cells[0].Bg != 0
	}
	f := frame{top: y, bottom: y, right: view.Cols}
	for shaded(f.top - 1) {
		f.top--
	}
	for shaded(f.bottom + 1) {
		f.bottom++
	}
	return f, shaded(y) && f.top < y && y < f.bottom
}

// read tells what a box holds. The cursor is nil if the CLI has taken it away.
func (b boxRule) read(view screen.View, rows []string, f frame, cursor *screen.Cursor) (foundBox, bool) {
	box := foundBox{top: f.top, footer: f.bottom + 1, condition: BoxFilled}
	first := f.top + 1
	if b.Captioned {
		first++
	}
	firstRow := rows[first] + strings.Repeat(" ", view.Cols)
	indent, fromStart := b.Prompt.endColumn(firstRow)
	if !fromStart {
		var scrolled bool
		if indent, scrolled = b.Scrolled.endColumn(firstRow); !scrolled {
			return box, false
		}
	}

	var lines []string
	onlyHints := true
	for _, line := range view.Lines[first:f.bottom] {
		cells := line.Cells[min(indent, len(line.Cells)):min(max(f.right, indent), len(line.Cells))]
		lines = append(lines, b.trim(screen.Line{Cells: cells}.Text()))
		onlyHints = onlyHints && b.trim(withoutHints(cells)) == ""
	}
	if b.Captioned {
		gap := len(lines) - 1
		for gap > 0 && lines[gap] != "" {
			gap--
		}
		if gap < 1 {
			return box, false
		}
		lines, box.footer = lines[:gap], first+gap
		onlyHints = !slices.ContainsFunc(lines, func(line string) bool { return line != "" })
	}

	// A draft may be nothing but spaces or line breaks, which show only in the cursor and the height.
	text := strings.Join(lines, "\n")
	placeholder := b.Placeholder.matches(squeeze(text))
	empty := placeholder
	if cursor != nil {
		empty = cursor.Y == first && cursor.X == indent && (onlyHints || placeholder) && (text != "" || !f.bare)
	}
	if blankRows := strings.HasSuffix(text, "\n"); empty && fromStart && !blankRows {
		box.condition = BoxEmpty
	} else {
		box.text = text
	}
	return box, true
}

func (p pattern) endColumn(row string) (column int, found bool) {
	_, end, found := p.find(row)
	return ansi.StringWidth(row[:end]), found
}

func (b boxRule) trim(text string) string {
	if start, _, found := b.Margin.find(text); found {
		text = text[:start]
	}
	return strings.TrimRight(text, " \u00a0")
}

// withoutHints returns the text of cells, less the dim or italic type of placeholders and suggestions.
func withoutHints(cells []screen.Cell) string {
	isHint := func(x int) bool { return x < len(cells) && (cells[x].Dim || cells[x].Italic) }
	var text strings.Builder
	for x, cell := range cells {
		// A CLI that draws its own cursor inverts the first letter of a hint in place of dimming it.
		if underCursor := x == 0 && cell.Inverse && isHint(1); !underCursor && !isHint(x) {
			text.WriteString(cell.Text)
		}
	}
	return text.String()
}
