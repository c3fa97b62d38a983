package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"mullion/server/api"
)

func knowledgeCommands() []*cobra.Command { return []*cobra.Command{memoryCommand(), skillCommand()} }

func projectFlags(parent *cobra.Command) *api.Project {
	var project api.Project
	parent.PersistentFlags().StringVar(&project.Pane, "pane", "", "as this `PANE` sees it")
	parent.PersistentFlags().StringVar(&project.Repo, "repo", "", "another `REPO` of the workspace")
	return &project
}

func memoryCommand() *cobra.Command {
	parent := group("memory", "Read and edit what a project's agents remember")
	project := projectFlags(parent)

	var limit int
	list := &cobra.Command{
		Use: "list [QUERY…]", Aliases: []string{"search"}, Short: "List the best matches of a query, or the newest memories",
		RunE: func(cmd *cobra.Command, args []string) error {
			return show(cmd, api.MemoryRecall, api.RecallParams{Project: *project, Query: strings.Join(args, " "), Limit: limit}, memoryTable)
		},
	}
	list.Flags().IntVar(&limit, "limit", 20, "list at most `N`")

	parent.AddCommand(list, &cobra.Command{
		Use: "add TEXT", Short: "Remember a fact", Args: takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			text, err := textOf(args[0])
			if err != nil {
				return err
			}
			return show(cmd, api.MemoryRemember, api.RememberParams{Project: *project, Text: text}, func(m api.Memory) string { return m.ID })
		},
	}, &cobra.Command{
		Use: "forget ID", Short: "Delete a memory", Args: takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return show(cmd, api.MemoryForget, api.ForgetParams{Project: *project, ID: args[0]}, func(m api.Memory) string { return "Forgot: " + m.Text })
		},
	}, &cobra.Command{
		Use: "path", Short: "Print the path of the Markdown file, to edit it", Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return show(cmd, api.MemoryFile, *project, func(file api.MemoryPath) string { return file.Path })
		},
	})
	return parent
}

func memoryTable(found api.Recalled) string {
	if found.Total == 0 {
		return "No memories."
	}
	var rows [][]string
	for _, m := range found.Memories {
		rows = append(rows, []string{m.ID, cmp.Or(m.By, "the user"), m.Date, m.Text})
	}
	text := table([]string{"ID", "BY", "DATE", "TEXT"}, rows)
	if more := found.Total - len(rows); more > 0 {
		text += fmt.Sprintf("%d more; raise --limit to see them.", more)
	}
	return text
}

func skillCommand() *cobra.Command {
	parent := group("skill", "Manage the skills that agents can read")
	project := projectFlags(parent)

	var params api.SkillAddParams
	scope := func() api.SkillScope {
		if params.Scope == "" && project.Pane != "" {
			return "pane"
		}
		return cmp.Or(params.Scope, "project")
	}
	add := &cobra.Command{
		Use: "add FOLDER|URL", Short: "Copy the skills in a folder or a git repository", Args: takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			params.Project, params.Source, params.Scope = *project, args[0], scope()
			return show(cmd, api.SkillAdd, params, skillTable)
		},
	}
	add.Flags().StringVar(&params.Name, "name", "", "add only the skill of this `NAME`")
	add.Flags().BoolVar(&params.Replace, "replace", false, "replace a skill of the same name and scope")
	remove := &cobra.Command{
		Use: "remove NAME", Short: "Delete a skill's folder", Args: takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return show(cmd, api.SkillRemove, api.SkillParams{Project: *project, Name: args[0], Scope: scope()}, nothing)
		},
	}
	for _, cmd := range []*cobra.Command{add, remove} {
		cmd.Flags().StringVar((*string)(&params.Scope), "scope", "", "user, project or pane (default project, or pane with --pane)")
	}

	parent.AddCommand(&cobra.Command{
		Use: "list", Short: "List the skills, hidden and broken ones included", Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error { return show(cmd, api.SkillList, *project, skillTable) },
	}, &cobra.Command{
		Use: "show NAME", Short: "Print the instructions that agents get", Args: takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return show(cmd, api.SkillRead, api.SkillParams{Project: *project, Name: args[0]}, func(file api.SkillText) string { return file.Text })
		},
	}, add, remove)
	return parent
}

func skillTable(skills []api.Skill) string {
	var rows [][]string
	for _, skill := range skills {
		about := skill.Description
		if skill.Problem != "" {
			about = "broken: " + skill.Problem
		} else if skill.HiddenBy != "" {
			about = fmt.Sprintf("hidden by the %s skill", skill.HiddenBy)
		}
		rows = append(rows, []string{skill.Name, string(skill.Scope), about})
	}
	return table([]string{"NAME", "SCOPE", "DESCRIPTION"}, rows)
}
