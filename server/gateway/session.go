package gateway

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"os"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"mullion/server/registry"
	"mullion/server/upstream"
	"mullion/server/upstream/wire"
)

const (
	maxOpenRequests = 1024
	// closingGrace is how long the requests of an agent that has closed its
	// side may go on, as they must when a script pipes them in.
	closingGrace = 5 * time.Second
)

var errHungUp = errors.New("the agent closed the connection")

// A session is one agent's MCP connection.
type session struct {
	gateway *Gateway
	id      string
	ctx     context.Context
	end     context.CancelCauseFunc
	out     *wire.Writer
	builtin *builtinSession
	workers sync.WaitGroup

	mu sync.Mutex
	holder
	view   *view
	listed [kinds]*view // as the agent last got each list

	// From the initialize handshake, which the stateless revision lacks.
	initialized  bool
	capabilities wire.Object
	logLevel     mcp.LoggingLevel

	open      map[string]*request // by id
	emptied   func()              // called when open becomes empty
	relays    map[*relay]bool
	lastUsed  string // the server of the latest relay
	parked    map[string]parked
	questions map[int64]chan<- wire.Message
	lastAsked int64
	watches   map[*watch]bool
	listeners map[*request]mcp.SubscriptionFilter
}

// Serve serves one MCP connection until in ends or ctx does. The files should
// be non-blocking, and stay open. Built-in tools get ctx's values.
func (g *Gateway) Serve(ctx context.Context, seat registry.Seat, in, out *os.File) error {
	s := &session{
		gateway:   g,
		id:        rand.Text(),
		holder:    holder{seat: seat},
		open:      map[string]*request{},
		relays:    map[*relay]bool{},
		parked:    map[string]parked{},
		questions: map[int64]chan<- wire.Message{},
		watches:   map[*watch]bool{},
		listeners: map[*request]mcp.SubscriptionFilter{},
	}
	s.ctx, s.end = context.WithCancelCause(ctx)
	s.out = wire.NewWriter(out, func() { s.end(errHungUp) })
	s.builtin = newBuiltinSession(s)
	g.change(func() {
		g.sessions[s] = true
		s.follow(g.config.Registry.Servers(seat))
	})
	defer s.close()

	err := s.read(in)
	if errors.Is(err, io.EOF) {
		s.finish()
		return nil
	}
	if ctx.Err() != nil || errors.Is(err, errHungUp) {
		return nil
	}
	return err
}

func (s *session) read(in *os.File) error {
	defer context.AfterFunc(s.ctx, func() { _ = in.SetReadDeadline(time.Now()) })()
	lines := wire.NewReader(in, wire.MaxMessage)
	for {
		switch line, err := lines.Line(); {
		case s.ctx.Err() != nil:
			return context.Cause(s.ctx)
		case errors.Is(err, wire.ErrTooLong):
			s.send(wire.Failure(mcp.INVALID_REQUEST, err.Error()))
		case err != nil:
			return err
		case len(bytes.TrimSpace(line)) > 0:
			s.receive(line)
		}
	}
}

func (s *session) receive(line []byte) {
	m, err := wire.Parse(line)
	switch {
	case err != nil:
		code := mcp.PARSE_ERROR
		if errors.Is(err, wire.ErrInvalid) {
			code = mcp.INVALID_REQUEST
		}
		failure := wire.Failure(code, err.Error())
		failure.ID = m.ID
		s.send(failure)
	case m.IsRequest():
		s.accept(m)
	case m.IsReply():
		s.answered(m)
	case m.Method == string(mcp.MethodNotificationCancelled):
		s.cancelled(m.Body)
	}
}

// send never waits. An agent that has left too much unread loses its connection.
func (s *session) send(m wire.Message) {
	if err := s.out.Send(m); errors.Is(err, wire.ErrBacklog) {
		s.end(fmt.Errorf("the agent was disconnected: %w", err))
	}
}

// finish lets the open requests be answered after the agent's last word.
func (s *session) finish() {
	grace, cancel := context.WithTimeout(s.ctx, closingGrace)
	defer cancel()
	answered, done := context.WithCancel(grace)
	s.mu.Lock()
	s.emptied = done
	for listener := range s.listeners {
		listener.forget()
	}
	if len(s.open) == 0 {
		done()
	}
	s.mu.Unlock()
	<-answered.Done()
	s.out.Close(grace)
}

func (s *session) close() {
	s.end(errHungUp)
	s.out.Close(s.ctx)
	s.mu.Lock()
	ending := slices.Collect(maps.Keys(s.relays))
	for _, p := range s.parked {
		p.expiry.Stop()
	}
	s.mu.Unlock()
	for _, r := range ending {
		r.withdraw(errHungUp.Error())
	}
	s.workers.Wait()
	s.gateway.change(func() {
		delete(s.gateway.sessions, s)
		s.follow(nil)()
	})
}

// follow applies the registry's latest word, and cuts off what is no longer
// allowed. The caller must call release.
func (s *session) follow(defined []registry.Server) (release func()) {
	s.mu.Lock()
	release = s.hold(s.gateway.pool, defined)
	s.show(newView(s.gateway.namer(defined), &s.holder))
	v := s.view
	cut := map[*relay]string{}
	for r := range s.relays {
		if why := v.refusal(r.name, r.server, r.tool); why != "" {
			cut[r] = why
		}
	}
	dropped := s.takeWatches(func(w *watch) bool { return v.refusal(w.name, w.server, "") != "" })
	s.mu.Unlock()

	for r, why := range cut {
		r.cutOff(why)
	}
	unwatch(dropped)
	for _, o := range v.offers {
		if o.catalog == nil {
			o.server.Prepare()
		}
	}
	return release
}

// review returns the view, brought up to date with the servers' catalogs.
func (s *session) review() *view {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.view.isCurrent() {
		s.show(newView(s.view.namer, &s.holder))
	}
	return s.view
}

// show needs the lock.
func (s *session) show(v *view) {
	previous := s.view
	if s.view = v; previous == nil {
		return
	}
	announced := ""
	for kind, info := range upstream.Kinds {
		if v.digests[kind] != previous.digests[kind] && info.Changed != announced {
			announced = info.Changed
			s.announce(announced)
		}
	}
}

// missesTools reports whether the agent has a tool that it was never told of.
// One that it has lost does not count: a call to that is refused.
func (s *session) missesTools() bool {
	s.mu.Lock()
	now, then := s.view, s.listed[upstream.Tools]
	s.mu.Unlock()
	if then == nil || then.digests[upstream.Tools] == now.digests[upstream.Tools] {
		return false
	}
	for name, tool := range now.indexes[upstream.Tools]().routes {
		if known, found := then.find(upstream.Tools, name); !tool.isOff(tool.key) && (!found || known.isOff(known.key)) {
			return true
		}
	}
	return false
}

func logPanic(what string, v any) {
	slog.Error("panic while serving an agent", "in", what, "panic", v, "stack", string(debug.Stack()))
}
