package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"mullion/server/api"
	"mullion/server/config"
)

// addOptions are the flags that add and import share.
type addOptions struct {
	api.AddServerParams
	scope string
	set   []string
}

func (o *addOptions) register(cmd *cobra.Command, defaultScope string) {
	flags := cmd.Flags()
	flags.StringVar(&o.scope, "scope", "", "user, project or pane (default: "+defaultScope+")")
	flags.StringVar(&o.Pane, "pane", "", "define it for this `PANE` only")
	flags.BoolVar(&o.Replace, "replace", false, "replace a server of the same name and scope")
	flags.BoolVar(&o.Unchecked, "no-check", false, "save it without starting it")
	registerSet(cmd, &o.set)
}

// install adds each server, and reports those that it could.
func (o *addOptions) install(cmd *cobra.Command, servers []api.AddServerParams) error {
	given, err := parseSet(o.set)
	if err != nil {
		return err
	}
	for id := range given {
		if !slices.ContainsFunc(servers, func(s api.AddServerParams) bool {
			return slices.ContainsFunc(s.Inputs, func(input api.ServerInput) bool { return input.ID == id })
		}) {
			return fmt.Errorf("--set names %q, which nothing asks for", id)
		}
	}
	if o.Pane != "" {
		o.scope = cmp.Or(o.scope, "pane")
	}
	added := []api.Server{}
	var failures []error
	for _, params := range servers {
		params.ServerPlace, params.Replace, params.Unchecked = o.ServerPlace, o.Replace, o.Unchecked
		params.Scope = cmp.Or(api.ServerScope(o.scope), params.Scope)
		var s api.Server
		if params.Values, err = answer(cmd, params.Name, params.Inputs, given); err == nil {
			s, err = call(cmd, api.ServerAdd, params)
		}
		if err != nil {
			failures = append(failures, err)
			continue
		}
		added = append(added, s)
	}
	return errors.Join(append(failures, report(cmd, added, o.describe))...)
}

func (o *addOptions) describe(added []api.Server) string {
	var text strings.Builder
	for _, s := range added {
		if o.Unchecked {
			fmt.Fprintln(&text, s.Name+": saved, not checked")
		} else {
			fmt.Fprintln(&text, connected(s))
		}
		if !s.Enabled && s.Scope == "pane" {
			fmt.Fprintf(&text, "It is off. To switch it on: mullion server on %s --pane %s\n", s.Name, o.Pane)
		} else if !s.Enabled {
			fmt.Fprintf(&text, "It is off. To switch it on for this project: mullion server on %s\n", s.Name)
		}
	}
	return text.String()
}

func serverAdd() *cobra.Command {
	var options addOptions
	var wish api.DraftParams
	var share, address, from string
	cmd := &cobra.Command{
		Use:   "add [NAME] [flags] [--url URL | --from FILE | -- COMMAND ARGS...]",
		Short: "Install a server and check that it connects; with only NAME, from the catalog",
		Example: "  mullion server add linear\n" +
			"  mullion server add memory -- npx -y @modelcontextprotocol/server-memory\n" +
			"  mullion server add docs --url https://example.com/mcp --header 'Authorization: Bearer <KEY>'\n" +
			"  pbpaste | mullion server add --from -",
		RunE: func(cmd *cobra.Command, args []string) error {
			var command []string
			if dash := cmd.ArgsLenAtDash(); dash >= 0 {
				args, command = args[:dash], args[dash:]
			}
			if len(args) > 1 {
				return usageError(cmd, errors.New("the server's command goes after --"))
			}
			wish.Name, wish.Share = strings.Join(args, ""), api.ServerShare(share)
			if err := chooseSource(&wish, command, address, from); err != nil {
				return usageError(cmd, err)
			}
			drafts, err := call(cmd, api.ServerDraft, wish)
			if err != nil {
				return err
			}
			var servers []api.AddServerParams
			for _, draft := range drafts {
				warnAll(cmd, draft.Name, draft.Notes)
				servers = append(servers, api.AddServerParams{ServerRef: api.ServerRef{Name: draft.Name}, Entry: draft.Entry, Inputs: draft.Inputs})
			}
			return options.install(cmd, servers)
		},
	}
	options.register(cmd, "user, or pane with --pane")
	flags := cmd.Flags()
	flags.StringVar(&share, "share", "", "who uses one process: all, worktree or pane (default: worktree, or all for a URL)")
	flags.StringArrayVar(&wish.Env, "env", nil, "a variable for the server, as `K=V`")
	flags.StringArrayVar(&wish.Headers, "header", nil, "a header for the server, as `K:V`")
	flags.StringVar(&address, "url", "", "the address of a remote server")
	flags.StringVar(&from, "from", "", "a `FILE` with a snippet from a README, or - for standard input")
	return cmd
}

