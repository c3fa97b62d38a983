package editorctx

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"
)

// A desk is a workspace folder with one window on it.
type desk struct {
	Window
	t      *testing.T
	caller Caller
}

func newDesk(t *testing.T) *desk {
	dir := resolve(t.TempDir())
	return &desk{Window{Documents: NewDocuments()}, t, Caller{Dir: dir, Roots: []string{dir}, Worktrees: []string{dir}}}
}

func (d *desk) check(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

// write makes a file that last changed some minutes from now.
func (d *desk) write(path, content string, minutes int) uri.URI {
	d.t.Helper()
	path = d.caller.Abs(path)
	d.check(os.MkdirAll(filepath.Dir(path), 0o700))
	d.check(os.WriteFile(path, []byte(content), 0o600))
	d.check(os.Chtimes(path, time.Time{}, fromNow(minutes)))
	return uri.File(path)
}

func fromNow(minutes int) time.Time { return time.Now().Add(time.Duration(minutes) * time.Minute) }

func (d *desk) share(id uri.URI, content string) {
	d.Documents.Open(protocol.DidOpenTextDocumentParams{TextDocument: protocol.TextDocumentItem{URI: id, LanguageID: "go", Text: content}})
}

// load has the window read a document ten minutes ago, without a tab.
func (d *desk) load(id uri.URI, content string) *Buffer {
	d.share(id, content)
	d.View.Buffers = append(d.View.Buffers, Buffer{URI: id, SyncedAt: fromNow(-10).UnixMilli()})
	return &d.View.Buffers[len(d.View.Buffers)-1]
}

func (d *desk) open(id uri.URI, content string) *Buffer {
	d.View.Tabs = append(d.View.Tabs, Tab{URI: id})
	return d.load(id, content)
}

func (d *desk) edit(id uri.URI, content string) {
	params := protocol.DidChangeTextDocumentParams{ContentChanges: []protocol.TextDocumentContentChangeEvent{
		&protocol.TextDocumentContentChangeWholeDocument{Text: content},
	}}
	params.TextDocument.URI, params.TextDocument.Version = id, 2
	d.check(d.Documents.Change(params))
}

func (d *desk) look() *Snapshot { return NewSnapshot(d.caller, []Window{d.Window}) }

// read returns the answer or the refusal.
func (d *desk) read(path string) string { return either(d.look().Read(path, Excerpt{})) }

func either(answer string, err error) string {
	if err != nil {
		return "refused: " + err.Error()
	}
	return answer
}

func between(startLine, start, endLine, end uint32) protocol.Range {
	return protocol.Range{Start: protocol.Position{Line: startLine, Character: start}, End: protocol.Position{Line: endLine, Character: end}}
}

func want(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("want %q in:\n%.2000s", part, got)
		}
	}
}

func TestTheAnswerSaysWhichTextItIs(t *testing.T) {
	for says, c := range map[string]struct {
		disk                   string
		written                int // minutes from now; the buffer was loaded at -10, and any edit is at 0
		dirty, edited, unknown bool
	}{
		"the same as the file on disk.":                {disk: "\uFEFFbuffer\r\n", written: -5},
		"out of date: the file on disk is newer.":      {disk: "disk", written: -5},
		"unsaved changes: newer than the file on disk": {disk: "disk", written: -20, dirty: true, edited: true},
		"they conflict; the buffer is newer.":          {disk: "disk", written: -5, dirty: true, edited: true},
		"they conflict; the disk is newer.":            {disk: "disk", written: 5, dirty: true, edited: true},
		"they conflict.":                               {disk: "disk", written: -5, dirty: true},
		"may have changed since.":                      {disk: "disk", written: -5, dirty: true, unknown: true},
	} {
		d := newDesk(t)
		id := d.write("a.go", c.disk, c.written)
		buffer := d.open(id, "buffer\n")
		if buffer.Dirty = c.dirty; c.unknown {
			buffer.SyncedAt = 0
		}
		if c.edited {
			d.edit(id, "buffer\n")
		}
		want(t, d.read("a.go"), "a.go, 2 lines. Editor buffer", says, "\n1\tbuffer")
	}

	d := newDesk(t)
	d.open("untitled:Untitled-1", "draft")
	want(t, d.read("untitled:Untitled-1")+d.read("Untitled-1"), "never saved", "1\tdraftuntitled:Untitled-1, 1 line.")
	want(t, d.read("untitled:Untitled-2"), "refused: untitled:Untitled-2 is not open")
	d.open(uri.File(d.caller.Abs("deleted/a.go")), "kept")
	want(t, d.read("deleted/a.go"), "no longer on disk", "1\tkept")
	d.write("wide.txt", "\xff\xfeh\x00i\x00", 0)
	want(t, d.read("wide.txt"), "File on disk; the editor has no buffer", "1\thi")
	d.View.Tabs = append(d.View.Tabs, Tab{URI: d.write("huge.log", "old", 0), Dirty: true})
	want(t, d.read("huge.log"), "File on disk, older than its tab")
}

