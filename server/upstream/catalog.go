package upstream

import (
	"errors"
	"fmt"
	"hash/fnv"

	"github.com/mark3labs/mcp-go/mcp"

	"mullion/server/upstream/wire"
)

// A Kind is one of the lists that a server has.
type Kind int

// The kinds of list.
const (
	Tools Kind = iota
	Prompts
	Resources
	Templates
	kinds
)

// A KindInfo is how the protocol names a Kind.
type KindInfo struct {
	Method     mcp.MCPMethod // that lists it
	Member     string        // of the result, with the items
	Key        string        // the member that identifies an item
	Capability string
	Changed    string // the notification
}

// Kinds describes each Kind.
var Kinds = [kinds]KindInfo{
	Tools:     {mcp.MethodToolsList, "tools", "name", "tools", mcp.MethodNotificationToolsListChanged},
	Prompts:   {mcp.MethodPromptsList, "prompts", "name", "prompts", mcp.MethodNotificationPromptsListChanged},
	Resources: {mcp.MethodResourcesList, "resources", "uri", "resources", mcp.MethodNotificationResourcesListChanged},
	Templates: {mcp.MethodResourcesTemplatesList, "resourceTemplates", "uriTemplate", "resources", mcp.MethodNotificationResourcesListChanged},
}

// An Item is a tool, a prompt, a resource or a template, as its server wrote it.
type Item struct {
	Key    string
	Fields wire.Object
}

// A Catalog is what a server offers. It never changes, and a nil one is empty.
type Catalog struct {
	instructions string
	capabilities wire.Object
	lists        [kinds]list
}

type list struct {
	items  []Item
	digest uint64
}

// admit mends or refuses an item that breaks the protocol. Agents reject a
// whole list over one such item, and their one list holds every server's.
func admit(kind Kind, item wire.Object) (wire.Object, error) {
	for _, name := range item.Names() {
		switch value := item.Get(name).Kind(); {
		case value == 'n':
			item = item.With(name, nil)
		case value != '"' && (name == "title" || name == "description"):
			return nil, fmt.Errorf("its %s is not text", name)
		}
	}
	for _, name := range []string{"name", Kinds[kind].Key} {
		if item.Text(name) == "" {
			return nil, fmt.Errorf("it has no %s", name)
		}
	}
	if kind != Tools {
		return item, nil
	}
	if item.Child("outputSchema").Text("type") != "object" {
		item = item.With("outputSchema", nil)
	}
	switch input := item.Child("inputSchema"); {
	case input.Get("type") == nil:
		return item.WithChild("inputSchema", input.With("type", wire.String("object"))), nil
	case input.Text("type") != "object":
		return nil, errors.New("its input is not an object")
	}
	return item, nil
}

// newList leaves out an item that has the key of an earlier one.
func newList(kind Kind, objects []wire.Object) (l list) {
	digest, seen := fnv.New64a(), map[string]bool{}
	for _, object := range objects {
		if key := object.Text(Kinds[kind].Key); !seen[key] {
			seen[key] = true
			digest.Write(object.Value())
			l = list{append(l.items, Item{key, object}), digest.Sum64()}
		}
	}
	return l
}

// Instructions returns the server's advice to a model.
func (c *Catalog) Instructions() string {
	if c == nil {
		return ""
	}
	return c.instructions
}

// Can reports whether the server declares a capability.
func (c *Catalog) Can(capability string) bool {
	return c != nil && c.capabilities.Get(capability) != nil
}

// List returns the items of a kind, in the server's order.
func (c *Catalog) List(kind Kind) []Item {
	if c == nil {
		return nil
	}
	return c.lists[kind].items
}

// Digest changes when a list does. It is 0 for an empty list.
func (c *Catalog) Digest(kind Kind) uint64 {
	if c == nil {
		return 0
	}
	return c.lists[kind].digest
}

// with returns c with one list replaced.
func (c Catalog) with(kind Kind, l list) *Catalog {
	c.lists[kind] = l
	return &c
}
