package screen

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"mullion/panes/proc/proctest"
)

func TestMain(m *testing.M) { proctest.Main(m) }

// A script is what happens to a terminal.
type script struct {
	Cols, Rows int
	Steps      []step
}

// A step is a new size, if Cols is set, and then some output.
type step struct {
	Cols, Rows int
	Output     []byte
}

func (sc script) String() string {
	text := fmt.Appendf(nil, "%dx%d", sc.Cols, sc.Rows)
	for _, st := range sc.Steps {
		if st.Cols != 0 {
			text = fmt.Appendf(text, " → %dx%d", st.Cols, st.Rows)
		}
		text = fmt.Appendf(text, " %.600q", st.Output)
	}
	return string(text)
}

func (sc script) play() *Screen {
	s := New(sc.Cols, sc.Rows)
	for _, st := range sc.Steps {
		if st.Cols != 0 {
			s.Resize(st.Cols, st.Rows)
		}
		s.Feed(st.Output, false)
	}
	return s
}

// A picture is what can be seen of a terminal's state in both xterm.js and a Screen.
type picture struct {
	Lines []pictureLine // history, then screen
	state
	Replies string
}

type state struct {
	X, Y, Mouse                                                   int
	Title                                                         string
	Alternate, Insert, AutoWrap, CursorKeys, Keypad, Paste, Focus bool
}

type pictureLine struct {
	Cells []pictureCell
	Wraps bool
}

type pictureCell struct {
	Text      string
	Fg, Bg    Color
	Flags     int
	Underline bool
}

func playOnXterm(t *testing.T, scripts []script) []picture {
	t.Helper()
	input, err := json.Marshal(scripts)
	if err != nil {
		t.Fatal(err)
	}
	node := exec.Command(proctest.Tool(t, "conda/bin/node"), "testdata/xterm.cjs")
	node.Env = append(os.Environ(), "NODE_PATH="+proctest.Tool(t, "npm/node_modules"))
	node.Stdin, node.Stderr = bytes.NewReader(input), os.Stderr
	output, err := node.Output()
	if err != nil {
		t.Fatal(err)
	}
	var pictures []picture
	if err := json.Unmarshal(output, &pictures); err != nil || len(pictures) != len(scripts) {
		t.Fatalf("%d pictures for %d scripts: %v", len(pictures), len(scripts), err)
	}
	return pictures
}

func (s *Screen) picture() picture {
	p := picture{state: state{
		X: s.x, Y: s.y, Mouse: s.mouse, Title: s.title, Alternate: s.grid == &s.alt, Insert: s.insert, AutoWrap: s.has(autoWrap),
		CursorKeys: s.has(cursorKeys), Keypad: s.has(keypad), Paste: s.has(bracketedPaste), Focus: s.has(focusReports),
	}}
	var rows []*row
	if !p.Alternate {
		for packed := range s.history.backward() {
			rows = append(rows, &row{})
			packed.unpack(rows[len(rows)-1], &s.extras)
		}
		slices.Reverse(rows)
	}
	for _, r := range append(rows, s.rows...) {
		line := pictureLine{Wraps: r.wraps}
		for _, c := range r.cells {
			underlined := c.style&underline != 0 || s.extras.at(c.extra).link != ""
			line.Cells = append(line.Cells, pictureCell{
				string(s.appendText(nil, c)), c.style.fg(), c.style.bg(), int(c.style >> firstFlagPosition), underlined,
			})
		}
		p.Lines = append(p.Lines, line)
	}
	return p
}

// A detail is something that a comparison can leave out.
type detail int

const (
	// xterm.js keeps a row's wrap flag through most edits, where a Screen drops it once the text no longer runs on.
	wrapFlags detail = 1 << iota
	// xterm.js gives the remains of a broken wide character the pen's colours, where a Screen keeps the character's.
	blankColors
	scrolledRows
)

// differs describes the first difference between two pictures of a terminal of that height, or returns "".
func (p picture) differs(want picture, height int, ignored detail) string {
	if p.state != want.state {
		return fmt.Sprintf("state is %+v, want %+v", p.state, want.state)
	}
	got, wanted := p.Lines, want.Lines
	if ignored&scrolledRows != 0 {
		got, wanted = got[len(got)-height:], wanted[len(wanted)-height:]
	}
	if len(got) != len(wanted) {
		return fmt.Sprintf("%d lines, want %d", len(got), len(wanted))
	}
	for y := range got {
		if a, b := got[y].describe(ignored), wanted[y].describe(ignored); a != b {
			return fmt.Sprintf("line %d of %d is\n%s\nwant\n%s", y, len(got), a, b)
		}
	}
	return ""
}

func (l pictureLine) describe(ignored detail) string {
	var text strings.Builder
	for _, c := range l.Cells {
		if c.Text == " " {
			if c = (pictureCell{Text: " ", Bg: c.Bg}); ignored&blankColors != 0 {
				c.Bg = 0
			}
		}
		if text.WriteString(c.Text); c != (pictureCell{Text: c.Text}) {
			fmt.Fprintf(&text, "{%x %x %b %t}", c.Fg, c.Bg, c.Flags, c.Underline)
		}
	}
	return fmt.Sprintf("%q wraps=%t", strings.TrimRight(text.String(), " "), l.Wraps && ignored&wrapFlags == 0)
}

// agreeWithXterm checks that xterm.js, given each script, shows what the matching screen does.
func agreeWithXterm(t *testing.T, scripts []script, screens []*Screen, ignored detail) []picture {
	t.Helper()
	pictures, failures := playOnXterm(t, scripts), 0
	for i, s := range screens {
		if difference := s.picture().differs(pictures[i], s.height, ignored); difference != "" {
			t.Errorf("script %d: %s\n%v", i, difference, scripts[i])
			if failures++; failures == 3 {
				t.FailNow()
			}
		}
	}
	return pictures
}
