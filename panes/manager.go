// Package panes runs a pane's life: open, restart, close and restore.
//
// A [Pane] joins a terminal, the tracker that judges its agent's activity, and a mailbox. It outlives
// its process and, as a [Record], the daemon.
package panes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"mullion/panes/agent"
	"mullion/panes/guard"
	"mullion/panes/mail"
)

// A Store keeps records by pane id.
type Store interface {
	All() (map[string]Record, error)
	Put(id string, record Record) error
	Delete(id string) error
}

// An Observer follows the panes. It is called with no lock held that a Pane's getters need.
type Observer interface {
	// Opening comes before a new pane starts, and an error stops it. The opener is nil for the user.
	Opening(pane, opener *Pane) error
	// Started and Stopped bracket each process.
	Started(pane *Pane, profile *agent.Profile)
	Stopped(pane *Pane)
	// Changed follows any change in a pane's Info, and must not block.
	Changed(pane *Pane)
	Closed(pane *Pane)
	// Warn tells the user of a failure that no caller is waiting to hear of.
	Warn(pane *Pane, text string)
}

// Config is what a Manager needs from the daemon.
type Config struct {
	Records  Store
	Profiles *agent.Profiles
	Mail     *mail.Office
	Observer Observer
	// Mullion is the binary that hooks and bridges run.
	Mullion string
	// Dir holds the panes' scratch folders and worktrees.
	Dir string
	// Identity gives the variables by which a pane's processes find the daemon and name their pane.
	Identity func(id string) []string
	// InEditor reports whether a window has a checkout, or a folder inside it, open.
	InEditor func(root string) bool
}

// A Manager holds the panes of all workspaces.
type Manager struct {
	config Config

	naming sync.Mutex // held from choosing a number or a nickname until a pane has it
	// worktrees is read-locked from choosing a worktree until a pane holds it, and locked to remove one.
	worktrees sync.RWMutex

	mu       sync.Mutex
	panes    map[string]*Pane
	numbered map[string]int // by workspace, the last number given
	stopping bool
}

// NewManager restores the stored panes. They are exited until the user restarts them.
func NewManager(config Config) (*Manager, error) {
	records, err := config.Records.All()
	if err != nil {
		return nil, err
	}
	m := &Manager{config: config, panes: map[string]*Pane{}, numbered: map[string]int{}}
	for id, record := range records {
		pane := m.newPane(record, nil, false)
		pane.term.Print(record.LastWords + "\n" + exitedNotice("stopped", record.Number))
		m.panes[id] = pane
		m.numbered[record.Workspace] = max(m.numbered[record.Workspace], record.Number)
	}
	config.Mail.CloseUnclaimed()
	return m, nil
}

// Get returns the pane with an id, or nil.
func (m *Manager) Get(id string) *Pane {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.panes[id]
}

// All returns the panes of every workspace.
func (m *Manager) All() []*Pane {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.where(func(*Pane) bool { return true })
}

// In returns a workspace's panes, by number.
func (m *Manager) In(workspace string) []*Pane {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.in(workspace)
}

func (m *Manager) in(workspace string) []*Pane {
	return m.where(func(p *Pane) bool { return p.Workspace == workspace })
}

func (m *Manager) where(wanted func(*Pane) bool) []*Pane {
	var found []*Pane
	for _, pane := range m.panes {
		if wanted(pane) {
			found = append(found, pane)
		}
	}
	slices.SortFunc(found, func(a, b *Pane) int { return cmp.Compare(a.Number, b.Number) })
	return found
}

// Find looks in one workspace for a pane's number, nickname or id.
func (m *Manager) Find(workspace, ref string) (*Pane, error) {
	ref = strings.TrimSpace(ref)
	var known []string
	for _, pane := range m.In(workspace) {
		if ref == pane.ID || ref == strconv.Itoa(pane.Number) || strings.EqualFold(ref, pane.Name()) {
			return pane, nil
		}
		known = append(known, fmt.Sprintf("%d (%s)", pane.Number, pane.Name()))
	}
	if len(known) == 0 {
		return nil, fmt.Errorf("there is no pane %.50q: this workspace has no panes; open one first", ref)
	}
	return nil, fmt.Errorf("there is no pane %.50q in this workspace; use one of %s", ref, strings.Join(known, ", "))
}

// Running reports whether any pane has a process.
func (m *Manager) Running() bool { return slices.ContainsFunc(m.All(), (*Pane).Running) }

// StopAll ends the processes of some panes. The panes stay, to be restarted.
func StopAll(panes []*Pane) {
	var stopping sync.WaitGroup
	for _, pane := range panes {
		stopping.Go(func() { guard.Run(pane.Stop) })
	}
	stopping.Wait()
}

// Resume restarts those of some panes that ended with an earlier daemon. One failure holds up no other.
func Resume(ctx context.Context, panes []*Pane, env []string) error {
	failures := make([]error, len(panes))
	var resuming sync.WaitGroup
	for i, pane := range panes {
		if pane.Info().Interrupted {
			resuming.Go(func() { failures[i] = guard.Try(func() error { return pane.Restart(ctx, env, false) }) })
		}
	}
	resuming.Wait()
	return errors.Join(failures...)
}

// Shutdown ends every process, and lets no other start.
func (m *Manager) Shutdown() {
	m.mu.Lock()
	m.stopping = true
	m.mu.Unlock()
	all := m.All()
	StopAll(all)
	for _, pane := range all {
		pane.term.Close()
	}
}

func (m *Manager) isStopping() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.stopping
}
