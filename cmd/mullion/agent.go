package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/server"
	"github.com/spf13/cobra"

	"mullion/server/api"
	"mullion/server/client"
	"mullion/server/home"
	"mullion/server/rpc"
)

const (
	// hookPatience bounds how long a stuck daemon can hold an agent up.
	hookPatience   = 10 * time.Second
	maxHookPayload = 16 << 20
)

func inPane() bool { return os.Getenv(home.PaneVar) != "" }

func mcpCommand() *cobra.Command {
	var pane string
	cmd := &cobra.Command{
		Use: "mcp", Short: "Serve a pane's tools over standard input and output; outside a pane there are none", Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if pane == "" && !inPane() {
				// A CLI's one-time entry runs this wherever the CLI does, and must neither fail nor do anything.
				return server.ServeStdio(server.NewMCPServer("mullion", api.Version, server.WithToolCapabilities(false)))
			}
			daemon, err := client.Start(cmd.Context())
			if err != nil {
				return err
			}
			defer daemon.Close()
			return lendStdio(cmd.Context(), daemon, api.MCPServe, api.PaneRef{Pane: pane})
		},
	}
	cmd.Flags().StringVar(&pane, "pane", "", "act as this `PANE` (the user only)")
	return cmd
}

func hookCommand() *cobra.Command {
	return &cobra.Command{
		Use: "hook [EVENT]", Short: "Report an agent's hook, read from standard input; agents run this themselves", Args: takes(0, 1),
		// Agents read a hook's output and exit code as orders, so it gives none.
		Run: func(cmd *cobra.Command, args []string) {
			if err := hook(cmd.Context(), strings.Join(args, "")); err != nil && !errors.Is(err, client.ErrNotRunning) {
				fmt.Fprintln(os.Stderr, "mullion:", printable(err.Error()))
			}
		},
	}
}

func hook(ctx context.Context, event string) error {
	payload, err := io.ReadAll(io.LimitReader(os.Stdin, maxHookPayload))
	if err != nil || !inPane() {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, hookPatience)
	defer cancel()
	daemon, err := client.Connect(ctx)
	if err != nil {
		return err
	}
	defer daemon.Close()
	defer context.AfterFunc(ctx, daemon.Close)() // a write ignores ctx
	_, err = rpc.Call(ctx, daemon.Conn, api.Hook, api.HookParams{Event: event, Payload: payload})
	return err
}
