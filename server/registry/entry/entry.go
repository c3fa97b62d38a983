// Package entry is a server's definition as people write it: its fields, the
// ${…} references in them, and which of its values are secret.
package entry

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/shlex"
)

// Share says who uses one process of a server.
type Share string

// The ways to share a process.
const (
	ShareAll      Share = "all"
	ShareWorktree Share = "worktree" // the panes of one checkout; it runs there
	SharePane     Share = "pane"
)

// A Transport is the way a server is reached.
type Transport string

// The transports.
const (
	Stdio  Transport = "stdio"
	HTTP   Transport = "http" // streamable HTTP
	SSE    Transport = "sse"
	Remote Transport = "remote" // the entry does not say: try HTTP, then SSE
)

// OAuth holds the settings of a client that the user registered with a server.
type OAuth struct {
	ClientID          string   `json:"clientId,omitzero"`
	ClientSecret      string   `json:"clientSecret,omitzero"`
	ClientMetadataURL string   `json:"clientMetadataUrl,omitzero"`
	Scopes            []string `json:"scopes,omitempty"`
	CallbackPort      int      `json:"callbackPort,omitzero"` // 0 for any free port
}

// An Entry is one member of mcpServers. Its strings may hold references.
type Entry struct {
	Type    Transport         `json:"type,omitzero"`
	Command string            `json:"command,omitzero"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	Cwd     string            `json:"cwd,omitzero"`
	URL     string            `json:"url,omitzero"`
	Headers map[string]string `json:"headers,omitempty"`
	OAuth   OAuth             `json:"oauth,omitzero"`
	Share   Share             `json:"share,omitzero"`
}

// Transport returns the entry's type, or the one that its fields imply.
func (e Entry) Transport() Transport {
	switch {
	case e.Type != "":
		return e.Type
	case e.URL != "":
		return Remote
	default:
		return Stdio
	}
}

// Check reports the first reason why the entry cannot describe a server.
func (e Entry) Check() error {
	remote := e.URL != ""
	switch {
	case e.Command == "" && !remote:
		return errors.New(`it needs a "command" or a "url"`)
	case e.Command != "" && remote:
		return errors.New(`it has both a "command" and a "url"; keep one`)
	case !slices.Contains([]Transport{Stdio, HTTP, SSE, Remote}, e.Transport()):
		return fmt.Errorf("type %q is not stdio, http or sse", e.Type)
	case remote == (e.Transport() == Stdio):
		return fmt.Errorf(`type %q does not fit: stdio takes a "command", http and sse take a "url"`, e.Type)
	case !slices.Contains([]Share{"", ShareAll, ShareWorktree, SharePane}, e.Share):
		return fmt.Errorf("share %q is not all, worktree or pane", e.Share)
	case remote && len(e.Env) > 0:
		return errors.New("a server at a URL has no environment; send its key as a header")
	case !remote && len(e.Headers) > 0:
		return errors.New("a command takes no headers; pass its key in its environment")
	}
	for name := range e.Env {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			return fmt.Errorf("%q cannot name an environment variable", name)
		}
	}
	for name := range e.Headers {
		if name == "" || strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > '~' || r == ':' }) {
			return fmt.Errorf("%q cannot name a header", name)
		}
	}
	return nil
}

// A Part is one kind of string in an entry.
type Part int

// The parts of an entry.
const (
	InCommand Part = iota
	InArg
	InEnv
	InCwd
	InURL
	InHeader
	InOAuth
)

// A Field locates one string of an entry.
type Field struct {
	Part Part
	Name string // the variable, header or setting; for an argument, the flag before it
}

// Map returns a copy of the entry with each of its strings passed through f, in a fixed order.
func (e Entry) Map(f func(Field, string) string) Entry {
	one := func(part Part, name, value string) string {
		if value == "" {
			return ""
		}
		return f(Field{part, name}, value)
	}
	table := func(part Part, values map[string]string) map[string]string {
		values = maps.Clone(values)
		for _, name := range slices.Sorted(maps.Keys(values)) {
			values[name] = f(Field{part, name}, values[name])
		}
		return values
	}
	e.Command = one(InCommand, "command", e.Command)
	e.Args = slices.Clone(e.Args)
	flag := ""
	for i, arg := range e.Args {
		e.Args[i] = one(InArg, flag, arg)
		flag = ""
		if strings.HasPrefix(arg, "-") && !strings.Contains(arg, "=") {
			flag = arg
		}
	}
	e.Env = table(InEnv, e.Env)
	e.Cwd = one(InCwd, "cwd", e.Cwd)
	e.URL = one(InURL, "url", e.URL)
	e.Headers = table(InHeader, e.Headers)
	e.OAuth.ClientID = one(InOAuth, "clientId", e.OAuth.ClientID)
	e.OAuth.ClientSecret = one(InOAuth, "clientSecret", e.OAuth.ClientSecret)
	return e
}

// With adds variables written KEY=value and headers written Name: value, as command lines give them.
func (e Entry) With(env, headers []string) (Entry, error) {
	var ok bool
	if e.Env, ok = withPairs(e.Env, env, "="); !ok {
		return e, errors.New("a variable is written KEY=value")
	}
	if e.Headers, ok = withPairs(e.Headers, headers, ":"); !ok {
		return e, errors.New(`a header is written "Name: value"`)
	}
	return e, nil
}

func withPairs(values map[string]string, pairs []string, separator string) (map[string]string, bool) {
	if len(pairs) == 0 {
		return values, true
	}
	joined := map[string]string{}
	maps.Copy(joined, values)
	for _, pair := range pairs {
		name, value, found := strings.Cut(pair, separator)
		if !found {
			return nil, false
		}
		if separator == ":" {
			value = strings.TrimSpace(value)
		}
		joined[strings.TrimSpace(name)] = value
	}
	return joined, true
}

// Split takes arguments out of the command: "npx -y server" is a command line, "/Applications/My App/server" a path.
func (e Entry) Split() Entry {
	if program, _, spaced := strings.Cut(e.Command, " "); spaced && !strings.Contains(program, "/") {
		if words, err := shlex.Split(e.Command); err == nil && len(words) > 0 {
			e.Command, e.Args = words[0], append(words[1:], e.Args...)
		}
	}
	return e
}
