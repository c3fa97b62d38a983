package server

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"mullion/panes"
	"mullion/panes/git"
	"mullion/panes/proc"
	"mullion/server/home"
	"mullion/server/registry"
	"mullion/server/workspace"
)

// A caller is who makes a request: a window, the user's command, or an agent's.
type caller struct {
	*session
	daemon *Daemon
	window *workspace.Window // nil for a command
	pane   *panes.Pane       // that a command runs in, if any
	cwd    string
	env    []string
}

// paneOf finds the pane that a process runs in, by its ancestry, its terminal and its environment.
// A process that changes the last cannot shed its agent's limits, nor take on another's rights.
func (d *Daemon) paneOf(pid int, env []string) (*panes.Pane, error) {
	var claimed *panes.Pane
	if id := proc.Getenv(env, home.PaneVar); id != "" {
		if claimed = d.panes.Get(id); claimed == nil {
			return nil, fmt.Errorf("%s is %.50q, which is not an open pane; if this is not running in a pane, unset it", home.PaneVar, id)
		}
	}
	ancestry, err := proc.Lineage(pid)
	if err != nil {
		return nil, fmt.Errorf("finding out who is calling: %w", err)
	}
	for _, pane := range d.panes.All() {
		switch leader := pane.Pid(); {
		case leader == 0 || pane == claimed || !ancestry.Within(leader):
		case claimed == nil:
			claimed = pane
		case !pane.Plain:
			return nil, fmt.Errorf("this command runs in %s but claims to be in another pane; leave %s as it was", pane, home.PaneVar)
		}
	}
	return claimed, nil
}

// agent is the pane whose rights the caller has, or nil for the user's. Only the user types in a plain terminal.
func (c *caller) agent() *panes.Pane {
	if c.pane == nil || c.pane.Plain {
		return nil
	}
	return c.pane
}

func (c *caller) mustBeUser() error {
	if agent := c.agent(); agent != nil {
		return fmt.Errorf("only the user may do this, and this command comes from the agent in %s; ask the user", agent)
	}
	return nil
}

func (c *caller) workspace(ctx context.Context) (*workspace.Workspace, error) {
	switch {
	case c.window != nil:
		return c.window.Workspace(), nil
	case c.pane != nil:
		return c.daemon.workspaces.Get(c.pane.Workspace), nil
	case c.cwd == "":
		return nil, errors.New("the current folder no longer exists; change to one in your project")
	}
	return c.daemon.workspaces.Holding(ctx, c.cwd)
}

// findPane looks in the caller's workspace. The user may name any pane by its id.
func (c *caller) findPane(ctx context.Context, ref string) (*panes.Pane, error) {
	if pane := c.daemon.panes.Get(ref); pane != nil && c.agent() == nil {
		return pane, nil
	}
	ws, err := c.workspace(ctx)
	if err != nil {
		return nil, err
	}
	return c.daemon.panes.Find(ws.ID, ref)
}

// dir is the folder of a repo, given by name or path, or, with no name, where the caller works.
func (c *caller) dir(ctx context.Context, repo string) (string, error) {
	if agent := c.agent(); agent != nil && repo == "" {
		return agent.Dir, nil
	}
	ws, err := c.workspace(ctx)
	switch {
	case err != nil:
		return "", err
	case repo == "" && c.cwd != "":
		return c.cwd, nil
	case c.cwd != "" && !filepath.IsAbs(repo) && (repo == "." || repo == ".." || strings.Contains(repo, "/")):
		repo = filepath.Join(c.cwd, repo)
	}
	return ws.Dir(ctx, repo)
}

// place is the checkout and project of dir.
func (c *caller) place(ctx context.Context, repo string) (git.Place, error) {
	dir, err := c.dir(ctx, repo)
	if err != nil {
		return git.Place{}, err
	}
	return git.Locate(ctx, dir)
}

// environ is for processes started on the caller's behalf.
func (c *caller) environ() []string {
	if agent := c.agent(); agent != nil {
		return agent.Env()
	}
	if c.window == nil {
		return c.env
	}
	env := []string{}
	for name, value := range c.window.Options().Env {
		env = append(env, name+"="+value)
	}
	return env
}

func seatOf(pane *panes.Pane) registry.Seat {
	return registry.Seat{Pane: pane.ID, Project: pane.Place.Project, Checkout: pane.Place.Root}
}
