package snippet

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"

	"mullion/server/config"
	"mullion/server/registry/entry"
)

// An Offer is a server that another tool has.
type Offer struct {
	entry.Draft
	Tool      string // such as "Claude Code"
	File      string
	OfProject bool // that tool has it only in this project
	InRepo    bool // the file came with the checkout, so the user may never have read it
}

type source struct {
	tool, file string
	inRepo     bool
}

func sources(getenv func(string) string, checkout string) []source {
	home := getenv("HOME")
	apps := cmp.Or(getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config"))
	if runtime.GOOS == "darwin" {
		apps = filepath.Join(home, "Library", "Application Support")
	}
	all := []source{
		{tool: "Claude Code", file: filepath.Join(cmp.Or(getenv("CLAUDE_CONFIG_DIR"), home), ".claude.json")},
		{tool: "Codex", file: filepath.Join(cmp.Or(getenv("CODEX_HOME"), filepath.Join(home, ".codex")), "config.toml")},
		{tool: "Gemini", file: filepath.Join(cmp.Or(getenv("GEMINI_CLI_HOME"), home), ".gemini", "settings.json")},
		{tool: "Cursor", file: filepath.Join(home, ".cursor", "mcp.json")},
		{tool: "VS Code", file: filepath.Join(apps, "Code", "User", "mcp.json")},
		{tool: "VS Code", file: filepath.Join(apps, "Code", "User", "settings.json")},
		{tool: "VS Code", file: filepath.Join(apps, "Code - Insiders", "User", "mcp.json")},
		{tool: "VS Code", file: filepath.Join(home, ".vscode-server", "data", "User", "mcp.json")},
	}
	if checkout == "" || checkout == home {
		return all
	}
	return append(all,
		source{"Claude Code", filepath.Join(checkout, ".mcp.json"), true},
		source{"Codex", filepath.Join(checkout, ".codex", "config.toml"), true},
		source{"Gemini", filepath.Join(checkout, ".gemini", "settings.json"), true},
		source{"Cursor", filepath.Join(checkout, ".cursor", "mcp.json"), true},
		source{"VS Code", filepath.Join(checkout, ".vscode", "mcp.json"), true},
	)
}

// Import reads what Claude Code, Codex, Gemini, Cursor and VS Code have for the user and for a checkout.
// A server that several have alike is offered once. It also returns what it could not read.
func Import(getenv func(string) string, checkout string) (offers []Offer, failures []error) {
	for _, from := range sources(getenv, checkout) {
		var c collector
		userWide, err := c.settings(from.file, checkout)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			failures = append(failures, err)
		}
		failures = append(failures, c.failures...)
		for i, draft := range c.drafts {
			same := func(o Offer) bool {
				return o.Name == draft.Name && reflect.DeepEqual(plain(o.Entry), plain(draft.Entry))
			}
			if !isMullion(draft.Entry) && !slices.ContainsFunc(offers, same) {
				offers = append(offers, Offer{draft, from.tool, from.file, from.inRepo || i >= userWide, from.inRepo})
			}
		}
	}
	return offers, failures
}

// settings collects a file's servers. The first userWide of them are not tied to the checkout.
func (c *collector) settings(path, checkout string) (userWide int, err error) {
	text, err := config.Read(path)
	if err != nil {
		return 0, err
	}
	if filepath.Ext(path) == ".toml" {
		err = c.toml(path, text)
		return len(c.drafts), err
	}
	root, err := c.open(path, text)
	if err != nil {
		return 0, err
	}
	c.wrapped(root)
	userWide = len(c.drafts)
	c.wrapped(member(member(root, "projects"), checkout)) // Claude Code's "local" scope
	return userWide, nil
}

// plain drops the differences between tools that spell the same server.
func plain(e entry.Entry) entry.Entry {
	e.Type = ""
	if len(e.Args) == 0 {
		e.Args = nil
	}
	if len(e.Env) == 0 {
		e.Env = nil
	}
	return e
}

// isMullion spots the entry by which another tool reaches Mullion itself.
func isMullion(e entry.Entry) bool {
	return filepath.Base(e.Command) == "mullion" && slices.Contains(e.Args, "mcp")
}
