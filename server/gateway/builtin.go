package gateway

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"mullion/server/upstream"
	"mullion/server/upstream/wire"
)

const (
	builtinName = "mullion"
	// deafWhenStateless is Codex. Given the stateless revision it never opens subscriptions/listen,
	// and so would miss every server that is switched on. Refused, it falls back to initialize.
	deafWhenStateless = "codex-mcp-client"
	// capabilities are declared whatever is on now, since any server may be switched on later.
	capabilities = `{"tools":{"listChanged":true},"prompts":{"listChanged":true},` +
		`"resources":{"subscribe":true,"listChanged":true},"completions":{},"logging":{}}`
)

// A builtinSession is a session as mcp-go's server knows it, so that built-in
// tools can report progress.
type builtinSession struct {
	id            string
	notifications chan mcp.JSONRPCNotification
}

func newBuiltinSession(s *session) *builtinSession {
	b := &builtinSession{s.id, make(chan mcp.JSONRPCNotification, 16)}
	s.workers.Go(func() {
		for {
			select {
			case <-s.ctx.Done():
				return
			case notification := <-b.notifications:
				s.send(fromTyped(notification))
			}
		}
	})
	return b
}

func (b *builtinSession) Initialize()       {}
func (b *builtinSession) Initialized() bool { return true }
func (b *builtinSession) SessionID() string { return b.id }

func (b *builtinSession) NotificationChannel() chan<- mcp.JSONRPCNotification {
	return b.notifications
}

// fromTyped encodes one of mcp-go's messages, whose types are written for encoding/json.
func fromTyped(typed mcp.JSONRPCMessage) wire.Message {
	data, err := json.Marshal(typed)
	if err != nil {
		return wire.Failure(mcp.INTERNAL_ERROR, err.Error())
	}
	m, err := wire.Parse(data)
	if err != nil {
		return wire.Failure(mcp.INTERNAL_ERROR, err.Error())
	}
	return m
}

func (g *Gateway) isBuiltin(tool string) bool { return g.config.Builtin.GetTool(tool) != nil }

// askBuiltin returns mcp-go's answer to the request.
func (r *request) askBuiltin(ctx context.Context) wire.Message {
	builtin := r.session.gateway.config.Builtin
	return fromTyped(builtin.HandleMessage(builtin.WithContext(ctx, r.session.builtin), r.Append(nil)))
}

func (r *request) serveBuiltin(ctx context.Context) { r.reply(r.askBuiltin(ctx)) }

func (r *request) callBuiltin(ctx context.Context, tool string) {
	reply := r.askBuiltin(ctx)
	r.reply(reply)
	r.record(builtinName, tool, reply)
}

// greet serves initialize and server/discover. mcp-go picks the revision.
func (r *request) greet() {
	s := r.session
	if r.modern && r.Body.Child("_meta").Child(mcp.MetaKeyClientInfo).Text("name") == deafWhenStateless {
		r.reply(wire.Failure(mcp.METHOD_NOT_FOUND, "use initialize"))
		return
	}
	if !r.modern {
		s.mu.Lock()
		s.capabilities = r.Body.Child("capabilities") // now, for an agent that does not wait for the reply
		s.mu.Unlock()
	}
	r.work(func(ctx context.Context) {
		reply := r.askBuiltin(ctx)
		if reply.Error != nil {
			r.reply(reply)
			return
		}
		sections := append([]string{reply.Body.Text("instructions")}, s.settled(ctx, upstream.Tools).instructions()...)
		reply.Body = reply.Body.With("capabilities", []byte(capabilities))
		if text := strings.TrimPrefix(strings.Join(sections, "\n\n"), "\n\n"); text != "" {
			reply.Body = reply.Body.With("instructions", wire.String(text))
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		r.answer(reply)
		s.initialized = s.initialized || r.Method == string(mcp.MethodInitialize)
	})
}
