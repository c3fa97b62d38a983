package panes

import (
	"context"
	"fmt"
	"slices"

	"mullion/panes/agent"
)

// Await waits until the pane is in one of some states. It fails when the pane exits or closes instead.
// The idle moment in which a waiting message is typed does not count: the agent's work is yet to come.
func (p *Pane) Await(ctx context.Context, states ...agent.State) error {
	for {
		now := p.glance()
		switch {
		case slices.Contains(states, now.state) && !now.beingMessaged:
			return nil
		case now.state == agent.Exited:
			return fmt.Errorf("%s has exited; read it to see why, or restart it", p)
		}
		select {
		case <-now.paneChanged:
		case <-now.mailChanged:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// A moment is a pane's state, with the channels that close when it is out of date.
type moment struct {
	state                    agent.State
	beingMessaged            bool
	paneChanged, mailChanged <-chan struct{}
}

func (p *Pane) glance() moment {
	p.assessing.Lock() // so that the mailbox has heard of the same verdict
	defer p.assessing.Unlock()
	p.mu.Lock()
	now := moment{state: p.verdict().State, paneChanged: p.changed}
	ready := now.state == agent.Idle && !p.run.needsSetup()
	p.mu.Unlock()
	if ready {
		now.beingMessaged, now.mailChanged = p.box.Imminent()
	}
	return now
}
