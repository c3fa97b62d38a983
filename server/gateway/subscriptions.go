package gateway

import (
	"context"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/mark3labs/mcp-go/mcp"

	"mullion/server/upstream"
	"mullion/server/upstream/wire"
)

// announce, under the lock, tells the agent that a list has changed.
func (s *session) announce(notification string) {
	m := wire.Message{Method: notification}
	if s.initialized {
		s.send(m)
	}
	for listener, filter := range s.listeners {
		if wants(filter, notification) {
			listener.notify(m)
		}
	}
}

// isDeaf reports whether a change of the tool list cannot reach the agent.
func (s *session) isDeaf() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, filter := range s.listeners {
		if filter.ToolsListChanged {
			return false
		}
	}
	return !s.initialized
}

func wants(filter mcp.SubscriptionFilter, notification string) bool {
	switch notification {
	case mcp.MethodNotificationToolsListChanged:
		return filter.ToolsListChanged
	case mcp.MethodNotificationPromptsListChanged:
		return filter.PromptsListChanged
	default:
		return filter.ResourcesListChanged
	}
}

// notify sends a notification that belongs to a subscriptions/listen request.
func (r *request) notify(m wire.Message) {
	m.Body = m.Body.WithChild("_meta", m.Body.Child("_meta").With(mcp.MetaKeySubscriptionID, r.ID))
	r.session.send(m)
}

// A watch is an agent's subscription to a resource.
type watch struct {
	route
	uri     string   // as the agent knows it
	request *request // that subscribed
}

// ResourceUpdated implements [upstream.Watcher].
func (w *watch) ResourceUpdated(m wire.Message) {
	if alias := strings.TrimSuffix(w.uri, w.key); alias != "" {
		m.Body = m.Body.With("uri", wire.String(alias+m.Body.Text("uri")))
	}
	s := w.request.session
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, listening := s.listeners[w.request]; listening && s.watches[w] {
		w.request.notify(m)
	} else if !w.request.modern && s.watches[w] {
		s.send(m)
	}
}

// watch subscribes to a resource, and returns the reply for the agent.
func (r *request) watch(ctx context.Context, uri string) wire.Message {
	s := r.session
	to, found := s.locate(ctx, uri)
	if !found {
		return r.noSuchResource(uri)
	}
	w := &watch{to, uri, r}
	reply, err := to.server.Watch(ctx, to.key, w)
	if err != nil {
		return r.serverFailure(to.name, err)
	}
	if reply.Error != nil {
		return reply
	}

	s.mu.Lock()
	spare := []*watch{w}
	if why := s.view.refusal(to.name, to.server, ""); why != "" {
		reply = r.failure(why)
	} else {
		spare = s.takeWatches(func(old *watch) bool { return !r.modern && old.uri == uri })
		s.watches[w] = true
	}
	s.mu.Unlock()
	unwatch(spare)
	return reply
}

// takeWatches needs the lock. The caller passes the result to unwatch without it.
func (s *session) takeWatches(match func(*watch) bool) (taken []*watch) {
	for w := range s.watches {
		if match(w) {
			delete(s.watches, w)
			taken = append(taken, w)
		}
	}
	return taken
}

func unwatch(watches []*watch) {
	for _, w := range watches {
		w.server.Unwatch(w.key, w)
	}
}

func (s *session) dropWatches(match func(*watch) bool) {
	s.mu.Lock()
	taken := s.takeWatches(match)
	s.mu.Unlock()
	unwatch(taken)
}

func (r *request) subscribe(ctx context.Context) { r.reply(r.watch(ctx, r.Body.Text("uri"))) }

func (r *request) unsubscribe() {
	r.session.dropWatches(func(w *watch) bool { return w.uri == r.Body.Text("uri") })
	r.reply(wire.Message{})
}

// listen serves the request on which the stateless revision gets its
// notifications. It stays open until the agent cancels it.
func (r *request) listen(ctx context.Context) {
	s := r.session
	var filter mcp.SubscriptionFilter
	if err := json.Unmarshal(r.Body.Child("notifications").Value(), &filter); err != nil {
		r.reply(wire.Failure(mcp.INVALID_PARAMS, "the notifications to listen for are not valid: "+err.Error()))
		return
	}
	defer s.dropWatches(func(w *watch) bool { return w.request == r })
	filter.ResourceSubscriptions = slices.DeleteFunc(filter.ResourceSubscriptions, func(uri string) bool {
		return r.watch(ctx, uri).Error != nil
	})

	s.mu.Lock()
	if r.isOpen() {
		s.listeners[r] = filter
		r.notify(wire.Message{
			Method: mcp.MethodNotificationSubscriptionsAcknowledged,
			Body:   typedResult(mcp.SubscriptionsAcknowledgedParams{Notifications: filter}).Body,
		})
		for kind, info := range upstream.Kinds {
			if listed := s.listed[kind]; listed != nil && listed.digests[kind] != s.view.digests[kind] && wants(filter, info.Changed) {
				r.notify(wire.Message{Method: info.Changed}) // it changed between the list and this request
			}
		}
	}
	s.mu.Unlock()
	<-ctx.Done()
}
