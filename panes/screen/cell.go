package screen

import (
	"slices"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// A cell is one column of a row. It holds no pointers, so the collector never scans a grid.
type cell struct {
	char  rune   // 0 if blank
	extra uint32 // index in extras
	style style
}

// wideTail is the char of the second column of a wide character.
const wideTail rune = -1

func (s *Screen) appendText(text []byte, c cell) []byte {
	switch c.char {
	case wideTail:
		return text
	case 0:
		return append(text, ' ')
	}
	return append(utf8.AppendRune(text, c.char), s.extras.at(c.extra).marks...)
}

func isASCII(char rune) bool { return char >= ' ' && char < del }

// appendASCII appends the leading cells that hold ASCII and look alike, and says how many they are.
// All output that scrolls comes through this loop, so it is kept to one branch a cell.
func appendASCII(out []byte, cells []cell) ([]byte, int) {
	out = slices.Grow(out, len(cells))
	room, first, n := out[len(out):][:len(cells)], cells[0], 0
	for ; n < len(cells); n++ {
		c := &cells[n]
		outside := uint32((c.char-1)|c.char) &^ del // not 0 for a blank, a tail or a larger character
		if uint64(c.style^first.style)|uint64(c.extra^first.extra|outside) != 0 {
			break
		}
		room[n] = byte(c.char)
	}
	return out[:len(out)+n], n
}

// An extra is what few cells have.
type extra struct {
	marks string // combining characters
	link  string // the payload of OSC 8: parameters, a semicolon and an address
}

const (
	maxMarks  = 32 // bytes on one character
	maxLink   = 2048
	maxExtras = 4096
)

// extras numbers the extras in use. The zero extra is 0.
type extras struct {
	list  []extra
	index map[extra]uint32
}

func (t *extras) at(id uint32) extra {
	if id == 0 {
		return extra{}
	}
	return t.list[id-1]
}

func (t *extras) add(e extra) uint32 {
	id, known := t.index[e]
	if known || e == (extra{}) {
		return id
	}
	if t.index == nil {
		t.index = map[extra]uint32{}
	}
	t.list = append(t.list, e)
	t.index[e] = uint32(len(t.list))
	return t.index[e]
}

// pruneExtras, once the table is full, renumbers the extras that are still on a grid.
// It keeps at most half a table, so that it cannot be made to run for every character.
func (s *Screen) pruneExtras() {
	if len(s.extras.list) < maxExtras {
		return
	}
	var kept extras
	keep := func(c *cell) {
		if len(kept.list) < maxExtras/2 {
			c.extra = kept.add(s.extras.at(c.extra))
		} else {
			c.extra = kept.index[s.extras.at(c.extra)]
		}
	}
	keep(&s.pen)
	for _, g := range []*grid{&s.primary, &s.alt} {
		for _, r := range g.rows {
			for x := range r.cells {
				if r.cells[x].extra != 0 {
					keep(&r.cells[x])
				}
			}
		}
	}
	s.extras = kept
}

// widthCache remembers the widths of recent characters, each packed beside its character.
type widthCache [512]int32

func (w *widthCache) of(char rune) int {
	slot := &w[uint32(char)%uint32(len(w))]
	if *slot>>2 != char {
		*slot = char<<2 | columns(char)
	}
	return int(*slot & 3)
}

// columns measures each code point by itself, as VS Code's terminal does.
func columns(char rune) int32 {
	const softHyphen, firstJamoVowel, lastJamo = 0xAD, 0x1160, 0x11FF
	if char != softHyphen && unicode.In(char, unicode.Mn, unicode.Me, unicode.Cf) || char >= firstJamoVowel && char <= lastJamo {
		return 0
	}
	if kind := width.LookupRune(char).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}
