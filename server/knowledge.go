package server

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	mcpserver "github.com/mark3labs/mcp-go/server"

	"mullion/panes"
	"mullion/panes/git"
	"mullion/server/api"
	"mullion/server/memory"
	"mullion/server/registry"
	"mullion/server/skills"
	"mullion/server/tools"
	"mullion/server/workspace"
)

// knowledge knows where each project's memory and skills are kept.
type knowledge struct {
	*Daemon
	books sync.Map // *memory.Book by project; one each, because it orders the writes to its file
}

func (d *Daemon) serveKnowledge() error {
	k := &knowledge{Daemon: d}
	k.serveMemory()
	k.serveSkills()
	return nil
}

func (k *knowledge) serveMemory() {
	k.tools.AddMemory(tools.Memory{Book: func(pane *panes.Pane) *memory.Book { return k.book(pane.Place) }, Changed: k.changed})
	forAnyone(k.Daemon, api.MemoryRecall, inProject(func(_ context.Context, _ *caller, at spot, params api.RecallParams) (found api.Recalled, err error) {
		found.Memories, found.Total, err = k.book(at.Place).Recall(params.Query, 0, params.Limit)
		return found, err
	}))
	forAnyone(k.Daemon, api.MemoryRemember, inProject(func(_ context.Context, c *caller, at spot, params api.RememberParams) (api.Memory, error) {
		by := "the user"
		if agent := c.agent(); agent != nil {
			by = tools.Signature(agent)
		}
		defer k.changed()
		saved, _, err := k.book(at.Place).Remember(params.Text, by, time.Now())
		return saved, err
	}))
	forAnyone(k.Daemon, api.MemoryForget, inProject(func(_ context.Context, _ *caller, at spot, params api.ForgetParams) (api.Memory, error) {
		defer k.changed()
		return k.book(at.Place).Forget(params.ID)
	}))
	forUser(k.Daemon, api.MemoryFile, inProject(func(_ context.Context, _ *caller, at spot, _ api.Project) (api.MemoryPath, error) {
		book := k.book(at.Place)
		return api.MemoryPath{Path: book.Path()}, book.Create()
	}))
}

func (k *knowledge) serveSkills() {
	forPanes := tools.Skills{Shelf: func(pane *panes.Pane) skills.Shelf { return k.shelf(spot{pane.Place, pane}) }}
	k.tools.AddSkills(forPanes)
	k.prompts = func(_ context.Context, seat registry.Seat) []mcpserver.ServerPrompt {
		if pane := k.panes.Get(seat.Pane); pane != nil {
			return forPanes.Prompts(pane)
		}
		return nil
	}
	k.onPaneClosed = append(k.onPaneClosed, func(pane *panes.Pane) {
		if err := os.RemoveAll(forPanes.Shelf(pane).Pane); err != nil {
			slog.Warn("removing a closed pane's skills", "error", err)
		}
	})
	forAnyone(k.Daemon, api.SkillList, inProject(func(_ context.Context, _ *caller, at spot, _ api.Project) ([]api.Skill, error) {
		return k.shelf(at).All(), nil
	}))
	forAnyone(k.Daemon, api.SkillRead, inProject(func(_ context.Context, _ *caller, at spot, params api.SkillParams) (api.SkillText, error) {
		skill, err := k.shelf(at).Get(params.Name)
		return api.SkillText{Text: skill.Body}, err
	}))
	forUser(k.Daemon, api.SkillAdd, inProject(func(ctx context.Context, c *caller, at spot, params api.SkillAddParams) ([]api.Skill, error) {
		dir, err := c.dir(ctx, "")
		if err != nil {
			return nil, err
		}
		defer k.skillsChanged()
		return k.shelf(at).Add(ctx, skills.Addition{
			Source: params.Source, Name: params.Name, Scope: params.Scope, Replace: params.Replace, Dir: dir, Env: c.environ(),
		})
	}))
	forUser(k.Daemon, api.SkillCreate, inProject(func(_ context.Context, _ *caller, at spot, params api.SkillCreateParams) (api.Skill, error) {
		defer k.skillsChanged()
		return k.shelf(at).Create(params.Scope, params.Name, params.Description)
	}))
	forUser(k.Daemon, api.SkillRemove, inProject(func(_ context.Context, _ *caller, at spot, params api.SkillParams) (api.None, error) {
		defer k.skillsChanged()
		return api.None{}, k.shelf(at).Remove(params.Scope, params.Name)
	}))
	fromWindow(k.Daemon, api.SkillsEdited, func(*workspace.Window, api.None) error {
		k.skillsChanged()
		return nil
	})
}

// A spot is a project, and the pane from which it is seen, if any.
type spot struct {
	git.Place
	pane *panes.Pane
}

// inProject finds the project that a request's parameters name.
func inProject[P interface{ Named() api.Project }, R any](handler func(context.Context, *caller, spot, P) (R, error)) func(context.Context, *caller, P) (R, error) {
	return func(ctx context.Context, c *caller, params P) (result R, err error) {
		var at spot
		switch named := params.Named(); {
		case named.Pane != "" && named.Repo != "":
			err = errors.New("name a pane or a repo, not both")
		case named.Pane != "":
			at.pane, err = c.findPane(ctx, named.Pane)
		case named.Repo == "" && c.agent() != nil:
			at.pane = c.agent()
		default:
			at.Place, err = c.place(ctx, named.Repo)
		}
		if err != nil {
			return result, err
		}
		if at.pane != nil {
			at.Place = at.pane.Place
		}
		return handler(ctx, c, at, params)
	}
}

// folder is outside the repo, so that all its worktrees share it and none shows it as a change.
func (k *knowledge) folder(place git.Place) string {
	return filepath.Join(k.dirs.State, "projects", git.FolderName(place))
}

func (k *knowledge) book(place git.Place) *memory.Book {
	book, _ := k.books.LoadOrStore(place.Project, memory.Open(filepath.Join(k.folder(place), "memory.md"), "Memory of "+place.Name()))
	return book.(*memory.Book)
}

func (k *knowledge) shelf(at spot) skills.Shelf {
	shelf := skills.Shelf{
		Project: filepath.Join(k.folder(at.Place), "skills"),
		User:    filepath.Join(k.dirs.Config, "skills"),
		Repo:    filepath.Join(at.Root, ".mullion", "skills"),
	}
	if at.pane != nil {
		shelf.Pane = filepath.Join(k.folder(at.Place), "pane-skills", at.pane.ID)
	}
	return shelf
}

func (k *knowledge) changed() {
	workspace.Emit(k.workspaces.Windows(), api.KnowledgeChanged, api.None{})
}

func (k *knowledge) skillsChanged() {
	k.gateway.PromptsChanged()
	k.changed()
}
