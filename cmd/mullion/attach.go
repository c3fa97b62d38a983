package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"mullion/server/api"
	"mullion/server/client"
	"mullion/server/rpc"
)

const settleTime = 500 * time.Millisecond

func paneAttach() *cobra.Command {
	var tab bool
	cmd := &cobra.Command{
		Use: "attach PANE", Short: "Show a pane in this terminal; Ctrl+] leaves it running and returns", Args: takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			err := attach(cmd.Context(), api.AttachParams{PaneRef: ref(args), Tab: tab})
			if tab && err != nil {
				// The editor would show a failure as a notification that quotes this command line.
				fmt.Fprintln(os.Stderr, printable(err.Error()))
				return nil
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&tab, "tab", false, "run as an editor's tab")
	cmd.Flag("tab").Hidden = true
	return cmd
}

func attach(ctx context.Context, params api.AttachParams) error {
	if !term.IsTerminal(syscall.Stdin) || !term.IsTerminal(syscall.Stdout) {
		return errors.New("attach needs a terminal; `mullion pane read` prints a pane's text")
	}
	daemon, err := client.Start(ctx)
	if err != nil {
		return err
	}
	defer daemon.Close()
	cooked, err := term.MakeRaw(syscall.Stdin)
	if err != nil {
		return err
	}
	defer func() { _ = term.Restore(syscall.Stdin, cooked) }()

	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	params.Size = terminalSize()
	go func() {
		for range resized {
			_ = rpc.Notify(daemon.Conn, api.PaneResize, terminalSize())
		}
	}()
	return lendStdio(ctx, daemon, api.PaneAttach, params)
}

func terminalSize() api.Size {
	cols, rows, _ := term.GetSize(syscall.Stdout)
	return api.Size{Cols: cols, Rows: rows}
}

// lendStdio makes a request during which the daemon reads and writes this process's standard input and output.
func lendStdio[P any](ctx context.Context, daemon *client.Client, method api.Request[P, api.None], params P) error {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	restore, err := daemon.Lend(syscall.Stdin, syscall.Stdout)
	if err != nil {
		return err
	}
	defer restore()
	// From here on this process only waits, perhaps all day, so it gives back what starting up took.
	defer time.AfterFunc(settleTime, debug.FreeOSMemory).Stop()
	_, err = rpc.Call(ctx, daemon.Conn, method, params)
	switch {
	case ctx.Err() != nil:
		return nil
	case errors.Is(err, rpc.ErrClosed):
		return errors.New("the daemon has stopped")
	}
	return err
}
