package server

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"mullion/server/api"
	"mullion/server/gateway"
	"mullion/server/registry"
)

// logins are those that have begun and that nobody waits for yet, by URL.
type logins struct{ sync.Map }

type pendingLogin struct {
	*gateway.Login
	seat   registry.Seat
	server registry.Server
	cancel context.CancelFunc
}

func (d *Daemon) serveLogins() {
	forUser(d, api.ServerLogin, d.beginLogin)
	forUser(d, api.ServerLoginWait, func(ctx context.Context, _ *caller, params api.Login) (api.Server, error) {
		found, ok := d.servers.logins.LoadAndDelete(params.URL)
		if !ok {
			return api.Server{}, errors.New("that login has ended; start it again")
		}
		login := found.(pendingLogin)
		defer login.cancel()
		if err := login.Wait(ctx); err != nil {
			return api.Server{}, err
		}
		return d.describeStarted(login.seat, login.server, d.gateway.Validate(ctx, login.seat, login.server))
	})
	forUser(d, api.ServerLogout, onServer(func(_ context.Context, seat registry.Seat, s registry.Server) (api.Server, error) {
		if err := mustBeRemote(s); err != nil {
			return api.Server{}, err
		}
		return d.serverAfter(d.gateway.Logout(s), seat, s.Name, s.Scope)
	}))
}

func (d *Daemon) beginLogin(ctx context.Context, c *caller, ref api.ServerRef) (api.Login, error) {
	seat, s, err := c.findServer(ctx, ref)
	if err == nil {
		err = mustBeRemote(s)
	}
	if err != nil {
		return api.Login{}, err
	}
	// The callback outlives this request, but not the client that made it.
	lasting, cancel := context.WithCancel(c.conn.Context())
	defer context.AfterFunc(ctx, cancel)()
	login, err := d.gateway.Login(lasting, s)
	if err != nil {
		cancel()
		return api.Login{}, err
	}
	d.servers.logins.Store(login.URL, pendingLogin{login, seat, s, cancel})
	context.AfterFunc(lasting, func() { d.servers.logins.Delete(login.URL) })
	return api.Login{URL: login.URL}, nil
}

func mustBeRemote(s registry.Server) error {
	if err := unusable(s); err != nil || s.Definition.URL != "" {
		return err
	}
	return fmt.Errorf("%s runs on this machine and has no login; to change its keys, use `mullion server keys %[1]s`", s.Name)
}
