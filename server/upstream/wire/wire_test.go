package wire

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/go-json-experiment/json/jsontext"
)

// FuzzParse checks that what is accepted is JSON, and comes out as it went in.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a","arguments":{"n":9007199254740993}}}`,
		` { "result" : { "a\u0062" : [ 1.50 ] , "ab" : "\ud800" } , "id" : "x" } `,
		`{"id":null,"error":{"code":-32700,"message":"no"},"result":null}`,
		`{"method":"a","params":null}`, `{"method":"a","error":{}}`, `[]`, `{"id":1,"params":{"a":`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		original := bytes.Clone(data)
		m, err := Parse(data)
		if !bytes.Equal(data, original) {
			t.Fatalf("parsing changed %q to %q", original, data)
		}
		if err != nil {
			return
		}
		if !jsontext.Value(data).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) {
			t.Fatalf("accepted %q", data)
		}
		written := m.Append(nil)
		if again, err := Parse(written); err != nil || !bytes.Equal(again.Append(nil), written) {
			t.Fatalf("%q was written as %q, which parses as %q, %v", data, written, again.Append(nil), err)
		}
		for _, member := range m.Body {
			if !bytes.Contains(data, member.value) {
				t.Fatalf("%q is not in %q", member.value, data)
			}
		}
	})
}

func TestEditsKeepTheOtherMembersAndTheOriginal(t *testing.T) {
	const text = `{"z":1.50,"a":{"b":1},"\u007a":2}`
	o := Fields([]byte(text))
	for got, want := range map[string]string{
		string(o.Get("z")):                       `2`,
		string(o.With("z", Number(3)).Value()):   `{"z":3,"a":{"b":1},"z":3}`,
		string(o.With("z", nil).Value()):         `{"a":{"b":1}}`,
		string(o.With("n", String("<")).Value()): `{"z":1.50,"a":{"b":1},"z":2,"n":"<"}`,
		string(o.WithChild("a", nil).Value()):    `{"z":1.50,"z":2}`,
		string(o.Head(16)):                       text[:16],
		string(o.Value()):                        `{"z":1.50,"a":{"b":1},"z":2}`,
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestReadingGoesOnAfterALongLine(t *testing.T) {
	input := "one\r\n" + strings.Repeat("x", 100) + "\n\ntwo\nlast"
	for _, in := range []io.Reader{strings.NewReader(input), iotest.OneByteReader(strings.NewReader(input))} {
		var got []string
		for r := NewReader(in, 16); ; {
			line, err := r.Line()
			if errors.Is(err, io.EOF) {
				break
			}
			got = append(got, fmt.Sprintf("%s %v", line, err != nil))
		}
		if want := []string{"one false", strings.Repeat("x", 16) + " true", " false", "two false", "last false"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestASlowReaderGetsEveryMessageInOrder(t *testing.T) {
	in, out, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer in.Close()
	w := NewWriter(out, func() { t.Error("the pipe broke") })
	const count = 100
	for id := range int64(count) {
		if err := w.Send(Message{ID: Number(id), Body: Object{}.With("text", String(strings.Repeat("x", int(id)*1000)))}); err != nil {
			t.Fatal(err)
		}
	}
	go func() {
		w.Close(context.Background())
		out.Close()
	}()
	lines := NewReader(in, MaxMessage)
	for id := range int64(count) {
		line, _ := lines.Line()
		if m, err := Parse(line); err != nil || Int(m.ID) != id || len(m.Body.Text("text")) != int(id)*1000 {
			t.Fatalf("message %d is %.80q, %v", id, line, err)
		}
	}
}
