// Package snippet turns other tools' descriptions of servers into drafts: text
// pasted from a README, and the configuration files of other agents.
package snippet

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tailscale/hujson"

	"mullion/server/registry/entry"
)

// MaxSize bounds a snippet.
const MaxSize = 1 << 20

var (
	fence     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?m)^[ \t]*(?:```|~~~).*$") })
	tomlTable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^\s*\[mcp_servers[.\]]`) })
	comments  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:\s|//.*|(?s:/\*.*?\*/))*`) })
)

// Parse reads the servers in a snippet: JSON in any tool's layout, Codex's TOML, a command line or a URL.
// Errors call the text by name.
func Parse(name, text string) ([]entry.Draft, error) {
	if len(text) > MaxSize {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", name, MaxSize>>20)
	}
	// Web pages indent with no-break spaces.
	text = unfence(strings.NewReplacer("\ufeff", "", "\u00a0", " ", "\u200b", "").Replace(text))
	body := text[len(comments().FindString(text)):]
	var c collector
	var err error
	switch {
	case body == "":
	case tomlTable().MatchString(text):
		err = c.toml(name, []byte(text))
	case body[0] == '{' || body[0] == '[':
		err = c.json(name, []byte(strings.TrimRight(text, " \t\r\n,")))
	case body[0] == '"' || strings.HasPrefix(body, "“"):
		// A fragment. The added brace shares the first line, so errors name the right one.
		err = c.json(name, []byte("{"+text+"\n}"))
	default:
		err = c.commandLine(name, body)
	}
	if err = cmp.Or(err, errors.Join(c.failures...)); err != nil {
		return nil, err
	}
	if len(c.drafts) == 0 {
		return nil, fmt.Errorf(`%s holds no server; one looks like {"mcpServers": {"name": {"command": "…"}}}`, name)
	}
	return c.drafts, nil
}

// unfence keeps the first code block, on the lines where it was.
func unfence(text string) string {
	marks := fence().FindAllStringIndex(text, 2)
	if len(marks) == 0 {
		return text
	}
	start, end := marks[0][1], len(text)
	if len(marks) == 2 {
		end = marks[1][0]
	} else if strings.TrimSpace(text[start:]) == "" {
		return text[:marks[0][0]] // only the closing fence was copied
	}
	return strings.Repeat("\n", strings.Count(text[:start], "\n")) + text[start:end]
}

// A collector gathers the servers of one text.
type collector struct {
	reader   entry.Reader
	inputs   []entry.Input
	drafts   []entry.Draft
	failures []error // of single servers
}

// isWrapper knows the keys under which tools keep their servers.
func isWrapper(key string) bool {
	return slices.Contains([]string{"mcpServers", "servers", "mcp", "mcp.servers", "mcp_servers", "context_servers"}, key)
}

func (c *collector) open(name string, text []byte) (hujson.Value, error) {
	c.reader.File, c.reader.Text = name, text
	return entry.Parse(name, text)
}

func (c *collector) json(name string, text []byte) error {
	root, err := c.open(name, text)
	switch {
	case err != nil:
		return err
	case isEntry(root):
		c.add("", root)
	default:
		if !c.wrapped(root) {
			c.named(root)
		}
	}
	return nil
}

// wrapped collects the servers under an object's wrappers, and reports whether it has any.
func (c *collector) wrapped(object hujson.Value) (found bool) {
	c.inputs = append(c.inputs, readInputs(member(object, "inputs"))...)
	for _, m := range entry.Members(object) {
		if isWrapper(entry.Key(m)) && !isEntry(m.Value) {
			found = true
			if !c.wrapped(m.Value) {
				c.named(m.Value)
			}
		}
	}
	return found
}

func (c *collector) named(object hujson.Value) {
	for _, m := range entry.Members(object) {
		if slices.ContainsFunc(entry.Members(m.Value), func(field hujson.ObjectMember) bool {
			return slices.Contains([]string{"command", "args", "env", "url", "serverUrl", "httpUrl", "headers", "type"}, entry.Key(field))
		}) {
			c.add(entry.Key(m), m.Value)
		}
	}
}

func isEntry(value hujson.Value) bool {
	return slices.ContainsFunc(entry.Members(value), func(m hujson.ObjectMember) bool {
		return slices.Contains([]string{"command", "url", "serverUrl", "httpUrl"}, entry.Key(m)) && m.Value.Value.Kind() != '{'
	})
}

func (c *collector) add(name string, value hujson.Value) {
	name = cmp.Or(name, literal(member(value, "name")))
	c.reader.Diagnostics = nil
	e, err := c.reader.Entry(cmp.Or(name, "the server"), value)
	if err != nil {
		c.failures = append(c.failures, err)
		return
	}
	draft := entry.Draft{Name: name, Entry: e, Inputs: c.inputs}
	for _, diagnostic := range c.reader.Diagnostics {
		if !strings.Contains(diagnostic.Message, `key "name"`) {
			draft.Notes = append(draft.Notes, diagnostic.Message)
		}
	}
	c.keep(draft)
}

func (c *collector) keep(draft entry.Draft) {
	if e := &draft.Entry; strings.TrimSuffix(e.Command, ".exe") == "cmd" && len(e.Args) > 1 && strings.EqualFold(e.Args[0], "/c") {
		e.Command, e.Args = e.Args[1], e.Args[2:]
		draft.Notes = append(draft.Notes, `"cmd /c" is left out: it is for Windows`)
	}
	draft.Name = cmp.Or(draft.Name, NameOf(draft.Entry))
	c.drafts = append(c.drafts, draft)
}

// readInputs reads VS Code's list of prompts.
func readInputs(list hujson.Value) []entry.Input {
	array, _ := list.Value.(*hujson.Array)
	if array == nil {
		return nil
	}
	var inputs []entry.Input
	for _, input := range array.Elements {
		id := literal(member(input, "id"))
		inputs = append(inputs, entry.Input{
			ID:      id,
			Label:   cmp.Or(literal(member(input, "description")), id),
			Secret:  literal(member(input, "password")) == "true",
			Default: literal(member(input, "default")),
		})
	}
	return inputs
}

func member(object hujson.Value, key string) hujson.Value {
	for _, m := range entry.Members(object) {
		if entry.Key(m) == key {
			return m.Value
		}
	}
	return hujson.Value{}
}

func literal(value hujson.Value) string {
	if text, ok := value.Value.(hujson.Literal); ok && !bytes.Equal(text, []byte("null")) {
		return text.String()
	}
	return ""
}
