package main

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"mullion/server/api"
)

func settingsCommand() *cobra.Command {
	return &cobra.Command{
		Use: "settings [NAME VALUE]", Short: "Show the limits on agents, or change one", Args: takes(0, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch len(args) {
			case 0:
				return show(cmd, api.SettingsGet, api.None{}, settingsTable)
			case 1:
				return usageError(cmd, fmt.Errorf("%q needs a value; with no name, the settings are shown", args[0]))
			}
			value, err := strconv.Atoi(args[1])
			if err != nil {
				return fmt.Errorf("%q is not a whole number", args[1])
			}
			return show(cmd, api.SettingsSet, api.Setting{Name: args[0], Value: value}, settingsTable)
		},
	}
}

func settingsTable(s api.Settings) string {
	return table(nil, [][]string{
		{"maxAgentPanes", strconv.Itoa(s.MaxAgentPanes)},
		{"pairMessagesPerMinute", strconv.Itoa(s.PairMessagesPerMinute)},
		{"messagesWithoutUser", strconv.Itoa(s.MessagesWithoutUser)},
	})
}

func projectCommand() *cobra.Command {
	var repo string
	setUp := &cobra.Command{
		Use: "setup COMMAND", Short: `Choose the command that prepares this project's new worktrees, or "" for none`, Args: takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return show(cmd, api.SetUpSet, api.SetUpParams{Repo: repo, Command: args[0]}, func(r api.Repo) string { return repoTable([]api.Repo{r}) })
		},
	}
	setUp.Flags().StringVar(&repo, "repo", "", "another folder of the workspace")
	return group("project", "Show the workspace's projects, and choose their set-up commands", setUp, &cobra.Command{
		Use: "list", Short: "List the folders that a pane can open in", Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error { return show(cmd, api.RepoList, api.None{}, repoTable) },
	})
}

func repoTable(repos []api.Repo) string {
	var rows [][]string
	for _, repo := range repos {
		rows = append(rows, []string{repo.Name, repo.Path, repo.Branch, cmp.Or(repo.SetUp, "-")})
	}
	return table([]string{"NAME", "PATH", "BRANCH", "SET-UP"}, rows)
}
