package main

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"mullion/server/api"
)

func serverCommand() *cobra.Command {
	return group("server", "Install MCP servers, and choose which panes have them",
		serverAdd(), serverCatalog(), serverImport(), serverList(), serverTools(),
		serverSwitch("on", "Switch a server or one of its tools on, by default for this project", new(true)),
		serverSwitch("off", "Switch a server or one of its tools off, cutting running agents off at once", new(false)),
		serverSwitch("reset", "Clear a switch, so that the wider one counts: pane, project, everywhere", nil),
		serverTrust(), serverKeys(), serverLogin(), serverLogout(), serverRestart(), serverLogs(), serverCalls(), serverRemove())
}

// onOneServer makes a command that takes a server's name, and a pane to look for it from.
func onOneServer(name, short string, run func(*cobra.Command, api.ServerRef) error) *cobra.Command {
	var ref api.ServerRef
	cmd := &cobra.Command{
		Use: name + " NAME", Short: short, Args: takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ref.Name = args[0]
			return run(cmd, ref)
		},
	}
	cmd.Flags().StringVar(&ref.Pane, "pane", "", "the server as this `PANE` has it")
	return cmd
}

// warn writes for the user, beside the result.
func warn(cmd *cobra.Command, text string) { fmt.Fprintln(cmd.ErrOrStderr(), printable(text)) }

func serverList() *cobra.Command {
	var place api.ServerPlace
	cmd := &cobra.Command{
		Use: "list", Short: "List the servers of this project, or of a pane", Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			list, err := call(cmd, api.ServerList, place)
			if err != nil {
				return err
			}
			for _, found := range list.Diagnostics {
				warn(cmd, found.String())
			}
			exceptions, err := paneExceptions(cmd, list, "")
			if err != nil {
				return err
			}
			return report(cmd, list.Servers, func([]api.Server) string { return serverTable(list) + exceptions })
		},
	}
	cmd.Flags().StringVar(&place.Pane, "pane", "", "list what this `PANE` has")
	return cmd
}

func serverTable(list api.Servers) string {
	var rows [][]string
	var notes strings.Builder
	for _, s := range list.Servers {
		rows = append(rows, []string{s.Name, switchState(s), string(s.Status), strconv.Itoa(s.Tools), string(s.Scope), string(s.Share), s.Summary})
		if s.Error != "" {
			fmt.Fprintf(&notes, "\n%s: %s\n", s.Name, strings.TrimPrefix(s.Error, s.Name+": "))
		}
	}
	if len(list.Others) > 0 {
		fmt.Fprintf(&notes, "\nIts CLI also loads these by itself: %s\n", strings.Join(list.Others, ", "))
	}
	if len(rows) == 0 {
		return "No servers. `mullion server add` installs one, and `mullion server catalog` suggests some.\n" + notes.String()
	}
	return table([]string{"NAME", "SWITCH", "STATUS", "TOOLS", "SCOPE", "SHARE", "RUNS"}, rows) + notes.String() + restartAdvice(list.Restarts)
}

func onOrOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}

func switchState(s api.Server) string {
	if s.DecidedBy == "" {
		return onOrOff(s.Enabled)
	}
	return fmt.Sprintf("%s (%s)", onOrOff(s.Enabled), s.DecidedBy)
}

func restartAdvice(stale []api.StalePane) string {
	var advice strings.Builder
	for _, pane := range stale {
		fmt.Fprintf(&advice, "\n%s sees its new tools after a restart: mullion pane restart %d", pane.Name, pane.Number)
		if pane.Elsewhere != "" {
			advice.WriteString(", in " + filepath.Clean(pane.Elsewhere))
		}
	}
	return advice.String()
}

func serverSwitch(name, short string, on *bool) *cobra.Command {
	params := api.SwitchParams{On: on}
	cmd := onOneServer(name, short, func(cmd *cobra.Command, ref api.ServerRef) error {
		params.ServerPlace, params.Name = ref.ServerPlace, ref.Name
		switched, err := call(cmd, api.ServerSwitch, params)
		if err != nil {
			return err
		}
		list, err := call(cmd, api.ServerList, ref.ServerPlace)
		if err != nil {
			return err
		}
		exceptions, err := paneExceptions(cmd, list, ref.Name)
		if err != nil {
			return err
		}
		return report(cmd, switched, func(s api.Switched) string {
			return switchOutcome(params, s.Server) + exceptions + restartAdvice(s.Restarts)
		})
	})
	cmd.Flag("pane").Usage = "for this `PANE` only"
	cmd.Flags().BoolVar(&params.Everywhere, "everywhere", false, "for every project that has no switch of its own")
	cmd.Flags().StringVar(&params.Tool, "tool", "", "switch only this `TOOL` of the server")
	cmd.MarkFlagsMutuallyExclusive("pane", "everywhere")
	return cmd
}

// switchOutcome says what counts now, which a narrower switch may have decided.
func switchOutcome(params api.SwitchParams, s api.Server) string {
	where := "in this project"
	if params.Pane != "" {
		where = "in that pane"
	}
	if params.Tool != "" {
		return fmt.Sprintf("Tools of %s %s:\n%s", s.Name, where, toolTable(s.ToolList))
	}
	text := fmt.Sprintf("%s is %s %s", s.Name, onOrOff(s.Enabled), where)
	if s.DecidedBy != "" {
		text += fmt.Sprintf(", by the %s switch", s.DecidedBy)
	}
	if s.Enabled {
		return text + "." + nextStep(s)
	}
	return text + "."
}

