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
	// Specks are the characters of an animation that plays in blank cells, the box's among them.
	Specks string `json:"specks"`
	// Busy shows a running turn, and Dialogs a question for the user.
	Busy    []textRule `json:"busy"`
	Dialogs []textRule `json:"dialogs"`
	// Covers show that the box is there but takes no prompt, as in a CLI's shell mode.
	Covers []textRule `json:"covers"`
	// Refusal matches a dialog's row that says no. Its group "key" is the key that picks the row, and
	// "selected" matches when Enter would.
	Refusal pattern `json:"refusal"`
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
	view = r.withoutSpecks(view)
	rows := make([]string, len(view.Lines))
	for y, line := range view.Lines {
		rows[y] = strings.TrimRight(strings.ReplaceAll(line.Text(), "\u00a0", " "), " ")
	}
	seen := reading{box: BoxNone}
	regions := map[region]string{}
	if box, found := r.Box.find(view, rows); found {
		seen.box, seen.boxText = box.condition, box.text
		regions[above], regions[below] = joinRows(rows[:box.top]), joinRows(rows[box.footer:])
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

func (r screenRules) withoutSpecks(view screen.View) screen.View {
	if r.Specks == "" {
		return view
	}
	isSpeck := func(cell screen.Cell) bool { return strings.ContainsAny(cell.Text, r.Specks) }
	view.Lines = slices.Clone(view.Lines)
	for y, line := range view.Lines {
		if !slices.ContainsFunc(line.Cells, isSpeck) {
			continue
		}
		cells := slices.Clone(line.Cells)
		for x := range cells {
			if isSpeck(cells[x]) {
				cells[x].Text = " "
			}
		}
		view.Lines[y].Cells = cells
	}
	return view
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
