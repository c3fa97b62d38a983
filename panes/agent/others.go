package agent

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
)

// serverName is Mullion's name among a CLI's MCP servers.
const serverName = "mullion"

// othersRules find the MCP servers of a CLI that has no allow-list.
type othersRules struct {
	Files []string `json:"files"`
	// Ask is the arguments that make the CLI print its servers as JSON.
	Ask []string `json:"ask"`
	// Key is where those hold the servers: an object by name, or a list of objects with a "name".
	Key string `json:"key"`
	// Exclude is the arguments that keep ${server} out. Without them, the servers are only reported.
	Exclude []string `json:"exclude"`
}

func (p *Profile) excludeOthers(ctx context.Context, l Launch, vars variables, cmd *Command) error {
	rules := p.Start.Others
	var sources []document
	for _, path := range vars.paths(rules.Files) {
		sources = append(sources, p.readSettings(path))
	}
	if len(rules.Ask) > 0 {
		answer, err := ask(ctx, l.Dir, cmd.Env, cmd.Argv[0], rules.Ask)
		if err != nil {
			return err
		}
		sources = append(sources, answer)
	}
	var names []string
	for _, source := range sources {
		switch servers := source.value(rules.Key).(type) {
		case map[string]any:
			names = append(names, sortedKeys(servers)...)
		case []any:
			for _, server := range servers {
				fields, _ := server.(map[string]any)
				names = append(names, document(fields).text("name"))
			}
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		switch {
		case name == serverName:
		case len(rules.Exclude) == 0:
			cmd.OtherServers = append(cmd.OtherServers, name)
		default:
			cmd.Argv = append(cmd.Argv, variables{"server": name}.expandAll(rules.Exclude)...)
		}
	}
	return nil
}

func ask(ctx context.Context, dir string, env []string, program string, args []string) (answer document, err error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.Stderr, cmd.WaitDelay = dir, env, &stderr, time.Second
	output, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(output, &answer)
	}
	if err != nil {
		return nil, fmt.Errorf("`%s` did not list its MCP servers: %w: %s", cmd, err, bytes.TrimSpace(stderr.Bytes()))
	}
	return answer, nil
}
