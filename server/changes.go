package server

import (
	"context"

	"mullion/panes"
	"mullion/panes/git"
	"mullion/server/api"
)

// serveChanges shows the user and the agents what has changed in each checkout.
func (d *Daemon) serveChanges() error {
	d.tools.AddGit(d.panes)
	forUser(d, api.ChangeList, onPane(func(ctx context.Context, _ *caller, pane *panes.Pane, _ api.PaneRef) (api.Changes, error) {
		return git.ChangesIn(ctx, pane.Place.Root)
	}))
	forUser(d, api.ChangeBase, func(ctx context.Context, _ *caller, params api.BaseParams) (api.FileData, error) {
		text, err := git.Content(ctx, params.Root, params.Commit, params.Path)
		return api.FileData{Data: []byte(text)}, err
	})
	return nil
}
