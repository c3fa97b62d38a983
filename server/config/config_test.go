package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
)

func TestSetKeepsTheAuthorsLayout(t *testing.T) {
	for name, c := range map[string]struct{ before, after string }{
		"empty":         {"", "{\n  \"a\": {\n    \"b\": [\n      1\n    ]\n  }\n}\n"},
		"only comments": {"// mine", "// mine\n{\n  \"a\": {\n    \"b\": [\n      1\n    ]\n  }\n}\n"},
		"tabs, CRLF, trailing comma": {
			"{\r\n\t\"a\": {\r\n\t\t\"x\": 0, // why\r\n\t},\r\n}\r\n",
			"{\r\n\t\"a\": {\r\n\t\t\"x\": 0, // why\r\n\t\t\"b\": [\r\n\t\t\t1\r\n\t\t],\r\n\t},\r\n}\r\n",
		},
		"replaces": {"{\n  \"a\": { /* old */ \"b\": 0 }\n}\n", "{\n  \"a\": { /* old */ \"b\": [\n      1\n    ] }\n}\n"},
	} {
		got, err := Set([]byte(c.before), []string{"a", "b"}, []int{1})
		if err != nil || string(got) != c.after {
			t.Errorf("%s: got %q, %v\nwant %q", name, got, err, c.after)
		}
	}
}

func TestRemoveKeepsComments(t *testing.T) {
	for before, after := range map[string]string{
		"{\n  \"x\": 0, // about x\n  \"a\": 1\n}\n":               "{\n  \"x\": 0 // about x\n}\n",
		"{\n  // section\n  \"a\": 1,\n  \"x\": 0\n}\n":            "{\n  // section\n  \"x\": 0\n}\n",
		"{ // note\n \"a\": 1, \"x\": 0}\n":                        "{ // note\n \"x\": 0}\n",
		"{\n  \"x\": 0\n}":                                         "{\n  \"x\": 0\n}",
		"{\n  \"a\": 1, // about a\n  // about x\n  \"x\": 0\n}\n": "{ // about a\n  // about x\n  \"x\": 0\n}\n",
	} {
		if got, err := Remove([]byte(before), []string{"a"}); err != nil || string(got) != after {
			t.Errorf("Remove(%q) = %q, %v\nwant %q", before, got, err, after)
		}
	}
}

func TestErrorsNameTheLine(t *testing.T) {
	for text, want := range map[string]string{
		"{\n// c\n\"n\": \"x\"}":        `f.json: line 3: "n" must be a whole number`,
		"{\n\"m\": 1}":                  `f.json: line 2: unknown key "m"`,
		"{\"n\": 1,\n\"n\": 2}":         "f.json: line 2: duplicate",
		"{\n\"n\": 1\n\"m\": 2}":        "f.json: line 3",
		"[]":                            "the top level must be an object",
		strings.Repeat("[", 10_000_000): "more than 200000",
	} {
		var out struct {
			N int `json:"n"`
		}
		if err := Decode("f.json", []byte(text), &out, json.RejectUnknownMembers(true)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Decode(%.30q) = %v, want %q", text, err, want)
		}
	}
}

func TestReadDropsByteOrderMarks(t *testing.T) {
	for _, saved := range []string{"{}", "\xef\xbb\xbf{}", "\xff\xfe{\x00}\x00", "\xfe\xff\x00{\x00}"} {
		if got, err := ReadFrom("f", strings.NewReader(saved)); err != nil || string(got) != "{}" {
			t.Errorf("ReadFrom(%q) = %q, %v", saved, got, err)
		}
	}
}

func TestWriteFollowsALinkAndKeepsTheMode(t *testing.T) {
	target, link := filepath.Join(t.TempDir(), "target"), filepath.Join(t.TempDir(), "link")
	for _, err := range []error{os.WriteFile(target, nil, 0o644), os.Symlink(target, link), Write(link, []byte("new"))} {
		if err != nil {
			t.Fatal(err)
		}
	}
	info, _ := os.Stat(target)
	if got, _ := os.ReadFile(target); string(got) != "new" || info.Mode().Perm() != 0o644 {
		t.Errorf("target holds %q with mode %v", got, info.Mode())
	}
}
