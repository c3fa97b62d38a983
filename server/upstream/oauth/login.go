package oauth

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"
)

const (
	loginTimeout = 10 * time.Minute
	callbackPath = "/callback"
)

// A Client is how the user has set Mullion up with an authorization server.
// With the zero Client, Mullion registers itself.
type Client struct {
	ID           string // pre-registered, or the URL of a client ID metadata document
	Secret       string
	Scopes       []string // in place of those that the server advertises
	CallbackPort int
}

// A Login waits for the user to approve it in a browser.
type Login struct {
	URL string // where the user does that

	done chan struct{}
	err  error
}

// Wait returns when the login has succeeded or failed, and its port is closed.
func (l *Login) Wait(ctx context.Context) error {
	select {
	case <-l.done:
		return l.err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// A flow is one run of the authorization code grant.
type flow struct {
	handler  *transport.OAuthHandler
	tokens   transport.TokenStore
	grant    grant // so far
	state    string
	verifier string
}

// Begin starts a login, in place of any that is under way. It listens on
// loopback until the browser comes back, ctx ends or ten minutes pass, and
// calls onSuccess once the tokens are stored.
func (a *Account) Begin(ctx context.Context, client Client, onSuccess func() error) (*Login, error) {
	ctx, end := context.WithCancelCause(ctx)
	login := &Login{done: make(chan struct{})}
	a.supersede(login, end)

	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(client.CallbackPort)))
	var f *flow
	if err == nil {
		if f, login.URL, err = a.prepare(ctx, client, "http://"+listener.Addr().String()+callbackPath); err != nil {
			_ = listener.Close()
		}
	}
	if err != nil {
		end(err)
		close(login.done)
		return nil, fmt.Errorf("cannot log in to %s: %s", a.name, describe(err))
	}

	go func() {
		defer close(login.done)
		defer end(nil)
		ctx, cancel := context.WithTimeoutCause(ctx, loginTimeout, fmt.Errorf("the browser did not come back within %v", loginTimeout))
		defer cancel()
		if err := awaitCallback(ctx, listener, f.state, func(query url.Values) error {
			if err := a.finish(ctx, f, query); err != nil {
				return err
			}
			return onSuccess()
		}); err != nil {
			login.err = fmt.Errorf("the login to %s failed: %s", a.name, describe(err))
		}
	}()
	return login, nil
}

// supersede ends the previous login, and waits until its port is free.
func (a *Account) supersede(login *Login, end context.CancelCauseFunc) {
	a.mu.Lock()
	previous, abandon := a.login, a.abandon
	a.login, a.abandon = login, end
	a.mu.Unlock()
	if previous != nil {
		abandon(errors.New("another login was started"))
		<-previous.done
	}
}

func (a *Account) prepare(ctx context.Context, client Client, redirect string) (_ *flow, address string, err error) {
	a.mu.Lock()
	demand := a.challenge
	a.mu.Unlock()
	if demand == nil {
		if demand, err = a.probe(ctx); err != nil {
			return nil, "", err
		}
	}
	found, err := a.discover(ctx, demand)
	if err != nil {
		return nil, "", err
	}
	f := &flow{
		tokens:   transport.NewMemoryTokenStore(),
		grant:    grant{Discovery: found, Scopes: chooseScopes(client, found, demand, a.current())},
		state:    rand.Text(),
		verifier: rand.Text() + rand.Text(),
	}
	f.handler = found.handler(transport.OAuthConfig{
		ClientID:     client.ID,
		ClientSecret: client.Secret,
		RedirectURI:  redirect,
		Scopes:       f.grant.Scopes,
		TokenStore:   f.tokens,
	})

	metadata, err := f.handler.GetServerMetadata(ctx)
	if err != nil {
		return nil, "", err
	}
	endpoint, err := url.Parse(metadata.AuthorizationEndpoint)
	if err != nil {
		return nil, "", err
	}
	if err := checkSecure(endpoint); err != nil {
		return nil, "", err
	}
	if methods := metadata.CodeChallengeMethodsSupported; len(methods) > 0 && !slices.Contains(methods, "S256") {
		return nil, "", errors.New("its authorization server does not support PKCE with S256")
	}
	if client.ID == "" {
		if err := f.handler.RegisterClient(ctx, "Mullion"); err != nil {
			return nil, "", fmt.Errorf(`%s; register an app with the provider, and put its "clientId" and "callbackPort" under "oauth" in the entry`, describe(err))
		}
	}
	address, err = f.handler.GetAuthorizationURL(ctx, f.state, transport.GenerateCodeChallenge(f.verifier))
	if endpoint.RawQuery != "" { // mcp-go adds a second "?"
		address = strings.Replace(address, metadata.AuthorizationEndpoint+"?", metadata.AuthorizationEndpoint+"&", 1)
	}
	return f, address, err
}

// chooseScopes asks for the least that the server says it needs. A step-up
// adds to what is already granted.
func chooseScopes(client Client, found discovery, demand *challenge, previous *grant) []string {
	switch {
	case demand != nil && demand.stepUp && previous != nil:
		return slices.Compact(slices.Sorted(slices.Values(slices.Concat(previous.Scopes, demand.scopes))))
	case len(client.Scopes) > 0:
		return client.Scopes
	case demand != nil && len(demand.scopes) > 0:
		return demand.scopes
	default:
		return found.scopes
	}
}

func (a *Account) finish(ctx context.Context, f *flow, query url.Values) error {
	if err := f.handler.ProcessAuthorizationCallback(ctx, query, f.verifier); err != nil {
		return err
	}
	token, err := f.tokens.GetToken(ctx)
	if err != nil {
		return err
	}
	if token.AccessToken == "" {
		return errors.New("the authorization server gave no access token")
	}
	g := f.grant
	g.Token, g.AuthMethod = *token, f.handler.GetTokenEndpointAuthMethod()
	g.ClientID, g.ClientSecret = f.handler.GetClientID(), f.handler.GetClientSecret()

	a.mu.Lock()
	defer a.mu.Unlock()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	a.challenge = nil
	return a.set(&g)
}

// awaitCallback serves the redirect that carries state, and tells the browser how finish went.
func awaitCallback(ctx context.Context, listener net.Listener, state string, finish func(url.Values) error) error {
	outcome := make(chan error, 1)
	var claimed atomic.Bool
	server := &http.Server{
		ReadHeaderTimeout: requestTimeout,
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			// Any web page can reach this port, and must not be able to end the login.
			if r.URL.Path != callbackPath || r.URL.Query().Get("state") != state || claimed.Swap(true) {
				http.Error(w, "This is not the login that Mullion is waiting for.", http.StatusBadRequest)
				return
			}
			err := finish(r.URL.Query())
			if err != nil {
				http.Error(w, "The login failed: "+describe(err), http.StatusBadRequest)
			} else {
				fmt.Fprintln(w, "Mullion is logged in. You can close this tab.")
			}
			outcome <- err
		}),
	}
	served := make(chan struct{})
	go func() {
		defer close(served)
		_ = server.Serve(listener) // until the shutdown below
	}()
	defer func() {
		// Browsers open spare connections, which Shutdown would wait for.
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 200*time.Millisecond)
		defer cancel()
		_ = server.Shutdown(grace)
		_ = server.Close()
		<-served
	}()
	select {
	case err := <-outcome:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
