package skills

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"mullion/server/config"
)

// Manifest is the file that makes a folder a skill.
const Manifest = "SKILL.md"

// The first two limits are the Agent Skills format's.
const (
	maxName        = 64
	maxDescription = 1024
	maxFrontMatter = 64 << 10
	maxListedFiles = 50
)

// A Skill is a folder of instructions.
type Skill struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Scope       Scope  `json:"scope"`
	// Dir is the skill's folder. A bundled skill has none.
	Dir string `json:"dir,omitzero"`
	// Problem says why the skill cannot be used, and how to fix it.
	Problem string `json:"problem,omitzero"`
	// HiddenBy is the scope of another skill of this name that agents get instead.
	HiddenBy Scope `json:"hiddenBy,omitzero"`
	// Body is the instructions: SKILL.md without its front matter.
	Body string `json:"-"`
}

// load reads the skill in dir, if there is one. A broken one keeps its folder's name and has a Problem.
func load(dir string, scope Scope) (skill Skill, found bool) {
	path := filepath.Join(dir, Manifest)
	if _, err := os.Lstat(path); err != nil {
		return Skill{}, false
	}
	skill = Skill{Name: filepath.Base(dir), Scope: scope, Dir: dir}
	text, err := config.Read(path)
	if err == nil {
		err = skill.parse(path, text)
	}
	if err != nil {
		skill.Problem = err.Error()
	}
	return skill, true
}

func (s *Skill) parse(path string, text []byte) error {
	if err := config.CheckText(path, text); err != nil {
		return err
	}
	front, body, err := cutFrontMatter(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)))
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	fields, err := decodeFrontMatter(front)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	name, description := cmp.Or(strings.TrimSpace(fields.Name), s.Name), strings.Join(strings.Fields(fields.Description), " ")
	if err := checkName(name); err != nil {
		return fmt.Errorf("%s: line %d: %w", path, lineOf(front, "name:"), err)
	}
	s.Name = name
	switch {
	case description == "":
		return fmt.Errorf("%s: line %d: the front matter needs a description, which says when to use the skill", path, lineOf(front, "description:"))
	case utf8.RuneCountInString(description) > maxDescription:
		return fmt.Errorf("%s: line %d: the description is longer than %d characters; move the detail below the front matter", path, lineOf(front, "description:"), maxDescription)
	}
	s.Description, s.Body = description, strings.TrimSpace(body)
	return nil
}

// cutFrontMatter returns the front matter with as many lines above it as the file has, so that errors name the right one.
func cutFrontMatter(text string) (front, body string, err error) {
	lines := strings.SplitAfter(text, "\n")
	isFence := func(line string) bool { return strings.TrimRight(line, " \t\n") == "---" }
	start := slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) != "" })
	if start < 0 || !isFence(lines[start]) {
		return "", "", errors.New("line 1: the file must start with front matter: a line ---, then name: and description:, then a line ---")
	}
	size := slices.IndexFunc(lines[start+1:], isFence)
	if size < 0 {
		return "", "", fmt.Errorf("line %d: the front matter that starts here needs a line --- to end it", start+1)
	}
	front = strings.Repeat("\n", start+1) + strings.Join(lines[start+1:][:size], "")
	if len(front) > maxFrontMatter {
		return "", "", fmt.Errorf("line %d: the front matter is larger than %d KiB", start+1, maxFrontMatter>>10)
	}
	return front, strings.Join(lines[start+size+2:], ""), nil
}

type frontMatter struct{ Name, Description string }

func decodeFrontMatter(front string) (fields frontMatter, err error) {
	front = strings.ReplaceAll(front, "\u00a0", " ") // text pasted from a web page has these, unseen
	if err = yaml.Unmarshal([]byte(front), &fields); err == nil {
		return fields, nil
	}
	// The library often names the line where the block starts. The fault is on the first that causes it.
	lines := strings.SplitAfter(front, "\n")
	line := sort.Search(len(lines), func(n int) bool {
		early := yaml.Unmarshal([]byte(strings.Join(lines[:n], "")), new(frontMatter))
		return early != nil && early.Error() == err.Error()
	})
	cause := err.Error()[strings.LastIndex(err.Error(), ": ")+2:]
	return fields, fmt.Errorf("line %d: %s (the front matter is YAML: put quotes around all of a value that has a colon, a quote or a bracket)", line, cause)
}

func lineOf(front, key string) int {
	return config.Line([]byte(front), strings.Index(front, "\n"+key)+1)
}

func checkName(name string) error {
	words := strings.Split(name, "-")
	if len(name) > maxName || slices.Contains(words, "") || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-") != "" {
		return fmt.Errorf("%.80q cannot name a skill: use up to %d lower-case letters, digits and single hyphens, as in code-review", name, maxName)
	}
	return nil
}

// Files lists the skill's other files, and says whether there are more than it lists.
func (s Skill) Files() (paths []string, more bool) {
	if s.Dir == "" {
		return nil, false
	}
	_ = fs.WalkDir(os.DirFS(s.Dir), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil, path == ".", path == Manifest:
		case skipped(entry.Name()) && entry.IsDir():
			return fs.SkipDir
		case skipped(entry.Name()), entry.IsDir():
		case len(paths) == maxListedFiles:
			more = true
			return fs.SkipAll
		default:
			paths = append(paths, path)
		}
		return nil //nolint:nilerr // what cannot be read is left out
	})
	return paths, more
}

func skipped(name string) bool { return strings.HasPrefix(name, ".") || name == "node_modules" }

// ReadFile returns one of the skill's text files. No path or link leads out of the skill's folder.
func (s Skill) ReadFile(path string) (string, error) {
	if s.Dir == "" {
		return "", fmt.Errorf("skill %s has no other files", s.Name)
	}
	root, err := os.OpenRoot(s.Dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	if _, err := root.Stat(path); err != nil {
		return "", fmt.Errorf("skill %s has no file %q; reading the skill itself lists its files", s.Name, path)
	}
	text, err := config.Read(filepath.Join(s.Dir, path))
	if err != nil {
		return "", err
	}
	if config.CheckText(path, text) != nil {
		return "", fmt.Errorf("%s is not a text file; use it where it is, in %s", path, s.Dir)
	}
	return string(text), nil
}
