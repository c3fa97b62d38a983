package main

import (
	"strings"

	"github.com/spf13/cobra"

	"mullion/panes/mail"
	"mullion/server/api"
)

// offerCompletions has the shell complete the names that a command and those under it take.
func offerCompletions(cmd *cobra.Command) {
	for _, member := range cmd.Commands() {
		offerCompletions(member)
	}
	cmd.ValidArgsFunction = argumentCompletion(cmd)
	for flag, complete := range map[string]cobra.CompletionFunc{
		"pane": paneNames, "agent": agentIDs, "mode": modeIDs, "repo": repoNames, "tool": toolNames, "from": fileNames,
		"scope": oneOf("user", "project", "pane"),
		"share": oneOf("all", "worktree", "pane"),
		"state": oneOf("idle", "starting", "busy", "blocked", "unknown", "exited", "running"),
	} {
		if cmd.LocalFlags().Lookup(flag) != nil {
			cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, complete))
		}
	}
}

// argumentCompletion goes by the command's usage line.
func argumentCompletion(cmd *cobra.Command) cobra.CompletionFunc {
	switch usage := strings.TrimPrefix(cmd.CommandPath(), "mullion ") + strings.TrimPrefix(cmd.Use, cmd.Name()); {
	case strings.Contains(usage, " PANE"):
		return first(paneNames)
	case strings.HasPrefix(usage, "server add"):
		return first(catalogNames)
	case strings.HasPrefix(usage, "server import"):
		return importNames
	case strings.HasPrefix(usage, "server") && strings.Contains(usage, "NAME"):
		return first(serverNames)
	case strings.HasPrefix(usage, "skill add"):
		return first(fileNames)
	case strings.HasPrefix(usage, "skill") && strings.Contains(usage, "NAME"):
		return first(skillNames)
	case strings.HasPrefix(usage, "mail withdraw"):
		return first(messageIDs)
	case strings.HasPrefix(usage, "pane open"):
		return fileNames
	}
	return cobra.NoFileCompletions
}

// first completes only the first argument.
func first(complete cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return complete(cmd, args, typed)
	}
}

func oneOf(words ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)
}

var fileNames = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)

// A menu collects the words to offer.
type menu struct {
	cmd   *cobra.Command
	args  []string
	words []cobra.Completion
}

func (m *menu) offer(word, about string) {
	m.words = append(m.words, cobra.CompletionWithDesc(word, printable(about)))
}

func (m *menu) flag(name string) string {
	value, _ := m.cmd.Flags().GetString(name)
	return value
}

// fromDaemon offers what fill makes of the daemon's answer. A shell has no place for an error, so that offers nothing.
func fromDaemon[P, R any](method api.Request[P, R], params func(*menu) P, fill func(*menu, R)) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
		m := &menu{cmd: cmd, args: args}
		if answer, err := call(cmd, method, params(m)); err == nil {
			fill(m, answer)
		}
		return m.words, cobra.ShellCompDirectiveNoFileComp
	}
}

func noParams(*menu) api.None             { return api.None{} }
func serverPlace(m *menu) api.ServerPlace { return api.ServerPlace{Pane: m.flag("pane")} }
func project(m *menu) api.Project         { return api.Project{Pane: m.flag("pane"), Repo: m.flag("repo")} }

var (
	paneNames = fromDaemon(api.PaneList, noParams, func(m *menu, panes []api.Pane) {
		for _, pane := range panes {
			m.offer(pane.Name, pane.AgentName+", "+string(pane.State))
		}
	})
	agentIDs = fromDaemon(api.AgentList, noParams, func(m *menu, agents []api.Agent) {
		for _, agent := range agents {
			m.offer(agent.ID, agent.Name)
		}
	})
	modeIDs = fromDaemon(api.AgentList, noParams, func(m *menu, agents []api.Agent) {
		for _, agent := range agents {
			for _, mode := range agent.Modes {
				if agent.ID == m.flag("agent") {
					m.offer(mode.ID, mode.Name)
				}
			}
		}
	})
	repoNames = fromDaemon(api.RepoList, noParams, func(m *menu, repos []api.Repo) {
		for _, repo := range repos {
			m.offer(repo.Name, repo.Path)
		}
	})
	messageIDs = fromDaemon(api.MailList, noParams, func(m *menu, all api.Mail) {
		for _, message := range all.Messages {
			if message.Status == mail.Queued || message.Status == mail.Unconfirmed {
				m.offer(message.ID, "to "+message.To.String())
			}
		}
	})
	serverNames = fromDaemon(api.ServerList, serverPlace, func(m *menu, list api.Servers) {
		for _, s := range list.Servers {
			m.offer(s.Name, switchState(s))
		}
	})
	toolNames = fromDaemon(api.ServerList, serverPlace, func(m *menu, list api.Servers) {
		for _, s := range list.Servers {
			for _, tool := range s.ToolList {
				if len(m.args) > 0 && s.Name == m.args[0] {
					m.offer(tool.Name, onOrOff(tool.Enabled))
				}
			}
		}
	})
	catalogNames = fromDaemon(api.ServerCatalog, noParams, func(m *menu, items []api.CatalogItem) {
		for _, item := range items {
			m.offer(item.Name, item.Description)
		}
	})
	importNames = fromDaemon(api.ServerImports, serverPlace, func(m *menu, imports api.Imports) {
		for _, offer := range imports.Offers {
			m.offer(offer.Name, offer.From)
		}
	})
	skillNames = fromDaemon(api.SkillList, project, func(m *menu, skills []api.Skill) {
		for _, skill := range skills {
			m.offer(skill.Name, string(skill.Scope))
		}
	})
)
