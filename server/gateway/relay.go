package gateway

import (
	"github.com/mark3labs/mcp-go/mcp"

	"mullion/server/upstream"
	"mullion/server/upstream/wire"
)

// A relay is an agent's call on its way through a third-party server. It is
// the call's [upstream.Peer].
type relay struct {
	session *session
	name    string // of the server
	server  *upstream.Server
	tool    string // the server's own name for it; empty for other calls
	first   *request
	call    upstream.Call
	dropped chan struct{} // closed if the call ends without the server's reply

	// Guarded by the session's lock. In the stateless revision an agent makes
	// the request anew after each question, and none is open in between.
	request   *request
	questions []*question
	outcome   *wire.Message // while there is no request to answer with it
}

// relay passes the request on, unless the agent may no longer make it.
func (r *request) relay(to route, params wire.Object) {
	s := r.session
	x := &relay{session: s, name: to.name, server: to.server, first: r, request: r, dropped: make(chan struct{})}
	if r.Method == string(mcp.MethodToolsCall) {
		x.tool = to.key
	}
	x.call = upstream.Call{Method: r.Method, Params: params, Peer: x, Done: x.done}

	s.mu.Lock() // a switch is either seen here, or finds the relay and cuts it off
	why := s.view.refusal(x.name, x.server, x.tool)
	allowed := why == "" && r.isOpen() && s.ctx.Err() == nil
	if allowed {
		s.relays[x], s.lastUsed, r.stop = true, x.name, x.withdraw
	}
	s.mu.Unlock()

	if allowed {
		x.server.Send(&x.call)
	} else if why != "" {
		r.reply(r.failure(why))
	}
}

func (x *relay) done(reply wire.Message, err error) {
	if err != nil {
		reply = x.first.serverFailure(x.name, err)
	}
	x.finish(reply)
}

// finish ends the relay with a reply, and reports whether it was still under way.
func (x *relay) finish(reply wire.Message) bool {
	s := x.session
	s.mu.Lock()
	underWay := s.relays[x]
	if underWay {
		delete(s.relays, x)
		x.outcome = &reply
		x.advance()
	}
	s.mu.Unlock()
	if underWay && x.tool != "" {
		x.first.record(x.name, x.tool, reply)
	}
	return underWay
}

// cutOff ends a call that the user no longer allows, and tells the agent why.
func (x *relay) cutOff(why string) { x.abort(why, "the user switched it off") }

// withdraw ends a call that the agent no longer waits for.
func (x *relay) withdraw(reason string) { x.abort("Cancelled: "+reason, reason) }

func (x *relay) abort(toAgent, toServer string) {
	if x.finish(x.first.failure(toAgent)) {
		x.call.Cancel(toServer)
		close(x.dropped)
	}
}

// Connection implements [upstream.Peer].
func (x *relay) Connection() string { return x.session.id }

// Capabilities implements [upstream.Peer].
func (x *relay) Capabilities() wire.Object { return x.first.capabilities }

// Notify implements [upstream.Peer].
func (x *relay) Notify(m wire.Message) {
	s := x.session
	s.mu.Lock()
	defer s.mu.Unlock()
	r := x.request
	if r == nil || !r.isOpen() {
		return
	}
	switch mcp.MCPMethod(m.Method) {
	case mcp.MethodNotificationProgress:
		if r.progressToken != nil {
			m.Body = m.Body.With("progressToken", r.progressToken)
			s.send(m)
		}
	case mcp.MethodNotificationMessage:
		if mcp.LoggingLevel(m.Body.Text("level")).ShouldSendTo(r.logLevel) {
			s.send(m)
		}
	default:
		s.send(m)
	}
}
