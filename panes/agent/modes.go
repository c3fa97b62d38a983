package agent

import (
	"fmt"
	"slices"
	"strings"
)

// Rank is how much an agent may do without asking the user.
type Rank string

// The ranks, strictest first.
const (
	RankAsks       Rank = "asks"       // it asks before it changes anything
	RankSandboxed  Rank = "sandboxed"  // it changes its workspace freely, and asks for more
	RankUnattended Rank = "unattended" // it may do anything without asking
)

func (r Rank) level() int { return slices.Index([]Rank{RankAsks, RankSandboxed, RankUnattended}, r) }

// Exceeds reports whether r allows more than limit does.
func (r Rank) Exceeds(limit Rank) bool { return r.level() > limit.level() }

// A Mode is a permission mode that a pane can start in.
type Mode struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Rank Rank   `json:"rank"`
}

type modeRule struct {
	Mode `json:",inline"`
	Args []string          `json:"args"`
	Env  map[string]string `json:"env"`
	// Flags and Settings recognise the mode in the user's arguments and in the CLI's settings.
	Flags    pattern            `json:"flags"`
	Settings map[string]pattern `json:"settings"`
	// Reported recognises its name in the payload of a hook.
	Reported pattern `json:"reported"`
}

// imposed reports whether asking for the mode overrides the CLI's settings.
func (m modeRule) imposed() bool { return len(m.Args) > 0 || len(m.Env) > 0 }

type permissionRules struct {
	Modes   []modeRule `json:"modes"`   // strictest first
	Default string     `json:"default"` // the mode that the CLI picks when nothing says otherwise
	// Settings are the CLI's files that can change its default, those that win first.
	Settings []string `json:"settings"`
}

func (r permissionRules) check() error {
	previous := RankAsks
	for _, mode := range r.Modes {
		if mode.Rank.level() < 0 {
			return fmt.Errorf("mode %q has the rank %q: use asks, sandboxed or unattended", mode.ID, mode.Rank)
		}
		if previous.Exceeds(mode.Rank) {
			return fmt.Errorf("mode %q is out of order: list the strictest first", mode.ID)
		}
		previous = mode.Rank
	}
	if _, found := r.mode(r.Default); !found && len(r.Modes) > 0 {
		return fmt.Errorf(`"permissions.default" is %q, which is not one of the modes`, r.Default)
	}
	return nil
}

func (r permissionRules) mode(id string) (modeRule, bool) {
	return r.loosest(func(m modeRule) bool { return m.ID == id })
}

func (r permissionRules) loosest(fits func(modeRule) bool) (modeRule, bool) {
	for _, mode := range slices.Backward(r.Modes) {
		if fits(mode) {
			return mode, true
		}
	}
	return modeRule{}, false
}

// Modes returns the CLI's permission modes, strictest first.
func (p *Profile) Modes() []Mode {
	modes := make([]Mode, len(p.Permissions.Modes))
	for i, rule := range p.Permissions.Modes {
		modes[i] = rule.Mode
	}
	return modes
}

// ModeWithin returns the mode for a pane that an agent of the given rank opens: the CLI's default
// if that is strict enough, or else the loosest mode that is. Under a limit the mode is always
// named, so that a setting which Mullion cannot see does not loosen it.
func (p *Profile) ModeWithin(limit Rank, l Launch) (string, error) {
	if limit == RankUnattended || p.Plain() {
		return "", nil
	}
	if mode := p.modeOf(l); !mode.Rank.Exceeds(limit) {
		return mode.ID, nil
	}
	if mode, found := p.Permissions.loosest(func(m modeRule) bool { return m.imposed() && !m.Rank.Exceeds(limit) }); found {
		return mode.ID, nil
	}
	return "", fmt.Errorf("%s has no mode as strict as its opener's (%s): open another agent, or ask the user to open this one", p.Name, limit)
}

func (p *Profile) chosenMode(l Launch) (modeRule, error) {
	mode, found := p.Permissions.mode(l.Mode)
	if actual := p.modeOf(l); found && actual.Rank.Exceeds(mode.Rank) {
		return mode, fmt.Errorf("%s cannot start in mode %q, because its arguments or its own settings choose %q: change those first", p.Name, l.Mode, actual.ID)
	}
	if found || l.Mode == "" {
		return mode, nil
	}
	var choices []string
	for _, mode := range p.Modes() {
		choices = append(choices, mode.ID)
	}
	if choices == nil {
		return mode, fmt.Errorf("%s has no permission modes: leave the mode out", p.Name)
	}
	return mode, fmt.Errorf("%s has no mode %q: choose one of %s", p.Name, l.Mode, strings.Join(choices, ", "))
}

// modeOf returns the mode that the CLI will be in. Of a CLI without modes nothing is promised.
func (p *Profile) modeOf(l Launch) Mode {
	rules := p.Permissions
	args := strings.Join(l.Args, " ")
	if mode, found := rules.loosest(func(m modeRule) bool { return m.Flags.matches(args) }); found {
		return mode.Mode
	}
	if mode, found := rules.mode(l.Mode); found && mode.imposed() {
		return mode.Mode
	}
	for _, path := range p.variables(l).paths(rules.Settings) {
		settings := p.readSettings(path)
		if mode, found := rules.loosest(func(m modeRule) bool { return settings.matchesAny(m.Settings) }); found {
			return mode.Mode
		}
	}
	if mode, found := rules.mode(rules.Default); found {
		return mode.Mode
	}
	return Mode{Rank: RankUnattended}
}
