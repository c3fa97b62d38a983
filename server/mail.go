package server

import (
	"context"

	"mullion/panes"
	"mullion/panes/mail"
	"mullion/server/api"
	"mullion/server/rpc"
	"mullion/server/workspace"
)

func (d *Daemon) serveMail() error {
	forAnyone(d, api.PaneSend, onPane(func(ctx context.Context, c *caller, pane *panes.Pane, params api.SendParams) (api.Receipt, error) {
		return pane.Send(ctx, c.agent(), params.Text, params.Queue), nil
	}))
	forAnyone(d, api.MailList, inWorkspace(func(ws string, _ api.None) (api.Mail, error) { return d.mailOf(ws), nil }))
	forAnyone(d, api.MailGet, inWorkspace(func(ws string, ref api.MessageRef) (api.Message, error) { return d.mail.Get(ws, ref.ID) }))
	forUser(d, api.MailWithdraw, inWorkspace(func(ws string, ref api.MessageRef) (api.None, error) {
		return api.None{}, d.mail.Withdraw(ws, ref.ID)
	}))
	forUser(d, api.MailLift, inWorkspace(func(ws string, _ api.None) (api.None, error) {
		d.mail.LiftPauses(ws)
		return api.None{}, nil
	}))
	forUser(d, api.MailRelease, onPane(func(_ context.Context, _ *caller, pane *panes.Pane, _ api.PaneRef) (api.None, error) {
		err := pane.TakesMessages()
		if err == nil {
			pane.Mailbox().Release()
		}
		return api.None{}, err
	}))
	d.mail.Subscribe(func(change mail.Change) {
		if change.Pane != "" {
			d.panesChanged(change.Workspace)
		}
		for _, window := range d.workspaces.Get(change.Workspace).Windows() {
			d.showMail(window)
		}
	})
	d.onWindow = append(d.onWindow, d.showMail)
	d.tools.AddMail(d.panes)
	return nil
}

// inWorkspace gives a handler the id of the caller's workspace.
func inWorkspace[P, R any](handler func(workspace string, params P) (R, error)) func(context.Context, *caller, P) (R, error) {
	return func(ctx context.Context, c *caller, params P) (result R, err error) {
		ws, err := c.workspace(ctx)
		if err != nil {
			return result, err
		}
		return handler(ws.ID, params)
	}
}

func (d *Daemon) mailOf(workspaceID string) api.Mail {
	return api.Mail{Messages: d.mail.List(workspaceID), Pauses: d.mail.Pauses(workspaceID)}
}

func (d *Daemon) showMail(window *workspace.Window) {
	rpc.Refresh(window.Conn, api.MailChanged, func() api.Mail { return d.mailOf(window.Workspace().ID) })
}
