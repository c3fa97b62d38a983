package agent

import (
	"errors"
	"slices"
	"strings"

	"mullion/panes/screen"
)

// screenRules read a CLI's screen. They go by the input box, because the text above it is the
// conversation, where an answer can quote any dialog or status line.
type screenRules struct {
	Box boxRule `json:"box"`
	// Busy shows a running turn, Dialogs a question for the user, and Covers anything else that takes
	// the keys while the box is still drawn.
	Busy    []textRule `json:"busy"`
	Dialogs []textRule `json:"dialogs"`
	Covers  []textRule `json:"covers"`
	// Refusal matches a dialog's row that says no. Its group "key" is the key that picks the row, and
	// "selected" matches when Enter would.
	Refusal pattern `json:"refusal"`
}

// A boxRule finds the input box: rows between a top and a bottom edge, with the cursor in them.
type boxRule struct {
	Top    pattern `json:"top"`
	Bottom pattern `json:"bottom"`
	Prompt pattern `json:"prompt"` // precedes the text on the first row, and is as wide as the indent of the rest
	Margin pattern `json:"margin"` // follows the text on each row
	// Placeholder matches text that the CLI shows in an empty box without dimming it.
	Placeholder pattern `json:"placeholder"`
}

// A textRule matches the text of one part of the screen, with a line for each row that is not blank.
type textRule struct {
	Name  string  `json:"name"`
	In    region  `json:"in"`
	Match pattern `json:"match"`
}

type region string

const (
	boxless region = ""      // the whole screen, when the box is not on it
	above   region = "above" // the rows above the box
	below   region = "below" // the rows below the box
)

func (r screenRules) check() error {
	for _, rule := range slices.Concat(r.Busy, r.Dialogs, r.Covers) {
		if rule.Name == "" || !rule.Match.given() || !slices.Contains([]region{boxless, above, below}, rule.In) {
			return errors.New(`each screen rule needs a "name" and a "match", and its "in" can only be "above" or "below"`)
		}
	}
	return nil
}

// A reading is what the rules see on one screen. Its busy, dialog and cover name the rule that matched.
type reading struct {
	box                 Box
	boxText             string
	busy, dialog, cover string
	refusals            []string // the keys that would say no to a dialog
}

func (r screenRules) read(view screen.View) reading {
	rows := make([]string, len(view.Lines))
	for y, line := range view.Lines {
		rows[y] = strings.TrimRight(strings.ReplaceAll(line.Text(), "\u00a0", " "), " ")
	}
	seen := reading{box: BoxNone}
	regions := map[region]string{}
	if top, bottom, found := r.Box.find(rows, view.Cursor.Y); found {
		seen.box, seen.boxText = r.Box.content(view, rows, top+1, bottom)
		regions[above], regions[below] = joinRows(rows[:top]), joinRows(rows[bottom+1:])
	} else {
		regions[boxless] = joinRows(rows)
	}
	match := func(rules []textRule) string {
		for _, rule := range rules {
			if text, present := regions[rule.In]; present && rule.Match.matches(text) {
				return rule.Name
			}
		}
		return ""
	}
	seen.busy, seen.dialog, seen.cover = match(r.Busy), match(r.Dialogs), match(r.Covers)
	if seen.dialog != "" || seen.cover != "" {
		seen.box, seen.boxText = BoxNone, ""
	}
	if seen.box == BoxNone {
		seen.refusals = r.refusalKeys(rows)
	}
	return seen
}

func (r screenRules) refusalKeys(rows []string) (keys []string) {
	if !r.Refusal.given() {
		return nil
	}
	for _, row := range slices.Backward(rows) {
		groups := r.Refusal.re.FindStringSubmatch(row)
		for i, text := range groups {
			switch name := r.Refusal.re.SubexpNames()[i]; {
			case text == "":
			case name == "key":
				keys = append(keys, text)
			case name == "selected":
				keys = append(keys, enterKey)
			}
		}
		if groups != nil {
			break // rows further up are the conversation
		}
	}
	return keys
}

func joinRows(rows []string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(rows), func(row string) bool { return row == "" }), "\n")
}

// find returns the rows of the edges around the cursor.
func (b boxRule) find(rows []string, cursor int) (top, bottom int, found bool) {
	if cursor >= len(rows) {
		return 0, 0, false
	}
	for top = cursor; top >= 0 && !b.Top.matches(rows[top]); top-- {
	}
	for bottom = cursor; bottom < len(rows) && !b.Bottom.matches(rows[bottom]); bottom++ {
	}
	return top, bottom, top >= 0 && top < cursor && cursor < bottom && bottom < len(rows) && b.Prompt.matches(rows[top+1]+" ")
}

// content reads the box's rows from first up to end. It is empty only if the cursor is where typing
// starts, since a draft may be nothing but spaces.
func (b boxRule) content(view screen.View, rows []string, first, end int) (Box, string) {
	_, promptEnd, _ := b.Prompt.find(rows[first] + " ")
	indent := len([]rune((rows[first] + " ")[:promptEnd]))
	var lines []string
	solid := 0 // rows with text that is not dim
	for y := first; y < end; y++ {
		cells := view.Lines[y].Cells
		cells = cells[min(indent, len(cells)):]
		line := b.trim(screen.Line{Cells: cells}.Text())
		lines = append(lines, line)
		if b.trim(undimmed(cells, y == first && len(line) > 1)) != "" {
			solid++
		}
	}
	text := strings.Join(lines, "\n")
	atStart := view.Cursor.Y == first && view.Cursor.X == indent
	onlyHint := solid == 0 || b.Placeholder.matches(squeeze(text))
	if atStart && onlyHint && (len(lines) == 1 || lines[len(lines)-1] != "") {
		return BoxEmpty, ""
	}
	return BoxFilled, text
}

func (b boxRule) trim(text string) string {
	if start, _, found := b.Margin.find(text); found {
		text = text[:start]
	}
	return strings.TrimRight(text, " \u00a0")
}

// undimmed returns the text of cells without the dim part. A CLI that draws its own cursor shows the
// first letter of a placeholder inverted, not dim.
func undimmed(cells []screen.Cell, skipCursor bool) string {
	var text strings.Builder
	for x, cell := range cells {
		if !cell.Dim && (x > 0 || !skipCursor || !cell.Inverse || len(cells) < 2 || !cells[1].Dim) {
			text.WriteString(cell.Text)
		}
	}
	return text.String()
}
