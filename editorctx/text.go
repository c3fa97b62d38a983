package editorctx

import (
	"iter"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"go.lsp.dev/protocol"
)

// chunkSize balances the two costs of a keystroke: copying one chunk, and stepping over the others.
const chunkSize = 16 << 10

// A text is the content of a document, and the only code that converts between the three ways to name a place:
//
//   - a protocol.Position, which editors send: lines and UTF-16 code units, from 0;
//   - an offset in bytes of UTF-8;
//   - a point, which agents read and write: lines and characters, from 1.
//
// Every line ends in "\n". No position can tell one line ending from another, so the rest are converted on entry.
type text struct {
	chunks []chunk
}

// A chunk is a run of whole characters, counted so that a search can step over it.
type chunk struct {
	data     string
	newlines int
	units    int // UTF-16 code units
}

// A point is a place as a person would name it.
type point struct {
	line, column int
}

func newText(content string) *text {
	return &text{chunks: split(unixLines(content))}
}

func unixLines(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(s, "\r\n", "\n"), "\r", "\n")
}

// split cuts s into chunks of about equal size, so that typing into a full one leaves no slivers.
func split(s string) []chunk {
	chunks := make([]chunk, 0, len(s)/chunkSize+1)
	for left := cap(chunks); s != ""; left-- {
		data := clip(s, len(s)/left)
		c := chunk{data: data, newlines: strings.Count(data, "\n")}
		for _, r := range data {
			c.units += utf16.RuneLen(r)
		}
		chunks, s = append(chunks, c), s[len(data):]
	}
	return chunks
}

// clip returns at most limit bytes from the start of s, without cutting a character in two.
func clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	for limit > 0 && !utf8.RuneStart(s[limit]) {
		limit--
	}
	return s[:limit]
}

func (t *text) clone() *text {
	return &text{chunks: slices.Clone(t.chunks)}
}

func (t *text) size() (bytes int) {
	for _, c := range t.chunks {
		bytes += len(c.data)
	}
	return bytes
}

// lineCount counts as an editor does: a final newline is followed by an empty line.
func (t *text) lineCount() int {
	count := 1
	for _, c := range t.chunks {
		count += c.newlines
	}
	return count
}

// replace puts s in the place of a range.
func (t *text) replace(r protocol.Range, s string) {
	start, end := t.span(r)
	first, from := t.locate(start)
	last, to := t.locate(end)
	s = unixLines(s)
	if len(t.chunks) == 0 {
		t.chunks = split(s)
		return
	}
	t.chunks = slices.Replace(t.chunks, first, last+1, split(t.chunks[first].data[:from]+s+t.chunks[last].data[to:])...)
}

// locate returns the chunk that holds an offset, and the offset within it.
func (t *text) locate(offset int) (index, within int) {
	for index < len(t.chunks)-1 && offset > len(t.chunks[index].data) {
		offset -= len(t.chunks[index].data)
		index++
	}
	return index, offset
}

// pieces yields the text between two offsets, without copying it.
func (t *text) pieces(start, end int) iter.Seq[string] {
	return func(yield func(string) bool) {
		index, from := t.locate(start)
		for left := end - start; left > 0 && index < len(t.chunks); index, from = index+1, 0 {
			piece := t.chunks[index].data[from:]
			piece = piece[:min(left, len(piece))]
			if !yield(piece) {
				return
			}
			left -= len(piece)
		}
	}
}

// slice returns the text between two offsets, or as much of its start as fits in limit bytes.
func (t *text) slice(start, end, limit int) string {
	var b strings.Builder
	for piece := range t.pieces(start, end) {
		if b.WriteString(piece); b.Len() > limit {
			break
		}
	}
	return clip(b.String(), limit)
}

func (t *text) equal(other *text) bool {
	size := t.size()
	return size == other.size() && t.slice(0, size, size) == other.slice(0, size, size)
}

// lineStart returns the offset of a line, counted from 0, or the end of the text if there is no such line.
func (t *text) lineStart(line int) (offset int) {
	for _, c := range t.chunks {
		if line > c.newlines {
			line -= c.newlines
			offset += len(c.data)
			continue
		}
		rest := c.data
		for range line {
			_, rest, _ = strings.Cut(rest, "\n")
		}
		return offset + len(c.data) - len(rest)
	}
	return offset
}

// offset converts a position. As LSP requires, one past the end of its line means the end of the line.
func (t *text) offset(p protocol.Position) int {
	offset, units := t.lineStart(int(p.Line)), int(p.Character)
	index, from := t.locate(offset)
	for _, c := range t.chunks[index:] {
		if from == 0 && c.newlines == 0 && c.units <= units {
			offset, units = offset+len(c.data), units-c.units
			continue
		}
		for i, r := range c.data[from:] {
			if units -= utf16.RuneLen(r); units < 0 || r == '\n' {
				return offset + i
			}
		}
		offset, from = offset+len(c.data)-from, 0
	}
	return offset
}

// span converts a range, whichever way round it runs.
func (t *text) span(r protocol.Range) (start, end int) {
	start, end = t.offset(r.Start), t.offset(r.End)
	return min(start, end), max(start, end)
}

// point converts an offset.
func (t *text) point(offset int) point {
	p := point{line: 1, column: 1}
	index, within := t.locate(offset)
	for _, c := range t.chunks[:index] {
		p.line += c.newlines
	}
	for piece := range t.pieces(offset-within, offset) {
		p.line += strings.Count(piece, "\n")
	}
	for piece := range t.pieces(t.lineStart(p.line-1), offset) {
		p.column += utf8.RuneCountInString(piece)
	}
	return p
}

// pointOffset converts a point. A column past the end of its line means the end of the line.
func (t *text) pointOffset(p point) int {
	offset, column := t.lineStart(p.line-1), 1
	for piece := range t.pieces(offset, t.size()) {
		for i, r := range piece {
			if column >= p.column || r == '\n' {
				return offset + i
			}
			column++
		}
		offset += len(piece)
	}
	return offset
}
