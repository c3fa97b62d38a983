package gateway

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"

	"mullion/server/upstream"
	"mullion/server/upstream/wire"
)

// A request is one that an agent has made and that is not yet answered.
type request struct {
	session *session
	wire.Message
	began time.Time

	modern        bool // of the stateless revision, where each request says what follows
	capabilities  wire.Object
	logLevel      mcp.LoggingLevel
	progressToken jsontext.Value

	stop func(reason string) // ends the work on it; guarded by the session's lock
}

func (s *session) accept(m wire.Message) {
	meta := m.Body.Child("_meta")
	version := meta.Text(mcp.MetaKeyProtocolVersion)
	r := &request{session: s, Message: m, began: time.Now(), modern: mcp.IsModernProtocol(version), progressToken: meta.Get("progressToken")}

	s.mu.Lock()
	r.capabilities, r.logLevel = s.capabilities, s.logLevel
	var refusal wire.Message
	switch id := string(m.ID); {
	case s.open[id] != nil:
		refusal = wire.Failure(mcp.INVALID_REQUEST, "the id "+id+" belongs to a request that is still open")
	case len(s.open) >= maxOpenRequests:
		refusal = wire.Failure(mcp.INVALID_REQUEST, fmt.Sprintf("%d requests are open already: wait for some to be answered", maxOpenRequests))
		refusal.ID = m.ID
	default:
		s.open[id] = r
	}
	s.mu.Unlock()
	if refusal.Error != nil {
		s.send(refusal)
		return
	}

	defer r.contain()
	if r.modern {
		r.capabilities, r.logLevel = meta.Child(mcp.MetaKeyClientCapabilities), mcp.LoggingLevel(meta.Text(mcp.MetaKeyLogLevel))
		if !mcp.IsValidProtocolVersion(version) || r.capabilities == nil {
			r.work(r.serveBuiltin) // which has the protocol's errors for these
			return
		}
	}
	r.dispatch()
}

func (r *request) dispatch() {
	if r.session.resume(r) {
		return
	}
	method := mcp.MCPMethod(r.Method)
	for kind, info := range upstream.Kinds {
		if method == info.Method {
			r.work(func(ctx context.Context) { r.list(ctx, upstream.Kind(kind)) })
			return
		}
	}
	switch {
	case method == mcp.MethodToolsCall:
		r.callTool()
	case method == mcp.MethodInitialize, method == mcp.MethodServerDiscover:
		r.greet()
	case method == mcp.MethodPromptsGet:
		r.work(r.getPrompt)
	case method == mcp.MethodCompletionComplete:
		r.work(r.complete)
	case method == mcp.MethodResourcesRead:
		r.work(r.readResource)
	case method == mcp.MethodSubscriptionsListen && r.modern:
		r.work(r.listen)
	case method == mcp.MethodResourcesSubscribe && !r.modern:
		r.work(r.subscribe)
	case method == mcp.MethodResourcesUnsubscribe && !r.modern:
		r.unsubscribe()
	case method == mcp.MethodSetLogLevel && !r.modern:
		r.setLogLevel()
	default:
		r.work(r.serveBuiltin)
	}
}

// work serves a request that may wait, on a goroutine of its own.
func (r *request) work(serve func(context.Context)) {
	s := r.session
	ctx, cancel := context.WithCancel(s.ctx)
	s.mu.Lock()
	r.stop = func(string) { cancel() }
	s.mu.Unlock()
	s.workers.Go(func() {
		defer cancel()
		defer r.contain()
		serve(ctx)
	})
}

// contain, deferred, makes a panic end only this request.
func (r *request) contain() {
	if v := recover(); v != nil {
		logPanic(r.Method, v)
		r.reply(r.failure(fmt.Sprintf("A bug in Mullion ended this request: %v. Tell the user; the daemon's log has the details.", v)))
	}
}

func (s *session) cancelled(params wire.Object) {
	s.mu.Lock()
	r := s.open[string(params.Get("requestId"))]
	var stop func(string)
	if r != nil {
		r.forget()
		stop = r.stop
	}
	s.mu.Unlock()
	if stop != nil {
		stop(cmp.Or(params.Text("reason"), "the agent cancelled the call"))
	}
}

// isOpen, forget and answer need the session's lock.
func (r *request) isOpen() bool { return r.session.open[string(r.ID)] == r }

func (r *request) forget() {
	s := r.session
	delete(s.open, string(r.ID))
	delete(s.listeners, r)
	if len(s.open) == 0 && s.emptied != nil {
		s.emptied()
	}
}

func (r *request) answer(m wire.Message) {
	if !r.isOpen() {
		return
	}
	if m.ID = r.ID; r.modern && m.Error == nil {
		m.Body = r.stamp(m.Body)
	}
	r.session.send(m)
	r.forget()
}

// reply answers the request, unless it has been answered or cancelled.
func (r *request) reply(m wire.Message) {
	r.session.mu.Lock()
	defer r.session.mu.Unlock()
	r.answer(m)
}

// stamp adds what the stateless revision wants in a result.
func (r *request) stamp(result wire.Object) wire.Object {
	info := wire.Object{}.With("name", wire.String(builtinName)).With("version", wire.String(r.session.gateway.config.Version))
	result = result.WithChild("_meta", result.Child("_meta").WithChild(mcp.MetaKeyServerInfo, info))
	if result.Get("resultType") == nil {
		result = result.With("resultType", wire.String(string(mcp.ResultTypeComplete)))
	}
	cacheable := r.Method == string(mcp.MethodResourcesRead)
	for _, info := range upstream.Kinds {
		cacheable = cacheable || r.Method == string(info.Method)
	}
	if cacheable { // but not for long: a switch can change at any moment
		result = result.With("ttlMs", wire.Number(0)).With("cacheScope", wire.String(string(mcp.CacheScopePrivate)))
	}
	return result
}

// failure returns an error that the model will read: for a tool that is a result.
func (r *request) failure(text string) wire.Message {
	if r.Method != string(mcp.MethodToolsCall) {
		return wire.Failure(mcp.INTERNAL_ERROR, text)
	}
	content := wire.Object{}.With("type", wire.String("text")).With("text", wire.String(text))
	return wire.Message{Body: wire.Object{}.With("content", wire.Array([]wire.Object{content})).With("isError", wire.Value(true))}
}

// serverFailure returns the reply for a server that gave none.
func (r *request) serverFailure(name string, err error) wire.Message {
	return r.failure(r.session.gateway.config.Secrets.Redact(fmt.Sprintf(
		"The server %q failed: %v\nIf this goes on, tell the user, who can run `mullion server logs %[1]s`.", name, err)))
}

// params returns the request's params without what only concerns the way from the agent to Mullion.
func (r *request) params() wire.Object {
	if !r.modern {
		return r.Body
	}
	return r.Body.WithChild("_meta", r.Body.Child("_meta").
		With(mcp.MetaKeyProtocolVersion, nil).
		With(mcp.MetaKeyClientInfo, nil).
		With(mcp.MetaKeyClientCapabilities, nil).
		With(mcp.MetaKeyLogLevel, nil))
}

func (r *request) setLogLevel() {
	level := mcp.LoggingLevel(r.Body.Text("level"))
	if !mcp.LoggingLevelEmergency.ShouldSendTo(level) {
		r.reply(wire.Failure(mcp.INVALID_PARAMS, fmt.Sprintf("%q is not a log level", level)))
		return
	}
	r.session.mu.Lock()
	defer r.session.mu.Unlock()
	r.session.logLevel = level
	r.answer(wire.Message{})
}
