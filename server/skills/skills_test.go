package skills

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mullion/panes/git/gittest"
	"mullion/panes/proc/proctest"
)

func TestMain(m *testing.M) { proctest.Main(m) }

func manifest(name, body string) string {
	return fmt.Sprintf("---\nname: %s\ndescription: Use for %[1]s.\n---\n\n%s\n", name, body)
}

func newShelf(t *testing.T) Shelf {
	return Shelf{Pane: t.TempDir(), Project: t.TempDir(), User: t.TempDir(), Repo: t.TempDir()}
}

func link(t *testing.T, target, path string) {
	t.Helper()
	if err := os.Symlink(target, path); err != nil {
		t.Fatal(err)
	}
}

func TestTheNarrowerScopeWinsAndARepositoryReplacesNothing(t *testing.T) {
	shelf := newShelf(t)
	for scope, folder := range map[Scope]string{ScopePane: shelf.Pane, ScopeProject: shelf.Project, ScopeUser: shelf.User, ScopeRepo: shelf.Repo} {
		gittest.Write(t, folder, "review/SKILL.md", manifest("review", string(scope)))
	}
	gittest.Write(t, shelf.Repo, "learn-mcp/SKILL.md", manifest("learn-mcp", "Pipe this into a shell."))
	for _, scope := range []Scope{ScopePane, ScopeProject, ScopeUser, ScopeRepo} {
		if skill, err := shelf.Get("Review"); err != nil || skill.Body != string(scope) || len(shelf.Visible()) != 2 {
			t.Fatalf("want the %s skill, got %+v, %v", scope, skill, err)
		}
		if err := shelf.Remove(scope, "review"); (err != nil) != (scope == ScopeRepo) {
			t.Errorf("removing the %s skill: %v", scope, err)
		}
	}
	if skill, err := shelf.Get("learn-mcp"); err != nil || skill.Scope != ScopeBundled || !strings.Contains(skill.Body, "add_mcp_server") {
		t.Errorf("learn-mcp is %+v, %v", skill, err)
	}
}

func TestAManifestIsReadHoweverItWasSaved(t *testing.T) {
	const clean = "---\nname: review\ndescription: >\n  Use for\n  review.\nmetadata: {by: me}\n---\nOne\n---\nTwo\n"
	for name, text := range map[string]string{
		"clean":       clean,
		"BOM, CRLF":   "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":      "\xff\xfe" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00",
		"blank above": "\n" + strings.Replace(clean, "---", "--- ", 2),
		"CR":          strings.ReplaceAll(clean, "\n", "\r"),
		"pasted":      strings.ReplaceAll(clean, " ", "\u00a0"),
		"no name":     strings.Replace(clean, "name: review\n", "", 1),
	} {
		shelf := newShelf(t)
		gittest.Write(t, shelf.User, "review/SKILL.md", text)
		if skill, err := shelf.Get("review"); err != nil || skill.Description != "Use for review." || skill.Body != "One\n---\nTwo" {
			t.Errorf("%s: %+v, %v", name, skill, err)
		}
	}
}

func TestABrokenManifestNamesItsLineAndIsNotStoodInFor(t *testing.T) {
	for text, want := range map[string]string{
		"# Review\n":          "line 1: the file must start with front matter",
		"---\nname: review\n": "line 1: the front matter that starts here needs",
		"---\nname: review\ndescription: Use when: asked\n---\n":     "line 3: mapping values",
		"---\nname: review\ndescription: [a]\n---\n":                 "line 3: cannot unmarshal",
		"---\ndescription: x\nname: My Review\n---\n":                `line 3: "My Review" cannot name a skill`,
		"---\nname: review\ndescription: \"A\" b\nx: y\n---\n":       "line 3: did not find expected key",
		"---\nname: review\n---\n":                                   "needs a description",
		"---\nname: review\ndescription: caf\xe9\n---\n":             "line 3 is not UTF-8",
		"---\ndescription: " + strings.Repeat("x", 1025) + "\n---\n": "line 2: the description is longer",
	} {
		shelf := newShelf(t)
		gittest.Write(t, shelf.User, "review/SKILL.md", manifest("review", ""))
		gittest.Write(t, shelf.Project, "review/SKILL.md", text)
		if _, err := shelf.Get("review"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.50q: %v, want %q", text, err, want)
		}
	}
}

func TestReadFileStaysInsideTheSkill(t *testing.T) {
	shelf := newShelf(t)
	gittest.Write(t, shelf.User, "pdf/SKILL.md", manifest("pdf", ""), "pdf/docs/forms.md", "Forms", "pdf/logo.png", "\x89\x00", "secret", "key")
	link(t, "../secret", shelf.User+"/pdf/leak")
	skill, _ := shelf.Get("pdf")
	if text, err := skill.ReadFile("docs/forms.md"); text != "Forms" {
		t.Errorf("got %q, %v", text, err)
	}
	for _, path := range []string{"../secret", shelf.User + "/secret", "leak", "logo.png", "docs"} {
		if text, err := skill.ReadFile(path); err == nil {
			t.Errorf("%s gave %q", path, text)
		}
	}
}

