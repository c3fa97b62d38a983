// Package rpc carries the methods of package api over a unix socket, in both directions.
package rpc

import (
	"context"
	"errors"
	"net"
	"sync"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"

	"mullion/server/api"
)

// ErrClosed is the error of a call whose connection ended first.
var ErrClosed = errors.New("the connection closed")

// A Conn is one end of a connection.
type Conn struct {
	socket *socket
	rpc    jsonrpc2.Conn
	ctx    context.Context // ends with the connection
	outbox outbox

	mu      sync.Mutex
	cancels map[jsonrpc2.ID]context.CancelFunc // of the calls being answered
}

// NewConn takes the socket over. Nothing is read from it before Serve.
func NewConn(unix *net.UnixConn) *Conn {
	ctx, cancel := context.WithCancel(context.Background())
	socket := &socket{UnixConn: unix, ended: cancel}
	return &Conn{
		socket:  socket,
		rpc:     jsonrpc2.NewConn(newStream(socket), jsonrpc2.WithCodec(codec{})),
		ctx:     ctx,
		cancels: map[jsonrpc2.ID]context.CancelFunc{},
	}
}

// Context ends when either end closes the connection.
func (c *Conn) Context() context.Context { return c.ctx }

// Close drops the connection and cancels the handlers that are running.
func (c *Conn) Close() { c.socket.Close() }

// Wait returns when the connection has ended and all its handlers have returned.
func (c *Conn) Wait() { <-c.rpc.Done() }

// Call sends a request and waits for the answer. Cancelling ctx tells the other end.
func Call[P, R any](ctx context.Context, c *Conn, method api.TwoWay[P, R], params P) (R, error) {
	var result R
	err := protocol.Call(ctx, c.rpc, method.Name(), &params, &result)
	if _, answered := errors.AsType[*jsonrpc2.Error](err); err != nil && !answered && c.ctx.Err() != nil {
		err = ErrClosed
	}
	return result, err
}

// Notify sends a notification, and waits until the other end can take it. The daemon uses Emit instead.
func Notify[P any](c *Conn, method api.OneWay[P], params P) error {
	return c.rpc.Notify(c.ctx, method.Name(), &params)
}

// codec is the LSP codec, which knows the protocol's unions and replaces invalid UTF-8 instead of failing.
type codec struct{}

func (codec) Marshal(v any) ([]byte, error)      { return protocol.Marshal(v) }
func (codec) Unmarshal(data []byte, v any) error { return protocol.Unmarshal(data, v) }
