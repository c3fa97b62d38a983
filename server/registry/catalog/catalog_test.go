package catalog

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"mullion/server/registry/entry"
)

func TestEveryItemAsksForExactlyWhatItUses(t *testing.T) {
	if !slices.IsSortedFunc(All(), func(a, b Item) int { return strings.Compare(a.Name, b.Name) }) {
		t.Error("the items are not sorted")
	}
	for _, item := range All() {
		if err := item.Entry.Check(); err != nil || item.Entry.Share == "" || item.Description == "" {
			t.Errorf("%s is incomplete: %v", item.Name, err)
		}
		if diff := cmp.Diff(item.Draft(), item.Draft().Prepare(nil)); diff != "" {
			t.Errorf("%s: %s", item.Name, diff)
		}
	}
}

func TestEntriesMatchByPackageOrURL(t *testing.T) {
	for target, want := range map[string]string{
		"@playwright/mcp@latest":                 "playwright",
		"/x/node_modules/@playwright/mcp/cli.js": "playwright",
		"ghcr.io/github/github-mcp-server:1":     "github",
		"https://mcp.exa.ai/mcp/?tools=search":   "exa",
		"@playwright/mcp-extra":                  "",
		"my-mcp-server-git":                      "",
		"https://mcp.exa.ai.example.com/mcp":     "",
	} {
		e := entry.Entry{Command: "run", Args: []string{target}}
		if strings.HasPrefix(target, "https:") {
			e = entry.Entry{URL: target}
		}
		if item, _ := Match(e); item.Name != want {
			t.Errorf("%s matches %q, want %q", target, item.Name, want)
		}
	}
}
