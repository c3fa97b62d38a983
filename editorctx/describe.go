package editorctx

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.lsp.dev/protocol"
)

// The shares of an answer that each part of [Snapshot.Describe] may fill.
const (
	editorsBudget = MaxAnswer * 3 / 4
	tabsBudget    = MaxAnswer - editorsBudget
)

// Describe says where the user is, what they have selected and which tabs are open.
func (s *Snapshot) Describe() string {
	var parts []string
	if len(s.front.Editors) == 0 {
		parts = append(parts, s.nothingActive())
	}
	budget := editorsBudget
	for i, editor := range s.front.Editors {
		label := "Also visible"
		switch {
		case editor.Visible == nil:
			label = "Last active, now behind another tab"
		case i == 0:
			label = "Active"
		}
		if budget > 0 {
			part := s.describeEditor(label, editor, budget)
			parts, budget = append(parts, part), budget-len(part)
		}
	}
	if len(s.front.Tabs) > 0 {
		parts = append(parts, s.describeTabs())
	}
	return strings.Join(parts, "\n\n")
}

// Selection words the user's selection as a message to the caller.
func (s *Snapshot) Selection() (string, error) {
	if len(s.front.Editors) == 0 || !slices.ContainsFunc(s.front.Editors[0].Selections, selects) {
		return "", errors.New("nothing is selected: select some text in an editor first")
	}
	editor := s.front.Editors[0]
	editor.Visible = nil
	return s.describeEditor("From", editor, MaxAnswer), nil
}

func selects(r protocol.Range) bool {
	return r.Start != r.End
}

func (s *Snapshot) nothingActive() string {
	if s.closed {
		return "No editor window shows this workspace, so there is no selection and no unsaved text."
	}
	return "The user is not in any text document."
}

func (s *Snapshot) describeEditor(label string, editor Editor, budget int) string {
	e := s.entries[editor.URI]
	doc, ok := e.document()
	if !ok {
		return fmt.Sprintf("%s: %s. The editor has not shared its text.", label, s.name(e))
	}
	lines := []string{
		fmt.Sprintf("%s: %s (%s, %s). %s", label, s.name(e), doc.language, count(doc.text.lineCount(), "line"), origin(e, doc)),
		s.caller.worktreeNote(e.path),
	}
	if editor.Visible != nil {
		lines = append(lines, fmt.Sprintf("On screen: lines %d-%d.", editor.Visible.Start.Line+1, editor.Visible.End.Line+1))
	}
	if editor.Version != doc.version {
		lines = append(lines, "The text has changed since the user was here, so what follows may not be what they chose.")
	}
	for i, selection := range editor.Selections {
		if budget <= 0 {
			lines = append(lines, fmt.Sprintf("[%s not shown.]", count(len(editor.Selections)-i, "more selection")))
			break
		}
		line := describeSelection(doc.text, selection, budget)
		lines, budget = append(lines, line), budget-len(line)
	}
	return paragraph(lines...)
}

func describeSelection(content *text, selection protocol.Range, budget int) string {
	start, end := content.span(selection)
	from, to := content.point(start), content.point(end)
	if start == end {
		return fmt.Sprintf("Cursor at line %d, column %d.", from.line, from.column)
	}
	selected, cut := content.slice(start, end, budget), ""
	if len(selected) < end-start {
		cut = cutNote(content.point(start + len(selected)))
	}
	fence := "```"
	for strings.Contains(selected, fence) {
		fence += fence
	}
	place := fmt.Sprintf("Selected %d:%d-%d:%d (line:column, end excluded):", from.line, from.column, to.line, to.column)
	return paragraph(place, fence, selected, fence, cut)
}

func (s *Snapshot) describeTabs() string {
	var b strings.Builder
	b.WriteString("Tabs:")
	for i, tab := range s.front.Tabs {
		if b.Len() > tabsBudget {
			fmt.Fprintf(&b, "\n[%s not shown.]", count(len(s.front.Tabs)-i, "more tab"))
			break
		}
		b.WriteString("\n" + s.name(s.entries[tab.URI]))
		if tab.Diff {
			b.WriteString(" (diff)")
		}
		if tab.Dirty {
			b.WriteString(" (unsaved)")
		}
		if tab.Showing {
			b.WriteString(" (on screen)")
		}
	}
	return b.String()
}
