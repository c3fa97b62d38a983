package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"mullion/panes/proc"
	"mullion/server"
	"mullion/server/api"
	"mullion/server/client"
	"mullion/server/home"
	"mullion/server/rpc"
)

// maxLog is the size past which the next daemon begins a new log.
const maxLog = 4 << 20

func daemonCommand() *cobra.Command {
	return group("daemon", "Control the daemon, which other commands start when they need it",
		daemonRun(),
		&cobra.Command{
			Use: "start", Short: "Start the daemon unless it is running; it ends when nothing needs it", Args: takes(0, 0),
			RunE: func(cmd *cobra.Command, _ []string) error { return describeDaemon(cmd)(client.Start(cmd.Context())) },
		},
		&cobra.Command{
			Use: "status", Short: "Describe the daemon, or fail if it is not running", Args: takes(0, 0),
			RunE: func(cmd *cobra.Command, _ []string) error { return describeDaemon(cmd)(client.Connect(cmd.Context())) },
		},
		&cobra.Command{
			Use: "stop", Short: "End every agent and the daemon; the panes stay, to be restarted", Args: takes(0, 0),
			RunE: func(cmd *cobra.Command, _ []string) error { return stopDaemon(cmd) },
		},
		&cobra.Command{Use: "warden", Hidden: true, Run: func(*cobra.Command, []string) { proc.RunWarden(os.Stdin) }},
	)
}

func describeDaemon(cmd *cobra.Command) func(*client.Client, error) error {
	return func(daemon *client.Client, err error) error {
		if err != nil {
			return err
		}
		defer daemon.Close()
		return report(cmd, daemon.Daemon, func(d api.Daemon) string {
			return fmt.Sprintf("Mullion %s is running as process %d. Its log is %s.", d.Version, d.Pid, d.Log)
		})
	}
}

// stopDaemon returns when everything that the daemon ran has ended.
func stopDaemon(cmd *cobra.Command) error {
	daemon, err := client.Connect(cmd.Context())
	if errors.Is(err, client.ErrNotRunning) {
		return nil
	} else if err != nil {
		return err
	}
	defer daemon.Close()
	if _, err := rpc.Call(cmd.Context(), daemon.Conn, api.DaemonStop, api.None{}); err != nil && !errors.Is(err, rpc.ErrClosed) {
		return err
	}
	<-daemon.Context().Done()
	return nil
}

func daemonRun() *cobra.Command {
	var onDemand bool
	cmd := &cobra.Command{
		Use: "run", Short: "Run the daemon in the foreground until it is stopped", Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			dirs, err := home.Find()
			if err != nil {
				return err
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
			defer stop()
			return server.Run(ctx, dirs, server.Options{OnDemand: onDemand, Ready: func() error {
				if !onDemand {
					return nil
				}
				return logTo(dirs.Log())
			}})
		},
	}
	cmd.Flags().BoolVar(&onDemand, "on-demand", false, "log to a file, and end when nothing needs the daemon")
	cmd.Flag("on-demand").Hidden = true
	return cmd
}

// logTo replaces standard error, so that a crash is logged too. That tells the client that started us that we are ready.
func logTo(path string) error {
	if info, err := os.Stat(path); err == nil && info.Size() > maxLog {
		if err := os.Rename(path, path+".old"); err != nil {
			return err
		}
	}
	log, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	return unix.Dup2(int(log.Fd()), syscall.Stderr)
}
