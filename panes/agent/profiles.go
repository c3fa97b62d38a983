package agent

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
)

//go:embed profiles
var builtIn embed.FS

const profileExt = ".json"

// Files reads and edits files as people save them. Package config of the server supplies it.
type Files struct {
	Read   func(path string) ([]byte, error)
	Decode func(name string, data []byte, into any, options ...json.Options) error
	Set    func(data []byte, path []string, value any) ([]byte, error)
	Write  func(path string, data []byte) error
}

// Profiles is the built-in profiles together with the user's.
type Profiles struct {
	folder string
	files  Files
}

// NewProfiles returns the built-in profiles, extended by the files named ID.json in folder.
// Those are read at each use, so an edit applies to the next pane that starts.
func NewProfiles(folder string, files Files) *Profiles {
	return &Profiles{folder: folder, files: files}
}

// Get returns the profile of an agent. A user's file holds only what differs from the built-in profile
// that it overrides or extends: its objects merge with the built-in ones, and its other values replace them.
func (ps *Profiles) Get(id string) (*Profile, error) {
	if ids := ps.ids(); !slices.Contains(ids, id) {
		return nil, fmt.Errorf("there is no agent %q: choose one of %s", id, strings.Join(ids, ", "))
	}
	path := filepath.Join(ps.folder, id+profileExt)
	own, err := ps.files.Read(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var header struct {
		Extends string `json:"extends"`
	}
	if err := ps.files.Decode(path, own, &header); err != nil {
		return nil, err
	}
	p := &Profile{ID: id, files: ps.files}
	base, err := builtIn.ReadFile("profiles/" + cmp.Or(header.Extends, id) + profileExt)
	if err != nil && header.Extends != "" {
		return nil, fmt.Errorf(`%s: "extends" is %q, which is not a built-in agent`, path, header.Extends)
	}
	for _, data := range [][]byte{base, own} {
		if err := ps.files.Decode(path, data, p, json.RejectUnknownMembers(true)); err != nil {
			return nil, err
		}
	}
	if err := p.check(); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return p, nil
}

// All returns the profiles that load, in the order to offer them, and the errors of the rest.
func (ps *Profiles) All() ([]*Profile, error) {
	var all []*Profile
	var errs []error
	for _, id := range ps.ids() {
		if p, err := ps.Get(id); err != nil {
			errs = append(errs, err)
		} else {
			all = append(all, p)
		}
	}
	return all, errors.Join(errs...)
}

func (ps *Profiles) ids() []string {
	ids := []string{"claude", "codex", "gemini", "opencode", "copilot", "kimi", "grok"}
	entries, _ := os.ReadDir(ps.folder) // most users have no such folder
	for _, entry := range entries {
		id, isProfile := strings.CutSuffix(entry.Name(), profileExt)
		if isProfile && id != "shell" && !strings.HasPrefix(entry.Name(), ".") && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return append(ids, "shell")
}
