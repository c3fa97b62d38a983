package upstream

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/mark3labs/mcp-go/mcp"

	"mullion/server/upstream/ring"
	"mullion/server/upstream/wire"
)

// A link carries messages to a server, and gives what comes back to [conn.receive].
type link interface {
	// request sends a request without waiting. An error means that the server
	// will not see it; a later failure goes to [flight.fail].
	request(f *flight, m wire.Message) error
	// tell sends a notification or a reply, and may wait.
	tell(m wire.Message) error
	// close releases the link once its conn has ended, and waits for that.
	close()
}

// A call that fails with one of these cannot have had effects.
var (
	errSessionLost = errors.New("it has forgotten its session")
	errUnsent      = errors.New("the connection ended before the call was sent")
)

var errAnswered = errors.New("the request has been answered")

const maxResends = 2

// A conn is one MCP session with a server.
type conn struct {
	server *Server
	link   link
	ctx    context.Context // its cause is why the session ended
	end    context.CancelCauseFunc
	lost   chan struct{} // closed when the server has forgotten the session
	lose   func()

	// Set by the handshake.
	version      string
	modern       atomic.Bool
	capabilities wire.Object
	instructions string

	// Guarded by the pool's lock.
	open        bool // the calls that waited for it have been sent
	catalog     *Catalog
	pristine    *Catalog // without what agents' calls have changed
	listed      bool     // the catalog's tools are this session's own
	listing     [kinds]listing
	stopListen  context.CancelFunc
	acknowledge func() // the latest listen request

	used      atomic.Bool // an agent has made a call
	troubled  atomic.Bool // a call or a list has failed on the way, and no call has worked since
	lastWords *ring.Ring[string]

	mu        sync.Mutex
	lastID    int64
	flights   map[int64]*flight
	abandoned map[string]time.Time // when each agent last cancelled a call
	questions map[string]context.CancelFunc
}

// A flight is one sending of a Call.
type flight struct {
	conn *conn
	call *Call
	id   int64
	ctx  context.Context // ends with the flight; its cause is errAnswered after a reply
	land context.CancelCauseFunc
}

func newConn(ctx context.Context, s *Server) *conn {
	c := &conn{
		server:    s,
		lost:      make(chan struct{}),
		lastWords: ring.New[string](lastLines),
		flights:   map[int64]*flight{},
		abandoned: map[string]time.Time{},
		questions: map[string]context.CancelFunc{},
	}
	c.ctx, c.end = context.WithCancelCause(ctx)
	c.lose = sync.OnceFunc(func() { close(c.lost) })
	return c
}

// send writes a call on the caller's goroutine.
func (c *conn) send(call *Call) {
	if err := c.launch(call); err != nil {
		c.failed(call, err)
	}
}

func (c *conn) launch(call *Call) error {
	call.mu.Lock() // so that a cancellation follows the request
	defer call.mu.Unlock()
	if call.cancelled {
		return nil
	}

	c.mu.Lock()
	if c.ctx.Err() != nil {
		c.mu.Unlock()
		if call.Peer == nil {
			return context.Cause(c.ctx)
		}
		return errUnsent
	}
	if call.Peer != nil {
		c.used.Store(true)
	}
	c.lastID++
	f := &flight{conn: c, call: call, id: c.lastID}
	f.ctx, f.land = context.WithCancelCause(context.Background())
	c.flights[f.id] = f
	c.mu.Unlock()

	call.flight = f
	id, params := wire.Number(f.id), call.Params
	if meta := params.Child("_meta"); meta.Get("progressToken") != nil {
		// Agents choose their tokens alone, so two may choose the same.
		params = params.WithChild("_meta", meta.With("progressToken", id))
	}
	if c.modern.Load() {
		params = c.stamp(params, call.Peer)
	}
	if err := c.link.request(f, wire.Message{ID: id, Method: call.Method, Body: params}); err != nil && c.take(f.id, err) != nil {
		return err
	}
	return nil
}

// take ends a flight, and returns it unless something else has ended it first.
func (c *conn) take(id int64, cause error) *flight {
	c.mu.Lock()
	f := c.flights[id]
	delete(c.flights, id)
	c.mu.Unlock()
	if f != nil {
		f.land(cause)
	}
	return f
}

// fail ends a flight whose reply will not come.
func (f *flight) fail(err error) {
	c := f.conn
	if c.take(f.id, err) == nil {
		return
	}
	if errors.Is(err, errSessionLost) {
		c.lose()
	} else if f.call.Peer != nil {
		c.server.unreachable(c, err)
	}
	c.failed(f.call, err)
}

// failed sends a call again only when the server cannot have acted on it.
func (c *conn) failed(call *Call, err error) {
	harmless := errors.Is(err, errSessionLost) || errors.Is(err, errUnsent)
	if !harmless || call.Peer == nil || call.resends == maxResends {
		call.Done(wire.Message{}, err)
		return
	}
	call.resends++
	go func() {
		_ = c.server.pool.await(context.Background(), func() bool { return c.server.conn != c })
		c.server.Send(call)
	}()
}

