package gateway

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/mark3labs/mcp-go/client/transport"

	"mullion/server/registry"
	"mullion/server/registry/entry"
)

// An authority guards a webMock with OAuth. Its refresh tokens work once.
type authority struct {
	*webMock

	mu               sync.Mutex
	request          url.Values // of the latest authorization
	access, refresh  string
	refreshes        int
	outage           bool
	needs            string // a scope that tool calls need
	expiresAt        string // a member for the token response
	issuer, resource string // what it claims to be, if not itself
}

func newAuthority(t *testing.T) *authority {
	a := &authority{webMock: newWebMock(t, mockScript{})}
	a.webMock.set(func() { a.guard = a.serve })
	return a
}

func (a *authority) set(change func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	change()
}

func (a *authority) serve(w http.ResponseWriter, r *http.Request) (admitted bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch r.URL.Path {
	case "/.well-known/oauth-protected-resource/mcp":
		fmt.Fprintf(w, `{"resource":%q,"authorization_servers":[%q],"scopes_supported":["read"]}`, cmp.Or(a.resource, a.URL+"/mcp"), a.URL)
	case "/.well-known/oauth-authorization-server":
		fmt.Fprintf(w, `{"issuer":%q,"authorization_endpoint":"%[1]s/authorize?tenant=1","token_endpoint":"%[1]s/token",`+
			`"registration_endpoint":"%[1]s/register","code_challenge_methods_supported":["S256"]}`, a.URL)
	case "/register":
		fmt.Fprint(w, `{"client_id":"registered"}`)
	case "/authorize":
		a.request = r.URL.Query()
		back := url.Values{"code": {"code"}, "state": a.request["state"], "iss": {cmp.Or(a.issuer, a.URL)}}
		http.Redirect(w, r, a.request.Get("redirect_uri")+"?"+back.Encode(), http.StatusFound)
	case "/token":
		a.issue(w, r)
	default:
		switch {
		case a.access == "" || r.Header.Get("Authorization") != "Bearer "+a.access:
			w.Header().Set("WWW-Authenticate", `Bearer error="invalid_token"`)
			w.WriteHeader(http.StatusUnauthorized)
		case !strings.Contains(a.request.Get("scope"), a.needs):
			w.Header().Set("WWW-Authenticate", `Bearer error="insufficient_scope", scope="`+a.needs+`"`)
			w.WriteHeader(http.StatusForbidden)
		default:
			return true
		}
	}
	return false
}

func (a *authority) issue(w http.ResponseWriter, r *http.Request) {
	valid := transport.GenerateCodeChallenge(r.FormValue("code_verifier")) == a.request.Get("code_challenge")
	if r.FormValue("grant_type") == "refresh_token" {
		if a.outage {
			http.Error(w, `{"error":"unavailable"}`, http.StatusServiceUnavailable)
			return
		}
		a.refreshes++
		valid = r.FormValue("refresh_token") == a.refresh
	}
	if !valid || r.FormValue("resource") != a.URL+"/mcp" {
		http.Error(w, `{"error":"invalid_grant"}`, http.StatusBadRequest)
		return
	}
	a.access, a.refresh = rand.Text(), rand.Text()
	fmt.Fprintf(w, `{%s"access_token":%q,"refresh_token":%q,"token_type":"Bearer"}`, a.expiresAt, a.access, a.refresh)
	a.expiresAt = ""
}

// visit plays the browser.
func visit(t *testing.T, address string) string {
	t.Helper()
	resp, err := http.Get(address)
	check(t, err)
	defer resp.Body.Close()
	return string(must(io.ReadAll(resp.Body)))
}

func (l *lab) logIn(t *testing.T, server registry.Server) {
	t.Helper()
	login, err := l.Login(t.Context(), server)
	check(t, err)
	contains(t, visit(t, login.URL), "logged in")
	check(t, login.Wait(t.Context()))
}

func loggedInLab(t *testing.T) (*lab, *authority, registry.Server) {
	l, auth := newLab(t), newAuthority(t)
	mock := l.define("mock", entry.Entry{URL: auth.URL + "/mcp"})
	l.logIn(t, mock)
	return l, auth, l.add("mock", entry.Entry{URL: auth.URL + "/mcp"})
}

func TestALoginReachesRunningAgentsAndOutlivesTheDaemon(t *testing.T) {
	l, auth := newLab(t), newAuthority(t)
	mock := l.define("mock", entry.Entry{URL: auth.URL + "/mcp"})
	equal(t, l.Validate(t.Context(), l.seat(""), mock).State, StateNeedsAuth)
	l.turn(true, "", "mock", "")
	a := l.agent("1")
	contains(t, a.call("mock_count", `{}`), "failed: ", "mullion server login mock")

	l.logIn(t, mock)
	a.expect("notifications/tools/list_changed")
	equal(t, a.call("mock_count", `{}`), "1")
	auth.set(func() {
		equal(t, auth.request.Get("scope")+" "+auth.request.Get("tenant"), "read 1")
		equal(t, l.registry.Secrets().Redact(auth.access+" "+auth.refresh), "[redacted] [redacted]")
	})

	l.reopen()
	respelt := l.add("mock", entry.Entry{URL: strings.Replace(auth.URL, "http:", "HTTP:", 1) + "/mcp?read_only=true"})
	equal(t, l.Validate(t.Context(), l.seat(""), l.define("namesake", entry.Entry{URL: auth.URL + "/mcp"})).State, StateNeedsAuth)

	check(t, l.Logout(respelt))
	status := l.Validate(t.Context(), l.seat(""), respelt)
	equal(t, status.State, StateNeedsAuth)
	equal(t, len(status.Tools), 0)
}

