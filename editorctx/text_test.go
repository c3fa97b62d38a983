package editorctx

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"go.lsp.dev/protocol"
	"pgregory.net/rapid"
)

// A model is a text as an editor holds it, edited in the plainest way.
type model []uint16

func encode(s string) model {
	return utf16.Encode([]rune(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(s)))
}

func (m model) String() string { return string(utf16.Decode(m)) }

func (m model) index(p protocol.Position) (i int) {
	for line := p.Line; line > 0 && i < len(m); i++ {
		if m[i] == '\n' {
			line--
		}
	}
	for units := p.Character; units > 0 && i < len(m) && m[i] != '\n'; units-- {
		i++
	}
	if i < len(m) && m[i]&0xFC00 == 0xDC00 {
		i-- // The middle of a surrogate pair.
	}
	return i
}

// editsAgreeWithAModel draws texts with lines both shorter and longer than a chunk.
func editsAgreeWithAModel(t *rapid.T) {
	runs := rapid.Custom(func(t *rapid.T) string {
		piece := rapid.SampledFrom([]string{"a", "é", "世", "😀", "\n", "\r\n", "\r", "line 😀\n"}).Draw(t, "piece")
		return strings.Repeat(piece, rapid.SampledFrom([]int{1, 1, 2, 7, chunkSize / 3, chunkSize}).Draw(t, "times"))
	})
	texts := rapid.Map(rapid.SliceOfN(runs, 0, 4), func(runs []string) string { return strings.Join(runs, "") })
	numbers := rapid.OneOf(rapid.Uint32Range(0, 4), rapid.Uint32Range(0, 3*chunkSize), rapid.Uint32())
	positions := rapid.Custom(func(t *rapid.T) protocol.Position {
		return protocol.Position{Line: numbers.Draw(t, "line"), Character: numbers.Draw(t, "character")}
	})

	initial := texts.Draw(t, "initial")
	got, want := newText(initial), encode(initial)
	for range rapid.IntRange(1, 8).Draw(t, "edits") {
		r, inserted := protocol.Range{Start: positions.Draw(t, "start"), End: positions.Draw(t, "end")}, texts.Draw(t, "inserted")
		start, end := want.index(r.Start), want.index(r.End)

		before, offset := want[:start].String(), got.offset(r.Start)
		lastLine := before[strings.LastIndex(before, "\n")+1:]
		at := point{strings.Count(before, "\n") + 1, len([]rune(lastLine)) + 1}
		if offset != len(before) || got.point(offset) != at || got.pointOffset(at) != offset {
			t.Fatalf("%v is offset %d, point %v and back %d; want %d and %v", r.Start, offset, got.point(offset), got.pointOffset(at), len(before), at)
		}

		frozen, old := got.clone(), want.String()
		got.replace(r, inserted)
		want = slices.Replace(want, min(start, end), max(start, end), encode(inserted)...)
		if all := want.String(); got.slice(0, got.size(), got.size()) != all || got.lineCount() != strings.Count(all, "\n")+1 {
			t.Fatalf("the text differs from the model after replacing %v", r)
		}
		if !frozen.equal(newText(old)) {
			t.Fatalf("replacing %v changed a clone", r)
		}
	}
}

func TestEditsAgreeWithAModel(t *testing.T) {
	rapid.Check(t, editsAgreeWithAModel)
}

func FuzzEdits(f *testing.F) {
	f.Fuzz(rapid.MakeFuzz(editsAgreeWithAModel))
}

func TestTypingLeavesNoSlivers(t *testing.T) {
	content := newText(strings.Repeat("x", 4*chunkSize))
	for i := range uint32(2000) {
		at := protocol.Position{Character: chunkSize + i}
		content.replace(protocol.Range{Start: at, End: at}, "y")
	}
	if len(content.chunks) > 8 {
		t.Errorf("%d bytes take %d chunks", content.size(), len(content.chunks))
	}
}

func BenchmarkKeystrokeIn50MB(b *testing.B) {
	for name, ending := range map[string]string{"lines": "\n", "one line": " "} {
		b.Run(name, func(b *testing.B) {
			content := newText(strings.Repeat(strings.Repeat("x", 49)+ending, 1_000_000))
			at := protocol.Position{Line: uint32(content.lineCount() * 9 / 10), Character: 45_000_000}
			for b.Loop() {
				content.replace(protocol.Range{Start: at, End: at}, "y")
			}
		})
	}
}
