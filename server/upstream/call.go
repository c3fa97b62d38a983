package upstream

import (
	"context"
	"sync"

	"mullion/server/upstream/wire"
)

// A Call is one request to a server. Its params and its reply have the shape
// that they had before protocol 2026-07-28, whatever the server speaks.
type Call struct {
	Method string
	Params wire.Object
	Peer   Peer // nil for Mullion's own requests
	// Done gets the server's reply, or the reason why there is none. It is
	// called at most once, may be called after Cancel, and must not block.
	Done func(wire.Message, error)

	mu        sync.Mutex
	flight    *flight
	cancelled bool
	resends   int
	rounds    int
}

// A Peer is the agent that made a call.
type Peer interface {
	// Connection is the same for all the calls of one agent.
	Connection() string
	// Capabilities are the agent's MCP client capabilities.
	Capabilities() wire.Object
	// Notify passes on a notification about the call. It must not block.
	Notify(wire.Message)
	// Ask puts a server's request to the agent, and returns the reply.
	Ask(context.Context, wire.Message) wire.Message
}

// Cancel gives up on the call, and tells the server if the call has reached it.
func (c *Call) Cancel(reason string) {
	c.mu.Lock()
	c.cancelled = true
	flight := c.flight
	c.mu.Unlock()
	if flight != nil {
		flight.abandon(reason)
	}
}

func (c *Call) isCancelled() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.cancelled
}

// exchange makes a request of Mullion's own, and waits for the reply.
func exchange(ctx context.Context, send func(*Call), method string, params wire.Object) (wire.Message, error) {
	type outcome struct {
		reply wire.Message
		err   error
	}
	done := make(chan outcome, 1)
	call := &Call{Method: method, Params: params, Done: func(reply wire.Message, err error) { done <- outcome{reply, err} }}
	send(call)
	select {
	case o := <-done:
		if o.err != nil {
			return wire.Message{}, o.err
		}
		return o.reply, o.reply.Err()
	case <-ctx.Done():
		call.Cancel("no longer needed")
		return wire.Message{}, context.Cause(ctx)
	}
}