// nextStep says what still keeps agents from using a server.
func nextStep(s api.Server) string {
	switch s.Status {
	case api.ServerUntrusted:
		return " It does nothing until you trust it: mullion server trust " + s.Name
	case api.ServerNeedsAuth:
		return " It needs a login: mullion server login " + s.Name
	case api.ServerErrored:
		return "\n" + s.Error
	}
	return ""
}

// findServer looks at one scope or, for "", at the definitions that count.
func findServer(cmd *cobra.Command, ref api.ServerRef, scope api.ServerScope) (api.Server, error) {
	list, err := call(cmd, api.ServerList, ref.ServerPlace)
	if err != nil {
		return api.Server{}, err
	}
	for _, s := range list.Servers {
		if s.Name == ref.Name && (scope == "" || s.Scope == scope) {
			return s, nil
		}
	}
	for _, found := range list.Diagnostics {
		warn(cmd, found.String())
	}
	if scope != "" {
		return api.Server{}, fmt.Errorf("no server is named %q at %s scope; see `mullion server list`", ref.Name, scope)
	}
	return api.Server{}, fmt.Errorf("no server is named %q here; see `mullion server list`", ref.Name)
}

func serverTools() *cobra.Command {
	return onOneServer("tools", "List a server's tools, as of its last start", func(cmd *cobra.Command, ref api.ServerRef) error {
		s, err := findServer(cmd, ref, "")
		if err != nil {
			return err
		}
		return report(cmd, s.ToolList, toolTable)
	})
}

func toolTable(tools []api.ServerTool) string {
	if len(tools) == 0 {
		return "No tools are known. `mullion server restart` asks the server."
	}
	var rows [][]string
	for _, tool := range tools {
		rows = append(rows, []string{tool.Name, onOrOff(tool.Enabled), fmt.Sprintf("%.80s", tool.Description)})
	}
	return table([]string{"TOOL", "SWITCH", "DESCRIPTION"}, rows)
}

func connected(s api.Server) string {
	if s.Status == api.ServerNeedsAuth {
		return fmt.Sprintf("%s: needs-auth. Log in with: mullion server login %[1]s", s.Name)
	}
	if s.Tools == 1 {
		return s.Name + ": connected · 1 tool"
	}
	return fmt.Sprintf("%s: connected · %d tools", s.Name, s.Tools)
}

func serverRestart() *cobra.Command {
	return onOneServer("restart", "Stop a server's processes, and check that it starts again", func(cmd *cobra.Command, ref api.ServerRef) error {
		return show(cmd, api.ServerRestart, ref, connected)
	})
}

func serverLogs() *cobra.Command {
	return onOneServer("logs", "Print a server's recent log, with secrets redacted", func(cmd *cobra.Command, ref api.ServerRef) error {
		return show(cmd, api.ServerLog, ref, func(lines []api.ServerLogLine) string {
			var text strings.Builder
			for _, line := range lines {
				fmt.Fprintln(&text, line.Time.Local().Format(time.DateTime), line.Text)
			}
			return text.String()
		})
	})
}

func serverCalls() *cobra.Command {
	var params api.CallsParams
	cmd := &cobra.Command{
		Use: "calls [NAME]", Short: "List recent tool calls, newest first; --json adds their results", Args: takes(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			params.Server = strings.Join(args, "")
			return show(cmd, api.ServerCalls, params, callTable)
		},
	}
	cmd.Flags().StringVar(&params.Pane, "pane", "", "only those of this `PANE`")
	cmd.Flags().IntVar(&params.Limit, "limit", 50, "at most `N`, or 0 for all that are kept")
	return cmd
}

func callTable(calls []api.ToolCall) string {
	if len(calls) == 0 {
		return "No calls yet."
	}
	var rows [][]string
	for _, c := range calls {
		outcome := fmt.Sprintf("%.0f ms", c.Millis)
		if c.Failed {
			outcome += ", failed"
		}
		rows = append(rows, []string{c.Time.Local().Format(time.TimeOnly), c.PaneName, c.Server, c.Tool, outcome, fmt.Sprintf("%.60s", c.Arguments)})
	}
	return table([]string{"TIME", "PANE", "SERVER", "TOOL", "TOOK", "ARGUMENTS"}, rows)
}

func serverRemove() *cobra.Command {
	var scope string
	cmd := onOneServer("remove", "Delete a server with its keys and login; a repo's entry only loses its trust", func(cmd *cobra.Command, ref api.ServerRef) error {
		ref.Scope = api.ServerScope(scope)
		return show(cmd, api.ServerRemove, ref, func(s api.Server) string {
			if s.Scope == "repo" {
				return s.Name + " is no longer trusted. Its entry stays in the repo's file."
			}
			return fmt.Sprintf("Removed %s from %s scope.", s.Name, s.Scope)
		})
	})
	cmd.Flags().StringVar(&scope, "scope", "", "user, project, repo or pane (default: the definition that counts here)")
	return cmd
}
