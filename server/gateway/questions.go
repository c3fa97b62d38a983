package gateway

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"mullion/server/upstream/wire"
)

const (
	// parkedFor is how long a call waits for an agent to come back with an answer.
	parkedFor = time.Hour
	// questionKey names the one question of an input_required result.
	questionKey = "question"
)

// A question is a server's request, to be put to an agent of the stateless revision.
type question struct {
	wire.Message
	answer chan<- wire.Message
}

// Ask implements [upstream.Peer].
func (x *relay) Ask(ctx context.Context, m wire.Message) wire.Message {
	if lack := x.lacks(m); lack != "" {
		return wire.Failure(mcp.INVALID_REQUEST, fmt.Sprintf("Mullion declined %s: the calling agent does not support %s", m.Method, lack))
	}
	answer := make(chan wire.Message, 1)
	if x.first.modern {
		defer x.enqueue(&question{m, answer})()
	} else {
		defer x.session.ask(m, answer)()
	}
	select {
	case reply := <-answer:
		return reply
	case <-ctx.Done():
	case <-x.dropped:
	case <-x.session.ctx.Done():
	}
	return unanswered()
}

func unanswered() wire.Message {
	return wire.Failure(mcp.REQUEST_INTERRUPTED, "the call ended before the agent answered")
}

// lacks names what the agent would need in order to answer, or returns "".
func (x *relay) lacks(m wire.Message) string {
	can := x.first.capabilities
	switch {
	case m.Method == string(mcp.MethodSamplingCreateMessage) && can.Get("sampling") == nil:
		return "sampling"
	case m.Method == string(mcp.MethodElicitationCreate) && can.Get("elicitation") == nil:
		return "elicitation"
	case m.Body.Text("mode") == "url" && can.Child("elicitation").Get("url") == nil:
		return "elicitation by URL"
	case x.first.modern && x.first.Method == string(mcp.MethodCompletionComplete):
		return "questions during a completion"
	}
	return ""
}

// ask sends the agent a request. The result withdraws it if it is still open.
func (s *session) ask(m wire.Message, answer chan<- wire.Message) (withdraw func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastAsked++
	id := s.lastAsked
	s.questions[id], m.ID = answer, wire.Number(id)
	s.send(m)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.questions[id] != nil {
			delete(s.questions, id)
			s.send(wire.Message{Method: string(mcp.MethodNotificationCancelled), Body: wire.Object{}.With("requestId", m.ID)})
		}
	}
}

func (s *session) answered(reply wire.Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if id := wire.Int(reply.ID); s.questions[id] != nil {
		s.questions[id] <- reply
		delete(s.questions, id)
	}
}

// enqueue has a question put to the agent. The result withdraws it if that has not happened yet.
func (x *relay) enqueue(q *question) (withdraw func()) {
	s := x.session
	s.mu.Lock()
	defer s.mu.Unlock()
	x.questions = append(x.questions, q)
	x.advance()
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		x.questions = slices.DeleteFunc(x.questions, func(other *question) bool { return other == q })
	}
}

// advance, under the session's lock, answers the agent's open request with
// the outcome or with the next question.
func (x *relay) advance() {
	if x.outcome != nil {
		for _, q := range x.questions {
			q.answer <- unanswered()
		}
		x.questions = nil
	}
	switch r := x.request; {
	case r == nil:
	case x.outcome != nil:
		r.answer(*x.outcome)
	case len(x.questions) > 0 && r.isOpen():
		x.park()
	}
}

// A parked call waits for the agent to make its request again, with an answer.
type parked struct {
	relay    *relay
	question *question
	expiry   *time.Timer
}

// park puts the next question, in the only way that the stateless revision has.
func (x *relay) park() {
	s, r, q, state := x.session, x.request, x.questions[0], rand.Text()
	x.request, x.questions = nil, x.questions[1:]
	s.parked[state] = parked{x, q, time.AfterFunc(parkedFor, func() {
		s.mu.Lock()
		delete(s.parked, state)
		s.mu.Unlock()
		x.withdraw("the agent did not answer")
	})}
	asked := wire.Object{}.With("method", wire.String(q.Method)).With("params", q.Body.Value())
	r.answer(wire.Message{Body: wire.Object{}.
		With("resultType", wire.String(string(mcp.ResultTypeInputRequired))).
		WithChild("inputRequests", wire.Object{}.WithChild(questionKey, asked)).
		With("requestState", wire.String(state))})
}

// resume serves a request that continues a parked call, and reports whether r is one.
func (s *session) resume(r *request) bool {
	state := r.Body.Text("requestState")
	if !r.modern || state == "" {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	p, found := s.parked[state]
	if !found {
		r.answer(wire.Failure(mcp.INVALID_PARAMS, "this requestState belongs to no call that waits for an answer"))
		return true
	}
	delete(s.parked, state)
	p.expiry.Stop()
	if answer := r.Body.Child("inputResponses").Child(questionKey); answer != nil {
		p.question.answer <- wire.Message{Body: answer}
	} else {
		p.question.answer <- wire.Failure(mcp.INVALID_REQUEST, "the agent gave no answer")
	}
	p.relay.request, r.stop = r, p.relay.withdraw
	p.relay.advance()
	return true
}
