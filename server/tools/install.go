package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"mullion/panes"
	"mullion/server/registry"
	"mullion/server/registry/catalog"
	"mullion/server/registry/entry"
)

// maxProposal bounds what an agent can ask the user to read and confirm, in bytes.
const maxProposal = 4000

// An Offer puts a server to the user, who alone can install it, and says what came of that.
type Offer func(ctx context.Context, by *panes.Pane, draft entry.Draft, scope registry.Scope) (string, error)

// AddInstall adds the tool by which an agent proposes a server.
func (s *Set) AddInstall(offer Offer) {
	texts := map[string]any{"type": "string"}
	add(s, tool("add_mcp_server", effect{openWorld: true},
		"Ask the user to install an MCP server; they confirm the exact command in the editor. Only a name: from the catalog. "+
			`Never pass or ask for a key: give it the value "" and the user types it there. See skill learn-mcp.`,
		mcp.WithString("name", mcp.Required()),
		mcp.WithString("command", mcp.Description("Program, @scoped npm package or git URL")),
		mcp.WithArray("args", mcp.WithStringItems()),
		mcp.WithObject("env", mcp.AdditionalProperties(texts)),
		mcp.WithString("url", mcp.Description("Of a hosted server")),
		mcp.WithObject("headers", mcp.AdditionalProperties(texts)),
		mcp.WithString("scope", mcp.Enum("project", "user", "pane")),
	), func(ctx context.Context, c Caller, p proposal) (string, error) {
		scope := cmp.Or(p.Scope, registry.ScopeProject)
		if !slices.Contains([]registry.Scope{registry.ScopeProject, registry.ScopeUser, registry.ScopePane}, scope) {
			return "", errors.New("scope must be project, user or pane")
		}
		draft, err := p.draft(c.Pane.Dir)
		if err != nil {
			return "", err
		}
		return offer(ctx, c.Pane, draft, scope)
	})
}

type proposal struct {
	Name    string            `json:"name"`
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env"`
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers"`
	Scope   registry.Scope    `json:"scope"`
}

// draft turns an agent's words into an entry that holds no key and draws on none of the user's.
func (p proposal) draft(dir string) (entry.Draft, error) {
	if strings.TrimSpace(p.Name) == "" {
		return entry.Draft{}, errors.New("the server needs a name, such as linear")
	}
	if len(fmt.Sprint(p)) > maxProposal {
		return entry.Draft{}, fmt.Errorf("that is more than the %d bytes that the user is asked to check; put a long script in a file", maxProposal)
	}
	if p.Command == "" && strings.HasSuffix(p.URL, ".git") {
		p.Command, p.URL = p.URL, ""
	}
	d := entry.Draft{Name: p.Name, Entry: entry.Entry{Command: p.Command, Args: p.Args, Env: p.Env, URL: p.URL, Headers: p.Headers}}
	leaveKeysToUser(&d)
	var err error
	if p.Command == "" && p.URL == "" {
		d, err = fromCatalog(d)
	} else if p.Command != "" {
		d.Entry.Command, d.Entry.Args, err = runnable(d.Entry.Command, d.Entry.Args, dir)
	}
	if err != nil {
		return d, err
	}
	if err := d.Entry.Check(); err != nil {
		return d, fmt.Errorf("%s: %w", d.Name, err)
	}
	return d, nil
}

// leaveKeysToUser asks the user for empty values, for keys that the agent passed all the same,
// and for the variables and saved secrets that it refers to.
func leaveKeysToUser(d *entry.Draft) {
	ask := func(name string) string {
		id := entry.CleanName(name)
		d.Inputs = append(d.Inputs, entry.Input{ID: id, Label: name, Secret: true})
		return "${input:" + id + "}"
	}
	for _, values := range []map[string]string{d.Entry.Env, d.Entry.Headers} {
		for _, name := range slices.Sorted(maps.Keys(values)) {
			if values[name] != "" && !entry.IsSecretName(name) {
				continue
			}
			scheme := ""
			if strings.EqualFold(name, "Authorization") {
				scheme = "Bearer "
				if first, _, spaced := strings.Cut(values[name], " "); spaced && first != "" {
					scheme = first + " "
				}
			}
			values[name] = scheme + ask(name)
		}
	}
	d.Entry = d.Entry.Rewrite(func(_ entry.Field, ref entry.Reference) string {
		switch {
		case ref.Source == entry.FromEnv && ref.Name == "HOME":
			return "${userHome}"
		case ref.Source == entry.FromEnv, ref.Source == entry.FromSecret:
			return ask(ref.Name)
		}
		return ref.Text
	})
}

// fromCatalog completes a catalog item with what the agent gave. Its arguments answer the item's questions, in order.
func fromCatalog(given entry.Draft) (entry.Draft, error) {
	item, err := catalog.Named(given.Name)
	if err != nil {
		return given, err
	}
	d, args := item.Draft(), given.Entry.Args
	d.Inputs = slices.Concat(d.Inputs, given.Inputs)
	for i, input := range item.Inputs {
		if !input.Secret && len(args) > 0 {
			d.Inputs[i].Default, args = args[0], args[1:]
		}
	}
	if len(args) > 0 && d.Entry.URL != "" {
		return d, fmt.Errorf("%s is a hosted server, and takes no args", item.Name)
	}
	d.Entry.Args = slices.Concat(d.Entry.Args, args)
	d.Entry.Env, d.Entry.Headers = overlay(given.Entry.Env, d.Entry.Env), overlay(given.Entry.Headers, d.Entry.Headers)
	return d, nil
}

func overlay(under, over map[string]string) map[string]string {
	both := map[string]string{}
	maps.Copy(both, under)
	maps.Copy(both, over)
	return both
}

// runnable gives a package or a repository to npx, and makes a path independent of the agent's folder.
func runnable(command string, args []string, dir string) (string, []string, error) {
	npx := func(source string) (string, []string, error) {
		return "npx", append([]string{"-y", source}, args...), nil
	}
	switch host, path, _ := strings.Cut(command, ":"); {
	case strings.HasPrefix(command, "@"), strings.HasPrefix(command, "git+"), host == "github":
		return npx(command)
	case strings.HasPrefix(path, "//"):
		return npx("git+" + command)
	case strings.HasPrefix(host, "git@") && path != "":
		return npx("git+ssh://" + host + "/" + path)
	case strings.HasPrefix(command, "~/"):
		return "${userHome}" + command[1:], args, nil
	case strings.HasPrefix(command, "${"):
		return command, args, nil
	}
	path := command
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	switch _, err := os.Stat(path); {
	case err != nil && strings.Contains(command, " "):
		return "", nil, errors.New("command is only the program; put each word after it in args")
	case !strings.Contains(command, "/"):
		return command, args, nil
	case err != nil:
		return "", nil, fmt.Errorf("there is no program %s; build it first, or correct the path", path)
	}
	return path, args, nil
}