func TestOutsideTheWorkspaceOnlyWhatTheUserOpenedIsRead(t *testing.T) {
	d := newDesk(t)
	outside := resolve(t.TempDir())
	secret := d.write(filepath.Join(outside, "secret"), "SECRET", -20)
	d.check(os.Symlink(outside, filepath.Join(d.caller.Dir, "link")))
	d.write(d.caller.Dir+"-sibling/secret", "SECRET", -20)
	d.load(secret, "SECRET") // as any extension may, unseen
	problems := []Problem{{URI: secret, Severity: protocol.DiagnosticSeverityError, Message: "SECRET"}}

	relative, _ := filepath.Rel(d.caller.Dir, secret.FsPath())
	for _, path := range []string{secret.FsPath(), relative, "link/secret", "link/missing", "link", d.caller.Dir + "-sibling/secret"} {
		_, err := d.look().Locate(path, 0)
		for _, answer := range []string{d.read(path), either(d.look().Diagnose(path, problems)), either("shown", err)} {
			want(t, answer, "refused: "+path+" is outside the workspace")
		}
	}
	want(t, either(d.look().Diagnose("", problems)), "no problems")

	d.View.Tabs = append(d.View.Tabs, Tab{URI: secret})
	want(t, d.read(secret.FsPath()), "1\tSECRET")
}

func TestWhatIsNotTextIsRefused(t *testing.T) {
	d := newDesk(t)
	d.write("a.png", "\x89PNG\x00", 0)
	d.check(syscall.Mkfifo(d.caller.Abs("fifo"), 0o600))
	d.check(os.Truncate(d.write("big", "", 0).FsPath(), maxFile+1))
	for path, cause := range map[string]string{
		"a.png": "is not text", "fifo": "not a regular file", ".": "not a regular file", "big": "over 64 MB",
		"nope": "does not exist", "": "not in any text document",
	} {
		want(t, d.read(path), "refused: ", cause)
	}
	d.write("a.go", "one\ntwo", 0)
	for part, cause := range map[Excerpt]string{
		{StartLine: 3}: "there are 2 lines", {StartLine: 2, EndLine: 1}: "before start_line", {StartLine: -1}: "count from 1",
	} {
		want(t, either(d.look().Read("a.go", part)), "refused: a.go: ", cause)
	}
}

func TestFollowingTheCutsReadsEverythingOnce(t *testing.T) {
	d := newDesk(t)
	content := strings.Repeat("short 😀\n", 3000) + strings.Repeat("é😀", MaxAnswer) + strings.Repeat("\n", 9000) + "end"
	d.open("untitled:a", content)

	cut := regexp.MustCompile(`\n\[Cut\. For the rest: read_editor_buffer with start_line=(\d+)(?:, start_column=(\d+))?\.\]$`)
	lines := map[int]string{}
	for part, more := (Excerpt{}), true; more; {
		answer := either(d.look().Read("untitled:a", part))
		if len(answer) > MaxAnswer+300 {
			t.Fatalf("an answer has %d bytes", len(answer))
		}
		for _, line := range strings.Split(cut.ReplaceAllString(answer, ""), "\n")[1:] {
			number, text, _ := strings.Cut(line, "\t")
			n, _ := strconv.Atoi(number)
			lines[n] += text
		}
		next := cut.FindStringSubmatch(answer)
		if more = next != nil; more {
			part.StartLine, _ = strconv.Atoi(next[1])
			part.StartColumn, _ = strconv.Atoi(next[2])
		}
	}
	for i, line := range strings.Split(content, "\n") {
		if got, ok := lines[i+1]; !ok || got != line {
			t.Fatalf("line %d is %.50q, want %.50q", i+1, got, line)
		}
	}
}

func TestEverySelectionIsDescribed(t *testing.T) {
	d := newDesk(t)
	a, b := d.write("a.go", "", -20), d.write("sub/b.go", "b", -20)
	d.open(a, "😀 := one\r\n```\r\ntwo").Dirty = true
	d.open(b, "b")
	d.View.Tabs[0].Dirty, d.View.Tabs[1].Diff, d.View.Tabs[1].Showing = true, true, true
	d.View.Editors = []Editor{
		{URI: a, Selections: []protocol.Range{between(0, 9, 0, 6), between(1, 0, 2, 1)}},
		{URI: b, Selections: []protocol.Range{{}}, Visible: &protocol.Range{}},
	}
	if diff := cmp.Diff(strings.ReplaceAll(`Last active, now behind another tab: a.go (go, 3 lines). Editor buffer with unsaved changes: newer than the file on disk.
Selected 1:6-1:9 (line:column, end excluded):
'''
one
'''
Selected 2:1-3:2 (line:column, end excluded):
''''''
'''
t
''''''

Also visible: sub/b.go (go, 1 line). Editor buffer, the same as the file on disk.
On screen: lines 1-1.
Cursor at line 1, column 1.

Tabs:
a.go (unsaved)
sub/b.go (diff) (on screen)`, "'", "`"), d.look().Describe()); diff != "" {
		t.Error(diff)
	}

	d.edit(a, strings.Repeat("0123456789\n", 100_000))
	d.View.Editors[0].Selections = []protocol.Range{between(0, 0, 90_000, 0), {}, {}}
	for _, answer := range []string{d.look().Describe(), either(d.look().Selection())} {
		want(t, answer, "The text has changed since", "For the rest: read_editor_buffer with start_line=", "[2 more selections not shown.]")
		if len(answer) > MaxAnswer+1000 {
			t.Errorf("an answer has %d bytes", len(answer))
		}
	}
	d.View.Editors = d.View.Editors[1:]
	want(t, either(d.look().Selection()), "refused: nothing is selected")
}

