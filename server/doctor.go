package server

import (
	"context"
	"errors"
	"path/filepath"

	"mullion/panes"
	"mullion/panes/agent"
	"mullion/panes/proc"
	"mullion/server/api"
)

func (d *Daemon) serveDoctor() error {
	forUser(d, api.Doctor, func(ctx context.Context, c *caller, _ api.None) ([]api.Check, error) {
		_, err := d.settings.get()
		checks := []api.Check{
			{Name: "daemon", Status: api.CheckOK, Detail: "version " + api.Version + "; its log is " + d.dirs.Log()},
			checkOf("settings", d.settings.path, err, api.CheckFailed, "correct the file, or delete it to get the defaults"),
			checkProgram("mullion", c.environ(), "to use the command line, add "+filepath.Dir(d.dirs.Binary())+" to PATH"),
			checkProgram("git", c.environ(), "install git, for branch panes and git_overview"),
		}
		checks = append(checks, d.checkAgents(ctx, c.environ())...)
		for _, more := range d.onDoctor {
			checks = append(checks, more(ctx, c)...)
		}
		return checks, nil
	})
	return nil
}

// checkOf passes with a detail, unless there is an error.
func checkOf(name, detail string, err error, otherwise api.CheckStatus, fix string) api.Check {
	if err != nil {
		return api.Check{Name: name, Status: otherwise, Detail: err.Error(), Fix: fix}
	}
	return api.Check{Name: name, Status: api.CheckOK, Detail: detail}
}

func checkProgram(name string, env []string, fix string) api.Check {
	found, err := proc.LookPath(name, env, "/")
	return checkOf(name, found, err, api.CheckMissing, fix)
}

func (d *Daemon) checkAgents(ctx context.Context, env []string) (checks []api.Check) {
	profiles, err := d.profiles.All()
	if err != nil {
		checks = append(checks, checkOf("profiles", "", err, api.CheckFailed, "correct the file, or delete it to get the built-in profile"))
	}
	installed := false
	for _, profile := range profiles {
		if !profile.Plain() {
			path, err := locate(ctx, profile, env)
			installed = installed || err == nil
			checks = append(checks, checkOf(profile.ID, path, err, api.CheckMissing, profile.Install))
		}
	}
	if !installed {
		checks = append(checks, checkOf("agents", "", errors.New("no agent CLI is installed"), api.CheckFailed, "install one of the agents that are listed as missing"))
	}
	return checks
}

func locate(ctx context.Context, profile *agent.Profile, env []string) (string, error) {
	env, err := panes.Reach(ctx, profile, env, "/")
	if err != nil {
		return "", errors.New(profile.Name + " is not in PATH, nor in the login shell's")
	}
	return profile.Locate(env, "/")
}
