package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"mullion/server/api"
)

func paneCommand() *cobra.Command {
	pane := group("pane", "Open, watch and close the panes of this folder's workspace",
		paneOpen(), paneList(), paneAttach(), paneRead(), paneExplain(), paneSend(), paneType(), paneWait(),
		paneRename(), paneRestart(), paneResume(), paneSetup(), paneClose())
	pane.Long = pane.Short + ".\n\nPANE is a number or a nickname. TEXT may be - for standard input."
	return pane
}

func ref(args []string) api.PaneRef { return api.PaneRef{Pane: args[0]} }

func paneOpen() *cobra.Command {
	var wish api.OpenParams
	cmd := &cobra.Command{
		Use: "open [flags] [-- ARGS...]", Short: "Open a pane; ARGS go to the agent's CLI, or are the command of a shell",
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if len(args) > 0 && cmd.ArgsLenAtDash() != 0 {
				return usageError(cmd, fmt.Errorf("unexpected %q: name the agent with --agent, and put its arguments after --", args[0]))
			}
			if wish.Count < 1 {
				return errors.New("--count must be at least 1")
			}
			if wish.Task, err = textOf(wish.Task); err != nil {
				return err
			}
			wish.Args = args
			return show(cmd, api.PaneOpen, wish, paneTable)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&wish.Agent, "agent", "", "claude, codex, gemini, opencode, copilot, kimi, grok or shell (default: the first installed)")
	flags.StringVar(&wish.Name, "name", "", "nickname")
	flags.StringVar(&wish.Branch, "branch", "", "work on this new or existing branch, in a worktree of its own")
	flags.StringVar(&wish.Repo, "repo", "", "work in this folder of the workspace")
	flags.StringVar(&wish.Task, "task", "", "send this `TEXT` as the first message")
	flags.IntVar(&wish.Count, "count", 1, "how many panes to open")
	flags.StringVar(&wish.Mode, "mode", "", "the agent's permission mode (default: its CLI's own)")
	return cmd
}

func paneList() *cobra.Command {
	return &cobra.Command{
		Use: "list", Short: "List the panes", Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error { return show(cmd, api.PaneList, api.None{}, paneTable) },
	}
}

func paneTable(panes []api.Pane) string {
	if len(panes) == 0 {
		return "No panes. `mullion pane open` opens one."
	}
	var rows [][]string
	for _, pane := range panes {
		state := string(pane.State)
		if pane.Waiting > 0 {
			state += fmt.Sprintf(" (%d waiting)", pane.Waiting)
		}
		rows = append(rows, []string{strconv.Itoa(pane.Number), pane.Name, pane.Agent, state, pane.Branch, pane.Task})
	}
	return table([]string{"PANE", "NAME", "AGENT", "STATE", "BRANCH", "TASK"}, rows)
}

func paneState(pane api.Pane) string {
	return fmt.Sprintf("%s (pane %d) is %s.", pane.Name, pane.Number, pane.State)
}

func paneRead() *cobra.Command {
	var lines uint
	cmd := &cobra.Command{
		Use: "read PANE", Short: "Print a pane's history and screen as text", Args: takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return show(cmd, api.PaneRead, api.ReadParams{PaneRef: ref(args), Lines: int(lines)}, func(read api.PaneText) string { return read.Text })
		},
	}
	cmd.Flags().UintVar(&lines, "lines", 0, "print only the last `N` lines")
	return cmd
}

func paneExplain() *cobra.Command {
	return &cobra.Command{
		Use: "explain PANE", Short: "Say which signal or rule gave a pane's state, and why its messages wait", Args: takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return show(cmd, api.PaneExplain, ref(args), explanation)
		},
	}
}

func explanation(e api.Explanation) string {
	rows := [][]string{{"Because:", e.Why}}
	note := func(when bool, label, text string) {
		if when {
			rows = append(rows, []string{label, text})
		}
	}
	note(e.Draft, "Input box:", "holds a draft")
	note(e.Waiting > 0, "Messages:", fmt.Sprintf("%d waiting: %s", e.Waiting, e.WhyWaiting))
	note(e.Unconfirmed > 0, "Unconfirmed:", fmt.Sprintf("%d; see `mullion mail list`", e.Unconfirmed))
	note(e.Rank != "", "Permissions:", strings.TrimSpace(fmt.Sprintf("%s %s", e.Rank, e.Mode)))
	note(e.Rank != "" && !e.Connected, "Tools:", "the agent has not listed Mullion's tools yet")
	note(e.NeedsSetup, "Set-up:", fmt.Sprintf("its CLI needs Mullion's one-time MCP entry; run `mullion pane setup %d`", e.Number))
	note(e.Resumable, "Restart:", "resumes the conversation")
	note(len(e.OtherServers) > 0, "Other servers:", strings.Join(e.OtherServers, ", "))
	return paneState(api.Pane{Info: e.Info}) + "\n" + table(nil, rows)
}

func paneType() *cobra.Command {
	return &cobra.Command{
		Use: "type PANE TEXT", Short: "Send raw keys, as if you typed them", Args: takes(2, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			keys, err := textOf(args[1])
			if err != nil {
				return err
			}
			return show(cmd, api.PaneType, api.TypeParams{PaneRef: ref(args), Keys: []byte(keys)}, nothing)
		},
	}
}

func paneWait() *cobra.Command {
	var states []string
	var timeout time.Duration
	cmd := &cobra.Command{
		Use: "wait PANE", Short: "Wait until a pane is in a state", Args: takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if timeout < 0 {
				return errors.New("--timeout cannot be negative")
			}
			params := api.WaitParams{PaneRef: ref(args), Milliseconds: int((timeout + time.Millisecond - 1).Milliseconds())}
			for _, state := range states {
				params.States = append(params.States, api.State(state))
			}
			return show(cmd, api.PaneWait, params, paneState)
		},
	}
	cmd.Flags().StringSliceVar(&states, "state", nil, "the state, or several with commas (default: idle, or exited for a shell)")
	cmd.Flags().DurationVar(&timeout, "timeout", 0, "fail after this long, such as 30s (default: never)")
	return cmd
}

func paneRename() *cobra.Command {
	return &cobra.Command{
		Use: "rename PANE NAME", Short: "Change a pane's nickname", Args: takes(2, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			return show(cmd, api.PaneRename, api.RenameParams{PaneRef: ref(args), Name: args[1]}, nothing)
		},
	}
}

func paneRestart() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use: "restart PANE", Short: "Start a pane's agent again, resuming its conversation", Args: takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return show(cmd, api.PaneRestart, api.RestartParams{PaneRef: ref(args), Force: force}, paneState)
		},
	}
	cmd.Flags().BoolVar(&force, "force", false, "restart it even if it has a draft")
	return cmd
}

func paneResume() *cobra.Command {
	return &cobra.Command{
		Use: "resume", Short: "Restart every pane that was running when the daemon or the machine went down", Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error { return show(cmd, api.PaneResumeAll, api.None{}, paneTable) },
	}
}

func paneClose() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use: "close PANE", Short: "End a pane; its worktree stays if it holds work", Args: takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return show(cmd, api.PaneClose, api.CloseParams{PaneRef: ref(args), Force: force}, func(closed api.Closed) string { return closed.Note })
		},
	}
	cmd.Flags().BoolVar(&force, "force", false, "close it even if it is busy, blocked or has a draft")
	return cmd
}
