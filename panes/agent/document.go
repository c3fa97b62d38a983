package agent

import (
	"fmt"
	"path/filepath"
	"strings"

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
	if filepath.Ext(path) != ".toml" {
		return settings, p.files.Decode(path, data, &settings)
	}
	return settings, toml.Unmarshal(data, &settings)
}

func (d document) value(path string) any {
	var value any = map[string]any(d)
	for key := range strings.SplitSeq(path, ".") {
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
