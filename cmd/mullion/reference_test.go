package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"mullion/panes/proc/proctest"
)

const referenceIntro = "# Command line\n\n" +
	"Generated from the commands' own help by `make docs`.\n\n" +
	"The extension keeps a copy of `mullion` in `bin` under [Mullion's state folder](panes.md#files), and `mullion doctor` names it. " +
	"`mullion completion bash|zsh|fish` prints a completion script, which also completes the names of panes, servers and agents.\n\n" +
	"`PANE` is a number or a nickname. `TEXT` may be `-` for standard input. Every command that reports takes `--json`. " +
	"Failures and refusals exit non-zero, with the cause on standard error.\n"

func TestReferenceIsCurrent(t *testing.T) {
	var page strings.Builder
	page.WriteString(referenceIntro)
	for _, cmd := range rootCommand().Commands() {
		fmt.Fprintf(&page, "\n## %s\n", cmd.Name())
		writeReference(&page, cmd)
	}
	proctest.Generated(t, "docs/cli.md", page.String())
}

func writeReference(page *strings.Builder, cmd *cobra.Command) {
	if cmd.HasSubCommands() {
		fmt.Fprintf(page, "\n%s.\n", cmd.Short)
	} else if !cmd.Hidden {
		fmt.Fprintf(page, "\n```\n%s %s\n  %s\n%s```\n", cmd.Parent().CommandPath(), cmd.Use, cmd.Short, cmd.LocalFlags().FlagUsages())
	}
	for _, member := range cmd.Commands() {
		writeReference(page, member)
	}
}
