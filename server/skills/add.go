package skills

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mullion/panes/git"
)

// Limits on what is added.
const (
	maxDepth = 5 // folders between a source's top and a skill
	maxFiles = 5000
	maxBytes = 100 << 20
)

// An Addition asks for the skills in a folder or a git repository.
type Addition struct {
	// Source is a folder or a git URL. A URL may end in #FOLDER, or be that of a folder's page on GitHub or GitLab.
	Source string
	// Name picks one of several skills. Without it, all are added.
	Name    string
	Scope   Scope
	Replace bool
	// Dir is where a relative Source starts, and Env is for git.
	Dir string
	Env []string
}

// Add copies skills onto the shelf. Nothing in them is run. If any of them cannot be added, none is.
func (s Shelf) Add(ctx context.Context, add Addition) ([]Skill, error) {
	folder, err := s.folder(add.Scope)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	// Beside its destination, a finished copy moves there in one step.
	stage, err := os.MkdirTemp(folder, ".adding")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(stage)

	top, within, err := add.fetch(ctx, filepath.Join(stage, "source"))
	if err != nil {
		return nil, err
	}
	found, err := add.choose(top, within)
	if err != nil {
		return nil, err
	}
	for _, skill := range found {
		if taken(folder, add.Scope, skill.Name) != "" && !add.Replace {
			return nil, fmt.Errorf("there is already a %s skill named %s: remove it first, or replace it", add.Scope, skill.Name)
		}
		if err := copySkill(top, skill.Dir, filepath.Join(stage, "new", skill.Name)); err != nil {
			return nil, fmt.Errorf("skill %s: %w", skill.Name, err)
		}
	}
	for i, skill := range found {
		if old := taken(folder, add.Scope, skill.Name); old != "" {
			if err := os.Rename(old, filepath.Join(stage, "old-"+skill.Name)); err != nil {
				return nil, err
			}
		}
		found[i].Dir = filepath.Join(folder, skill.Name)
		if err := os.Rename(filepath.Join(stage, "new", skill.Name), found[i].Dir); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// fetch returns the source's top folder, and the folder within it to look in.
func (add Addition) fetch(ctx context.Context, scratch string) (top, within string, err error) {
	source := strings.TrimSpace(add.Source)
	if source == "" {
		return "", "", errors.New("name the folder or the git URL to add a skill from")
	}
	local := source
	if !filepath.IsAbs(local) {
		local = filepath.Join(add.Dir, local)
	}
	if info, err := os.Stat(local); err == nil && !strings.HasSuffix(local, ".git") {
		if !info.IsDir() && info.Name() == Manifest {
			local = filepath.Dir(local)
		}
		top, err = filepath.EvalSymlinks(local)
		return top, ".", err
	} else if err == nil {
		source = local
	} else if !strings.Contains(source, ":") {
		return "", "", fmt.Errorf("there is no folder %s; a git URL starts with https://, ssh:// or file://, or is like git@host:path", local)
	}
	url, ref, within := splitURL(source)
	// Named after the repository, the clone gives that name to a skill that states none.
	top = filepath.Join(scratch, strings.TrimSuffix(filepath.Base(filepath.Clean("/"+url)), ".git"))
	if err := git.Clone(ctx, url, ref, top, add.Env); err != nil {
		return "", "", err
	}
	top, err = filepath.EvalSymlinks(top)
	return top, within, err
}

func splitURL(source string) (url, ref, within string) {
	url, within, _ = strings.Cut(source, "#")
	if parts := strings.Split(url, "/"); strings.HasPrefix(url, "http") && len(parts) > 5 {
		// scheme, "", host, owner, repository, then GitHub's tree/REF/FOLDER or GitLab's -/tree/REF/FOLDER
		if i := 5 + slices.IndexFunc(parts[5:], func(p string) bool { return p == "tree" || p == "blob" }); i >= 5 && i+1 < len(parts) {
			url, ref, within = strings.TrimSuffix(strings.Join(parts[:i], "/"), "/-"), parts[i+1], strings.Join(parts[i+2:], "/")
		}
	}
	return url, ref, filepath.Clean(strings.Trim(strings.TrimSuffix(within, Manifest), "/"))
}

// choose finds the skills that were asked for, all of them usable.
func (add Addition) choose(top, within string) ([]Skill, error) {
	var found []Skill
	var others []string
	err := fs.WalkDir(os.DirFS(top), within, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		if entry.Name() == ".git" || entry.Name() == "node_modules" || strings.HasPrefix(entry.Name(), ".adding") && path != "." ||
			strings.Count(strings.TrimPrefix(path, within), "/") > maxDepth {
			return fs.SkipDir
		}
		skill, ok := load(filepath.Join(top, path), add.Scope)
		switch {
		case !ok:
			return nil
		case skill.Name != cmp.Or(add.Name, skill.Name):
			others = append(others, skill.Name)
		case skill.Problem != "":
			return errors.New(strings.ReplaceAll(skill.Problem, top+"/", ""))
		case !slices.ContainsFunc(found, func(s Skill) bool { return s.Name == skill.Name }): // repos keep a copy for each agent
			found = append(found, skill)
		}
		return fs.SkipDir
	})
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", add.Source, err)
	case len(found) > 0:
		return found, nil
	case len(others) > 0:
		return nil, fmt.Errorf("%s has no skill named %s; it has %s", add.Source, add.Name, strings.Join(others, ", "))
	default:
		return nil, fmt.Errorf("%s holds no %s, so it is not a skill", add.Source, Manifest)
	}
}

// copySkill copies dir, which lies under top. A link becomes the file that it names, which must lie under top too.
func copySkill(top, dir, to string) error {
	root, err := os.OpenRoot(top)
	if err != nil {
		return err
	}
	defer root.Close()
	start, err := filepath.Rel(top, dir)
	if err != nil {
		return err
	}
	files, size := 0, int64(0)
	return fs.WalkDir(root.FS(), start, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == ".git" && entry.IsDir():
			return fs.SkipDir
		case entry.Name() == ".git", entry.IsDir():
			return nil
		}
		info, err := root.Stat(path)
		if err != nil || !info.Mode().IsRegular() {
			return fmt.Errorf("%s is neither a file nor a relative link to one inside the source; replace it with a file", path)
		}
		if files, size = files+1, size+info.Size(); files > maxFiles || size > maxBytes {
			return fmt.Errorf("it has more than %d files or %d MiB; move it to a folder of its own", maxFiles, maxBytes>>20)
		}
		data, err := root.ReadFile(path)
		if err != nil {
			return err
		}
		target := filepath.Join(to, strings.TrimPrefix(path, start+"/"))
		if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
			return err
		}
		return os.WriteFile(target, data, info.Mode().Perm()|0o600)
	})
}
