package upstream

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"mullion/server/upstream/wire"
)

// A Watcher is an agent that has subscribed to resources.
type Watcher interface {
	// ResourceUpdated gets the server's notification. It must not block.
	ResourceUpdated(wire.Message)
}

// Watch subscribes w to a resource, across restarts, and returns the server's reply.
func (s *Server) Watch(ctx context.Context, uri string, w Watcher) (wire.Message, error) {
	var c *conn
	err := s.ready(ctx, func(ready *conn) bool {
		c = ready
		if s.watchers[uri] == nil {
			s.watchers[uri] = map[Watcher]bool{}
		}
		s.watchers[uri][w] = true
		return true
	})
	if err != nil {
		return wire.Message{}, err
	}
	var reply wire.Message
	if c.modern.Load() {
		err = c.listen(ctx)
	} else {
		reply, err = exchange(ctx, c.send, string(mcp.MethodResourcesSubscribe), uriParams(uri))
	}
	if err != nil {
		s.Unwatch(uri, w)
	}
	if reply.Error != nil {
		return reply, nil
	}
	return reply, err
}

// Unwatch undoes Watch. The server hears of it when no watcher is left.
func (s *Server) Unwatch(uri string, w Watcher) {
	s.pool.mu.Lock()
	watched := s.watchers[uri][w]
	delete(s.watchers[uri], w)
	last, c := watched && len(s.watchers[uri]) == 0, s.conn
	if last {
		delete(s.watchers, uri)
	}
	s.pool.mu.Unlock()

	// Failures do not matter: updates that nobody watches are dropped.
	switch {
	case !last || c == nil:
	case c.modern.Load():
		go func() { _ = c.listen(c.ctx) }()
	default:
		c.send(&Call{Method: string(mcp.MethodResourcesUnsubscribe), Params: uriParams(uri), Done: func(wire.Message, error) {}})
	}
}

func uriParams(uri string) wire.Object { return wire.Object{}.With("uri", wire.String(uri)) }

func (s *Server) resourceUpdated(m wire.Message) {
	m.Body = m.Body.WithChild("_meta", m.Body.Child("_meta").With(mcp.MetaKeySubscriptionID, nil))
	updated := m.Body.Text("uri")
	watchers := map[Watcher]bool{}
	s.pool.mu.Lock()
	for uri, ofURI := range s.watchers {
		if covers(uri, updated) {
			maps.Copy(watchers, ofURI)
		}
	}
	s.pool.mu.Unlock()
	for w := range watchers {
		w.ResourceUpdated(m)
	}
}

// covers reports whether a subscription to one resource includes another,
// which may be a part of it.
func covers(subscribed, updated string) bool {
	return updated == subscribed || strings.HasPrefix(updated, strings.TrimSuffix(subscribed, "/")+"/")
}

// restoreWatches asks a new session for the notifications that its Server needs.
func (c *conn) restoreWatches() (err error) {
	ctx, cancel := context.WithTimeout(c.ctx, listPatience)
	defer cancel()
	if c.modern.Load() {
		return c.listen(ctx)
	}
	c.server.pool.mu.Lock()
	uris := slices.Sorted(maps.Keys(c.server.watchers))
	c.server.pool.mu.Unlock()
	for _, uri := range uris {
		_, failure := c.request(ctx, mcp.MethodResourcesSubscribe, uriParams(uri))
		err = errors.Join(err, failure)
	}
	return err
}

// listen replaces the request on which the stateless revision sends
// notifications, and waits until the server has acknowledged it.
func (c *conn) listen(ctx context.Context) error {
	life, stop := context.WithCancel(c.ctx)
	acked, acknowledge := context.WithCancel(life)

	c.server.pool.mu.Lock()
	filter := mcp.SubscriptionFilter{
		ToolsListChanged:      c.announces(Tools),
		PromptsListChanged:    c.announces(Prompts),
		ResourcesListChanged:  c.announces(Resources),
		ResourceSubscriptions: slices.Sorted(maps.Keys(c.server.watchers)),
	}
	if c.stopListen != nil {
		c.stopListen()
	}
	c.stopListen, c.acknowledge = stop, acknowledge
	c.server.pool.mu.Unlock()

	if filter.IsEmpty() {
		return nil
	}
	go func() {
		defer stop()
		c.keepListening(life, filter)
	}()
	select {
	case <-acked.Done():
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (c *conn) keepListening(ctx context.Context, filter mcp.SubscriptionFilter) {
	params := wire.Object{}.With("notifications", wire.Value(filter))
	for delay := time.Second; ; delay = min(2*delay, 5*time.Minute) {
		_, err := c.request(ctx, mcp.MethodSubscriptionsListen, params)
		if _, refused := errors.AsType[*wire.Error](err); refused || sleep(ctx, delay) != nil {
			return
		}
		c.server.pool.mu.Lock()
		c.refreshAll() // changes may have been missed
		c.server.pool.mu.Unlock()
	}
}

func (c *conn) acknowledged() {
	c.server.pool.mu.Lock()
	defer c.server.pool.mu.Unlock()
	if c.acknowledge != nil {
		c.acknowledge()
	}
}