func (f *flight) abandon(reason string) {
	c := f.conn
	if peer := f.call.Peer; peer != nil {
		c.suspect(peer.Connection())
	}
	if c.take(f.id, nil) == nil || f.call.Method == string(mcp.MethodInitialize) {
		return
	}
	if c.modern.Load() && c.server.def.URL != "" {
		return // closing the request's stream has said it
	}
	go c.tell(wire.Message{
		Method: string(mcp.MethodNotificationCancelled),
		Body:   wire.Object{}.With("requestId", wire.Number(f.id)).With("reason", wire.String(reason)),
	})
}

// tell sends a message that nobody waits on.
func (c *conn) tell(m wire.Message) {
	if err := c.link.tell(m); err != nil && c.ctx.Err() == nil {
		c.server.def.log.printf("cannot send a message: %v", err)
	}
}

// request makes a request of Mullion's own, and returns its result.
func (c *conn) request(ctx context.Context, method mcp.MCPMethod, params wire.Object) (wire.Object, error) {
	reply, err := exchange(ctx, c.send, string(method), params)
	return reply.Body, err
}

// receive handles what a server sent. stream is the flight on whose own
// stream it came, where the transport has such a thing.
func (c *conn) receive(data []byte, stream *flight) {
	defer contain(c.server.def.name, c.end)
	if !utf8.Valid(data) {
		data = bytes.ToValidUTF8(data, []byte("\uFFFD")) // a strict agent would drop its one connection
	}
	m, err := wire.Parse(data)
	switch {
	case errors.Is(err, wire.ErrInvalid) && m.ID != nil:
		if f := c.take(wire.Int(m.ID), errAnswered); f != nil {
			f.call.Done(wire.Message{}, fmt.Errorf("its reply is %w", err))
		}
	case err != nil:
		c.printed(data)
	case m.IsReply():
		if f := c.take(wire.Int(m.ID), errAnswered); f != nil {
			c.replied(f.call, m)
		} else if m.Error != nil {
			c.server.def.log.output(data)
		}
	case m.IsRequest():
		c.asked(m, stream)
	default:
		c.notified(m, stream)
	}
}

func (c *conn) replied(call *Call, reply wire.Message) {
	if call.Peer != nil && c.troubled.Load() {
		c.server.reachable(c)
	}
	if c.modern.Load() && reply.Error == nil {
		if reply.Body.Text("resultType") == string(mcp.ResultTypeInputRequired) {
			go c.supplyInput(call, reply.Body)
			return
		}
		reply.Body = reply.Body.With("resultType", nil).
			WithChild("_meta", reply.Body.Child("_meta").With(mcp.MetaKeyServerInfo, nil))
	}
	call.Done(reply, nil)
}

func (c *conn) notified(m wire.Message, stream *flight) {
	switch m.Method {
	case string(mcp.MethodNotificationProgress):
		c.mu.Lock()
		f := c.flights[wire.Int(m.Body.Get("progressToken"))]
		c.mu.Unlock()
		if f != nil && f.call.Peer != nil {
			f.call.Peer.Notify(m)
		}
	case string(mcp.MethodNotificationCancelled):
		c.dropQuestion(m.Body.Get("requestId"))
	case mcp.MethodNotificationToolsListChanged, mcp.MethodNotificationPromptsListChanged, mcp.MethodNotificationResourcesListChanged:
		c.listChanged(m.Method)
	case mcp.MethodNotificationResourceUpdated:
		c.server.resourceUpdated(m)
	case mcp.MethodNotificationSubscriptionsAcknowledged:
		c.acknowledged()
	case string(mcp.MethodNotificationMessage):
		c.server.def.log.output(fmt.Appendf(nil, "%s: %s", m.Body.Text("level"), m.Body.Get("data")))
		fallthrough
	default:
		if peer, err := c.cause(stream); err == nil {
			peer.Notify(m)
		}
	}
}

// contain, deferred, makes a panic end only one server's session.
func contain(server string, end func(error)) {
	if v := recover(); v != nil {
		slog.Error("panic while serving an MCP server", "server", server, "panic", v, "stack", string(debug.Stack()))
		end(fmt.Errorf("a bug in Mullion ended the connection: %v", v))
	}
}

// drain waits for the flights of a lost session, each of which will be turned
// away or answered.
func (c *conn) drain() {
	for {
		var next *flight
		c.mu.Lock()
		for _, f := range c.flights {
			if f.call.Peer != nil {
				next = f
			}
		}
		c.mu.Unlock()
		if next == nil {
			return
		}
		select {
		case <-next.ctx.Done():
		case <-c.ctx.Done():
			return
		case <-time.After(maxBackoff):
			return
		}
	}
}

// close fails the calls in flight at once, then releases the link.
func (c *conn) close() {
	c.end(errors.New("the connection was closed"))
	c.mu.Lock()
	flights := c.flights
	c.flights = nil
	c.mu.Unlock()
	for _, f := range flights {
		f.land(nil)
		err := context.Cause(c.ctx)
		if f.call.Peer != nil {
			err = fmt.Errorf("%w\nThe call may have had effects, so it was not sent again", err)
		}
		f.call.Done(wire.Message{}, err)
	}
	c.link.close()
}
