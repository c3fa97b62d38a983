package server

import (
	"context"

	"mullion/panes/proc"
	"mullion/server/registry"
	"mullion/server/registry/secrets"
)

func (d *Daemon) openRegistry() (err error) {
	d.registry, err = registry.Open(registry.Config{
		ConfigDir: d.dirs.Config, StateDir: d.dirs.State, DB: d.db, Keyring: secrets.SystemKeyring{},
		Environ: func() []string {
			env, _ := proc.LoginEnv(context.Background()) // fails only when its context ends
			return env
		},
	})
	if err == nil {
		d.onShutdown = append(d.onShutdown, func() { d.registry.Close() })
	}
	return err
}
