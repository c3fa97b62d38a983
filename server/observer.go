package server

import (
	"log/slog"

	"mullion/panes"
	"mullion/panes/agent"
	"mullion/server/api"
)

// An observer passes what happens to panes on to the rest of the daemon.
type observer struct{ *Daemon }

func (o observer) Opening(pane, opener *panes.Pane) error {
	if opener == nil {
		return nil
	}
	return o.registry.Inherit(opener.ID, pane.ID)
}

func (o observer) Started(pane *panes.Pane, profile *agent.Profile) {
	o.gateway.PaneStarted(seatOf(pane), profile.Relists || pane.Plain)
}

func (o observer) Stopped(pane *panes.Pane) { o.gateway.PaneStopped(pane.ID) }

func (o observer) Changed(pane *panes.Pane) {
	o.panesChanged(pane.Workspace)
	if !pane.Running() {
		o.lifetime.review()
	}
}

func (o observer) Closed(pane *panes.Pane) {
	for _, forget := range o.onPaneClosed {
		forget(pane)
	}
}

func (o observer) Warn(pane *panes.Pane, text string) {
	slog.Warn(text, "pane", pane.ID)
	tell(o.workspaces.Get(pane.Workspace), api.Notice{Text: text, Warning: true, Pane: pane.ID})
}
