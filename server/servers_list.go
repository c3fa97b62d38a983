package server

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"mullion/panes"
	"mullion/server/api"
	"mullion/server/gateway"
	"mullion/server/registry"
	"mullion/server/workspace"
)

func (d *Daemon) listServers(ctx context.Context, c *caller, place api.ServerPlace) (list api.Servers, err error) {
	seat, err := c.seat(ctx, place)
	if err != nil {
		return list, err
	}
	list.Diagnostics, list.UserFile = d.registry.Diagnostics(seat), d.registry.File(seat, registry.ScopeUser)
	for _, s := range d.registry.Servers(seat) {
		list.Servers = append(list.Servers, d.describeServer(seat, s))
	}
	for _, review := range d.registry.Reviews(seat) {
		i := slices.IndexFunc(list.Servers, func(s api.Server) bool { return s.Name == review.Name })
		if i >= 0 && list.Servers[i].Scope != registry.ScopeRepo {
			i++
			hidden, _ := d.serverAfter(nil, seat, review.Name, registry.ScopeRepo)
			hidden.Enabled = false // the switches are those of the server that has its name
			list.Servers = slices.Insert(list.Servers, i, hidden)
		}
		if i >= 0 {
			list.Servers[i].Review = &review
		}
	}
	if pane := d.panes.Get(seat.Pane); pane != nil {
		list.Others = pane.Explain().OtherServers
	}
	ws, err := c.workspace(ctx)
	if err != nil {
		return list, err
	}
	if seat.Pane == "" {
		d.addPaneChoices(&list, slices.DeleteFunc(d.panes.In(ws.ID), func(pane *panes.Pane) bool { return pane.Place.Project != seat.Project }))
	}
	list.Restarts = d.stalePanes(c, ws)
	return list, nil
}

func (d *Daemon) addPaneChoices(list *api.Servers, all []*panes.Pane) {
	for _, pane := range all {
		seat := seatOf(pane)
		own := d.registry.Defined(seat, registry.ScopePane)
		for _, name := range own {
			if s, err := d.serverAfter(nil, seat, name, registry.ScopePane); err == nil {
				list.OfPanes = append(list.OfPanes, s)
			}
		}
		for i := range list.Servers {
			s := &list.Servers[i]
			if on := d.registry.Chosen(seat, registry.ScopePane, s.Name); on != nil && !slices.Contains(own, s.Name) {
				if s.Overrides == nil {
					s.Overrides = map[string]bool{}
				}
				s.Overrides[pane.ID] = *on
			}
		}
	}
}

func (d *Daemon) stalePanes(c *caller, ws *workspace.Workspace) (stale []api.StalePane) {
	ids := d.gateway.StalePanes()
	for _, pane := range d.panes.All() {
		if !slices.Contains(ids, pane.ID) || pane.Workspace != ws.ID && c.agent() != nil {
			continue
		}
		info := pane.Info()
		described := api.StalePane{ID: pane.ID, Number: info.Number, Name: info.Name}
		if pane.Workspace != ws.ID {
			described.Elsewhere = append(d.workspaces.Get(pane.Workspace).Folders(), pane.Place.Root)[0]
		}
		stale = append(stale, described)
	}
	return stale
}

// serverAfter describes a server after a change, unless that failed.
func (d *Daemon) serverAfter(err error, seat registry.Seat, name string, scope registry.Scope) (api.Server, error) {
	if err != nil {
		return api.Server{}, err
	}
	s, err := d.registry.Server(seat, name, scope)
	if err != nil {
		return api.Server{}, err
	}
	return d.describeServer(seat, s), nil
}

func (d *Daemon) describeServer(seat registry.Seat, s registry.Server) api.Server {
	var status gateway.Status
	switch {
	case s.Problem != "":
		status = gateway.Status{State: gateway.StateErrored, Error: s.Problem}
	case s.Untrusted:
		status.State = gateway.State(api.ServerUntrusted)
	default:
		status = d.gateway.Status(seat, s)
	}
	return d.withStatus(seat, s, status)
}

// describeStarted is describeServer for a server that has just been started, which is an error if it failed.
func (d *Daemon) describeStarted(seat registry.Seat, s registry.Server, status gateway.Status) (api.Server, error) {
	if err := startFailure(s, status); err != nil {
		return api.Server{}, fmt.Errorf("%s did not connect: %w", s.Name, err)
	}
	return d.withStatus(seat, s, status), nil
}

func startFailure(s registry.Server, status gateway.Status) error {
	if status.State != gateway.StateErrored {
		return nil
	}
	if s.KeyURL != "" {
		return errors.New(status.Error + "\nGet a key at " + s.KeyURL)
	}
	return errors.New(status.Error)
}

func (d *Daemon) withStatus(seat registry.Seat, s registry.Server, status gateway.Status) api.Server {
	described := api.Server{
		Name: s.Name, Scope: s.Scope, Enabled: s.Enabled, Status: api.ServerStatus(status.State), Tools: len(status.Tools), Error: status.Error,
		Pane: seat.Pane, DecidedBy: s.DecidedBy, Share: s.Share, Processes: status.Processes, Remote: s.Definition.URL != "",
		File: d.registry.File(seat, s.Scope), Summary: d.registry.Secrets().Redact(s.Summary), Keys: s.Keys, Missing: s.Missing, KeyURL: s.KeyURL,
		Switches: api.Switches{
			Pane:       d.registry.Chosen(seat, registry.ScopePane, s.Name),
			Project:    d.registry.Chosen(seat, registry.ScopeProject, s.Name),
			Everywhere: d.registry.Chosen(seat, registry.ScopeEverywhere, s.Name),
		},
	}
	for _, tool := range status.Tools {
		_, off := slices.BinarySearch(s.OffTools, tool.Name)
		described.ToolList = append(described.ToolList, api.ServerTool{Name: tool.Name, Description: tool.Description, Enabled: !off})
	}
	return described
}
