package editorctx

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
)

// An Excerpt names part of a text. Lines and columns count from 1, and 0 leaves that end open.
type Excerpt struct {
	StartLine, StartColumn, EndLine int
}

// Read returns numbered lines of the editor's text for a path, or of the file if the editor has not loaded it.
// With no path it reads the document that the user was in last.
func (s *Snapshot) Read(path string, part Excerpt) (string, error) {
	if path == "" {
		if len(s.front.Editors) == 0 {
			return "", fmt.Errorf("%s Give a path", s.nothingActive())
		}
		path = s.name(s.entries[s.front.Editors[0].URI])
	}
	e, err := s.find(path)
	if err != nil {
		return "", err
	}
	content, source, err := s.content(e)
	if err != nil {
		return "", err
	}
	lines, err := numberLines(content, part)
	if err != nil {
		return "", fmt.Errorf("%s: %w", s.name(e), err)
	}
	heading := fmt.Sprintf("%s, %s. %s", s.name(e), count(content.lineCount(), "line"), source)
	return paragraph(heading, s.caller.worktreeNote(e.path), s.twinNote(e), lines), nil
}

// content returns an entry's text, and a sentence that says which text it is.
func (s *Snapshot) content(e *entry) (*text, string, error) {
	if e.buffer.Cells != nil {
		doc := s.joinCells(e)
		return doc.text, origin(e, doc) + " Cells are joined here, each under its own path.", nil
	}
	if doc, ok := e.document(); ok {
		return doc.text, origin(e, doc), nil
	}
	if e.path == "" || e.parent != nil {
		return nil, "", fmt.Errorf("the editor has not loaded %s; ask the user to click its tab", s.name(e))
	}
	content, err := readDisk(e.path)
	if e.dirty {
		return content, "File on disk, older than its tab: the editor does not share that tab's unsaved changes.", err
	}
	return content, "File on disk; the editor has no buffer for it.", err
}

func (s *Snapshot) joinCells(notebook *entry) (joined document) {
	var b strings.Builder
	for _, id := range notebook.buffer.Cells {
		cell := s.entries[id]
		if doc, ok := cell.document(); ok {
			size := doc.text.size()
			fmt.Fprintf(&b, "# %%%% %s (%s)\n%s\n", s.name(cell), doc.language, doc.text.slice(0, size, size))
			if doc.edited.After(joined.edited) {
				joined.edited = doc.edited
			}
		}
	}
	joined.text = newText(b.String())
	return joined
}

// twinNote tells a caller who reads its own copy of a file that the user has another worktree's copy open.
func (s *Snapshot) twinNote(e *entry) string {
	for _, tab := range s.front.Tabs {
		if twin := s.entries[tab.URI]; twin.path != e.path && s.caller.ownCopy(twin.path) == e.path {
			return fmt.Sprintf("This is your worktree's copy. The user has another worktree's open: %s.", twin.path)
		}
	}
	return ""
}

func numberLines(content *text, part Excerpt) (string, error) {
	total := content.lineCount()
	at, last := point{cmp.Or(part.StartLine, 1), cmp.Or(part.StartColumn, 1)}, cmp.Or(part.EndLine, total)
	switch {
	case at.line < 1 || at.column < 1 || last < 1:
		return "", errors.New("lines and columns count from 1")
	case at.line > total:
		return "", fmt.Errorf("start_line %d is past the end: there are %s", at.line, count(total, "line"))
	case last < at.line:
		return "", fmt.Errorf("end_line %d is before start_line %d", last, at.line)
	}

	start, end := content.pointOffset(at), content.lineStart(min(last, total))
	var b strings.Builder
	for line := range strings.Lines(content.slice(start, end, MaxAnswer)) {
		// A line that does not fit waits for the next call, unless no call could hold it.
		if b.Len() > 0 && b.Len()+len(line) > MaxAnswer {
			break
		}
		fmt.Fprintf(&b, "%d\t%s", at.line, line)
		at.line++
		start += len(line)
	}
	lines := strings.TrimSuffix(b.String(), "\n")
	if start < end {
		return paragraph(lines, cutNote(content.point(start))), nil
	}
	return lines, nil
}

// cutNote says how to read on from a point.
func cutNote(next point) string {
	column := ""
	if next.column > 1 {
		column = fmt.Sprintf(", start_column=%d", next.column)
	}
	return fmt.Sprintf("[Cut. For the rest: read_editor_buffer with start_line=%d%s.]", next.line, column)
}