func TestEightPanesWithAnExpiredTokenCauseOneRefresh(t *testing.T) {
	l, auth, mock := loggedInLab(t)
	var agents []*agent
	for pane := range 8 {
		agents = append(agents, l.agent(fmt.Sprint(pane)))
	}
	callTogether := func() (outcomes string) {
		var ids []int64
		for _, a := range agents {
			ids = append(ids, a.startCall("mock_pid", `{}`))
		}
		for i, a := range agents {
			outcomes += outcome(a.reply(ids[i]))
		}
		return outcomes
	}
	lacks(t, callTogether(), "failed")
	agents[0].tools()

	auth.set(func() { auth.access, auth.outage = "", true })
	equal(t, strings.Count(callTogether(), "the login is kept"), 8)
	equal(t, l.Status(l.seat(""), mock).State, StateErrored)

	auth.set(func() { auth.outage = false })
	lacks(t, callTogether(), "failed")
	auth.set(func() { equal(t, auth.refreshes, 1) })
}

func TestATokenPastItsExpiryIsRefreshedBeforeUse(t *testing.T) {
	l, auth := newLab(t), newAuthority(t)
	auth.set(func() { auth.expiresAt = `"expires_at":1,` })
	mock := l.define("mock", entry.Entry{URL: auth.URL + "/mcp"})
	l.logIn(t, mock)
	equal(t, l.Validate(t.Context(), l.seat(""), mock).State, StateRunning)
	auth.set(func() { equal(t, auth.refreshes, 1) })
}

func TestARevokedLoginNeedsAnother(t *testing.T) {
	l, auth, mock := loggedInLab(t)
	auth.set(func() { auth.access, auth.refresh = "", "" })
	contains(t, l.agent("1").call("mock_count", `{}`), "failed: ", "invalid_grant", "mullion server login mock")
	equal(t, l.Status(l.seat(""), mock).State, StateNeedsAuth)
}

func TestAStepUpAddsToTheGrantedScopes(t *testing.T) {
	l, auth, mock := loggedInLab(t)
	a := l.agent("1")
	auth.set(func() { auth.needs = "write" })
	contains(t, a.call("mock_count", `{}`), `needs a login that grants "write"`)
	l.logIn(t, mock)
	auth.set(func() { equal(t, auth.request.Get("scope"), "read write") })
	equal(t, a.call("mock_count", `{}`), "1")
}

func TestALoginChecksTheResourceTheStateAndTheIssuer(t *testing.T) {
	l, auth := newLab(t), newAuthority(t)
	mock := l.define("mock", entry.Entry{URL: auth.URL + "/mcp"})
	auth.set(func() { auth.resource = auth.URL + "/mc" })
	_, err := l.Login(t.Context(), mock)
	contains(t, fmt.Sprint(err), "not its own address")

	auth.set(func() { auth.resource, auth.issuer = "", auth.URL+"/other" })
	first := must(l.Login(t.Context(), mock))
	second := must(l.Login(t.Context(), mock))
	contains(t, fmt.Sprint(first.Wait(t.Context())), "another login was started")

	callback := must(url.Parse(second.URL)).Query().Get("redirect_uri")
	contains(t, visit(t, callback+"?code=stray&state=wrong"), "not the login")
	contains(t, visit(t, second.URL), "issuer mismatch")
	contains(t, fmt.Sprint(second.Wait(t.Context())), "issuer mismatch")
	equal(t, l.Validate(t.Context(), l.seat(""), mock).State, StateNeedsAuth)
}

func TestTokensGoWhenTheServerIsRemoved(t *testing.T) {
	l, _, mock := loggedInLab(t)
	equal(t, len(must(l.registry.Secrets().Group("oauth/"))), 1)
	check(t, l.Forget(mock))
	equal(t, len(must(l.registry.Secrets().Group("oauth/"))), 0)
}

func TestAServerWithoutALoginSaysSo(t *testing.T) {
	l := newLab(t)
	for want, e := range map[string]entry.Entry{
		"only remote servers have a login": local(mockScript{}),
		"does not ask for a login":         {URL: newWebMock(t, mockScript{}).URL + "/mcp"},
	} {
		_, err := l.Login(t.Context(), l.define("mock", e))
		contains(t, fmt.Sprint(err), want)
	}
}
