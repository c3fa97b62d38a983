package rpc

import (
	"context"
	"errors"
	"log/slog"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"

	"mullion/panes/guard"
	"mullion/server/api"
)

// A Router holds the handlers of one end. S is what that end keeps for each connection.
// The zero value is ready; add handlers before Serve.
type Router[S any] struct {
	calls         map[string]func(context.Context, S, []byte) (any, error)
	notifications map[string]func(S, []byte) error
}

// Handle sets a request's handler. It starts once all earlier notifications have been handled,
// and runs beside the connection's other work.
func Handle[S, P, R any](r *Router[S], method api.TwoWay[P, R], handler func(context.Context, S, P) (R, error)) {
	if r.calls == nil {
		r.calls = map[string]func(context.Context, S, []byte) (any, error){}
	}
	r.calls[method.Name()] = func(ctx context.Context, state S, data []byte) (any, error) {
		params, err := decode[P](method.Name(), data)
		if err != nil {
			return nil, err
		}
		result, err := handler(ctx, state, params)
		return &result, err
	}
}

// On sets a notification's handler. Nothing more is read until it returns, so it must not wait for the other end.
// Its error is logged.
func On[S, P any](r *Router[S], method api.OneWay[P], handler func(S, P) error) {
	if r.notifications == nil {
		r.notifications = map[string]func(S, []byte) error{}
	}
	r.notifications[method.Name()] = func(state S, data []byte) error {
		params, err := decode[P](method.Name(), data)
		if err != nil {
			return err
		}
		return handler(state, params)
	}
}

func decode[P any](method string, data []byte) (params P, err error) {
	if len(data) > 0 {
		if err := protocol.Unmarshal(data, &params); err != nil {
			return params, jsonrpc2.Errorf(jsonrpc2.InvalidParams, "bad parameters for %s: %v", method, err)
		}
	}
	return params, nil
}

// Serve starts to read the connection, and returns.
//
// Handlers get contexts of our own making: the library recycles its own, and a context derived
// from one of those can crash the process.
func (r *Router[S]) Serve(c *Conn, state S) {
	c.rpc.Go(context.Background(), func(libraryCtx context.Context, req *jsonrpc2.Request) (result any, err error) {
		if !req.IsCall() {
			// Returning the error would close the connection.
			if err := guard.Try(func() error { return r.notify(c, state, req) }); err != nil {
				slog.Warn("handling a notification", "method", req.Method(), "error", err)
			}
			return nil, nil
		}
		handler := r.calls[req.Method()]
		if handler == nil {
			return nil, jsonrpc2.Errorf(jsonrpc2.MethodNotFound,
				"unknown method %q; if Mullion was updated, restart its daemon with `mullion daemon stop`", req.Method())
		}
		ctx, done := c.track(req.ID())
		defer done()
		jsonrpc2.Async(libraryCtx)
		err = guard.Try(func() (err error) {
			result, err = handler(ctx, state, req.Params())
			return err
		})
		return result, wireError(err)
	})
}

func (r *Router[S]) notify(c *Conn, state S, req *jsonrpc2.Request) error {
	if req.Method() == protocol.MethodCancelRequest {
		return c.cancel(req.Params())
	}
	if handler := r.notifications[req.Method()]; handler != nil {
		return handler(state, req.Params())
	}
	return nil
}

func (c *Conn) track(id jsonrpc2.ID) (context.Context, func()) {
	ctx, cancel := context.WithCancel(c.ctx)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cancels[id] = cancel
	return ctx, func() {
		cancel()
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.cancels, id)
	}
}

func (c *Conn) cancel(data []byte) error {
	params, err := decode[protocol.CancelParams](protocol.MethodCancelRequest, data)
	var id jsonrpc2.ID
	switch token := params.ID.(type) {
	case protocol.Integer:
		id = jsonrpc2.NewNumberID(int64(token))
	case protocol.String:
		id = jsonrpc2.NewStringID(string(token))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if cancel := c.cancels[id]; cancel != nil {
		cancel()
	}
	return err
}

func wireError(err error) error {
	if err == nil {
		return nil
	}
	code := jsonrpc2.Code(protocol.LSPErrorCodesRequestFailed)
	if coded, ok := errors.AsType[*jsonrpc2.Error](err); ok {
		code = coded.Code
	} else if errors.Is(err, context.Canceled) {
		code = jsonrpc2.Code(protocol.LSPErrorCodesRequestCancelled)
	}
	return jsonrpc2.NewError(code, err.Error())
}
