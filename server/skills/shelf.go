// Package skills reads, adds and removes skills in the Agent Skills format: folders with a SKILL.md.
//
// The folders are the only record, and are read on each use, so an edit counts as soon as it is saved.
package skills

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"mullion/server/config"
)

//go:embed learn-mcp/SKILL.md
var learnMCP string

// A Scope says who has a skill.
type Scope string

// Where two skills share a name, the one whose scope comes first here wins.
// A repository's own come last, so that a clone never replaces a skill that the user relies on.
const (
	ScopePane    Scope = "pane"
	ScopeProject Scope = "project"
	ScopeUser    Scope = "user"
	ScopeBundled Scope = "bundled"
	ScopeRepo    Scope = "repo"
)

// A Shelf is the folders that hold the skills of one pane or project. An empty one holds none.
type Shelf struct {
	Pane, Project, User, Repo string
}

// All lists the skills by name, hidden and broken ones included.
func (s Shelf) All() []Skill {
	bundled := Skill{Scope: ScopeBundled}
	if err := bundled.parse(Manifest, []byte(learnMCP)); err != nil {
		bundled.Problem = err.Error()
	}
	all := slices.Concat(scan(s.Pane, ScopePane), scan(s.Project, ScopeProject), scan(s.User, ScopeUser), []Skill{bundled}, scan(s.Repo, ScopeRepo))
	slices.SortStableFunc(all, func(a, b Skill) int { return strings.Compare(a.Name, b.Name) })
	for i := 1; i < len(all); i++ {
		if before := all[i-1]; before.Name == all[i].Name {
			all[i].HiddenBy = cmp.Or(before.HiddenBy, before.Scope)
		}
	}
	return all
}

// Visible lists the skill that wins each name. A broken one still wins: following another in its place would mislead.
func (s Shelf) Visible() []Skill {
	return slices.DeleteFunc(s.All(), func(skill Skill) bool { return skill.HiddenBy != "" })
}

// Get returns the skill that wins a name, if it can be used.
func (s Shelf) Get(name string) (Skill, error) {
	for _, skill := range s.Visible() {
		if !strings.EqualFold(skill.Name, strings.TrimSpace(name)) {
			continue
		}
		if skill.Problem != "" {
			return Skill{}, fmt.Errorf("skill %s cannot be used until the user fixes it: %s", skill.Name, skill.Problem)
		}
		return skill, nil
	}
	return Skill{}, fmt.Errorf("there is no skill named %.80q; the list of skills has their names", name)
}

// Create starts a skill for the user to fill in.
func (s Shelf) Create(scope Scope, name, description string) (Skill, error) {
	if err := checkName(name); err != nil {
		return Skill{}, err
	}
	folder, err := s.folder(scope)
	if err != nil {
		return Skill{}, err
	}
	skill := Skill{Name: name, Scope: scope, Dir: filepath.Join(folder, name)}
	if taken(folder, scope, name) != "" {
		return Skill{}, fmt.Errorf("there is already a %s skill named %s: edit it, or pick another name", scope, name)
	}
	front, err := yaml.Marshal(frontMatter{name, description})
	if err != nil {
		return Skill{}, err
	}
	text := fmt.Appendf(nil, "---\n%s---\n\n# %s\n\n", front, name)
	if err := skill.parse(Manifest, text); err != nil {
		return Skill{}, err
	}
	return skill, config.Write(filepath.Join(skill.Dir, Manifest), text)
}

// Remove deletes a skill's folder. If that is a link, only the link goes.
func (s Shelf) Remove(scope Scope, name string) error {
	folder, err := s.folder(scope)
	if err != nil {
		return err
	}
	for _, skill := range scan(folder, scope) {
		if skill.Name == name {
			return os.RemoveAll(skill.Dir)
		}
	}
	return fmt.Errorf("there is no %s skill named %q", scope, name)
}

// folder is where a scope's skills are written.
func (s Shelf) folder(scope Scope) (string, error) {
	folder, ok := map[Scope]string{ScopePane: s.Pane, ScopeProject: s.Project, ScopeUser: s.User}[scope]
	switch {
	case !ok:
		return "", fmt.Errorf("skills are added and removed at user, project or pane scope, not %q", scope)
	case folder == "":
		return "", fmt.Errorf("a skill of scope %s needs a %[1]s: name one", scope)
	}
	return folder, nil
}

// taken returns the folder that stands in the way of a new skill, or "".
func taken(folder string, scope Scope, name string) string {
	for _, skill := range scan(folder, scope) {
		if skill.Name == name {
			return skill.Dir
		}
	}
	if _, err := os.Lstat(filepath.Join(folder, name)); !errors.Is(err, fs.ErrNotExist) {
		return filepath.Join(folder, name)
	}
	return ""
}

func scan(folder string, scope Scope) []Skill {
	entries, _ := os.ReadDir(folder) // most scopes have no folder
	var found []Skill
	for _, entry := range entries {
		if skipped(entry.Name()) {
			continue
		}
		if skill, ok := load(filepath.Join(folder, entry.Name()), scope); ok {
			found = append(found, skill)
		}
	}
	return found
}
