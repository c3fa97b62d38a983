// Package catalog is the servers that Mullion can install by name. A new one is a new item in catalog.json.
package catalog

import (
	"bytes"
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"

	"mullion/server/config"
	"mullion/server/registry/entry"
)

// An Item is one server of the catalog.
type Item struct {
	Name        string        `json:"name"`
	Description string        `json:"description"`
	Entry       entry.Entry   `json:"entry"`
	Inputs      []entry.Input `json:"inputs,omitempty"`
	Packages    []string      `json:"packages,omitempty"` // what an entry from elsewhere may run to get the same server
}

var (
	//go:embed catalog.json
	data []byte
	//go:embed files
	files embed.FS
)

// All returns the items, sorted by name. Callers must not change them.
var All = sync.OnceValue(func() []Item {
	var items []Item
	if err := json.Unmarshal(data, &items, json.RejectUnknownMembers(true)); err != nil {
		panic("catalog.json: " + err.Error())
	}
	return items
})

// Named finds an item by its name, in any case.
func Named(name string) (Item, error) {
	var names []string
	for _, item := range All() {
		if strings.EqualFold(item.Name, name) {
			return item, nil
		}
		names = append(names, item.Name)
	}
	return Item{}, fmt.Errorf("the catalog has no %q; give its command or URL, or pick one of %s", name, strings.Join(names, ", "))
}

// Match finds the item whose package or URL an entry names.
func Match(e entry.Entry) (Item, bool) {
	for _, item := range All() {
		if e.URL != "" && endpoint(e.URL) == endpoint(item.Entry.URL) {
			return item, true
		}
		for _, name := range item.Packages {
			runs := func(word string) bool { return names(word, name) }
			if runs(e.Command) || slices.ContainsFunc(e.Args, runs) {
				return item, true
			}
		}
	}
	return Item{}, false
}

func endpoint(address string) string {
	address, _, _ = strings.Cut(address, "?")
	return strings.TrimRight(address, "/")
}

// names reports whether a word is the package, at any version, or a file inside it.
func names(word, name string) bool {
	before, after, found := strings.Cut(word, name)
	return found && (before == "" || strings.HasSuffix(before, "/")) && (after == "" || strings.ContainsAny(after[:1], "@:=/"))
}

// Draft is the item, ready to be filled in.
func (i Item) Draft() entry.Draft { return entry.Draft{Name: i.Name, Entry: i.Entry, Inputs: i.Inputs} }

// KeyURL is where the item's key comes from, or "" when it takes none.
func (i Item) KeyURL() string {
	for _, input := range i.Inputs {
		if input.Link != "" {
			return input.Link
		}
	}
	return ""
}

// File puts the file that a ${catalog:NAME} reference names into dir, and returns its path.
func File(dir, name string) (string, error) {
	want, err := files.ReadFile("files/" + name)
	if err != nil {
		return "", fmt.Errorf("the catalog has no file %q", name)
	}
	path := filepath.Join(dir, name)
	if have, _ := os.ReadFile(path); bytes.Equal(have, want) {
		return path, nil
	}
	return path, config.Write(path, want)
}
