package server

import (
	"context"
	"fmt"
	"path/filepath"

	"mullion/server/api"
)

// serverChecks is the doctor's look at the files, the secrets and the servers. It starts none.
func (d *Daemon) serverChecks(ctx context.Context, c *caller) []api.Check {
	secrets := api.Check{Name: "secrets", Status: api.CheckOK, Detail: "encrypted under a key in the system keyring"}
	d.registry.RetrySecrets()
	switch exists, encrypted, err := d.registry.Secrets().Protection(); {
	case err != nil:
		secrets.Status, secrets.Detail = api.CheckFailed, err.Error()
	case !exists:
		secrets.Detail = "none are stored"
	case !encrypted:
		secrets.Status, secrets.Detail = api.CheckMissing, "no keyring answered, so only the file's mode (0600) protects them"
		secrets.Fix = "run a Secret Service such as GNOME Keyring; after Mullion restarts, the next key that you save encrypts the file"
	}
	checks := []api.Check{secrets}

	list, err := d.listServers(ctx, c, api.ServerPlace{})
	if err != nil {
		return append(checks, api.Check{Name: "servers", Status: api.CheckFailed, Detail: err.Error()})
	}
	for _, found := range list.Diagnostics {
		check := api.Check{Name: filepath.Base(found.File), Status: api.CheckMissing, Detail: found.String(), Fix: "edit " + found.File}
		if found.Line == 0 {
			check.Status = api.CheckFailed
		}
		checks = append(checks, check)
	}
	for _, s := range list.Servers {
		check := api.Check{Name: "server " + s.Name, Status: api.CheckOK, Detail: string(s.Status)}
		if next := map[api.ServerStatus]string{api.ServerErrored: "logs", api.ServerNeedsAuth: "login", api.ServerUntrusted: "trust"}[s.Status]; next != "" {
			check.Status, check.Fix = api.CheckMissing, fmt.Sprintf("mullion server %s %s", next, s.Name)
		}
		if s.Status == api.ServerErrored {
			check.Status, check.Detail = api.CheckFailed, s.Error
		}
		checks = append(checks, check)
	}
	return checks
}
