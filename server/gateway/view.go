package gateway

import (
	"fmt"
	"hash/fnv"
	"slices"
	"strings"
	"sync"

	"mullion/server/registry"
	"mullion/server/upstream"
	"mullion/server/upstream/wire"
)

const kinds = len(upstream.Kinds)

// A view is what one connection has of the third-party servers. It never changes.
type view struct {
	defined []registry.Server
	namer   namer
	offers  []*offer // of the servers that are on, by name
	digests [kinds]uint64
	indexes [kinds]func() *index // built on first use: many views are replaced before that
}

// An offer is one server's part of a view.
type offer struct {
	name     string
	server   *upstream.Server
	catalog  *upstream.Catalog
	offTools []string
}

// A route leads from what an agent calls something to the server that has it.
type route struct {
	*offer
	key string // the server's own name or URI for it
}

// An index is one list of a view.
type index struct {
	items  []wire.Object    // as agents see them
	routes map[string]route // with the tools that are switched off
}

func newView(namer namer, h *holder) *view {
	v := &view{defined: h.defined, namer: namer}
	for _, entry := range h.defined {
		if s := h.held[entry.Name]; s != nil {
			v.offers = append(v.offers, &offer{entry.Name, s, s.Catalog(), entry.OffTools})
		}
	}
	for i := range kinds {
		kind := upstream.Kind(i)
		v.digests[kind] = v.digest(kind)
		v.indexes[kind] = sync.OnceValue(func() *index { return v.buildIndex(kind) })
	}
	return v
}

// isCurrent reports whether every server still has the catalog that the view shows.
func (v *view) isCurrent() bool {
	return !slices.ContainsFunc(v.offers, func(o *offer) bool { return o.server.Catalog() != o.catalog })
}

func (v *view) digest(kind upstream.Kind) uint64 {
	digest := fnv.New64a()
	for _, o := range v.offers {
		if len(o.catalog.List(kind)) == 0 {
			continue
		}
		fmt.Fprintln(digest, o.name, o.catalog.Digest(kind))
		if kind == upstream.Tools {
			fmt.Fprintln(digest, o.offTools)
		}
		for _, entry := range v.defined {
			if strings.HasPrefix(entry.Name, o.name+"_") {
				fmt.Fprintln(digest, entry.Name) // it may take some of o's names
			}
		}
	}
	return digest.Sum64()
}

func (v *view) buildIndex(kind upstream.Kind) *index {
	x := &index{routes: map[string]route{}}
	for _, o := range v.offers {
		items := o.catalog.List(kind)
		var names []string
		if kind == upstream.Tools || kind == upstream.Prompts {
			names = v.namer.names(o.name, items)
		}
		for i, item := range items {
			listed := item.Key
			if _, taken := x.routes[listed]; names != nil {
				listed = names[i]
			} else if taken {
				listed = aliasScheme + o.name + "/" + item.Key
			}
			x.routes[listed] = route{o, item.Key}
			if kind != upstream.Tools || !o.isOff(item.Key) {
				x.items = append(x.items, item.Fields.With(upstream.Kinds[kind].Key, wire.String(listed)))
			}
		}
	}
	return x
}

func (o *offer) isOff(tool string) bool { return slices.Contains(o.offTools, tool) }

func (v *view) find(kind upstream.Kind, listed string) (route, bool) {
	r, found := v.indexes[kind]().routes[listed]
	return r, found
}

func (v *view) offerOf(name string) *offer {
	for _, o := range v.offers {
		if o.name == name {
			return o
		}
	}
	return nil
}

// refusal says why the view does not let a call go to a server, or returns "".
// tool is empty unless the call is to one.
func (v *view) refusal(name string, server *upstream.Server, tool string) string {
	switch o := v.offerOf(name); {
	case o != nil && o.server != server:
		return fmt.Sprintf("The user changed the settings of the server %q during this call. Check what the call did before you repeat it.", name)
	case o != nil && o.isOff(tool):
		return fmt.Sprintf("The tool %q of the server %q is switched off for this pane. If you need it, ask the user to switch it on.", tool, name)
	case o != nil:
		return ""
	}
	for _, entry := range v.defined {
		switch why := unusable(entry); {
		case entry.Name != name:
		case entry.Enabled && why != "":
			return fmt.Sprintf("The server %q cannot be used. Tell the user: %s", name, why)
		default:
			return fmt.Sprintf("The server %q is switched off for this pane. If you need it, ask the user to switch it on.", name)
		}
	}
	return fmt.Sprintf("The user removed the server %q.", name)
}

// instructions returns the servers' advice to a model.
func (v *view) instructions() []string {
	var sections []string
	for _, o := range v.offers {
		if text := o.catalog.Instructions(); text != "" {
			sections = append(sections, fmt.Sprintf("# The server %q, whose tools are named %[1]s_<tool> here\n\n%s", o.name, text))
		}
	}
	return sections
}
