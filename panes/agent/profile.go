package agent

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// A Profile describes one agent CLI. docs/agents.md explains its file format.
type Profile struct {
	ID      string `json:"-"`
	Extends string `json:"extends"` // the built-in profile that a new one starts from
	Name    string `json:"name"`
	Install string `json:"install"` // the command that installs the CLI
	Tried   string `json:"tried"`   // the version that the profile was checked against
	// Relists says that the CLI notices changes to an MCP server's tool list.
	Relists bool `json:"relists"`

	Start       startRules      `json:"start"`
	Permissions permissionRules `json:"permissions"`
	Hooks       hookRules       `json:"hooks"`
	Status      statusRules     `json:"status"`
	Screen      screenRules     `json:"screen"`
	Input       inputRules      `json:"input"`
	// Setups maps the CLI's own files to the one-time entries that they need.
	Setups map[string]jsontext.Value `json:"setup"`

	files Files
}

// Plain reports whether p is the plain terminal, which has no activity and takes no messages.
func (p *Profile) Plain() bool { return p.ID == "shell" }

// check finds what would otherwise fail later, far from the file that caused it.
func (p *Profile) check() error {
	switch {
	case p.Name == "":
		return errors.New(`"name" is missing`)
	case len(p.Start.Command) == 0:
		return errors.New(`"start.command" is missing`)
	case p.Start.Step != "" && stepNamed(p.Start.Step) == nil:
		return fmt.Errorf(`"start.step" is %q, which is not a step that Mullion has`, p.Start.Step)
	}
	return errors.Join(p.Permissions.check(), p.Hooks.check(), p.Status.check(), p.Screen.check())
}

// A pattern is a regular expression in a profile. One that was left out matches nothing.
type pattern struct{ re *regexp.Regexp }

func (p *pattern) UnmarshalText(text []byte) (err error) {
	p.re, err = regexp.Compile(string(text))
	return err
}

func (p pattern) given() bool { return p.re != nil }

func (p pattern) matches(text string) bool { return p.given() && p.re.MatchString(text) }

// find returns the bounds of the first match in text.
func (p pattern) find(text string) (start, end int, found bool) {
	if !p.given() {
		return 0, 0, false
	}
	if at := p.re.FindStringIndex(text); at != nil {
		return at[0], at[1], true
	}
	return 0, 0, false
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
