package panes

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"mullion/panes/agent"
	"mullion/panes/proc"
)

// chooseProfile settles the agent, and makes sure that its CLI is installed.
func (m *Manager) chooseProfile(ctx context.Context, req *Request) (*agent.Profile, error) {
	if req.Agent == "" && req.Opener != nil && !req.Opener.Plain {
		req.Agent = req.Opener.Agent
	}
	if req.Agent == "" {
		all, broken := m.config.Profiles.All()
		for _, profile := range all {
			if env, err := Reach(ctx, profile, req.Env, req.Dir); err == nil && !profile.Plain() {
				req.Env = env
				return profile, nil
			}
		}
		return nil, errors.Join(errors.New("no agent CLI is installed; `mullion doctor` says how to get one, and the agent `shell` is a plain terminal"), broken)
	}
	profile, err := m.config.Profiles.Get(req.Agent)
	if err == nil && !profile.Plain() {
		req.Env, err = Reach(ctx, profile, req.Env, req.Dir)
	}
	return profile, err
}

// Reach returns an environment in which a profile's CLI is found: env itself or, since an editor
// started from the desktop has a bare PATH, env with the login shell's PATH added.
func Reach(ctx context.Context, profile *agent.Profile, env []string, dir string) ([]string, error) {
	if _, err := profile.Locate(env, dir); err == nil {
		return env, nil
	}
	login, err := proc.LoginEnv(ctx)
	if err != nil {
		return nil, err
	}
	env = setEnv(env, "PATH="+strings.TrimPrefix(proc.Getenv(env, "PATH")+":"+proc.Getenv(login, "PATH"), ":"))
	_, err = profile.Locate(env, dir)
	return env, err
}

// command works out how to start the pane's agent, resuming its conversation if it has one.
func (p *Pane) command(ctx context.Context, profile *agent.Profile) (agent.Command, error) {
	if err := os.MkdirAll(p.scratch(), 0o700); err != nil {
		return agent.Command{}, err
	}
	p.mu.Lock()
	session := p.record.Session
	p.mu.Unlock()
	return profile.Command(ctx, agent.Launch{
		Mullion: p.manager.config.Mullion, Dir: p.Dir, Env: p.processEnv(), Scratch: p.scratch(),
		Session: session, Mode: p.Mode, Args: p.Args,
	})
}

func (p *Pane) checkDir() error {
	if _, err := os.Stat(p.Dir); err != nil {
		return fmt.Errorf("%s cannot start, because its folder is gone (%w); bring the folder back, or close the pane", p, err)
	}
	return nil
}

func (p *Pane) processEnv() []string {
	return setEnv(p.Env(), p.manager.config.Identity(p.ID)...)
}

// cleanEnv drops what describes the opener's own terminal or process, and would mislead a program in a pane.
func cleanEnv(env []string) []string {
	return proc.Without(env,
		"TERM_PROGRAM", "TERM_PROGRAM_VERSION", "OLDPWD", "_",
		"ELECTRON_RUN_AS_NODE", "VSCODE_ESM_ENTRYPOINT", "VSCODE_HANDLES_UNCAUGHT_ERRORS", "VSCODE_NLS_CONFIG")
}

func setEnv(env []string, settings ...string) []string {
	names := make([]string, len(settings))
	for i, setting := range settings {
		names[i], _, _ = strings.Cut(setting, "=")
	}
	return append(proc.Without(env, names...), settings...)
}
