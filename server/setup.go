package server

import (
	"context"

	"mullion/panes"
	"mullion/panes/agent"
	"mullion/server/api"
)

func (d *Daemon) serveSetup() error {
	forAnyone(d, api.EntriesGet, d.onEntries(func(*agent.Profile, agent.Launch) error { return nil }))
	forUser(d, api.EntriesAdd, d.onEntries((*agent.Profile).AddSetup))
	return nil
}

// onEntries acts on the one-time entries of a pane's CLI, and describes them afterwards.
func (d *Daemon) onEntries(act func(*agent.Profile, agent.Launch) error) func(context.Context, *caller, api.PaneRef) (api.Entries, error) {
	return onPane(func(_ context.Context, c *caller, pane *panes.Pane, _ api.PaneRef) (api.Entries, error) {
		profile, err := d.profiles.Get(pane.Agent)
		if err != nil {
			return api.Entries{}, err
		}
		// The pane's environment says where its CLI keeps its files. A restored pane has none yet.
		launch := agent.Launch{Mullion: d.dirs.Binary(), Dir: pane.Dir, Env: pane.Env()}
		if launch.Env == nil {
			launch.Env = c.environ()
		}
		if err := act(profile, launch); err != nil {
			return api.Entries{}, err
		}
		files, err := profile.Setup(launch)
		return api.Entries{AgentName: profile.Name, Files: files}, err
	})
}