func TestNotebookCellsHaveTheirOwnPaths(t *testing.T) {
	d := newDesk(t)
	notebook := d.write("n.ipynb", "{}", -20)
	cells := []uri.URI{"vscode-notebook-cell:/n.ipynb#x", "vscode-notebook-cell:/n.ipynb#y"}
	d.share(cells[0], "import os")
	d.share(cells[1], "print(1)")
	d.View = View{
		Tabs:    []Tab{{URI: notebook, Dirty: true}},
		Buffers: []Buffer{{URI: notebook, Dirty: true, SyncedAt: fromNow(-10).UnixMilli(), Cells: cells}},
		Editors: []Editor{{URI: cells[1], Selections: []protocol.Range{between(0, 0, 0, 5)}, Visible: &protocol.Range{}}},
	}
	want(t, d.look().Describe(), "Active: n.ipynb#2 (go, 1 line). Editor buffer with unsaved changes", "\nprint\n")
	want(t, d.read("n.ipynb"), "1\t# %% n.ipynb#1 (go)\n2\timport os\n3\t# %% n.ipynb#2 (go)\n4\tprint(1)")
	want(t, d.read("n.ipynb#1")+d.read(""), "1\timport os", "1\tprint(1)")
	problems := []Problem{{URI: cells[0], Severity: protocol.DiagnosticSeverityWarning, Message: "unused"}}
	want(t, either(d.look().Diagnose("n.ipynb", problems)), "n.ipynb#1.", "1:1 warning: unused")
}

func TestTheWindowThatTheUserWasInLastWins(t *testing.T) {
	d := newDesk(t)
	both, only := d.write("both.go", "", -20), d.write("only.go", "", -20)
	d.open(both, "front")
	back := &desk{Window{Documents: NewDocuments()}, t, d.caller}
	back.open(both, "back")
	back.open(only, "unsaved").Dirty = true

	s := NewSnapshot(d.caller, []Window{d.Window, back.Window})
	want(t, either(s.Read("both.go", Excerpt{}))+either(s.Read("only.go", Excerpt{})), "1\tfront", "1\tunsaved")

	back.View.Buffers[0].Dirty = true
	s = NewSnapshot(d.caller, []Window{d.Window, back.Window})
	want(t, either(s.Read("both.go", Excerpt{})), "unsaved changes", "1\tback")
}

func TestProblemsComeWorstFirstAndBounded(t *testing.T) {
	d := newDesk(t)
	a, z := d.write("a.go", "", -20), d.write("sub/z.go", "", -20)
	d.open(z, "😀 x").Dirty = true
	problems := []Problem{
		{URI: a, Start: protocol.Position{Line: 4}, Severity: protocol.DiagnosticSeverityWarning, Message: "two\n  lines"},
		{URI: a, Severity: protocol.DiagnosticSeverityHint, Message: "hint"},
		{URI: z, Start: protocol.Position{Character: 3}, Severity: protocol.DiagnosticSeverityError, Message: "undefined", Source: "vet", Code: "7"},
	}
	if diff := cmp.Diff(`1 error, 1 warning.

sub/z.go. Editor buffer with unsaved changes: newer than the file on disk.
1:3 error: undefined (vet 7)

a.go.
5 warning: two lines`, either(d.look().Diagnose("", problems))); diff != "" {
		t.Error(diff)
	}
	want(t, either(d.look().Diagnose("sub", problems)), "1 error.\n")
	want(t, either(d.look().Diagnose("a.go", nil)), "may not have been checked")
	want(t, either(d.look().Diagnose("typo.go", nil)), "refused: ", "does not exist")

	for i := range 5000 {
		problems = append(problems, Problem{URI: a, Severity: protocol.DiagnosticSeverityWarning, Message: fmt.Sprint(i, strings.Repeat("x", 900))})
	}
	answer := either(d.look().Diagnose("", problems))
	want(t, answer, "1 error, 5001 warnings.", "error: undefined", "[Cut, worst first.")
	if len(answer) > MaxAnswer+1000 {
		t.Errorf("the answer has %d bytes", len(answer))
	}
}
