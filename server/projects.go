package server

import (
	"context"
	"log/slog"
	"path/filepath"
	"strings"

	"mullion/panes"
	"mullion/panes/git"
	"mullion/server/api"
	"mullion/server/store"
)

// serveProjects answers what a new pane can run, and where.
func (d *Daemon) serveProjects() error {
	forAnyone(d, api.AgentList, func(ctx context.Context, c *caller, _ api.None) ([]api.Agent, error) {
		dir, err := c.dir(ctx, "")
		if err != nil {
			return nil, err
		}
		return d.listAgents(ctx, c.environ(), dir), nil
	})
	forAnyone(d, api.RepoList, func(ctx context.Context, c *caller, _ api.None) (repos []api.Repo, err error) {
		ws, err := c.workspace(ctx)
		if err != nil {
			return nil, err
		}
		for _, dir := range ws.Repos() {
			if repo, err := d.describeRepo(ctx, dir); err == nil {
				repos = append(repos, repo)
			}
		}
		return repos, nil
	})
	forUser(d, api.SetUpSet, func(ctx context.Context, c *caller, params api.SetUpParams) (api.Repo, error) {
		place, err := c.place(ctx, params.Repo)
		if err != nil {
			return api.Repo{}, err
		}
		if err := d.setUps().Put(place.Project, strings.TrimSpace(params.Command)); err != nil {
			return api.Repo{}, err
		}
		return d.describeRepo(ctx, place.Root)
	})
	return nil
}

func (d *Daemon) listAgents(ctx context.Context, env []string, dir string) []api.Agent {
	profiles, err := d.profiles.All()
	if err != nil {
		slog.Warn("loading the agents' profiles", "error", err) // opening one, and the doctor, say so to the user
	}
	agents := make([]api.Agent, len(profiles))
	for i, profile := range profiles {
		agents[i] = api.Agent{ID: profile.ID, Name: profile.Name, Plain: profile.Plain(), Install: profile.Install, Modes: profile.Modes()}
		if !profile.Plain() {
			_, err = panes.Reach(ctx, profile, env, dir)
		}
		agents[i].Installed = profile.Plain() || err == nil
	}
	return agents
}

func (d *Daemon) describeRepo(ctx context.Context, dir string) (api.Repo, error) {
	place, err := git.Locate(ctx, dir)
	if err != nil {
		return api.Repo{}, err
	}
	setUp, err := d.setUpOf(place.Project)
	return api.Repo{Name: filepath.Base(dir), Path: dir, Git: place.InRepo, Branch: place.Branch, SetUp: setUp}, err
}

// setUps are kept by Mullion, not in the repo, so that a clone brings no command with it.
func (d *Daemon) setUps() store.Table[string] { return store.TableOf[string](d.db, "set-up commands") }

func (d *Daemon) setUpOf(project string) (string, error) {
	command, _, err := d.setUps().Get(project)
	return command, err
}