func chooseSource(wish *api.DraftParams, command []string, address, from string) (err error) {
	switch sources := slices.DeleteFunc([]string{strings.Join(command, " "), address, from}, func(s string) bool { return s == "" }); {
	case len(sources) > 1:
		return errors.New("give only one of --url, --from and a command")
	case len(command) > 0:
		wish.Entry = &api.ServerEntry{Command: command[0], Args: command[1:]}
		// The server will not start in this folder.
		if strings.HasPrefix(command[0], "./") || strings.HasPrefix(command[0], "../") {
			wish.Entry.Command, err = filepath.Abs(command[0])
		}
	case address != "":
		wish.Entry = &api.ServerEntry{URL: address}
	case from == "-":
		wish.Source = "standard input"
		wish.Snippet, err = textOf(from)
	case from != "":
		wish.Source = from
		wish.Snippet, err = readSnippet(from)
	case wish.Name == "":
		return errors.New("name a server of the catalog, or give --url, --from or a command")
	}
	return err
}

// readSnippet also takes a pipe, as from <(pbpaste).
func readSnippet(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := config.ReadFrom(path, file)
	return string(text), err
}

func warnAll(cmd *cobra.Command, server string, notes []string) {
	for _, note := range notes {
		warn(cmd, server+": "+note)
	}
}

func serverCatalog() *cobra.Command {
	return &cobra.Command{
		Use: "catalog", Short: "List the servers that can be added by name", Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return show(cmd, api.ServerCatalog, api.None{}, func(items []api.CatalogItem) string {
				var rows [][]string
				for _, item := range items {
					rows = append(rows, []string{item.Name, item.Description})
				}
				return table(nil, rows)
			})
		},
	}
}

func serverImport() *cobra.Command {
	var options addOptions
	var all bool
	cmd := &cobra.Command{
		Use:   "import [NAME...]",
		Short: "List the servers of Claude Code, Codex, Gemini, Cursor and VS Code, or add those named; their files stay as they are",
		RunE: func(cmd *cobra.Command, names []string) error {
			imports, err := call(cmd, api.ServerImports, options.ServerPlace)
			if err != nil {
				return err
			}
			for _, failure := range imports.Failures {
				warn(cmd, failure)
			}
			if len(names) == 0 && !all {
				return report(cmd, imports.Offers, importTable)
			}
			chosen, err := chooseImports(imports.Offers, names, all)
			if err != nil {
				return err
			}
			var servers []api.AddServerParams
			for _, offer := range chosen {
				warnAll(cmd, offer.Name, offer.Notes)
				if offer.InRepo && interactive() && !agrees(cmd, fmt.Sprintf("%s came with this checkout, in %s:\n\n%s\n\nRun it?", offer.Name, offer.File, offer.Summary)) {
					continue
				}
				servers = append(servers, api.AddServerParams{ServerRef: api.ServerRef{Name: offer.Name, Scope: offer.Scope}, Import: offer.ID, Inputs: offer.Inputs})
			}
			return options.install(cmd, servers)
		},
	}
	options.register(cmd, "user, or project where the other tool has it so")
	cmd.Flags().BoolVar(&all, "all", false, "add all that Mullion lacks, except those that came with the checkout")
	return cmd
}

// chooseImports takes the first offer of each name, so the user's own before the checkout's. A number picks any.
func chooseImports(offers []api.Import, names []string, all bool) (chosen []api.Import, err error) {
	for _, name := range names {
		i := slices.IndexFunc(offers, func(offer api.Import) bool { return offer.Name == name })
		if number, err := strconv.Atoi(name); err == nil && i < 0 {
			i = number - 1
		}
		if i < 0 || i >= len(offers) {
			return nil, fmt.Errorf("no other tool has a server %q; `mullion server import` lists them", name)
		}
		chosen = append(chosen, offers[i])
	}
	for _, offer := range offers {
		if all && !offer.Installed && !offer.InRepo && !slices.ContainsFunc(chosen, func(c api.Import) bool { return c.Name == offer.Name }) {
			chosen = append(chosen, offer)
		}
	}
	return chosen, nil
}

func importTable(offers []api.Import) string {
	if len(offers) == 0 {
		return "Claude Code, Codex, Gemini, Cursor and VS Code have no servers here."
	}
	var rows [][]string
	for i, offer := range offers {
		from := offer.From
		if offer.InRepo {
			from += ", in the checkout"
		}
		if offer.Installed {
			from += " (already added)"
		}
		rows = append(rows, []string{strconv.Itoa(i + 1), offer.Name, from, offer.Summary})
	}
	return table([]string{"", "NAME", "FROM", "RUNS"}, rows) + "\nAdd some by name or number with `mullion server import NAME...`, or all with --all."
}
