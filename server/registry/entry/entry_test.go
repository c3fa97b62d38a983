package entry

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func unset(string) bool { return false }

func TestNamesAreCleaned(t *testing.T) {
	for name, want := range map[string]string{
		"brave-search": "brave-search", "My_Server2": "My_Server2", "a__b": "a_b", "@scope/pkg": "scope-pkg",
		"  Framelink Figma MCP  ": "Framelink-Figma-MCP", "日本": "server", strings.Repeat("abc-", 20): strings.Repeat("abc-", 7) + "abc",
	} {
		if got := CleanName(name); got != want {
			t.Errorf("CleanName(%q) = %q, want %q", name, got, want)
		}
	}
}

func TestPlaceholdersAreAskedFor(t *testing.T) {
	for _, placeholder := range []string{
		"<YOUR_KEY>", "<your api key>", "YOUR_API_KEY", "your-api-key-here", "xoxb-your-bot-token", "API_KEY_HERE", "sk-xxxxxxxx",
		"ntn_****", "sk-...", "...", "{{API_KEY}}", "[YOUR-PASSWORD]", "REPLACE_ME", "${UNSET}", "${env:UNSET}", "",
	} {
		entries := []Entry{{Command: "x", Env: map[string]string{"API_KEY": placeholder}}}
		if placeholder != "" {
			entries = append(entries,
				Entry{Command: "x", Args: []string{"--api-key", placeholder}},
				Entry{Command: "x", Args: []string{"--api-key=" + placeholder}},
				Entry{URL: "https://x.example/mcp?apiKey=" + placeholder + "&v=1"},
				Entry{URL: "https://x.example", Headers: map[string]string{"Authorization": "Bearer " + placeholder}})
		}
		for _, e := range entries {
			draft := Draft{Name: "x", Entry: e}.Prepare(unset)
			if len(draft.Inputs) != 1 || !draft.Inputs[0].Secret {
				t.Errorf("%+v asks for %+v", e, draft.Inputs)
				continue
			}
			if again := draft.Prepare(unset); !cmp.Equal(draft, again) {
				t.Errorf("preparing twice: %s", cmp.Diff(draft, again))
			}
			if _, _, err := draft.Fill(nil); err == nil && placeholder != "" {
				t.Errorf("%+v is saved without an answer", e)
			}
			saved, secrets, err := draft.Fill(map[string]string{draft.Inputs[0].ID: " real-key\n"})
			if err != nil || strings.Contains(fmt.Sprint(saved), "real-key") || secrets[draft.Inputs[0].ID] != "real-key" {
				t.Errorf("%+v is saved as %+v with %v, %v", e, saved, secrets, err)
			}
		}
	}
}

func TestOrdinaryTextIsNoPlaceholder(t *testing.T) {
	for _, arg := range []string{
		"/home/me/build-your-own-x", "./...", "a<b", "pass<wo>rd", "exec server <in >out", "if (a <b && c> d) run()", "${workspaceFolder}", "${UNSET:-x}",
		"$${UNSET}", "${OWN}", "--yourself", "Jane Doe <jane@example.com>",
	} {
		e := Entry{Command: "x", Args: []string{arg}, Env: map[string]string{"OWN": "value"}}
		if draft := (Draft{Name: "x", Entry: e}).Prepare(unset); len(draft.Inputs) > 0 || !cmp.Equal(draft.Entry, e) {
			t.Errorf("%q became %+v", arg, draft)
		}
	}
}

func TestKeysAreFoundWhereverTheyAre(t *testing.T) {
	const key = "ghp_Abc123Abc123Abc123"
	for _, e := range []Entry{
		{Command: "x", Env: map[string]string{"ANYTHING": key}},
		{Command: "x", Env: map[string]string{"DSN": "postgres://me:" + key + "@${HOST}/db"}},
		{Command: "x", Args: []string{key}},
		{Command: "x", Args: []string{"--access-token", "plain" + key}},
		{Command: "x", Args: []string{"--password=plain" + key}},
		{Command: "docker", Args: []string{"run", "-e", "API_KEY=plain" + key}},
		{Command: "x", Args: []string{"--header", "Authorization: Bearer plain" + key}},
		{Command: "x", Args: []string{"--config", `{"apiKey":"plain` + key + `"}`}},
		{Command: "x", Args: []string{"postgres://me:plain" + key + "@host/db"}},
		{URL: "https://x.example/mcp?v=1&api_key=plain" + key},
		{URL: "https://x.example", Headers: map[string]string{"X-Anything": key}},
		{URL: "https://x.example", OAuth: OAuth{ClientSecret: "plain" + key}},
	} {
		sealed, _ := e.Seal()
		hidden := slices.ContainsFunc(slices.Concat(e.Sensitive()), func(text string) bool { return strings.Contains(text, key) })
		if shown := fmt.Sprint(sealed, e.Summary()); strings.Contains(shown, key) || !hidden {
			t.Errorf("%+v shows %s, and redacts %q", e, shown, slices.Concat(e.Sensitive()))
		}
	}
}

func TestSealingLosesNothing(t *testing.T) {
	text := rapid.Custom(func(t *rapid.T) string {
		pieces := []string{"--token", "key=", "a", "b c", "${V}", "$${W}", "$", "{", "}", "://u:p@", "Bearer ", "&", "\n"}
		return strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 5).Draw(t, "pieces"), "")
	})
	rapid.Check(t, func(t *rapid.T) {
		e := Entry{Command: "x", Args: rapid.SliceOfN(text, 0, 4).Draw(t, "args"), Env: map[string]string{"token": text.Draw(t, "env")}}
		sealed, secrets := e.Seal()
		value := func(_ Field, ref Reference) string {
			if ref.IsKey() {
				return secrets[ref.Name]
			}
			return "<" + ref.Name + ">"
		}
		if diff := cmp.Diff(e.Expand(value), sealed.Expand(value)); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestReviewHidesNothingThatCouldRun(t *testing.T) {
	got := Entry{
		Command: "sh", Args: []string{"-c", "ok\r\x1b[2K\u202eevil"}, Cwd: "tools",
		Env: map[string]string{"NODE_OPTIONS": "--require ./x.js", "API_KEY": "abcdef123456", "X_TOKEN": "$(evil)"},
	}.Review()
	want := `sh -c "ok\r\x1b[2K\u202eevil"` + "\nenv API_KEY: •••\nenv NODE_OPTIONS: \"--require ./x.js\"\nenv X_TOKEN: $(evil)\ncwd: tools"
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
