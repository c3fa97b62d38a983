package snippet

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/google/shlex"
	"github.com/spf13/pflag"

	"mullion/server/registry/catalog"
	"mullion/server/registry/entry"
)

var (
	assignment = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z_]\w*=`) })
	variable   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$([A-Z_][A-Z0-9_]*)`) })
)

// commandLine reads a URL, `KEY=value program args`, or another agent's `mcp add` command.
func (c *collector) commandLine(name, text string) error {
	line := strings.NewReplacer("\\\r\n", " ", "\\\n", " ").Replace(strings.TrimPrefix(strings.TrimSpace(text), "$ "))
	if strings.Contains(line, "\n") {
		return fmt.Errorf("%s starts with text that is neither JSON nor one command; paste only the server's entry", name)
	}
	// No shell will run it, so what a shell would expand becomes a reference.
	line = variable().ReplaceAllString(line, "$${$1}")
	line = strings.NewReplacer("${PWD}", "${workspaceFolder}", "$(pwd)", "${workspaceFolder}").Replace(line)
	words, err := shlex.Split(line)
	if err != nil || len(words) == 0 {
		return fmt.Errorf("%s is not a whole command; look for an open quote", name)
	}
	var draft entry.Draft
	switch {
	case len(words) > 4 && words[1] == "mcp" && words[2] == "add-json":
		at := slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(word, "{") })
		if at < 4 {
			return fmt.Errorf("%s: add-json needs a name and an entry", name)
		}
		root, err := c.open(name, []byte(words[at]))
		if err == nil {
			c.add(words[at-1], root)
		}
		return err
	case len(words) > 3 && words[1] == "mcp" && words[2] == "add":
		draft, err = addCommand(words[3:])
	default:
		draft.Entry = target(words)
	}
	if err == nil {
		err = draft.Entry.Check()
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	c.keep(draft)
	return nil
}

// addCommand reads what follows `claude mcp add`, `codex mcp add` or `gemini mcp add`.
func addCommand(words []string) (entry.Draft, error) {
	flags := pflag.NewFlagSet("mcp add", pflag.ContinueOnError)
	flags.SetInterspersed(false)
	flags.Usage = func() {}
	env, headers := flags.StringArrayP("env", "e", nil, ""), flags.StringArrayP("header", "H", nil, "")
	transport, address := flags.StringP("transport", "t", "", ""), flags.String("url", "", "")
	bearer := flags.String("bearer-token-env-var", "", "")
	flags.StringP("scope", "s", "", "")

	// Flags may come before the name, after it and after a URL. A command's own start with the command.
	var positional []string
	for len(words) > 0 && (len(positional) < 2 || isURL(positional[1])) {
		if err := flags.Parse(words); err != nil {
			return entry.Draft{}, errors.New("its `mcp add` has a flag that Mullion does not know; paste the server's own command or URL")
		}
		if words = flags.Args(); len(words) > 0 {
			positional, words = append(positional, words[0]), words[1:]
		}
	}
	if len(words) > 0 && words[0] == "--" {
		words = words[1:]
	}
	if *address != "" {
		positional = append(positional, *address)
	}
	if len(positional) < 2 {
		return entry.Draft{}, errors.New("`mcp add` needs a name and a command or URL")
	}
	if *bearer != "" {
		*headers = append(*headers, "Authorization: Bearer ${"+*bearer+"}")
	}
	e := target(append(positional[1:], words...))
	e.Type = entry.TransportNamed(*transport)
	e, err := e.With(*env, *headers)
	return entry.Draft{Name: positional[0], Entry: e}, err
}

func target(words []string) entry.Entry {
	if len(words) == 1 && isURL(words[0]) {
		return entry.Entry{URL: words[0]}
	}
	start := max(0, slices.IndexFunc(words, func(word string) bool { return !assignment().MatchString(word) }))
	e, _ := entry.Entry{Command: words[start], Args: words[start+1:]}.With(words[:start], nil)
	return e
}

func isURL(word string) bool {
	return strings.HasPrefix(word, "https://") || strings.HasPrefix(word, "http://")
}

// NameOf makes up a name for an entry that came without one, from its package or host.
func NameOf(e entry.Entry) string {
	if item, known := catalog.Match(e); known && item.Name != "postgres" { // whose package serves any database
		return item.Name
	}
	if u, err := url.Parse(e.URL); err == nil && u.Host != "" {
		if labels := strings.Split(u.Hostname(), "."); len(labels) > 1 && net.ParseIP(u.Hostname()) == nil {
			return entry.CleanName(labels[len(labels)-2])
		}
		return entry.CleanName(u.Hostname())
	}
	program := e.Command
	if slices.Contains([]string{"npx", "bunx", "pnpm", "uvx", "uv", "pipx", "node", "deno", "bun", "python", "python3", "docker"}, path.Base(program)) {
		e.Map(func(field entry.Field, arg string) string {
			operand := !strings.HasPrefix(arg, "-") && slices.Contains([]string{"", "-y", "--yes", "-m", "-i", "--rm"}, field.Name)
			if field.Part == entry.InArg && program == e.Command && operand && arg != "run" && arg != "dlx" {
				program = arg
			}
			return arg
		})
	}
	// The last part of the path that says more than "mcp server".
	for _, part := range slices.Backward(strings.Split(program, "/")) {
		part = strings.TrimPrefix(part, "@")
		if version := strings.IndexAny(part, "@:="); version >= 0 {
			part = part[:version]
		}
		words := strings.FieldsFunc(strings.TrimSuffix(part, path.Ext(part)), func(r rune) bool { return r == '-' || r == '_' })
		words = slices.DeleteFunc(words, func(word string) bool {
			return slices.Contains([]string{"mcp", "server", "index", "main", "dist", "build", "src", "bin"}, word)
		})
		if len(words) > 0 {
			return entry.CleanName(strings.Join(words, "-"))
		}
	}
	return entry.CleanName("")
}
