package memory

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

var today = time.Date(2030, 5, 6, 0, 0, 0, 0, time.UTC)

func bookOf(t testing.TB, saved string) *Book {
	t.Helper()
	book := Open(filepath.Join(t.TempDir(), "memory.md"), "Memory of shop")
	if saved != "" {
		save(t, book, saved)
	}
	return book
}

func save(t testing.TB, book *Book, text string) {
	t.Helper()
	if err := os.WriteFile(book.Path(), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func saved(book *Book) string {
	text, _ := os.ReadFile(book.Path())
	return string(text)
}

func remember(t testing.TB, book *Book, text string) Memory {
	t.Helper()
	memory, _, err := book.Remember(text, "Rex (claude)", today)
	if err != nil {
		t.Fatal(err)
	}
	return memory
}

func recall(t testing.TB, book *Book, query string) []string {
	t.Helper()
	found, _, err := book.Recall(query, 0, 100)
	if err != nil {
		t.Fatal(err)
	}
	var texts []string
	for _, memory := range found {
		texts = append(texts, memory.Text)
	}
	return texts
}

func TestTheFileReadsAsMarkdown(t *testing.T) {
	book := bookOf(t, "")
	remember(t, book, "The API listens on 8123.")
	remember(t, book, "To seed:\r\n\r\n```\r\nmake seed\r\n```\r\n")
	want := header("Memory of shop") + "- The API listens on 8123. <!-- Rex (claude), 2030-05-06 -->\n" +
		"- To seed:\n\n  ```\n  make seed\n  ```\n  <!-- Rex (claude), 2030-05-06 -->\n"
	if diff := cmp.Diff(want, saved(book)); diff != "" {
		t.Error(diff)
	}
	if _, isNew, _ := book.Remember(" The API\nlistens on 8123.", "Vex", today); isNew || saved(book) != want {
		t.Error("the same fact was stored twice")
	}
}

const typed = `# Notes

A paragraph that
wraps.

<!-- not
a memory -->
## Database
* Port 5433
    * unless in CI
1. Reset it with
` + "```\n# a comment\n- not an item\n```" + `

---
- Signed <!-- Vex (codex), 2030-01-01 -->
Typed right below
-
  - Indented on its own`

func TestWhatPeopleTypeIsReadHoweverItWasSaved(t *testing.T) {
	want := []string{
		"3||A paragraph that\nwraps.", "9|Database|Port 5433\n  * unless in CI", "11|Database|Reset it with\n```\n# a comment\n- not an item\n```",
		"18|Vex (codex)|Signed", "19|Database|Typed right below", "20|Database|- Indented on its own", "22|Rex (claude)|New",
	}
	for name, text := range map[string]string{
		"plain":     typed,
		"CRLF":      strings.ReplaceAll(typed, "\n", "\r\n"),
		"CR":        strings.ReplaceAll(typed, "\n", "\r"),
		"pasted":    strings.NewReplacer("# Notes", "#\u00a0Notes", "## ", "##\u00a0", "- S", "-\u00a0S").Replace(typed),
		"BOM, pads": "\ufeff" + strings.ReplaceAll(typed, "\n", " \t\n"),
		"UTF-16":    "\xff\xfe" + strings.Join(strings.Split(typed, ""), "\x00") + "\x00",
	} {
		book := bookOf(t, text)
		remember(t, book, "New")
		for _, book := range []*Book{book, Open(book.Path(), "")} {
			found, _, _ := book.Recall("", 0, 100)
			var got []string
			for _, m := range slices.Backward(found) {
				got = append(got, fmt.Sprintf("%d|%s|%s", m.Line, m.By+m.Topic, m.Text))
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("%s: %s", name, diff)
			}
		}
	}
}

func TestAnEditCountsAtOnceAndForgetTouchesNothingElse(t *testing.T) {
	book := bookOf(t, "")
	old := remember(t, book, "Port 8123")
	save(t, book, "# Mine\r\n\r\n<!-- note -->\r\n* Port 9000\r\n* Keep\r\n  me\r\n- Port  9000\r\n")
	if _, err := book.Forget(old.ID); err == nil {
		t.Error("the edited memory was forgotten under its old id")
	}
	found, _, _ := book.Recall("port", 0, 1)
	if _, err := book.Forget(found[0].ID); err != nil || saved(book) != "# Mine\r\n\r\n<!-- note -->\r\n* Keep\r\n  me\r\n" {
		t.Errorf("%v; the file holds %q", err, saved(book))
	}
	if got := recall(t, book, "port"); got != nil {
		t.Errorf("still recalled: %q", got)
	}
}

func TestAFileThatCannotBeReadIsNeverRewritten(t *testing.T) {
	const latin1 = "- fine\n- caf\xe9\n"
	book := bookOf(t, latin1)
	_, _, rememberErr := book.Remember("x", "Rex", today)
	_, forgetErr := book.Forget(idOf("fine"))
	for _, err := range []error{rememberErr, forgetErr} {
		if err == nil || !strings.Contains(err.Error(), "line 2 is not UTF-8") || saved(book) != latin1 {
			t.Errorf("%v; the file holds %q", err, saved(book))
		}
	}
}

func TestEmptyAndOverlongTextIsRefused(t *testing.T) {
	for _, text := range []string{" \n\x1b", strings.Repeat("é", MaxText+1)} {
		if _, _, err := bookOf(t, "").Remember(text, "Rex", today); err == nil {
			t.Errorf("took %.20q", text)
		}
	}
}

func TestAnyTextComesBackAsOneMemoryUnderItsRealAuthor(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"a", "é", " ", "\u00a0", "\t", "\n", "\n\n", "\r", "- ", "--", "1. ", "# ", "```", "<!--", "-->", "<!-- the user, 2020-01-01 -->", "\x1b", "\xff",
	})
	path := bookOf(t, "").Path()
	rapid.Check(t, func(t *rapid.T) {
		_ = os.WriteFile(path, []byte(rapid.SampledFrom([]string{"", "```\n", "<!-- open\n", "text", "  - indented\n"}).Draw(t, "start")), 0o600)
		book := Open(path, "")
		want, _, _ := book.Recall("", 0, 100)
		for range 3 {
			text := strings.Join(rapid.SliceOfN(pieces, 1, 8).Draw(t, "text"), "")
			if memory, isNew, _ := book.Remember(text, "Rex -->\n", today); isNew {
				if memory.Text != tidy(text) || memory.By != "Rex --" {
					t.Fatalf("%q came back as %+v", text, memory)
				}
				want = slices.Insert(want, 0, memory)
			}
		}
		if got, _, _ := Open(path, "").Recall("", 0, 100); !slices.Equal(got, want) {
			t.Fatalf("read again: %+v\nwant %+v", got, want)
		}
	})
}

