package gateway

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"mullion/panes/proc/proctest"
	"mullion/server/registry/entry"
	"mullion/server/upstream/wire"
)

func TestTheNextCallWorksAfterARemoteServerForgetsItsSession(t *testing.T) {
	for _, status := range []int{http.StatusNotFound, http.StatusBadRequest} {
		t.Run(http.StatusText(status), func(t *testing.T) {
			l := newLab(t)
			web := newWebMock(t, mockScript{})
			l.add("mock", entry.Entry{URL: web.URL + "/mcp"})
			a := l.agent("1")
			equal(t, a.call("mock_count", `{}`), "1")
			a.tools()

			web.set(func() { web.session, web.forgotten = "", status })
			var ids []int64
			for range 8 {
				ids = append(ids, a.startCall("mock_count", `{}`))
			}
			for _, id := range ids {
				lacks(t, outcome(a.reply(id)), "failed")
			}
			equal(t, a.call("mock_count", `{}`), "10")
		})
	}
}

func TestACallThatABrokenConnectionCutsIsNotRepeated(t *testing.T) {
	for _, path := range []string{"/mcp", "/sse"} {
		t.Run(path[1:], func(t *testing.T) {
			l := newLab(t)
			web := newWebMock(t, mockScript{Journal: l.path("journal")})
			l.add("mock", entry.Entry{URL: web.URL + path})
			a := l.agent("1")
			held := a.hold()
			web.CloseClientConnections()
			contains(t, outcome(a.reply(held)), "failed: ")
			proctest.Await(t, "a call to work", func() bool { return a.call("mock_release", `{}`) == "done" })
			equal(t, strings.Count(l.journal(), `"hold"`), 1)
		})
	}
}

func TestHeadersAreSentAndAnOutageShowsInTheStatus(t *testing.T) {
	l := newLab(t)
	web := newWebMock(t, mockScript{})
	var down atomic.Bool
	web.set(func() {
		web.guard = func(w http.ResponseWriter, r *http.Request) bool {
			switch key := r.Header.Get("Authorization"); {
			case key != "Bearer "+apiKey:
				http.Error(w, "bad key "+key, http.StatusUnauthorized)
			case down.Load():
				http.Error(w, "back soon", http.StatusServiceUnavailable)
			default:
				return true
			}
			return false
		}
	})
	withKey := func(key string) entry.Entry {
		return entry.Entry{URL: web.URL + "/mcp", Headers: map[string]string{"Authorization": "Bearer " + key}}
	}
	refused := l.Validate(t.Context(), l.seat(""), l.define("mock", withKey("sk-wrong-0123456789")))
	equal(t, refused.State, StateErrored)
	contains(t, refused.Error, "HTTP 401", "check its key", "bad key")
	lacks(t, refused.Error+l.logOf("mock"), "sk-wrong")

	mock := l.add("mock", withKey(apiKey))
	a := l.agent("1")
	a.call("mock_count", `{}`)
	l.Validate(t.Context(), l.seat(""), mock) // which leaves no list on its way
	down.Store(true)
	contains(t, a.call("mock_count", `{}`), "failed: ", "HTTP 503", "back soon")
	equal(t, l.Status(l.seat(""), mock).State, StateErrored)
	down.Store(false)
	equal(t, a.call("mock_count", `{}`), "2")
	equal(t, l.Status(l.seat(""), mock).State, StateRunning)
}

func TestAListLostToAnOutageIsFetchedWhenACallWorksAgain(t *testing.T) {
	l := newLab(t)
	web := newWebMock(t, mockScript{})
	mock := l.add("mock", entry.Entry{URL: web.URL + "/mcp"})
	a := l.agent("1")
	a.call("mock_count", `{}`)
	l.Validate(t.Context(), l.seat(""), mock)

	web.set(func() {
		web.guard = func(w http.ResponseWriter, r *http.Request) bool {
			if r.Method == http.MethodPost {
				http.Error(w, "back soon", http.StatusServiceUnavailable)
			}
			return r.Method != http.MethodPost
		}
	})
	web.mock.call(object(`{"name":"grow","arguments":{"name":"late"}}`), nil, func(wire.Message) {})
	proctest.Await(t, "the list to fail", func() bool { return l.Status(l.seat(""), mock).State == StateErrored })

	web.set(func() { web.guard = nil })
	equal(t, a.call("mock_count", `{}`), "2")
	equal(t, l.Status(l.seat(""), mock).State, StateRunning)
	proctest.Await(t, "the new tool", func() bool { return slices.Contains(a.tools(), "mock_late") })
}

func TestKeysDoNotFollowARedirectToAnotherOrigin(t *testing.T) {
	l := newLab(t)
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer elsewhere.Close()
	redirect := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	defer redirect.Close()
	moved := l.define("moved", entry.Entry{URL: redirect.URL, Headers: map[string]string{"X-Api-Key": apiKey}})
	contains(t, l.Validate(t.Context(), l.seat(""), moved).Error, "it redirects to "+elsewhere.URL)
}

func TestASubscriptionOutlivesTheRemoteSession(t *testing.T) {
	l := newLab(t)
	web := newWebMock(t, mockScript{Journal: l.path("journal")})
	l.add("mock", entry.Entry{URL: web.URL + "/mcp"})
	a := l.agent("1")
	a.request("resources/subscribe", `{"uri":"mock://note"}`)
	update := wire.Message{Method: "notifications/resources/updated", Body: object(`{"uri":"mock://note"}`)}
	web.mock.broadcast(update)
	a.expect(update.Method)
	a.tools()

	web.set(func() { web.session = "" })
	web.CloseClientConnections()
	proctest.Await(t, "a new subscription", func() bool { return strings.Count(l.journal(), "resources/subscribe") == 2 })
	web.mock.broadcast(update)
	a.expect(update.Method)
}
