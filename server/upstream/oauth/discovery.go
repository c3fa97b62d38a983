package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/mark3labs/mcp-go/client/transport"
)

const (
	requestTimeout = 30 * time.Second
	maxMetadata    = 1 << 20
	wellKnown      = "/.well-known/oauth-protected-resource"
)

// A challenge is a server's demand for a token, or for a better one.
type challenge struct {
	metadataURL string
	scopes      []string
	stepUp      bool
}

var authParam = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`([\w-]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]+))`)
})

// challengeOf returns nil for a response that a login would not change.
func challengeOf(resp *http.Response) *challenge {
	if resp.StatusCode != http.StatusUnauthorized && resp.StatusCode != http.StatusForbidden {
		return nil
	}
	params := map[string]string{}
	for _, match := range authParam().FindAllStringSubmatch(strings.Join(resp.Header.Values("WWW-Authenticate"), ","), -1) {
		params[strings.ToLower(match[1])] = match[2] + match[3]
	}
	stepUp := params["error"] == "insufficient_scope"
	if resp.StatusCode == http.StatusForbidden && !stepUp {
		return nil
	}
	return &challenge{params["resource_metadata"], strings.Fields(params["scope"]), stepUp}
}

// probe asks the server without a token, to hear its challenge.
func (a *Account) probe(ctx context.Context) (*challenge, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, a.address, strings.NewReader(`{"jsonrpc":"2.0","id":0,"method":"ping"}`))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	resp, err := newHTTPClient().Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	return challengeOf(resp), nil
}

// A discovery says where a server's authorization is described.
type discovery struct {
	Resource    string `json:"resource"`
	MetadataURL string `json:"metadata_url,omitzero"` // empty for a server that predates such metadata
	scopes      []string
}

// discover finds the server's protected resource metadata (RFC 9728). mcp-go
// looks in only one of the places, and ignores the scopes there.
func (a *Account) discover(ctx context.Context, demand *challenge) (discovery, error) {
	address, err := url.Parse(a.resource)
	if err != nil {
		return discovery{}, err
	}
	origin := address.Scheme + "://" + address.Host
	places := []string{origin + wellKnown + address.EscapedPath(), origin + wellKnown}
	if demand != nil && demand.metadataURL != "" {
		places = []string{demand.metadataURL}
	}
	for _, place := range places {
		var metadata struct {
			Resource string   `json:"resource"`
			Scopes   []string `json:"scopes_supported"`
		}
		if found, err := fetchJSON(ctx, place, &metadata); err != nil {
			return discovery{}, err
		} else if !found {
			continue
		}
		if !strings.HasPrefix(a.resource+"/", normalize(metadata.Resource)+"/") {
			return discovery{}, fmt.Errorf("it asks for a token to %q, which is not its own address", metadata.Resource)
		}
		return discovery{metadata.Resource, place, metadata.Scopes}, nil
	}
	if demand == nil {
		return discovery{}, errors.New("it does not ask for a login")
	}
	return discovery{Resource: origin}, nil
}

func fetchJSON(ctx context.Context, address string, v any) (found bool, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return false, err
	}
	resp, err := newHTTPClient().Do(req)
	if err != nil {
		return false, err
	}
	defer resp.Body.Close()
	return resp.StatusCode == http.StatusOK && json.UnmarshalRead(io.LimitReader(resp.Body, maxMetadata), v) == nil, nil
}

func (d discovery) handler(config transport.OAuthConfig) *transport.OAuthHandler {
	config.ProtectedResourceMetadataURL, config.PKCEEnabled, config.HTTPClient = d.MetadataURL, true, newHTTPClient()
	handler := transport.NewOAuthHandler(config)
	handler.SetBaseURL(d.Resource)
	return handler
}

// newHTTPClient returns a client for OAuth's own requests. It reports an
// outage as an error, so that none is mistaken for a refusal.
func newHTTPClient() *http.Client {
	return &http.Client{
		Timeout: requestTimeout,
		CheckRedirect: func(req *http.Request, via []*http.Request) error {
			if len(via) >= 10 || via[0].Method != http.MethodGet && req.URL.Host != via[0].URL.Host {
				return fmt.Errorf("refusing a redirect to %s", req.URL.Host)
			}
			return nil
		},
		Transport: roundTripper(func(req *http.Request) (*http.Response, error) {
			if err := checkSecure(req.URL); err != nil {
				return nil, err
			}
			resp, err := http.DefaultTransport.RoundTrip(req)
			if err == nil && (resp.StatusCode >= http.StatusInternalServerError || resp.StatusCode == http.StatusTooManyRequests) {
				resp.Body.Close()
				return nil, fmt.Errorf("%s answered HTTP %d", req.URL.Host, resp.StatusCode)
			}
			return resp, err
		}),
	}
}

func checkSecure(u *url.URL) error {
	ip, _ := netip.ParseAddr(u.Hostname())
	if u.Scheme == "https" || u.Scheme == "http" && (ip.IsLoopback() || u.Hostname() == "localhost") {
		return nil
	}
	return fmt.Errorf("a login needs https, and %s://%s is not", u.Scheme, u.Host)
}

// describe returns an error's text without the URL, which may hold a key.
func describe(err error) string {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = cmp.Or(wrapped.Err, err)
	}
	return err.Error()
}
