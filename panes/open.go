package panes

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"

	"mullion/panes/agent"
	"mullion/panes/git"
	"mullion/panes/guard"
	"mullion/panes/mail"
)

// maxPanes bounds a workspace, whoever opens them.
const maxPanes = 256

// A Wish is what the user or an agent asks for in a new pane. All of it is optional.
type Wish struct {
	// Agent defaults to the opener's, or to the first that is installed.
	Agent string `json:"agent,omitzero"`
	Name  string `json:"name,omitzero"`
	// Branch gets a worktree of its own. Several panes opened at once share it.
	Branch string `json:"branch,omitzero"`
	// Repo is the name or path of one of the workspace's folders.
	Repo string `json:"repo,omitzero"`
	// Task is sent as the first message.
	Task  string `json:"task,omitzero"`
	Count int    `json:"count,omitzero"`
	// Mode is one of the agent's permission modes.
	Mode string `json:"mode,omitzero"`
	// Args go to the agent's CLI. For a plain terminal they are the command to run.
	Args []string `json:"args,omitzero"`
}

// A Request is a Wish, with who makes it and where.
type Request struct {
	Wish
	Workspace string
	// Dir is where the pane works, or the checkout that its branch starts from. It stands in for Repo.
	Dir string
	// Opener is nil for the user. An agent's pane passes on its own environment instead of Env.
	Opener *Pane
	Env    []string
	Light  bool
	// MaxHelpers caps the workspace's running panes that agents opened.
	MaxHelpers int
	// SetUp gives a project's command for new worktrees, if it has one.
	SetUp func(project string) (string, error)
}

// Open opens the panes of a request, all or none. It returns once their processes have started or,
// in a new worktree, once the set-up command has.
func (m *Manager) Open(ctx context.Context, req Request) ([]*Pane, error) {
	req.Name, req.Count = strings.TrimSpace(req.Name), cmp.Or(req.Count, 1)
	if req.Opener != nil {
		req.Env, req.Light = req.Opener.Env(), req.Opener.light
	}
	req.Env = cleanEnv(req.Env)
	profile, err := m.chooseProfile(ctx, &req)
	if err != nil {
		return nil, err
	}
	if err := m.check(&req, profile); err != nil {
		return nil, err
	}
	opened, setUp, err := m.place(ctx, req, profile)
	if err == nil {
		err = m.startAll(ctx, req, opened, setUp)
	}
	if err != nil {
		for _, pane := range opened {
			_, _ = pane.discard(context.WithoutCancel(ctx))
		}
		return nil, err
	}
	return opened, nil
}

// check refuses a bad request before anything is made for it, and settles its mode.
func (m *Manager) check(req *Request, profile *agent.Profile) (err error) {
	switch {
	case req.Count < 1:
		return fmt.Errorf("count must be at least 1, not %d", req.Count)
	case req.Opener != nil && len(req.Args) > 0:
		return errors.New("an agent cannot pass arguments or a command to a new pane; ask the user")
	case profile.Plain() && req.Task != "":
		return errors.New("a plain terminal takes no task, because it is never messaged; choose an agent")
	}
	if req.Name != "" {
		if err := checkName(req.Name); err != nil {
			return err
		}
	}
	if req.Task != "" {
		if err := mail.Check(req.Task); err != nil {
			return err
		}
	}
	if err := checkRoom(*req, m.In(req.Workspace)); err != nil {
		return err
	}
	if req.Opener != nil && !profile.Plain() {
		req.Mode, err = modeWithin(req.Opener.rank(), *req, profile)
	}
	return err
}

// modeWithin keeps an agent from getting, through a helper, what it may not do itself.
func modeWithin(limit agent.Rank, req Request, profile *agent.Profile) (string, error) {
	if req.Mode == "" {
		return profile.ModeWithin(limit, agent.Launch{Dir: req.Dir, Env: req.Env})
	}
	for _, mode := range profile.Modes() {
		if mode.ID == req.Mode && mode.Rank.Exceeds(limit) {
			return "", fmt.Errorf("the mode %s allows more than your own, which is ranked %s; leave the mode out, or ask the user", mode.ID, limit)
		}
	}
	return req.Mode, nil // one that does not exist fails to launch
}

