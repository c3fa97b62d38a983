// Command mullion runs a team of coding agents in terminal panes. It is the daemon, and its command line.
//
// This package holds flags and printing only; the rules are the daemon's.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mullion/server/api"
)

func main() {
	if err := rootCommand().ExecuteContext(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "mullion:", printable(err.Error()))
		os.Exit(1)
	}
}

func rootCommand() *cobra.Command {
	root := group("mullion", "Run a team of coding agents in terminal panes",
		paneCommand(), mailCommand(), serverCommand(), mcpCommand(), hookCommand(),
		daemonCommand(), doctorCommand(), settingsCommand(), projectCommand())
	root.AddCommand(knowledgeCommands()...)
	root.Version = api.Version
	root.SilenceErrors, root.SilenceUsage = true, true
	root.PersistentFlags().Bool("json", false, "print the result as JSON")
	root.SetFlagErrorFunc(flagError)
	offerCompletions(root)
	return root
}

// group makes a command that only holds others. A misspelt one fails, which by default it would not.
func group(name, short string, members ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: name, Short: short, Args: cobra.ArbitraryArgs, SuggestionsMinimumDistance: 2,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return cmd.Help()
			}
			problem := fmt.Sprintf("unknown command %q", args[0])
			if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
				problem += fmt.Sprintf(" (did you mean %q?)", near[0])
			}
			return usageError(cmd, errors.New(problem))
		},
	}
	cmd.AddCommand(members...)
	return cmd
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
}

func flagError(cmd *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && len(unknown.GetSpecifiedShortnames()) > 0 {
		err = fmt.Errorf("unknown flag %.40q; text or a command that has a leading - goes after --", "-"+unknown.GetSpecifiedShortnames())
	}
	return usageError(cmd, err)
}

// takes accepts from least to most arguments, and otherwise shows the usage.
func takes(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("wrong number of arguments; usage: %s", cmd.UseLine())
		}
		return nil
	}
}
