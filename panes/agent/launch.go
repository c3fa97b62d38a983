package agent

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"mullion/panes/proc"
)

// A Launch is one start of an agent in a pane.
type Launch struct {
	Mullion string   // the binary that hooks and the bridge run
	Dir     string   // the working directory
	Env     []string // the pane's environment, with MULLION_PANE and MULLION_SOCKET
	Scratch string   // a private folder for this pane's files
	Session string   // the conversation to resume, if any
	Mode    string   // the permission mode; empty for the CLI's own default
	Args    []string // the user's arguments; for the plain terminal, its command
}

// A Command starts an agent.
type Command struct {
	Argv []string
	Env  []string
	Rank Rank
	// OtherServers names the MCP servers that this CLI starts by itself and cannot be kept from.
	OtherServers []string
	// NeedsSetup says that the CLI cannot reach Mullion until its one-time entry is added.
	NeedsSetup bool

	profile *Profile
	config  string
	resumes bool
}

// startRules say how to start a CLI. Every string may hold ${variables}.
type startRules struct {
	Command []string `json:"command"` // the first of these that is installed
	// Config is the CLI's own folder: the first of these whose variables are all set.
	Config []string          `json:"config"`
	Args   []string          `json:"args"`
	Resume []string          `json:"resume"` // comes first, as it may be a subcommand
	Env    map[string]string `json:"env"`
	Unset  []string          `json:"unset"`
	// Files go into the scratch folder. An object is written as JSON, and a list of strings as lines.
	Files  map[string]jsontext.Value `json:"files"`
	Others othersRules               `json:"others"`
	Step   string                    `json:"step"`
}

// A step does the part of a launch that cannot be data. It adds to cmd, which holds the program
// and the profile's arguments so far.
type step func(ctx context.Context, l Launch, cmd *Command) error

func stepNamed(name string) step {
	if name == "codex" {
		return prepareCodex
	}
	return nil
}

// Locate returns the path of the CLI's program, or an error that says how to install it.
func (p *Profile) Locate(env []string, dir string) (string, error) {
	names := p.variables(Launch{Env: env, Dir: dir}).complete(p.Start.Command)
	for _, name := range names {
		if path, err := proc.LookPath(name, env, dir); err == nil {
			return path, nil
		}
	}
	advice := "install it"
	if p.Install != "" {
		advice += " with `" + p.Install + "`"
	}
	return "", fmt.Errorf("%s was not found (no `%s` on PATH): %s", p.Name, strings.Join(names, "` or `"), advice)
}

// Command prepares a launch. It writes only to l.Scratch.
func (p *Profile) Command(ctx context.Context, l Launch) (Command, error) {
	mode, err := p.chosenMode(l)
	if err != nil {
		return Command{}, err
	}
	program, userArgs, err := p.program(l)
	if err != nil {
		return Command{}, err
	}
	vars := p.variables(l)
	cmd := Command{Argv: []string{program}, Env: proc.Without(l.Env, p.Start.Unset...), Rank: p.modeOf(l).Rank}
	cmd.profile, cmd.config, cmd.resumes = p, vars["config"], l.Session != ""
	for _, env := range []map[string]string{p.Start.Env, mode.Env} {
		for _, name := range sortedKeys(env) {
			cmd.Env = append(proc.Without(cmd.Env, name), name+"="+vars.expand(env[name]))
		}
	}
	if !p.Plain() || len(l.Args) == 0 {
		cmd.Argv = append(cmd.Argv, vars.expandAll(p.Start.Args)...)
	}
	if err := p.prepare(ctx, l, vars, &cmd); err != nil {
		return Command{}, fmt.Errorf("preparing to start %s: %w", p.Name, err)
	}
	if l.Session != "" {
		cmd.Argv = slices.Insert(cmd.Argv, 1, vars.expandAll(p.Start.Resume)...)
	}
	cmd.Argv = slices.Concat(cmd.Argv, vars.expandAll(mode.Args), userArgs)
	return cmd, nil
}

func (p *Profile) prepare(ctx context.Context, l Launch, vars variables, cmd *Command) error {
	if err := p.writeFiles(l.Scratch, vars); err != nil {
		return err
	}
	entries, err := p.Setup(l)
	if err != nil {
		return err
	}
	cmd.NeedsSetup = slices.ContainsFunc(entries, func(entry Entry) bool { return !entry.Present })
	if err := p.excludeOthers(ctx, l, vars, cmd); err != nil {
		return err
	}
	if step := stepNamed(p.Start.Step); step != nil {
		return step(ctx, l, cmd)
	}
	return nil
}

// program returns what to run and the user's arguments for it.
func (p *Profile) program(l Launch) (path string, args []string, err error) {
	if p.Plain() && len(l.Args) > 0 {
		path, err = proc.LookPath(l.Args[0], l.Env, l.Dir)
		return path, l.Args[1:], err
	}
	path, err = p.Locate(l.Env, l.Dir)
	return path, l.Args, err
}

func (p *Profile) writeFiles(folder string, vars variables) error {
	for name, content := range p.Start.Files {
		if !filepath.IsLocal(name) {
			return fmt.Errorf("the profile's file %q is outside the pane's folder", name)
		}
		data, err := vars.render(content)
		if err != nil {
			return err
		}
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, data, 0o600); err != nil {
			return err
		}
	}
	return nil
}
