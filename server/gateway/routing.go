package gateway

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"mullion/server/upstream"
	"mullion/server/upstream/wire"
)

// current returns the view without asking the servers whether it is up to date.
func (s *session) current() *view {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.view
}

// settled returns the view once the lists that are just arriving are in it.
func (s *session) settled(ctx context.Context, kind upstream.Kind) *view {
	var waits sync.WaitGroup
	for _, o := range s.current().offers {
		waits.Go(func() { o.server.Settle(ctx, kind) })
	}
	waits.Wait()
	return s.review()
}

// list answers with Mullion's own items, then the servers', in one page: not every agent asks for a second.
func (r *request) list(ctx context.Context, kind upstream.Kind) {
	s := r.session
	if r.Body.Text("cursor") != "" {
		r.reply(wire.Failure(mcp.INVALID_PARAMS, "this list has one page: ask without a cursor"))
		return
	}
	var items []wire.Object
	switch kind {
	case upstream.Tools:
		for _, tool := range wire.Elements(r.askBuiltin(ctx).Body.Get("tools")) {
			items = append(items, wire.Fields(tool))
		}
	case upstream.Prompts:
		for _, prompt := range s.gateway.config.Prompts(ctx, s.seat) {
			items = append(items, typedResult(prompt.Prompt).Body)
		}
	}
	s.settled(ctx, kind)
	r.answerList(kind, items)
	if kind == upstream.Tools {
		s.gateway.config.OnListed(s.seat.Pane)
		s.gateway.config.OnChange()
	}
}

func (r *request) answerList(kind upstream.Kind, own []wire.Object) {
	s := r.session
	s.mu.Lock() // so that a change is either in this list or announced after it
	defer s.mu.Unlock()
	s.listed[kind] = s.view
	items := slices.Concat(own, s.view.indexes[kind]().items)
	r.answer(wire.Message{Body: wire.Object{}.With(upstream.Kinds[kind].Member, wire.Array(items))})
}

func typedResult(result any) wire.Message {
	return fromTyped(mcp.JSONRPCResponse{Result: result})
}

func (r *request) callTool() {
	name := r.Body.Text("name")
	relay := func(to route) { r.relay(to, r.params().With("name", wire.String(to.key))) }
	if to, found := r.session.current().find(upstream.Tools, name); found {
		relay(to)
		return
	}
	r.work(func(ctx context.Context) {
		if r.session.gateway.isBuiltin(name) {
			r.callBuiltin(ctx, name)
		} else if to, found := r.seek(ctx, upstream.Tools, name); found {
			relay(to)
		}
	})
}

// seek finds a tool or a prompt, if need be by starting the server that its
// name points to. If there is none, it answers the request.
func (r *request) seek(ctx context.Context, kind upstream.Kind, name string) (route, bool) {
	s := r.session
	v := s.review()
	if to, found := v.find(kind, name); found {
		return to, true
	}
	owner := v.namer.owner(name)
	if o := v.offerOf(owner); o != nil {
		if err := o.server.Ready(ctx); err != nil {
			r.reply(r.serverFailure(owner, err))
			return route{}, false
		}
		if to, found := s.review().find(kind, name); found {
			return to, true
		}
	} else if owner = cmp.Or(s.formerOwner(kind, name), owner); owner != "" && v.offerOf(owner) == nil {
		r.reply(r.failure(v.refusal(owner, nil, "")))
		return route{}, false
	}
	r.reply(wire.Failure(mcp.INVALID_PARAMS, fmt.Sprintf("%q is not among this pane's %s", name, upstream.Kinds[kind].Member)))
	return route{}, false
}

// formerOwner returns the server that had a name when the agent last listed, or "".
func (s *session) formerOwner(kind upstream.Kind, name string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if listed := s.listed[kind]; listed != nil {
		if to, found := listed.find(kind, name); found {
			return to.name
		}
	}
	return ""
}

func (r *request) ownPrompt(ctx context.Context, name string) server.PromptHandlerFunc {
	prompts := r.session.gateway.config.Prompts(ctx, r.session.seat)
	if i := slices.IndexFunc(prompts, func(p server.ServerPrompt) bool { return p.Prompt.Name == name }); i >= 0 {
		return prompts[i].Handler
	}
	return nil
}

func (r *request) getPrompt(ctx context.Context) {
	name := r.Body.Text("name")
	get := r.ownPrompt(ctx, name)
	if get == nil {
		if to, found := r.seek(ctx, upstream.Prompts, name); found {
			r.relay(to, r.params().With("name", wire.String(to.key)))
		}
		return
	}

	typed := mcp.GetPromptRequest{Params: mcp.GetPromptParams{Name: name}}
	if arguments := r.Body.Get("arguments"); arguments != nil && json.Unmarshal(arguments, &typed.Params.Arguments) != nil {
		r.reply(wire.Failure(mcp.INVALID_PARAMS, "a prompt's arguments must be strings"))
		return
	}
	if result, err := get(ctx, typed); err != nil {
		r.reply(r.failure(err.Error()))
	} else {
		r.reply(typedResult(result))
	}
}

func (r *request) complete(ctx context.Context) {
	ref := r.Body.Child("ref")
	var (
		to    route
		found bool
		key   = "name"
	)
	switch name := ref.Text("name"); {
	case ref.Text("type") == "ref/resource":
		key = "uri"
		if to, found = r.session.locate(ctx, ref.Text(key)); !found {
			r.reply(r.noSuchResource(ref.Text(key)))
		}
	case r.ownPrompt(ctx, name) != nil:
		r.reply(wire.Message{Body: wire.Object{}.With("completion", []byte(`{"values":[]}`))})
	default:
		to, found = r.seek(ctx, upstream.Prompts, name)
	}
	if found {
		r.relay(to, r.params().WithChild("ref", ref.With(key, wire.String(to.key))))
	}
}
