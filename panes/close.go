package panes

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"mullion/panes/agent"
	"mullion/panes/git"
)

// Close ends a pane for good. By is the agent that asks, or nil for the user, who must force it to
// close in the middle of work. The note, if any, says what became of the pane's worktree and
// of the user's messages to it.
func (p *Pane) Close(ctx context.Context, by *Pane, force bool) (note string, err error) {
	info := p.Info()
	switch {
	case info.State == agent.Exited:
	case by != nil && p.Opener == "":
		return "", fmt.Errorf("%s is running and the user opened it; ask the user to close it", p)
	case by != nil && info.Draft:
		return "", p.draftError("ask the user to close it")
	case by != nil || force:
	case info.State == agent.Busy || info.State == agent.Blocked:
		return "", fmt.Errorf("%s is %s; use --force to close it anyway", p, info.State)
	case info.Draft:
		return "", p.draftError("use --force to close it anyway")
	}
	var dropped string
	if p.box != nil && p.box.WaitsFromUser() {
		dropped = "A message from the user was still waiting for it, and was dropped. "
	}
	// A helper that closes itself loses its connection half-way.
	if note, err = p.discard(context.WithoutCancel(ctx)); err != nil {
		return "", err
	}
	return strings.TrimSpace(dropped + note), nil
}

func (p *Pane) discard(ctx context.Context) (note string, err error) {
	m := p.manager
	p.life.Lock()
	defer p.life.Unlock()
	if p.ctx.Err() != nil {
		return "", nil
	}
	p.halt()
	err = p.forget()
	p.rest(0)
	if err != nil {
		return "", err
	}
	if p.box != nil {
		p.box.Close() // only now, so that a pane which could not be closed keeps its mail
	}
	p.term.Close()
	m.config.Observer.Closed(p)
	if err := os.RemoveAll(p.scratch()); err != nil {
		return "", err
	}
	return m.releaseWorktree(ctx, p.Place.Root), nil
}

func (p *Pane) forget() error {
	m := p.manager
	p.saving.Lock()
	defer p.saving.Unlock()
	if err := m.config.Records.Delete(p.ID); err != nil {
		return err
	}
	p.cancel()
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.panes, p.ID)
	return nil
}

// releaseWorktree removes a worktree that its last pane has left, unless something in it would be lost.
func (m *Manager) releaseWorktree(ctx context.Context, root string) (note string) {
	m.worktrees.Lock()
	defer m.worktrees.Unlock()
	if slices.ContainsFunc(m.All(), func(p *Pane) bool { return p.Place.Root == root }) {
		return ""
	}
	because, err := git.RemoveWorktree(ctx, root, m.config.InEditor(root))
	if err != nil {
		because = "it could not be removed: " + err.Error()
	}
	if because == "" {
		return ""
	}
	return fmt.Sprintf("The worktree %s was kept, because %s.", root, because)
}

func (p *Pane) draftError(advice string) error {
	return fmt.Errorf("%s has unsent text in its input box; %s", p, advice)
}
