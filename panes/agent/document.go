package agent

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/pelletier/go-toml/v2"
)

// A document is a hook's payload or a CLI's settings. Profiles address its values by dotted paths.
type document map[string]any

// readSettings returns a CLI's JSON or TOML file. It is empty if the file is missing or broken:
// the CLI itself tells the user about that.
func (p *Profile) readSettings(path string) document {
	data, err := p.files.Read(path)
	if err != nil {
		return nil
	}
	settings, _ := p.parseSettings(path, data)
	return settings
}

func (p *Profile) parseSettings(path string, data []byte) (document, error) {
	var settings document
	if !isTOML(path) {
		err := p.files.Decode(path, data, &settings)
		return settings, err
	}
	err := toml.Unmarshal(data, &settings)
	if syntax, located := errors.AsType[*toml.DecodeError](err); located {
		line, _ := syntax.Position()
		return nil, fmt.Errorf("%s: line %d: %w", path, line, err)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return settings, nil
}

func isTOML(path string) bool { return filepath.Ext(path) == ".toml" }

// parseDocument returns what it can read of a JSON object.
func parseDocument(data []byte) (d document) {
	_ = json.Unmarshal(data, &d, jsontext.AllowInvalidUTF8(true))
	return d
}

// value returns what is at path. A path goes through a list by its first item.
func (d document) value(path string) any {
	var value any = map[string]any(d)
	for key := range strings.SplitSeq(path, ".") {
		if list, _ := value.([]any); len(list) > 0 {
			value = list[0]
		}
		object, _ := value.(map[string]any)
		value = object[key]
	}
	return value
}

// text returns the value at path as text, which is empty if there is none.
func (d document) text(path string) string {
	if value := d.value(path); value != nil {
		return fmt.Sprint(value)
	}
	return ""
}

func (d document) matchesAll(patterns map[string]pattern) bool {
	for path, pattern := range patterns {
		if !pattern.matches(d.text(path)) {
			return false
		}
	}
	return true
}

func (d document) matchesAny(patterns map[string]pattern) bool {
	for path, pattern := range patterns {
		if pattern.matches(d.text(path)) {
			return true
		}
	}
	return false
}
