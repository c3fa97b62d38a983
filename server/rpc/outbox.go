package rpc

import (
	"log/slog"
	"slices"
	"sync"

	"mullion/panes/guard"
	"mullion/server/api"
)

// maxUnsent is how far a client may fall behind. Then it is dropped; a window reconnects and starts afresh.
const maxUnsent = 10_000

// An outbox sends events in order without making their source wait for a slow client.
type outbox struct {
	mu      sync.Mutex
	unsent  []event
	sending bool
}

type event struct {
	snapshot string // the method, if a later event of that method would say the same
	send     func() error
}

// Emit queues an event. It never blocks.
func Emit[P any](c *Conn, method api.Event[P], params P) {
	c.queue(event{send: func() error { return Notify(c, method, params) }})
}

// Refresh queues an event that carries the current state of something, read when its turn comes.
// A burst of changes therefore costs one event. It never blocks, nor calls current before it returns.
func Refresh[P any](c *Conn, method api.Event[P], current func() P) {
	c.queue(event{snapshot: method.Name(), send: func() error { return Notify(c, method, current()) }})
}

func (c *Conn) queue(next event) {
	o := &c.outbox
	o.mu.Lock()
	defer o.mu.Unlock()
	switch {
	case next.snapshot != "" && slices.ContainsFunc(o.unsent, func(e event) bool { return e.snapshot == next.snapshot }):
		return
	case len(o.unsent) >= maxUnsent:
		c.Close()
		return
	}
	o.unsent = append(o.unsent, next)
	if !o.sending {
		o.sending = true
		go c.drain()
	}
}

func (c *Conn) drain() {
	for send := c.outbox.next(); send != nil; send = c.outbox.next() {
		if err := guard.Try(send); err != nil && c.ctx.Err() == nil {
			slog.Warn("sending an event", "error", err)
		}
	}
}

func (o *outbox) next() func() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.unsent) == 0 {
		o.unsent, o.sending = nil, false
		return nil
	}
	first := o.unsent[0]
	o.unsent = o.unsent[1:]
	return first.send
}
