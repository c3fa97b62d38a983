package registry

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"

	"mullion/server/config"
	"mullion/server/registry/entry"
)

const (
	serversKey = "mcpServers"

	// The limits of one mcp.json, which a cloned repo may bring along.
	maxFileSize = 1 << 20
	maxServers  = 500
)

// written is an entry as a file has it.
type written struct {
	entry  entry.Entry
	err    error  // why it could not be read
	key    string // its member of mcpServers, which may not be a valid name
	digest string // what the user trusts
}

// A file is one mcp.json. While it fails to parse, its last good entries stay,
// so that a slip in an editor cuts no agent off.
type file struct {
	path        string
	text        []byte
	entries     map[string]written
	diagnostics []entry.Diagnostic
	failure     error
}

func (f *file) problems() []entry.Diagnostic {
	if f.failure != nil {
		return []entry.Diagnostic{{File: f.path, Message: f.failure.Error()}}
	}
	return f.diagnostics
}

// reload reports whether the file has changed.
func (f *file) reload() bool {
	text, err := config.Read(f.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		changed := f.failure == nil || f.text != nil
		f.text, f.failure = nil, err
		return changed
	}
	if f.text != nil && bytes.Equal(text, f.text) {
		return false
	}
	f.text = append([]byte{}, text...)
	f.failure = f.parse()
	return true
}

func (f *file) parse() error {
	if len(f.text) > maxFileSize {
		return fmt.Errorf("%s is larger than the limit of %d MiB", f.path, maxFileSize>>20)
	}
	root, err := entry.Parse(f.path, f.text)
	if err != nil {
		return err
	}
	reader := entry.Reader{File: f.path, Text: f.text}
	if root.Value.Kind() != '{' {
		return errors.New(reader.At(root, `the top level must be an object with "mcpServers"`).String())
	}
	var entries map[string]written
	for _, member := range entry.Members(root) {
		switch key := entry.Key(member); {
		case key == "$schema":
		case key != serversKey:
			reader.Unknown(member)
		case entries != nil:
			return errors.New(reader.At(member.Name, `"mcpServers" is given twice; keep one, with all the servers`).String())
		default:
			if entries, err = readServers(&reader, member.Value); err != nil {
				return err
			}
		}
	}
	f.entries, f.diagnostics = entries, reader.Diagnostics
	return nil
}

func readServers(reader *entry.Reader, servers hujson.Value) (map[string]written, error) {
	if servers.Value.Kind() != '{' || len(entry.Members(servers)) > maxServers {
		return nil, errors.New(reader.At(servers, fmt.Sprintf(`"mcpServers" must be an object of at most %d servers`, maxServers)).String())
	}
	entries := map[string]written{}
	for _, member := range entry.Members(servers) {
		key := entry.Key(member)
		name := entry.CleanName(key)
		if _, taken := entries[name]; taken {
			return nil, errors.New(reader.At(member.Name, fmt.Sprintf("a second server is named %q; rename one", name)).String())
		}
		if member.Value.Value.Kind() != '{' {
			reader.Unknown(member)
			continue
		}
		if name != key {
			reader.Note(member.Name, entry.Renamed(key, name))
		}
		w := written{key: key}
		w.entry, w.err = reader.Entry(name, member.Value)
		canonical, _ := json.Marshal([]any{name, w.entry}, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
		w.digest = fmt.Sprintf("%x", sha256.Sum256(canonical))
		entries[name] = w
	}
	return entries, nil
}

// rewrite edits the file, unless it fails to parse.
func (f *file) rewrite(edit func(text []byte) ([]byte, error)) error {
	if f.failure != nil {
		return fmt.Errorf("%w; fix the file first, Mullion has left it as it is", f.failure)
	}
	text, err := edit(f.text)
	if err != nil {
		return fmt.Errorf("%s: %w", f.path, err)
	}
	defer f.reload()
	return config.Write(f.path, text)
}

func (f *file) remove(name string) error {
	return f.rewrite(func(text []byte) ([]byte, error) {
		return config.Remove(text, []string{serversKey, f.entries[name].key})
	})
}

// put changes only the members that differ, so that comments inside the entry stay too.
func (f *file) put(name string, e entry.Entry) error {
	return f.rewrite(func(text []byte) ([]byte, error) {
		old, exists := f.entries[name]
		if !exists {
			return config.Set(text, []string{serversKey, name}, e)
		}
		path := []string{serversKey, old.key}
		patched, err := patch(text, path, jsonOf(old.entry), jsonOf(e))
		// An entry in another tool's spelling has other members than the patch expects.
		trial := file{path: f.path, text: patched}
		if err != nil || trial.parse() != nil || trial.entries[name].err != nil || !bytes.Equal(jsonOf(trial.entries[name].entry), jsonOf(e)) {
			return config.Set(text, path, e)
		}
		return patched, nil
	})
}

func jsonOf(e entry.Entry) jsontext.Value {
	value, _ := json.Marshal(e, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	return value
}

func patch(text []byte, path []string, before, after jsontext.Value) (_ []byte, err error) {
	var from, to map[string]jsontext.Value
	switch {
	case bytes.Equal(before, after):
		return text, nil
	case after == nil:
		return config.Remove(text, path)
	case json.Unmarshal(before, &from) != nil || json.Unmarshal(after, &to) != nil:
		return config.Set(text, path, after)
	}
	keys := copyOf(from)
	maps.Copy(keys, to)
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		if text, err = patch(text, append(slices.Clip(path), key), from[key], to[key]); err != nil {
			return nil, err
		}
	}
	return text, nil
}
