package server

import (
	"context"
	"errors"
	"fmt"

	"github.com/mark3labs/mcp-go/server"

	"mullion/panes/proc"
	"mullion/server/api"
	"mullion/server/gateway"
	"mullion/server/registry"
	"mullion/server/registry/secrets"
	"mullion/server/tools"
)

func (d *Daemon) openRegistry() (err error) {
	d.registry, err = registry.Open(registry.Config{
		ConfigDir: d.dirs.Config, StateDir: d.dirs.State, DB: d.db, Keyring: secrets.SystemKeyring{},
		Environ: func() []string {
			env, _ := proc.LoginEnv(context.Background()) // fails only when its context ends
			return env
		},
	})
	if err == nil {
		d.onShutdown = append(d.onShutdown, func() { d.registry.Close() })
	}
	return err
}

func (d *Daemon) serveGateway() error {
	d.tools = tools.NewSet(d.registry.Secrets())
	d.gateway = gateway.New(gateway.Config{
		Registry: d.registry, Secrets: d.registry.Secrets(), DB: d.db, Builtin: d.tools.Server, Version: api.Version,
		Prompts: func(ctx context.Context, seat registry.Seat) []server.ServerPrompt {
			if d.prompts == nil {
				return nil
			}
			return d.prompts(ctx, seat)
		},
		OnChange: d.serversChanged, OnCrash: d.serverCrashed, OnCall: d.callRecorded,
		OnListed: func(id string) {
			if pane := d.panes.Get(id); pane != nil {
				pane.Connected()
			}
		},
	})
	d.onShutdown = append(d.onShutdown, d.gateway.Close)
	forAnyone(d, api.MCPServe, d.serveMCP)
	return nil
}

// serveMCP is one pane's MCP connection. It ends with the pane.
func (d *Daemon) serveMCP(ctx context.Context, c *caller, named api.PaneRef) (_ api.None, err error) {
	pane := c.pane
	if named.Pane != "" {
		if pane, err = c.findPane(ctx, named.Pane); err != nil {
			return api.None{}, err
		}
	}
	if agent := c.agent(); agent != nil && agent != pane {
		return api.None{}, fmt.Errorf("the agent in %s cannot act as another pane; leave out --pane", agent)
	} else if pane == nil {
		return api.None{}, errors.New("this command does not run in a pane; name one with --pane")
	}
	in, out, err := c.conn.Borrow()
	if err != nil {
		return api.None{}, err
	}
	defer in.Close()
	defer out.Close()
	ctx, cancel := context.WithCancel(tools.WithCaller(ctx, tools.Caller{Pane: pane, Workspace: d.workspaces.Get(pane.Workspace)}))
	defer cancel()
	defer context.AfterFunc(pane.Context(), cancel)()
	return api.None{}, d.gateway.Serve(ctx, seatOf(pane), in, out)
}
