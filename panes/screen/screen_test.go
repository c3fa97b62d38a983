package screen

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"mullion/panes/screen/screentest"
)

func showing(cols, rows int, output string) *Screen {
	return script{cols, rows, []step{{Output: []byte(output)}}}.play()
}

func TestQueriesAreAnsweredAndNotRelayed(t *testing.T) {
	for query, want := range map[string]string{
		"\x1b[c":                    "\x1b[?62;22c",
		"\x1b[>c":                   "\x1b[>0;276;0c",
		"\x1b[>0q":                  "\x1bP>|Mullion\x1b\\",
		"\x1b[5n":                   "\x1b[0n",
		"\x1b[6n":                   "\x1b[2;4R",
		"\x1b[?996n":                "\x1b[?997;1n",
		"\x1b[?u":                   "\x1b[?7u",
		"\x1b[?2004$p\x1b[?2026$p":  "\x1b[?2004;1$y\x1b[?2026;2$y",
		"\x1b[?9999$p":              "\x1b[?9999;0$y",
		"\x1b[18t":                  "\x1b[8;5;20t",
		"\x1bP$qm\x1b\\":            "\x1bP1$r0;1;31m\x1b\\",
		"\x1b]10;?;?\a":             "\x1b]10;rgb:cccc/cccc/cccc\x1b\\\x1b]11;rgb:1f1f/1f1f/1f1f\x1b\\",
		"\x1b]4;196;?;244;?\x1b\\":  "\x1b]4;196;rgb:ffff/0000/0000\x1b\\\x1b]4;244;rgb:8080/8080/8080\x1b\\",
		"\x1b]7501;?\x1b\\":         "\x1b]7501;?\x1b\\",
		"\x1b]52;c;?\a\x1b[21t\x05": "", // the clipboard, the title and the answerback are nobody's business
	} {
		s := showing(20, 5, "\x1b[?2004h\x1b[>1u\x1b[>7u\x1b[1;31m\r\nabc")
		if effects := s.Feed([]byte(query), true); string(effects.Replies) != want || len(effects.Relay) > 0 {
			t.Errorf("%q: replied %q, want %q; relayed %q", query, effects.Replies, want, effects.Relay)
		}
	}
}

func TestPrintableLengthStopsAtEveryOtherByte(t *testing.T) {
	for b := range 256 {
		for at := range 20 {
			text, want := bytes.Repeat([]byte(" ~"), 10), 20
			if text[at] = byte(b); b < ' ' || b >= del {
				want = at
			}
			if got := printableLength(text); got != want {
				t.Fatalf("printableLength(%q) = %d, want %d", text, got, want)
			}
		}
	}
}

