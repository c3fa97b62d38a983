// Package oauth logs in to remote MCP servers, and keeps those logins fresh.
//
// mcp-go's OAuthHandler finds the authorization server, registers, and checks
// and exchanges codes. This package adds what it leaves out: the loopback
// callback, storage, advertised scopes, step-up, and a refresh after a 401.
package oauth

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/mark3labs/mcp-go/client/transport"
	"golang.org/x/sync/singleflight"
)

// ErrLoginNeeded reports that only the user can get Mullion a token that works.
var ErrLoginNeeded = errors.New("it needs a login")

// earlyRefresh is how long before its expiry a token is replaced.
const earlyRefresh = 10 * time.Second

// A Store keeps secrets.
type Store interface {
	Get(key string) (string, bool)
	Put(key, value string) error
	Delete(key string) error
	Conceal(texts ...string) // has them redacted wherever they appear
}

// Accounts holds one Account for each name and address.
type Accounts struct {
	store Store

	mu       sync.Mutex
	accounts map[string]*Account
}

// NewAccounts returns the accounts kept in store.
func NewAccounts(store Store) *Accounts {
	return &Accounts{store: store, accounts: map[string]*Account{}}
}

// For returns a server's account, whether or not it is logged in.
func (a *Accounts) For(name, address string) *Account {
	resource := normalize(address)
	key := "oauth/" + name + "/" + resource
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.accounts[key] == nil {
		a.accounts[key] = &Account{store: a.store, key: key, name: name, address: address, resource: resource}
	}
	return a.accounts[key]
}

// normalize gives the spellings of an address one form. The query is left out:
// it picks options of the same resource, and may hold a key.
func normalize(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return address
	}
	host := strings.TrimSuffix(strings.ToLower(u.Host), map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
	return u.Scheme + "://" + host + strings.TrimRight(u.EscapedPath(), "/")
}

// An Account is the login to one server, shared by every caller.
type Account struct {
	store             Store
	key               string
	name              string
	address, resource string
	refreshing        singleflight.Group

	mu        sync.Mutex
	loaded    bool
	grant     *grant     // nil when logged out
	challenge *challenge // the server's latest demand
	login     *Login     // the latest
	abandon   context.CancelCauseFunc
}

// A grant is the outcome of a login. It is replaced, never changed.
type grant struct {
	Discovery    discovery       `json:"discovery"`
	ClientID     string          `json:"client_id"`
	ClientSecret string          `json:"client_secret,omitzero"`
	AuthMethod   string          `json:"auth_method,omitzero"`
	Scopes       []string        `json:"scopes,omitzero"`
	Token        transport.Token `json:"grant"`
}

func (a *Account) current() *grant {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.loaded {
		a.loaded = true
		saved, found := a.store.Get(a.key)
		if g := new(grant); found && json.Unmarshal([]byte(saved), g) == nil {
			a.use(g)
		}
	}
	return a.grant
}

func (a *Account) use(g *grant) {
	a.loaded, a.grant = true, g
	if g != nil {
		a.store.Conceal(g.Token.AccessToken, g.Token.RefreshToken, g.ClientSecret)
	}
}

// set needs the lock. The grant is used even if it cannot be saved, because
// the refresh token before it may be spent.
func (a *Account) set(g *grant) error {
	a.use(g)
	if g == nil {
		return a.store.Delete(a.key)
	}
	data, err := json.Marshal(g)
	if err != nil {
		return err
	}
	return a.store.Put(a.key, string(data))
}

// Logout forgets the tokens, and ends a login that is under way.
func (a *Account) Logout() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.abandon != nil {
		a.abandon(errors.New("the login was cancelled"))
	}
	a.challenge = nil
	return a.set(nil)
}

func (a *Account) needsLogin(why string) error {
	return fmt.Errorf("%w%s: run `mullion server login %s`", ErrLoginNeeded, why, a.name)
}

