package upstream

import (
	"context"
	"errors"
	"fmt"

	"mullion/server/registry"
	"mullion/server/upstream/oauth"
)

func (p *Pool) account(name string, def registry.Definition) *oauth.Account {
	return p.accounts.For(name, def.URL)
}

// Login begins an OAuth login to a remote server.
func (p *Pool) Login(ctx context.Context, entry registry.Server) (*oauth.Login, error) {
	def := entry.Definition
	switch {
	case def.URL == "":
		return nil, fmt.Errorf("%s is a local program, and only remote servers have a login: give it its key with --env", entry.Name)
	case hasOwnKey(def):
		return nil, fmt.Errorf("%s has an Authorization header: remove that to log in instead", entry.Name)
	}
	client := oauth.Client{
		ID:           def.OAuth.ClientID,
		Secret:       def.OAuth.ClientSecret,
		Scopes:       def.OAuth.Scopes,
		CallbackPort: def.OAuth.CallbackPort,
	}
	if client.ID == "" {
		client.ID = def.OAuth.ClientMetadataURL
	}
	return p.account(entry.Name, def).Begin(ctx, client, func() error { return p.loginChanged(entry) })
}

// Logout forgets a remote server's login.
func (p *Pool) Logout(entry registry.Server) error {
	if entry.Definition.URL == "" {
		return fmt.Errorf("%s is a local program, and only remote servers have a login", entry.Name)
	}
	if err := p.account(entry.Name, entry.Definition).Logout(); err != nil {
		return err
	}
	return p.loginChanged(entry)
}

// loginChanged replaces the sessions and lists that belong to the previous login.
func (p *Pool) loginChanged(entry registry.Server) error {
	account := p.account(entry.Name, entry.Definition)
	p.update(func() {
		for _, def := range p.definitions {
			if def.URL != "" && p.account(def.name, def.Definition) == account {
				def.catalog = nil
				def.reset(errors.New("its login changed"))
				for _, s := range def.servers {
					_ = s.start() // for the panes that have it on; its status has any failure
				}
			}
		}
	})
	return p.cache.drop(entry.Name, nil)
}