func TestStatusReportsArriveInOrder(t *testing.T) {
	got := New(20, 5).Feed([]byte("\x1b]7501;state=working\a\x1b]7501;state=done:app=x\x1b\\"), false).Statuses
	if want := []string{"state=working", "state=done:app=x"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestViewDescribesCells(t *testing.T) {
	got := showing(5, 2, "\x1b]2;✳ title\a\x1b[?2026h\x1b[2;38;5;8me\u0301\x1b[0;7m日\x1b[m\x1b[Cxy").View()
	want := View{Cols: 5, Rows: 2, Title: "✳ title", Syncing: true, Cursor: Cursor{1, 1, true}, Lines: []Line{
		{Wrapped: true, Cells: []Cell{
			{Text: "e\u0301", Width: 1, Dim: true, Fg: Palette(8)},
			{Text: "日", Width: 2, Inverse: true},
			{Inverse: true},
			{Text: " ", Width: 1},
			{Text: "x", Width: 1},
		}},
		{Cells: []Cell{{Text: "y", Width: 1}}},
	}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestTextJoinsWrappedLinesAcrossHistory(t *testing.T) {
	s := showing(6, 3, "first\r\n\r\na line that wraps 日本語 twice\r\nlast\r\n")
	all := []string{"first", "", "a line that wraps 日本語 twice", "last"}
	for _, size := range [][2]int{{6, 3}, {40, 2}, {3, 2}, {3, 9}, {11, 30}} {
		s.Resize(size[0], size[1])
		if got := showing(size[0], size[1], string(s.Paint(Mark{}, size[0], size[1]))).Text(0); got != strings.Join(all, "\n") {
			t.Errorf("a new viewer at %v shows %q", size, got)
		}
		for lines, want := range map[int][]string{0: all, 1: all[3:], 2: all[2:], 3: all[1:], 99: all} {
			if got := s.Text(lines); got != strings.Join(want, "\n") {
				t.Errorf("Text(%d) at %v = %q, want %q", lines, size, got, want)
			}
		}
	}
}

func TestCursorKeepsToItsCharacterThroughReflow(t *testing.T) {
	s := showing(20, 4, "$ echo one two\b\b\b")
	s.Resize(5, 4)
	s.Feed([]byte("TWO"), false)
	s.Resize(30, 4)
	s.Feed([]byte("\x1b[?1049hfull screen"), false)
	s.Resize(8, 3)
	s.Feed([]byte("\x1b[?1049l!"), false)
	if got := s.Text(0); got != "$ echo one TWO!" {
		t.Errorf("got %q", got)
	}
}

func TestHistoryKeepsTheLastTenThousandRows(t *testing.T) {
	s := New(20, 5)
	for n := range 25_000 {
		fmt.Fprintf(s, "\r\n\x1b[3%dmline %d", n%8, n)
	}
	lines := strings.Split(s.Text(0), "\n")
	if len(lines) != HistoryRows+5 || lines[0] != "line 14995" || lines[len(lines)-1] != "line 24999" {
		t.Errorf("%d lines, from %q to %q", len(lines), lines[0], lines[len(lines)-1])
	}
	if s.history.rows > HistoryRows+blockSize/10 {
		t.Errorf("%d rows are held", s.history.rows)
	}
}

func TestLinksSurviveHistoryAndPruning(t *testing.T) {
	s := New(40, 3)
	for n := range 3 * maxExtras {
		fmt.Fprintf(s, "\x1b]8;;https://example.com/%d\alink %[1]d\x1b]8;;\a\r\n", n)
	}
	painted := string(s.Paint(Mark{}, 40, 3))
	for _, n := range []int{3 * maxExtras / 2, 2*maxExtras - 1, 3*maxExtras - 1} {
		if want := fmt.Sprintf("\x1b]8;;https://example.com/%d\x1b\\link %[1]d\x1b]8;;\x1b\\", n); !strings.Contains(painted, want) {
			t.Errorf("the painting lacks %q", want)
		}
	}
	if len(s.extras.list) > maxExtras {
		t.Errorf("%d extras are held", len(s.extras.list))
	}
}

func TestKeyboardFlagsAreAStackForEachScreen(t *testing.T) {
	s, viewer := New(20, 5), New(20, 5)
	for _, c := range []struct {
		output string
		want   int
	}{
		{"\x1b[>1u", 1}, {"\x1b[>7u", 7}, {"\x1b[=2;3u", 5}, {"\x1b[?1049h", 0}, {"\x1b[=8u", 8}, {"\x1b[=1;2u", 9},
		{"\x1b[?1049l", 5}, {"\x1b[<u", 1}, {"\x1b[<5u", 0},
	} {
		viewer.Feed(s.Feed([]byte(c.output), true).Relay, false)
		latecomer := showing(20, 5, string(s.Paint(Mark{}, 20, 5)))
		if got := []int{s.keyboardFlags(), viewer.keyboardFlags(), latecomer.keyboardFlags()}; slices.Min(got) != c.want || slices.Max(got) != c.want {
			t.Errorf("after %q the screen, a viewer and a latecomer have %v, want %d", c.output, got, c.want)
		}
	}
}

const everyMode = "\x1b[?1;5;1003;1004;1006;2004;2026h\x1b[?7;25l\x1b[4h\x1b=\x1b[5 q\x1b[>4;2m\x1b[>3u\x1b[2;3r\x1b[1;41m"

func TestPaintRestoresAndFarewellUndoesEveryMode(t *testing.T) {
	s := showing(20, 5, "$ vi\r\n\x1b[>1u\x1b[?1049h\x1b]2;vi\a"+everyMode)
	viewer := showing(20, 5, "\x1b]2;mine\amy own output\r\n"+string(s.Paint(Mark{}, 20, 5)))
	if viewer.modes != s.modes || viewer.cursor != s.cursor || viewer.top != 1 || viewer.keyboardFlags() != 3 {
		t.Errorf("the viewer has %+v %+v, want %+v %+v", viewer.modes, viewer.cursor, s.modes, s.cursor)
	}
	viewer.Feed(append([]byte("\x1b]0;cut sho"), s.Farewell()...), false)
	if viewer.modes != defaultModes() || viewer.cursor != (cursor{y: 1}) || viewer.top != 0 || viewer.keyboardFlags() != 0 || viewer.title != "mine" {
		t.Errorf("the viewer is left with %+v %+v, title %q", viewer.modes, viewer.cursor, viewer.title)
	}
	if got := viewer.Text(0); got != "my own output\n$ vi" {
		t.Errorf("the viewer is left showing %q", got)
	}
}

func TestSmallerViewerSeesThePartWithTheCursor(t *testing.T) {
	s := showing(20, 5, "1\r\n2\r\n3\r\nfour日本語\r\n$ ")
	view := showing(7, 2, string(s.Paint(Mark{}, 7, 2))).View()
	if view.Text() != "four日\n$" || view.Cursor != (Cursor{2, 1, true}) {
		t.Errorf("got %q with the cursor at %v", view.Text(), view.Cursor)
	}
}

func TestReclaimCleansUpAfterAProgram(t *testing.T) {
	s := showing(20, 5, "one\r\ntwo"+everyMode+"\x1b]0;never ends")
	viewer := showing(20, 5, string(s.Paint(Mark{}, 20, 5)))
	viewer.Feed(s.Reclaim(true), false)
	for _, each := range []*Screen{s, viewer} {
		each.Feed([]byte("three"), false)
		if each.modes != defaultModes() || each.pen != (cell{}) || each.Text(0) != "one\ntwo\nthree" {
			t.Errorf("left %+v %+v showing %q", each.modes, each.pen, each.Text(0))
		}
	}
}

func TestOversizedSequencesAreCutOrIgnored(t *testing.T) {
	for output, want := range map[string]string{
		"x\x1b[2000000000b":                                     strings.Repeat("x", 11),
		"\x1b[99999999999999999999999999999999999Cx":            "         x",
		"\x1b[" + strings.Repeat("2;", 100) + "Cx":              "x",
		"\x1b]0;" + strings.Repeat("long", maxString) + "\aend": "end",
		"\x1bPq" + strings.Repeat("sixel", 1000) + "\x1b\\end":  "end",
		"e" + strings.Repeat("\u0301", 1000):                    "e" + strings.Repeat("\u0301", maxMarks/2),
		"\xe2\x94\x1b[Cx":                                       "\ufffd\ufffd x",
	} {
		s := New(10, 3)
		if relay := s.Feed([]byte(output), true).Relay; s.Text(0) != want || s.title != "" || len(relay) > 64 {
			t.Errorf("%.40q shows %q, want %q; title %.10q, %d bytes relayed", output, s.Text(0), want, s.title, len(relay))
		}
	}
}

// FuzzScreen checks that no output breaks a screen, that cutting output changes nothing, and that a viewer keeps up.
func FuzzScreen(f *testing.F) {
	for i, v := range []vocabulary{words, wide, colors, movement, editing, switches, divergent, queries} {
		f.Add([]byte(strings.Join(slices.Concat(v, wide, v), "")), uint8(3*i), uint8(i), uint8(i), uint8(7-i))
	}
	f.Fuzz(func(t *testing.T, output []byte, cols, rows, newCols, newRows uint8) {
		whole, cut := New(int(cols%40), int(rows%12)), New(int(cols%40), int(rows%12))
		viewer := New(whole.Size())
		for range 2 {
			viewer.Feed(whole.Paint(whole.Mark(), whole.cols, whole.height), false)
			effects := whole.Feed(output, true)
			if answers := viewer.Feed(effects.Relay, false).Replies; len(answers) > 0 {
				t.Fatalf("the viewer answered %q", answers)
			}
			var replies []byte
			for i := range output {
				replies = append(replies, cut.Feed(output[i:i+1], false).Replies...)
			}
			if !bytes.Equal(replies, effects.Replies) {
				t.Fatalf("byte by byte the replies are %q, want %q", replies, effects.Replies)
			}
			if difference := cut.picture().differs(whole.picture(), whole.height, 0); difference != "" {
				t.Fatalf("byte by byte, %s", difference)
			}
			if difference := viewer.picture().differs(whole.picture(), whole.height, wrapFlags|scrolledRows); difference != "" {
				t.Fatalf("in the viewer, %s", difference)
			}
			for _, s := range []*Screen{whole, cut, viewer} {
				s.Resize(int(newCols%40), int(newRows%12))
			}
			whole.Text(0)
			whole.View()
			whole.Paint(Mark{}, int(cols), int(rows))
		}
	})
}

func BenchmarkFeed(b *testing.B) {
	for _, workload := range screentest.Workloads() {
		output := workload.Output(4 << 20)
		for _, relay := range []bool{false, true} {
			b.Run(fmt.Sprintf("%s/relay=%t", workload.Name, relay), func(b *testing.B) {
				s := New(screentest.Cols, screentest.Rows)
				b.SetBytes(int64(len(output)))
				for b.Loop() {
					for piece := range slices.Chunk(output, 4095) {
						s.Feed(piece, relay)
					}
				}
			})
		}
	}
}

func BenchmarkFullHistory(b *testing.B) {
	s := showing(screentest.Cols, screentest.Rows, string(screentest.Workloads()[1].Output(4<<20)))
	for name, use := range map[string]func(){
		"view":   func() { s.View() },
		"text":   func() { s.Text(0) },
		"paint":  func() { s.Paint(Mark{}, s.cols, s.height) },
		"resize": func() { s.Resize(s.cols^64, s.height) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				use()
			}
		})
	}
}