// refresh replaces a grant once, however many callers find it stale.
func (a *Account) refresh(ctx context.Context, stale *grant) (*grant, error) {
	done := a.refreshing.DoChan("", func() (any, error) {
		if g := a.current(); g != stale {
			return g, nil
		}
		// One caller that gives up must not lose the new token for the rest.
		return a.redeem(context.WithoutCancel(ctx), stale)
	})
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case result := <-done:
		g, _ := result.Val.(*grant)
		if g == nil && result.Err == nil {
			return nil, a.needsLogin("")
		}
		return g, result.Err
	}
}

func (a *Account) redeem(ctx context.Context, stale *grant) (*grant, error) {
	handler := stale.Discovery.handler(transport.OAuthConfig{
		ClientID:                stale.ClientID,
		ClientSecret:            stale.ClientSecret,
		TokenEndpointAuthMethod: stale.AuthMethod,
		CredentialsIssuer:       stale.Token.Issuer,
	})
	token, err := handler.RefreshToken(ctx, stale.Token.RefreshToken)
	refusal, refused := errors.AsType[transport.OAuthError](err)
	if err != nil && !refused {
		return nil, fmt.Errorf("cannot renew its login just now; the login is kept, so try again: %s", describe(err))
	}

	a.mu.Lock()
	defer a.mu.Unlock()
	if a.grant != stale {
		return a.grant, nil // the user logged in or out meanwhile
	}
	if refused {
		return nil, errors.Join(a.needsLogin(fmt.Sprintf(", as the last one has ended (%q)", refusal.ErrorCode)), a.set(nil))
	}
	fresh := *stale
	fresh.Token = *token
	if err := a.set(&fresh); err != nil {
		slog.Warn("cannot save a renewed login; it lasts until the daemon stops", "server", a.name, "err", err)
	}
	return &fresh, nil
}

// Transport adds the login to requests, and turns a demand for one into [ErrLoginNeeded].
func (a *Account) Transport(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(req *http.Request) (*http.Response, error) { return a.roundTrip(next, req) })
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

func (a *Account) roundTrip(next http.RoundTripper, req *http.Request) (*http.Response, error) {
	g, refreshed := a.current(), false
	if g.canRefresh() && !g.Token.ExpiresAt.IsZero() && time.Until(g.Token.ExpiresAt) < g.margin() {
		if fresh, err := a.refresh(req.Context(), g); err == nil {
			g, refreshed = fresh, true
		} else if g.Token.IsExpired() {
			return nil, err
		}
	}
	for {
		resp, err := send(next, req, g)
		if err != nil {
			return nil, err
		}
		demand := challengeOf(resp)
		if demand == nil {
			return resp, nil
		}
		resp.Body.Close()
		a.mu.Lock()
		a.challenge = demand
		a.mu.Unlock()
		switch {
		case demand.stepUp:
			return nil, a.needsLogin(fmt.Sprintf(" that grants %q", strings.Join(demand.scopes, " ")))
		case refreshed || !g.canRefresh():
			return nil, a.needsLogin("")
		}
		// A server that answers 401 has not acted, so the request can go again.
		if g, err = a.refresh(req.Context(), g); err != nil {
			return nil, err
		}
		refreshed = true
	}
}

func (g *grant) canRefresh() bool { return g != nil && g.Token.RefreshToken != "" }

// margin is less than earlyRefresh for a token so brief that it would always be due.
func (g *grant) margin() time.Duration {
	return min(earlyRefresh, time.Duration(g.Token.ExpiresIn)*time.Second/2)
}

func send(next http.RoundTripper, req *http.Request, g *grant) (_ *http.Response, err error) {
	req = req.Clone(req.Context())
	if req.GetBody != nil {
		if req.Body, err = req.GetBody(); err != nil {
			return nil, err
		}
	}
	if g != nil {
		req.Header.Set("Authorization", "Bearer "+g.Token.AccessToken)
	}
	return next.RoundTrip(req)
}
