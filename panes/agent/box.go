package agent

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"mullion/panes/screen"
)

// A boxRule finds the input box: the rows between a top and a bottom edge that have the cursor in them.
type boxRule struct {
	Top pattern `json:"top"`
	// Bottom also gives the box's right edge, so that a sidebar is not read as a draft.
	Bottom pattern `json:"bottom"`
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
	// Placeholder matches, without whitespace, what an empty box shows in neither dim nor italic type.
	Placeholder pattern `json:"placeholder"`
}

// A foundBox is an input box on a screen.
type foundBox struct {
	top, bottom int // the rows of its edges
	condition   Box
	text        string
}

func (b boxRule) find(view screen.View, rows []string) (foundBox, bool) {
	cursor := view.Cursor
	if cursor.Y >= len(rows) {
		return foundBox{}, false
	}
	top, bottom := cursor.Y, cursor.Y
	for top >= 0 && !b.Top.matches(rows[top]) {
		top--
	}
	for bottom < len(rows) && !b.Bottom.matches(rows[bottom]) {
		bottom++
	}
	first, end := top+1, bottom
	if b.Captioned {
		first++
	}
	if top < 0 || bottom == len(rows) || cursor.Y < first || cursor.Y >= end || b.VisibleCursor && !cursor.Visible {
		return foundBox{}, false
	}
	indent, prompted := b.Prompt.endColumn(rows[first] + strings.Repeat(" ", view.Cols))
	if !prompted {
		if indent, prompted = b.Scrolled.endColumn(rows[first] + strings.Repeat(" ", view.Cols)); !prompted {
			return foundBox{}, false
		}
		cursor.X = -1 // there is text above, so this is not where typing starts
	}
	right, _ := b.Bottom.endColumn(rows[bottom])

	var lines, typed []string
	for _, line := range view.Lines[first:end] {
		cells := line.Cells[min(indent, len(line.Cells)):min(max(right, indent), len(line.Cells))]
		lines = append(lines, b.trim(screen.Line{Cells: cells}.Text()))
		typed = append(typed, b.trim(withoutHints(cells)))
	}
	if b.Captioned {
		for len(lines) > 0 && lines[len(lines)-1] != "" {
			lines = lines[:len(lines)-1]
		}
		if len(lines) < 2 {
			return foundBox{}, false
		}
		lines, typed = lines[:len(lines)-1], typed[:len(lines)-1]
	}

	// A draft may be nothing but spaces or line breaks, which show only in the cursor and the height.
	text := strings.Join(lines, "\n")
	atStart := cursor.Y == first && cursor.X == indent
	blankRows := len(lines) > 1 && lines[len(lines)-1] == ""
	if atStart && !blankRows && (strings.Join(typed, "") == "" || b.Placeholder.matches(squeeze(text))) {
		return foundBox{top: top, bottom: bottom, condition: BoxEmpty}, true
	}
	return foundBox{top: top, bottom: bottom, condition: BoxFilled, text: text}, true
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