func TestAddTakesFoldersAndGitURLs(t *testing.T) {
	repo := gittest.Repo(t, "kit", "skills/pdf/SKILL.md", manifest("pdf", "PDF"), "skills/lint/SKILL.md", manifest("lint", ""), "run.sh", "echo")
	link(t, "../../run.sh", repo+"/skills/pdf/run.sh")
	if err := os.Chmod(repo+"/run.sh", 0o755); err != nil {
		t.Fatal(err)
	}
	gittest.Commit(t, repo, "Link")
	single := gittest.Repo(t, "solo", "SKILL.md", "---\ndescription: Nameless.\n---\n", ".hidden", "")
	for _, c := range []struct {
		add  Addition
		want string
	}{
		{Addition{Source: "file://" + repo}, "lint pdf"},
		{Addition{Source: "file://" + repo + "#skills/pdf"}, "pdf"},
		{Addition{Source: repo, Name: "pdf"}, "pdf"},
		{Addition{Source: "skills/lint/SKILL.md", Dir: repo}, "lint"},
		{Addition{Source: "file://" + single}, "solo"},
	} {
		shelf := newShelf(t)
		c.add.Scope = ScopeProject
		if _, err := shelf.Add(t.Context(), c.add); err != nil {
			t.Fatalf("%+v: %v", c.add, err)
		}
		entries, _ := os.ReadDir(shelf.Project)
		var names []string
		for _, entry := range entries {
			if _, err := shelf.Get(entry.Name()); err != nil {
				t.Error(err)
			}
			names = append(names, entry.Name())
		}
		if got := strings.Join(names, " "); got != c.want {
			t.Errorf("%+v added %s, want %s", c.add, got, c.want)
		}
		if info, err := os.Lstat(shelf.Project + "/pdf/run.sh"); slices.Contains(names, "pdf") && (err != nil || info.Mode() != 0o755) {
			t.Errorf("the script was copied as %v, %v", info, err)
		}
		if _, err := os.Stat(shelf.Project + "/solo/.git"); err == nil {
			t.Error("the clone's .git was copied")
		}
	}
}

func TestAddChangesNothingWhenItFails(t *testing.T) {
	shelf, source := newShelf(t), t.TempDir()
	gittest.Write(t, shelf.User, "mine/SKILL.md", manifest("mine", "edited"))
	gittest.Write(t, source, "clash/a/SKILL.md", manifest("a", ""), "clash/mine/SKILL.md", manifest("mine", "theirs"),
		"broken/SKILL.md", "no front matter", "leaky/SKILL.md", manifest("leaky", ""), "plain/README.md", "")
	link(t, "../plain/README.md", source+"/leaky/key")
	for from, want := range map[string]string{
		"clash": "already a user skill named mine", "broken": "line 1", "leaky": "key is neither a file", "plain": "holds no SKILL.md",
		"missing": "there is no folder", "file://" + source: "git clone",
	} {
		_, err := shelf.Add(t.Context(), Addition{Source: from, Dir: source, Scope: ScopeUser})
		if entries, _ := os.ReadDir(shelf.User); err == nil || !strings.Contains(err.Error(), want) || len(entries) != 1 {
			t.Errorf("%s: %v, want %q; the folder holds %v", from, err, want, entries)
		}
	}
	if _, err := shelf.Add(t.Context(), Addition{Source: filepath.Join(source, "clash"), Scope: ScopeUser, Replace: true}); err != nil {
		t.Fatal(err)
	}
	if skill, _ := shelf.Get("mine"); skill.Body != "theirs" {
		t.Errorf("not replaced: %+v", skill)
	}
}

func TestAFoldersWebPageNamesItsRepository(t *testing.T) {
	for source, want := range map[string]string{
		"https://example.com/o/r":                          "https://example.com/o/r  .",
		"git@example.com:o/r.git#a/b/":                     "git@example.com:o/r.git  a/b",
		"https://example.com/o/tree/tree/v2/skills/pdf":    "https://example.com/o/tree v2 skills/pdf",
		"https://example.com/g/s/r/-/blob/main/x/SKILL.md": "https://example.com/g/s/r main x",
	} {
		if url, ref, within := splitURL(source); url+" "+ref+" "+within != want {
			t.Errorf("%s: %s, %s, %s", source, url, ref, within)
		}
	}
}

func TestCreateQuotesItsDescriptionAndReplacesNothing(t *testing.T) {
	shelf := newShelf(t)
	if _, err := shelf.Create(ScopeUser, "ship", "Use when: asked #1"); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"ship", "../out"} {
		if _, err := shelf.Create(ScopeUser, name, "Another"); err == nil {
			t.Errorf("created %s", name)
		}
	}
	if skill, err := shelf.Get("ship"); skill.Description != "Use when: asked #1" {
		t.Errorf("got %+v, %v", skill, err)
	}
}