func checkRoom(req Request, neighbours []*Pane) error {
	if req.Count > maxPanes-len(neighbours) {
		return fmt.Errorf("a workspace holds at most %d panes, and this one has %d; close some first", maxPanes, len(neighbours))
	}
	helpers := 0
	for _, pane := range neighbours {
		if pane.Opener != "" {
			helpers++
		}
	}
	if req.Opener != nil && helpers+req.Count > req.MaxHelpers {
		return fmt.Errorf("agents may have %d panes open in a workspace, and have %d; close helpers that are done, or ask the user to raise maxAgentPanes",
			req.MaxHelpers, helpers)
	}
	_, err := freeName(neighbours, req.Name, 1, req.Count > 1)
	return err
}

// place finds or makes the checkout, and puts the panes in it.
func (m *Manager) place(ctx context.Context, req Request, profile *agent.Profile) (opened []*Pane, setUp *setUp, err error) {
	m.worktrees.RLock()
	defer m.worktrees.RUnlock()
	origin := Origin{
		Workspace: req.Workspace, Agent: profile.ID, AgentName: profile.Name, Plain: profile.Plain(),
		Dir: req.Dir, Mode: req.Mode, Args: req.Args,
	}
	if req.Opener != nil {
		origin.Opener, origin.OpenerName = req.Opener.ID, req.Opener.Name()
	}
	if origin.Place, err = git.Locate(ctx, req.Dir); err != nil {
		return nil, nil, err
	}
	if req.Branch != "" {
		command, err := req.SetUp(origin.Place.Project)
		if err != nil {
			return nil, nil, err
		}
		added, err := git.AddWorktree(ctx, git.Request{
			From: origin.Place, Branch: req.Branch, Under: filepath.Join(m.config.Dir, "worktrees"), Env: req.Env,
		})
		if err != nil {
			return nil, nil, err
		}
		origin.Dir, origin.Place = added.Root, added.Place
		if added.Created && command != "" {
			setUp = newSetUp(command, added)
		} else if added.Created {
			if err := added.Settle(ctx); err != nil {
				return nil, nil, err
			}
		}
	}
	opened, err = m.enrol(req, origin)
	return opened, setUp, err
}

// enrol numbers, names and stores the new panes. After an error, the caller discards those returned.
func (m *Manager) enrol(req Request, origin Origin) (opened []*Pane, err error) {
	m.naming.Lock()
	defer m.naming.Unlock()
	if err := checkRoom(req, m.In(req.Workspace)); err != nil {
		return nil, err
	}
	for range req.Count {
		record := Record{Origin: origin, Task: headline(req.Task), TaskIsPrompt: req.Task != ""}
		record.ID, record.Number = "p-"+strings.ToLower(rand.Text()[:12]), m.nextNumber(req.Workspace)
		if record.Name, err = freeName(m.In(req.Workspace), req.Name, record.Number, req.Count > 1); err != nil {
			return opened, err
		}
		if err := m.config.Records.Put(record.ID, record); err != nil {
			return opened, err
		}
		pane := m.newPane(record, req.Env, req.Light)
		pane.awaitStart()
		opened = append(opened, pane)
		m.mu.Lock()
		m.panes[pane.ID] = pane
		m.mu.Unlock()
	}
	return opened, nil
}

// nextNumber starts again only in an empty workspace: an agent that remembers "pane 2" must not reach its successor.
func (m *Manager) nextNumber(workspace string) int {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.in(workspace)) == 0 {
		m.numbered[workspace] = 0
	}
	m.numbered[workspace]++
	return m.numbered[workspace]
}

func (m *Manager) startAll(ctx context.Context, req Request, opened []*Pane, setUp *setUp) error {
	var starting errgroup.Group
	for _, pane := range opened {
		starting.Go(func() error { return guard.Try(func() error { return pane.begin(ctx, req, setUp) }) })
	}
	return starting.Wait()
}

// begin starts a new pane, and hands it its first task.
func (p *Pane) begin(ctx context.Context, req Request, setUp *setUp) error {
	if err := p.manager.config.Observer.Opening(p, req.Opener); err != nil {
		return err
	}
	if err := p.start(setUp); err != nil || req.Task == "" {
		return err
	}
	if receipt := p.box.Send(ctx, mail.Post{From: req.Opener.Party(), Text: req.Task, FirstTask: true}); receipt.Status == mail.Refused {
		return fmt.Errorf("the first task was refused: %s", receipt.Reason)
	}
	return nil
}
