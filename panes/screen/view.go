package screen

import "strings"

// A View is a copy of what a screen shows at one moment. It is shared, so it must not be changed.
type View struct {
	Cols, Rows int
	Lines      []Line // always Rows of them
	Cursor     Cursor
	Title      string

	Alternate      bool // the alternate screen is showing
	BracketedPaste bool
	Syncing        bool // the program is in the middle of a frame (mode 2026)
}

// Cursor is the caret, counted from 0.
type Cursor struct {
	X, Y    int
	Visible bool
}

// A Line is one row of a view.
type Line struct {
	Cells   []Cell // one for each column, up to the last that was written; the rest are blank
	Wrapped bool   // the text ran past the edge and continues on the next line
}

// A Cell is one column of a line.
type Cell struct {
	Text  string // a character with its combining marks; " " if blank; "" in the second column of a wide one
	Width int    // 1; or 2 for a wide character, and 0 in its second column

	Fg, Bg                                Color
	Bold, Dim, Italic, Underline, Inverse bool
}

// A Color is the terminal's default (the zero value), an entry of its palette, or 24-bit.
type Color uint32

const (
	paletteColor Color = 1 << 24
	rgbColor     Color = 2 << 24
)

// Palette returns one of the terminal's 256 colours.
func Palette(index uint8) Color { return paletteColor | Color(index) }

// RGB returns a 24-bit colour.
func RGB(r, g, b uint8) Color { return rgbColor | Color(r)<<16 | Color(g)<<8 | Color(b) }

// Text returns the line without trailing spaces.
func (l Line) Text() string {
	var text strings.Builder
	for _, c := range l.Cells {
		text.WriteString(c.Text)
	}
	return strings.TrimRight(text.String(), " ")
}

// Text returns the lines as they are laid out, without trailing blank ones.
func (v View) Text() string {
	lines := make([]string, len(v.Lines))
	for y, line := range v.Lines {
		lines[y] = line.Text()
	}
	return strings.TrimRight(strings.Join(lines, "\n"), "\n")
}
