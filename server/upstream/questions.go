package upstream

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"

	"mullion/server/upstream/wire"
)

const (
	// suspectFor is how long a server may go on working on a cancelled call.
	suspectFor   = time.Minute
	maxQuestions = 64 // open at once
	maxRounds    = 32 // of input that one call may ask for
)

var (
	errNoCause = errors.New("it came outside any agent's call")
	errOverlap = errors.New(`calls from several panes overlap on this server, so it may be for any of them; with "share": "pane" each pane gets its own server`)
)

// cause finds the agent whose call made the server send something. Only HTTP
// says which call that was; elsewhere all the candidates must be one agent's.
func (c *conn) cause(stream *flight) (Peer, error) {
	if stream != nil {
		if stream.call.Peer == nil {
			return nil, errNoCause
		}
		return stream.call.Peer, nil
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	var latest *flight
	for _, f := range c.flights {
		switch {
		case f.call.Peer == nil:
		case latest != nil && latest.call.Peer.Connection() != f.call.Peer.Connection():
			return nil, errOverlap
		case latest == nil || f.id > latest.id:
			latest = f
		}
	}
	if latest == nil {
		return nil, errNoCause
	}
	for agent, when := range c.abandoned {
		if agent != latest.call.Peer.Connection() && time.Since(when) < suspectFor {
			return nil, errOverlap
		}
	}
	return latest.call.Peer, nil
}

// suspect notes that the server may still act on a call that an agent cancelled.
func (c *conn) suspect(agent string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.abandoned, func(_ string, when time.Time) bool { return time.Since(when) > suspectFor })
	c.abandoned[agent] = time.Now()
}

// asked answers a request from the server.
func (c *conn) asked(question wire.Message, stream *flight) {
	peer, unknown := c.cause(stream) // now, before another call can begin
	ctx, cancel := context.WithCancel(c.ctx)
	c.mu.Lock()
	flooded := len(c.questions) >= maxQuestions
	c.questions[string(question.ID)] = cancel
	c.mu.Unlock()
	if flooded {
		c.end(fmt.Errorf("it has over %d requests of its own open", maxQuestions))
		return
	}
	go func() {
		defer contain(c.server.def.name, c.end)
		reply := c.answer(ctx, question, peer, unknown)
		withdrawn := ctx.Err() != nil
		c.dropQuestion(question.ID)
		if !withdrawn {
			reply.ID = question.ID
			c.tell(reply)
		}
	}()
}

func (c *conn) dropQuestion(id jsontext.Value) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if cancel := c.questions[string(id)]; cancel != nil {
		cancel()
		delete(c.questions, string(id))
	}
}

// answer replies for Mullion, or asks peer. Without a peer, unknown says why.
func (c *conn) answer(ctx context.Context, question wire.Message, peer Peer, unknown error) wire.Message {
	switch method := mcp.MCPMethod(question.Method); {
	case method == mcp.MethodPing:
		return wire.Message{}
	case method == mcp.MethodListRoots && !c.server.def.OwnRoots:
		return wire.Message{Body: wire.Object{}.With("roots", c.roots())}
	case method != mcp.MethodElicitationCreate && method != mcp.MethodSamplingCreateMessage:
		return wire.Failure(mcp.METHOD_NOT_FOUND, "Mullion does not answer "+question.Method)
	case peer == nil:
		reason := fmt.Sprintf("Mullion declined %s: %v", method, unknown)
		c.server.def.log.printf("%s", reason)
		return wire.Failure(mcp.INVALID_REQUEST, reason)
	default:
		return withDefaults(question, peer.Ask(ctx, question))
	}
}

// withDefaults fills in the fields of an accepted form that the agent left
// out, which servers expect of their client.
func withDefaults(question, reply wire.Message) wire.Message {
	if reply.Body.Text("action") != string(mcp.ElicitationResponseActionAccept) {
		return reply
	}
	fields, given := question.Body.Child("requestedSchema").Child("properties"), reply.Body.Child("content")
	content := given
	for _, name := range fields.Names() {
		if given.Get(name) == nil {
			content = content.With(name, fields.Child(name).Get("default"))
		}
	}
	if len(content) > len(given) {
		reply.Body = reply.Body.WithChild("content", content)
	}
	return reply
}

func (c *conn) roots() jsontext.Value {
	var roots []wire.Object
	for _, dir := range c.server.checkouts() {
		uri := url.URL{Scheme: "file", Path: dir}
		roots = append(roots, wire.Object{}.With("uri", wire.String(uri.String())).With("name", wire.String(filepath.Base(dir))))
	}
	return wire.Array(roots)
}

func (c *conn) rootsChanged() {
	if !c.modern.Load() && !c.server.def.OwnRoots {
		c.tell(wire.Message{Method: string(mcp.MethodNotificationRootsListChanged)})
	}
}

// supplyInput serves the stateless revision's way of asking: the server ends
// the call with its questions, and the call is made again with the answers.
func (c *conn) supplyInput(call *Call, result wire.Object) {
	defer contain(c.server.def.name, c.end)
	if call.rounds++; call.rounds > maxRounds {
		call.Done(wire.Message{}, fmt.Errorf("it asked for input more than %d times in one call", maxRounds))
		return
	}
	questions := result.Child("inputRequests")
	var answers wire.Object
	for _, key := range questions.Names() {
		question := questions.Child(key)
		reply := c.answer(c.ctx, wire.Message{Method: question.Text("method"), Body: question.Child("params")}, call.Peer, errNoCause)
		if err := reply.Err(); err != nil {
			call.Done(wire.Message{}, fmt.Errorf("it needs an answer to %s: %w", question.Text("method"), err))
			return
		}
		answers = answers.With(key, reply.Body.Value())
	}
	call.Params = call.Params.WithChild("inputResponses", answers).With("requestState", result.Get("requestState"))
	c.send(call)
}
