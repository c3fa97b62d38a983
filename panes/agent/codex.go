package agent

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"mullion/panes/proc"
)

// codexSetup is what Codex's app server says of a launch: the answers to hooks/list and config/read.
type codexSetup struct {
	Data []struct {
		Hooks []struct {
			Key    string `json:"key"`
			Source string `json:"source"`
			Hash   string `json:"currentHash"`
		} `json:"hooks"`
	} `json:"data"`
	// Layers include a repo's config that is not trusted yet, and may be a moment from now.
	Layers []struct {
		Config struct {
			Servers map[string]struct {
				URL string `json:"url"`
			} `json:"mcp_servers"`
		} `json:"config"`
	} `json:"layers"`
}

// prepareCodex trusts Mullion's hooks, and no others, for this launch only, and switches off every
// other MCP server by name. Codex has no flag for either, so it is asked for the hashes and names.
func prepareCodex(ctx context.Context, l Launch, cmd *Command) error {
	setup, err := askCodex(ctx, l.Dir, cmd)
	if err != nil {
		return err
	}
	var hooks, servers []string
	for _, folder := range setup.Data {
		for _, hook := range folder.Hooks {
			if hook.Source == "sessionFlags" {
				hooks = append(hooks, fmt.Sprintf("%s={trusted_hash=%s}", quote(hook.Key), quote(hook.Hash)))
			}
		}
	}
	// Codex also loads its config without the repo's layer, so each entry needs a transport, and
	// that must be of the server's own kind.
	transports := map[string]string{"codex_tui": `command="false"`}
	for _, layer := range setup.Layers {
		for name, server := range layer.Config.Servers {
			if server.URL != "" {
				transports[name] = `url="http://off.invalid"`
			} else if transports[name] == "" {
				transports[name] = `command="false"`
			}
		}
	}
	delete(transports, serverName)
	for _, name := range sortedKeys(transports) {
		servers = append(servers, fmt.Sprintf("%s={enabled=false,%s}", quote(name), transports[name]))
	}
	// An inline table, because a dotted path cannot hold a name with a dot. It replaces what earlier
	// flags set under that key, so it goes first.
	cmd.Argv = append([]string{
		cmd.Argv[0], "--no-daemon",
		"-c", "mcp_servers={" + strings.Join(servers, ",") + "}",
		"-c", "hooks.state={" + strings.Join(hooks, ",") + "}",
	}, cmd.Argv[1:]...)
	return nil
}

func askCodex(ctx context.Context, dir string, launch *Command) (codexSetup, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, time.Minute, errors.New("`codex app-server` gave no answer in a minute"))
	defer cancel()

	var stderr bytes.Buffer
	cmd := exec.Command(launch.Argv[0], append([]string{"app-server"}, launch.Argv[1:]...)...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, launch.Env, &stderr
	requests, err := cmd.StdinPipe()
	if err != nil {
		return codexSetup{}, err
	}
	replies, stdout := io.Pipe()
	cmd.Stdout = stdout
	server, err := proc.Start(cmd)
	if err != nil {
		return codexSetup{}, err
	}
	go func() {
		select {
		case <-server.Done():
			stdout.Close()
		case <-ctx.Done():
			stdout.CloseWithError(context.Cause(ctx))
		}
	}()

	// If Codex has exited already, reading its replies tells why.
	_, _ = fmt.Fprintf(requests, `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"mullion","version":"1"}}}
{"method":"initialized"}
{"id":2,"method":"hooks/list","params":{"cwds":[%[1]s]}}
{"id":3,"method":"config/read","params":{"cwd":%[1]s,"includeLayers":true}}
`, quote(dir))
	setup, err := readCodexReplies(replies, 3)
	replies.Close()
	server.Stop()
	if errors.Is(err, io.EOF) {
		err = fmt.Errorf("`codex app-server` exited: %s", bytes.TrimSpace(stderr.Bytes()))
	}
	return setup, err
}

func readCodexReplies(r io.Reader, count int) (setup codexSetup, err error) {
	decoder := jsontext.NewDecoder(r)
	for count > 0 {
		reply := struct {
			ID     int         `json:"id"`
			Result *codexSetup `json:"result"`
			Error  struct {
				Message string `json:"message"`
			} `json:"error"`
		}{Result: &setup}
		if err := json.UnmarshalDecode(decoder, &reply); err != nil {
			return setup, err
		}
		if reply.Error.Message != "" {
			return setup, errors.New(reply.Error.Message)
		}
		if reply.ID != 0 {
			count--
		}
	}
	return setup, nil
}
