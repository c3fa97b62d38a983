package screen

import (
	"encoding/binary"
	"iter"
	"slices"
	"unicode/utf8"
)

const (
	// HistoryRows is how many rows are kept after they scroll off the primary screen.
	HistoryRows = 10_000
	// maxHistoryBytes cuts history short only if its rows average over 1.6 kB.
	maxHistoryBytes = 16 << 20
	blockSize       = 16 << 10
)

// history keeps rows packed end to end in blocks. The oldest block becomes the newest, so scrolling makes no garbage.
// Rows stay at the width they were written at: readers join the ones that wrap.
type history struct {
	blocks      []block
	rows, bytes int // in blocks
	scrolled    int // rows that output has pushed since the last wipe; a viewer moves rows for a resize by itself
	wipes       int
	scratch     []byte
}

type block struct {
	data []byte
	rows int
}

// A packedRow is a row's cells, then a trailer: their length in bytes, doubled, plus 1 if the row wraps.
// A cell is its character in UTF-8, after a tag for each way in which it differs from the one before.
type packedRow []byte

const trailerSize = 4

// No cell holds a control character, which leaves those bytes free as tags.
const (
	tailTag  = 1
	styleTag = 2 // then the style
	extraTag = 3 // then the marks and the link, each after its length
)

func pack(out []byte, r *row, table *extras) packedRow {
	var before cell
	for cells := r.cells; len(cells) > 0; {
		c, n := cells[0], 1
		if c.style != before.style {
			before.style = c.style
			out = binary.LittleEndian.AppendUint64(append(out, styleTag), uint64(c.style))
		}
		if c.extra != before.extra {
			before.extra = c.extra
			out = packExtra(out, table.at(c.extra))
		}
		switch {
		case isASCII(c.char):
			out, n = appendASCII(out, cells)
		case c.char == wideTail:
			out = append(out, tailTag)
		default:
			out = utf8.AppendRune(out, c.char)
		}
		cells = cells[n:]
	}
	trailer := uint32(len(out)) << 1
	if r.wraps {
		trailer |= 1
	}
	return binary.LittleEndian.AppendUint32(out, trailer)
}

func packExtra(out []byte, e extra) []byte {
	out = append(out, extraTag)
	for _, text := range [...]string{e.marks, e.link} {
		out = append(binary.AppendUvarint(out, uint64(len(text))), text...)
	}
	return out
}

func (p packedRow) wraps() bool { return p[len(p)-trailerSize]&1 != 0 }

// unpack overwrites r. The caller prunes the table when it has no more use for r.
func (p packedRow) unpack(r *row, table *extras) {
	r.cells, r.wraps = r.cells[:0], p.wraps()
	data := p[:len(p)-trailerSize]
	text := func() string {
		length, size := binary.Uvarint(data)
		text := string(data[size:][:length])
		data = data[size+len(text):]
		return text
	}
	var c cell
	for len(data) > 0 {
		if n := printableLength(data); n > 0 {
			used := len(r.cells)
			fill(r.span(used, used+n), data, c)
			data = data[n:]
			continue
		}
		char, size := utf8.DecodeRune(data)
		switch data = data[size:]; char {
		case styleTag:
			c.style, data = style(binary.LittleEndian.Uint64(data)), data[8:]
		case extraTag:
			c.extra = table.add(extra{marks: text(), link: text()})
		case tailTag:
			char = wideTail
			fallthrough
		default:
			c.char = char
			r.cells = append(r.cells, c)
		}
	}
}

func lastRow(data []byte) packedRow {
	end := len(data) - trailerSize
	return data[end-int(binary.LittleEndian.Uint32(data[end:])>>1):]
}

func (h *history) push(r *row, table *extras) {
	h.scratch = pack(h.scratch[:0], r, table)
	if n := len(h.blocks); n == 0 || len(h.blocks[n-1].data)+len(h.scratch) > blockSize {
		h.addBlock()
	}
	newest := &h.blocks[len(h.blocks)-1]
	newest.data = append(newest.data, h.scratch...)
	newest.rows++
	h.rows, h.bytes = h.rows+1, h.bytes+len(h.scratch)
}

func (h *history) addBlock() {
	var spare []byte
	for len(h.blocks) > 0 && (h.rows-h.blocks[0].rows >= HistoryRows || h.bytes > maxHistoryBytes) {
		oldest := h.blocks[0]
		h.blocks = slices.Delete(h.blocks, 0, 1)
		h.rows, h.bytes, spare = h.rows-oldest.rows, h.bytes-len(oldest.data), oldest.data[:0]
	}
	if cap(spare) != blockSize {
		spare = make([]byte, 0, blockSize)
	}
	h.blocks = append(h.blocks, block{data: spare})
}

// last returns the newest row, or nil.
func (h *history) last() packedRow {
	if h.rows == 0 {
		return nil
	}
	return lastRow(h.blocks[len(h.blocks)-1].data)
}

func (h *history) unwrapLast() {
	if last := h.last(); last != nil {
		last[len(last)-trailerSize] &^= 1
	}
}

// pop takes the newest row back.
func (h *history) pop(table *extras) *row {
	packed, r := h.last(), &row{}
	packed.unpack(r, table)
	newest := &h.blocks[len(h.blocks)-1]
	newest.data = newest.data[:len(newest.data)-len(packed)]
	if newest.rows--; newest.rows == 0 {
		h.blocks = slices.Delete(h.blocks, len(h.blocks)-1, len(h.blocks))
	}
	h.rows, h.bytes = h.rows-1, h.bytes-len(packed)
	return r
}

// backward yields the last HistoryRows rows, newest first.
func (h *history) backward() iter.Seq[packedRow] {
	return func(yield func(packedRow) bool) {
		left := HistoryRows
		for _, b := range slices.Backward(h.blocks) {
			for data := b.data; len(data) > 0; left-- {
				packed := lastRow(data)
				if left == 0 || !yield(packed) {
					return
				}
				data = data[:len(data)-len(packed)]
			}
		}
	}
}

func (h *history) wipe() { *h = history{wipes: h.wipes + 1, scratch: h.scratch} }
