package gateway

import (
	"cmp"
	"slices"
	"sync/atomic"
	"time"

	"mullion/server/upstream"
	"mullion/server/upstream/ring"
	"mullion/server/upstream/wire"
)

const historySize = 1000

// A Call is a tool call that has ended. Its arguments and result are JSON
// without secrets, cut short with "…" if they are long.
type Call struct {
	ID        int64     `json:"id"` // increasing
	Time      time.Time `json:"time"`
	Pane      string    `json:"pane"`
	Server    string    `json:"server"`
	Tool      string    `json:"tool"`
	Arguments string    `json:"arguments"`
	Result    string    `json:"result"`
	Failed    bool      `json:"failed"`
	Millis    float64   `json:"millis"`
}

// A HistoryFilter picks calls. A zero field picks all.
type HistoryFilter struct {
	Pane, Server string
	Limit        int
}

// A history is the latest calls, in memory only.
type history struct {
	secrets upstream.Secrets
	onCall  func()
	lastID  atomic.Int64
	calls   *ring.Ring[Call]
}

func newHistory(secrets upstream.Secrets, onCall func()) *history {
	return &history{secrets: secrets, onCall: onCall, calls: ring.New[Call](historySize)}
}

// record runs after the reply is sent, so that the agent does not wait for it.
func (r *request) record(server, tool string, reply wire.Message) {
	h, result := r.session.gateway.history, []byte(reply.Error)
	if result == nil {
		result = reply.Body.Head(upstream.ExcerptSource)
	}
	h.calls.Add(Call{
		Time:      r.began,
		Pane:      r.session.seat.Pane,
		Server:    server,
		Tool:      tool,
		Failed:    reply.Error != nil || reply.Body.IsTrue("isError"),
		Millis:    time.Since(r.began).Seconds() * 1000,
		Arguments: upstream.Excerpt(h.secrets, r.Body.Get("arguments")),
		Result:    upstream.Excerpt(h.secrets, result),
		ID:        h.lastID.Add(1),
	})
	h.onCall()
}

// History returns the latest calls, newest first.
func (g *Gateway) History(filter HistoryFilter) []Call {
	calls := slices.DeleteFunc(g.history.calls.All(), func(c Call) bool {
		return filter.Pane != "" && c.Pane != filter.Pane || filter.Server != "" && c.Server != filter.Server
	})
	slices.SortFunc(calls, func(a, b Call) int { return cmp.Compare(b.ID, a.ID) })
	if filter.Limit > 0 && len(calls) > filter.Limit {
		return calls[:filter.Limit]
	}
	return calls
}
