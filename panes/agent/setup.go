package agent

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// An Entry is text that a CLI must have in one of its own files to reach Mullion, because it takes
// no such setting at launch. It holds no address and no key, and does nothing outside a pane.
type Entry struct {
	Path    string `json:"path"`
	Text    string `json:"text"` // to merge into the file
	Present bool   `json:"present"`
}

// Setup returns the one-time entries that the CLI needs. Most need none.
func (p *Profile) Setup(l Launch) ([]Entry, error) {
	var entries []Entry
	err := p.eachEntry(l, func(entry Entry, _ document) error {
		entries = append(entries, entry)
		return nil
	})
	return entries, err
}

// AddSetup adds the missing entries to the CLI's files, and keeps the rest of each as it is.
// If one of the files does not parse, it changes none.
func (p *Profile) AddSetup(l Launch) error {
	edits := map[string][]byte{}
	err := p.eachEntry(l, func(entry Entry, wanted document) (err error) {
		if !entry.Present {
			edits[entry.Path], err = p.withEntry(entry, wanted)
		}
		return err
	})
	if err != nil {
		return err
	}
	for path, data := range edits {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := p.files.Write(path, data); err != nil {
			return err
		}
	}
	return nil
}

func (p *Profile) eachEntry(l Launch, visit func(entry Entry, wanted document) error) error {
	vars := p.variables(l)
	for _, template := range sortedKeys(p.Setups) {
		path, complete := vars.substitute(template, false)
		if !complete {
			return fmt.Errorf("cannot tell where %s keeps its settings: HOME is not set", p.Name)
		}
		text, err := vars.render(p.Setups[template])
		if err != nil {
			return err
		}
		wanted, err := p.parseSettings(path, text)
		if err != nil {
			return fmt.Errorf("the set-up in the profile of %s: %w", p.Name, err)
		}
		entry := Entry{Path: path, Text: string(text), Present: contains(map[string]any(p.readSettings(path)), map[string]any(wanted))}
		if err := visit(entry, wanted); err != nil {
			return err
		}
	}
	return nil
}

// withEntry returns the entry's file as it is with the entry added.
func (p *Profile) withEntry(entry Entry, wanted document) ([]byte, error) {
	data, err := p.files.Read(entry.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return []byte(entry.Text), nil
	}
	if err != nil {
		return nil, err
	}
	settings, err := p.parseSettings(entry.Path, data)
	if err != nil {
		return nil, fmt.Errorf("%w; nothing was changed: fix the file, then try again", err)
	}
	if !isTOML(entry.Path) {
		return p.merge(data, nil, settings, wanted)
	}
	text := []byte("\n" + entry.Text)
	if bytes.Contains(data, []byte("\r\n")) {
		text = bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
	}
	data = append(data, text...)
	if _, err := p.parseSettings(entry.Path, data); err != nil {
		return nil, fmt.Errorf("the entry clashes with what %s has; nothing was changed: merge it by hand", entry.Path)
	}
	return data, nil
}

// merge sets what have lacks of wanted in a JSON file, where both are the object at path.
func (p *Profile) merge(data []byte, path []string, have, wanted map[string]any) (_ []byte, err error) {
	for _, key := range sortedKeys(wanted) {
		inner := append(slices.Clone(path), key)
		haveObject, hasObject := have[key].(map[string]any)
		wantedObject, wantsObject := wanted[key].(map[string]any)
		switch {
		case contains(have[key], wanted[key]):
		case hasObject && wantsObject:
			data, err = p.merge(data, inner, haveObject, wantedObject)
		default:
			data, err = p.files.Set(data, inner, wanted[key])
		}
		if err != nil {
			return nil, err
		}
	}
	return data, nil
}

// contains reports whether have holds all that wanted does, whatever the user has added around it.
func contains(have, wanted any) bool {
	switch wanted := wanted.(type) {
	case map[string]any:
		fields, _ := have.(map[string]any)
		for key, value := range wanted {
			if !contains(fields[key], value) {
				return false
			}
		}
		return true
	case []any:
		items, _ := have.([]any)
		for _, value := range wanted {
			if !slices.ContainsFunc(items, func(item any) bool { return contains(item, value) }) {
				return false
			}
		}
		return true
	}
	return have == wanted
}