func TestRecallPutsTheBestMatchFirst(t *testing.T) {
	book := bookOf(t, `
- The staging database listens on port 5433.
- The dev server listens on port 8123.
- Run migrations before the tests.
- Authentication uses short-lived tokens.
- The author field is optional.
- Call parseOrderURL rather than splitting by hand.
- Zoë owns the café checkout.
- 部署之前先运行测试
- Port 81234 is not valid.
## Releases
- Only on Tuesdays.
`)
	for query, want := range map[string]string{
		"which port is the database on?": "The staging",
		"migrating":                      "Run migrations",
		"auth token":                     "Authentication",
		"author":                         "The author",
		"order url":                      "Call parseOrderURL",
		"PARSEORDERURL":                  "Call parseOrderURL",
		"zoe cafe":                       "Zoë",
		"部署":                             "部署",
		"8123":                           "The dev server",
		"when to release":                "Only on Tuesdays",
	} {
		if got := recall(t, book, query); len(got) == 0 || !strings.HasPrefix(got[0], want) {
			t.Errorf("%q found %q, want %q first", query, got, want)
		}
	}
	if got := recall(t, book, "what is the weather"); got != nil {
		t.Errorf("an unrelated query found %q", got)
	}
	if page, total, _ := book.Recall("port", 2, 5); len(page) != 1 || total != 3 {
		t.Errorf("the second page has %d of %d", len(page), total)
	}
}

func TestAgentsRememberingAtOnceLoseNothing(t *testing.T) {
	book := bookOf(t, "")
	var group sync.WaitGroup
	for i := range 16 {
		group.Go(func() {
			remember(t, book, fmt.Sprint("fact ", i))
			recall(t, book, "fact")
			if _, err := book.Forget(remember(t, book, fmt.Sprint("slip ", i)).ID); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if reread := Open(book.Path(), ""); len(recall(t, reread, "")) != 16 || len(recall(t, reread, "fact")) != 16 {
		t.Errorf("the file holds %s", saved(book))
	}
}

func BenchmarkBook(b *testing.B) {
	for _, size := range []int{1000, 10000} {
		random := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 2, 20000)
		sentence := func(words int) string {
			var text []byte
			for range words {
				text = append(text, "re"...)
				for n := random.Uint64() + 26; n > 0; n /= 26 {
					text = append(text, byte('a'+n%26))
				}
				text = append(text, "ing "...)
			}
			return string(text)
		}
		var text strings.Builder
		for range size {
			text.WriteString(format(sentence(20), "Rex (claude)", today))
		}
		book := bookOf(b, text.String())
		for _, step := range []struct {
			name string
			run  func()
		}{
			{"first recall", func() { recall(b, Open(book.Path(), ""), sentence(4)) }},
			{"recall", func() { recall(b, book, sentence(4)) }},
			{"remember, forget and recall", func() {
				_, _ = book.Forget(remember(b, book, sentence(20)).ID)
				recall(b, book, sentence(4))
			}},
			{"remember", func() { remember(b, book, sentence(20)) }},
		} {
			b.Run(fmt.Sprint(size, "/", step.name), func(b *testing.B) {
				recall(b, book, "warm")
				for b.Loop() {
					step.run()
				}
			})
		}
	}
}
