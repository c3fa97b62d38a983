package editorctx

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"
)

// MaxAnswer bounds the bytes of an answer's main part. The strictest agent CLI cuts a result at 20 kB.
const MaxAnswer = 16_000

// A Snapshot is the editor as one caller may see it.
type Snapshot struct {
	caller  Caller
	front   View // of the window that the user was in last
	closed  bool // no window is connected
	entries map[uri.URI]*entry
}

// An entry is something that a window has a tab or a buffer for.
type entry struct {
	uri    uri.URI
	path   string // its file, with links resolved; empty if it has none
	cell   int    // its number in its notebook, from 1
	parent *entry // that notebook
	shown  bool   // it has a tab or an editor, so the user opened it, not some extension
	dirty  bool
	buffer Buffer
	mirror *Documents // nil if it is not loaded
}

// NewSnapshot looks at the windows that show a caller's workspace, starting with the one that the user was in last.
// There may be none.
func NewSnapshot(caller Caller, windows []Window) *Snapshot {
	s := &Snapshot{caller: caller, closed: len(windows) == 0, entries: map[uri.URI]*entry{}}
	for _, window := range slices.Backward(windows) {
		s.add(window)
	}
	return s
}

// add lays a window over those that the user was in before it.
func (s *Snapshot) add(window Window) {
	s.front = window.View
	for _, buffer := range window.View.Buffers {
		e := s.entry(buffer.URI)
		inFront := slices.ContainsFunc(window.View.Editors, func(editor Editor) bool {
			return editor.URI == buffer.URI || slices.Contains(buffer.Cells, editor.URI)
		})
		if e.dirty && !buffer.Dirty && !inFront {
			continue // Another window's unsaved work matters more, unless this one's selections refer to its own text.
		}
		e.buffer, e.dirty, e.mirror = buffer, buffer.Dirty, window.Documents
		for i, id := range buffer.Cells {
			s.entries[id] = &entry{uri: id, path: e.path, cell: i + 1, parent: e, mirror: window.Documents}
		}
	}
	for _, tab := range window.View.Tabs {
		e := s.entry(tab.URI)
		e.shown, e.dirty = true, e.dirty || tab.Dirty
	}
	for _, editor := range window.View.Editors {
		s.entry(editor.URI).whole().shown = true
	}
}

func (s *Snapshot) entry(id uri.URI) *entry {
	e := s.entries[id]
	if e == nil {
		e = &entry{uri: id}
		if id.IsFile() {
			e.path = resolve(id.FsPath())
		}
		s.entries[id] = e
	}
	return e
}

// whole returns a cell's notebook, and any other entry itself.
func (e *entry) whole() *entry {
	return cmp.Or(e.parent, e)
}

func (e *entry) document() (document, bool) {
	if e.mirror == nil {
		return document{}, false
	}
	return e.mirror.freeze(e.uri)
}

// name is how answers refer to an entry. [Snapshot.find] accepts it.
func (s *Snapshot) name(e *entry) string {
	switch {
	case e.parent != nil:
		return fmt.Sprintf("%s#%d", s.name(e.parent), e.cell)
	case e.path != "":
		return s.caller.short(e.path)
	default:
		return e.uri.Scheme() + ":" + e.uri.Path()
	}
}

// find returns the entry that a caller's path names: a tab or a buffer if there is one, or else a file on disk.
func (s *Snapshot) find(path string) (*entry, error) {
	file := &entry{path: s.caller.Abs(path)}
	file.uri = uri.File(file.path)
	wanted, found := s.name(file), file
	for _, e := range s.entries {
		name := s.name(e)
		// One file can be open twice, through a link. Unsaved work is what the caller cannot get elsewhere.
		if (name == wanted || name == path || name == "untitled:"+path) && s.permits(e) && !found.dirty {
			found = e
		}
	}
	if found == file && strings.HasPrefix(path, "untitled:") {
		return nil, fmt.Errorf("%s is not open; get_editor_context lists the tabs", path)
	}
	if !s.permits(found) {
		return nil, fmt.Errorf("%s is outside the workspace and the user has not opened it; ask them to open it", path)
	}
	return found, nil
}

// permits is the rule that keeps these tools, which may run unprompted, from reading whatever is on the disk.
func (s *Snapshot) permits(e *entry) bool {
	return e.whole().shown || e.path != "" && s.caller.Reaches(e.path)
}

// Locate returns what to ask of the editor for it to show a caller's path, at a line unless that is 0.
func (s *Snapshot) Locate(path string, line int) (protocol.ShowDocumentParams, error) {
	show := protocol.ShowDocumentParams{TakeFocus: new(false)}
	if line < 0 || line > math.MaxInt32 {
		return show, fmt.Errorf("there is no line %d; lines count from 1", line)
	}
	if line > 0 {
		start := protocol.Position{Line: uint32(line - 1)}
		show.Selection = &protocol.Range{Start: start, End: start}
	}
	e, err := s.find(path)
	if err != nil {
		return show, err
	}
	e = e.whole()
	if show.URI = e.uri; e.mirror == nil && e.path != "" {
		err = checkRegular(e.path)
	}
	return show, err
}

// paragraph joins the sentences that are not empty, a line each.
func paragraph(sentences ...string) string {
	return strings.Join(slices.DeleteFunc(sentences, func(s string) bool { return s == "" }), "\n")
}

// count writes a number with its noun: "1 line", "2 lines".
func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
