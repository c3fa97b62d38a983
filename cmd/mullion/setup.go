package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"mullion/server/api"
)

func paneSetup() *cobra.Command {
	var add bool
	cmd := &cobra.Command{
		Use: "setup PANE", Short: "Show the one-time entry that a pane's CLI needs to reach Mullion", Args: takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			method := api.EntriesGet
			if add {
				method = api.EntriesAdd
			}
			return show(cmd, method, ref(args), entriesText)
		},
	}
	cmd.Flags().BoolVar(&add, "add", false, "add it to the CLI's files")
	return cmd
}

func entriesText(entries api.Entries) string {
	if len(entries.Files) == 0 {
		return entries.AgentName + " needs no set-up."
	}
	var missing strings.Builder
	for _, file := range entries.Files {
		if !file.Present {
			fmt.Fprintf(&missing, "In %s:\n\n%s\n", file.Path, file.Text)
		}
	}
	if missing.Len() == 0 {
		return entries.AgentName + " is set up. A pane that started before that needs a restart."
	}
	return missing.String() + "Merge this by hand, or run the command again with --add. Then restart the pane."
}
