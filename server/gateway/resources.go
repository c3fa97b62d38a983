package gateway

import (
	"context"
	"fmt"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"mullion/server/upstream"
	"mullion/server/upstream/wire"
)

// aliasScheme starts the URI of a resource whose own URI an earlier server has
// too: mullion://<server>/<uri>. All other URIs pass unchanged, because tool
// results link to them.
const aliasScheme = "mullion://"

// locate finds the server of a resource or a template.
func (s *session) locate(ctx context.Context, uri string) (route, bool) {
	if to, found := s.current().listing(uri); found {
		return to, true
	}
	s.settled(ctx, upstream.Templates)
	v := s.settled(ctx, upstream.Resources)
	if to, found := v.listing(uri); found {
		return to, true
	}

	// An unlisted URI has most likely come from a tool's result.
	s.mu.Lock()
	defer s.mu.Unlock()
	var guess *offer
	for _, o := range v.offers {
		if o.catalog.Can("resources") && (guess == nil || o.name == s.lastUsed) {
			guess = o
		}
	}
	return route{guess, uri}, guess != nil
}

// listing finds the server that lists a URI, or else the template that starts most like it.
func (v *view) listing(uri string) (route, bool) {
	if alias, found := strings.CutPrefix(uri, aliasScheme); found {
		name, own, _ := strings.Cut(alias, "/")
		o := v.offerOf(name)
		return route{o, own}, o != nil
	}
	if to, found := v.find(upstream.Resources, uri); found {
		return to, true
	}
	var best *offer
	longest := 0
	for _, o := range v.offers {
		for _, template := range o.catalog.List(upstream.Templates) {
			if fixed, _, _ := strings.Cut(template.Key, "{"); len(fixed) > longest && strings.HasPrefix(uri, fixed) {
				best, longest = o, len(fixed)
			}
		}
	}
	return route{best, uri}, best != nil
}

func (r *request) noSuchResource(uri string) wire.Message {
	code := mcp.RESOURCE_NOT_FOUND
	if r.modern {
		code = mcp.INVALID_PARAMS
	}
	return wire.Failure(code, fmt.Sprintf("no server that is on for this pane has the resource %q", uri))
}

func (r *request) readResource(ctx context.Context) {
	uri := r.Body.Text("uri")
	if to, found := r.session.locate(ctx, uri); found {
		r.relay(to, r.params().With("uri", wire.String(to.key)))
	} else {
		r.reply(r.noSuchResource(uri))
	}
}
