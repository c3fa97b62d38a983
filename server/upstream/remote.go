package upstream

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"mullion/server/registry"
	"mullion/server/upstream/wire"
)

const (
	tellTimeout = 30 * time.Second
	linger      = time.Second // for a response to end after its reply
)

var (
	errNoEventStream = errors.New("it has no event stream at that address")
	errNoReply       = errors.New("its response ended without an MCP reply")
	errStreamEnded   = errors.New("it closed its event stream")
)

// A remote is the link to a server over streamable HTTP or the older SSE.
// mcp-go's transports do the HTTP: sessions, streams and their resumption.
// The messages themselves go through a [tap].
type remote struct {
	conn      *conn
	transport transport.HTTPConnection
	legacySSE bool // replies come on the one stream, not on their request's
}

func dialRemote(c *conn, kind registry.Transport) error {
	def := c.server.def
	address, err := url.Parse(def.URL)
	if err != nil {
		return errors.New("its URL is not valid")
	}
	next := http.DefaultTransport
	if !hasOwnKey(def.Definition) {
		next = c.server.pool.account(def.name, def.Definition).Transport(next)
	}
	r := &remote{conn: c, legacySSE: kind == registry.SSE}
	client := &http.Client{Transport: &tap{remote: r, origin: address, next: next}}
	quiet := slog.New(slog.DiscardHandler) // what it would log comes back as errors

	if r.legacySSE {
		var sse *transport.SSE
		if sse, err = transport.NewSSE(def.URL, transport.WithHTTPClient(client), transport.WithSSELogger(quiet)); err == nil {
			sse.SetConnectionLostHandler(func(error) { c.end(errStreamEnded) })
			r.transport = sse
		}
	} else {
		//nolint:staticcheck // servers of earlier revisions announce changes on the stream that these options keep open
		r.transport, err = transport.NewStreamableHTTP(def.URL,
			transport.WithHTTPBasicClient(client), transport.WithHTTPLogger(quiet),
			transport.WithContinuousListening(), transport.WithContinuousListeningBackoff(time.Second, 5*time.Minute))
	}
	if err != nil {
		return err
	}
	c.link = r
	return plainError(r.transport.Start(c.ctx))
}

func hasOwnKey(def registry.Definition) bool {
	for name := range def.Headers {
		if strings.EqualFold(name, "Authorization") {
			return true
		}
	}
	return false
}

func (r *remote) request(f *flight, m wire.Message) error {
	go func() {
		defer contain(r.conn.server.def.name, r.conn.end)
		ctx, cancel := context.WithCancel(withParcel(context.Background(), m, f))
		defer cancel()
		defer context.AfterFunc(f.ctx, func() {
			if errors.Is(context.Cause(f.ctx), errAnswered) {
				_ = sleep(ctx, linger) // a response that ends by itself leaves its connection fit for the next
			}
			cancel()
		})()

		if r.legacySSE {
			if err := r.post(ctx); err != nil {
				f.fail(err)
			}
			return
		}
		request := transport.JSONRPCRequest{Method: m.Method, Header: r.headers(m)}
		_, err := r.transport.SendRequest(ctx, request)
		if _, refused := errors.AsType[*url.Error](err); !refused {
			err = errNoReply
		}
		f.fail(plainError(err)) // which does nothing if the tap has passed on a reply
	}()
	return nil
}

func (r *remote) tell(m wire.Message) error {
	ctx, cancel := context.WithTimeout(r.conn.ctx, tellTimeout)
	defer cancel()
	return r.post(withParcel(ctx, m, nil))
}

func (r *remote) post(ctx context.Context) error {
	return plainError(r.transport.SendNotification(ctx, mcp.JSONRPCNotification{}))
}

// headers mirrors the parts of a request that the stateless revision routes by.
func (r *remote) headers(m wire.Message) http.Header {
	header := http.Header{}
	if !r.conn.modern.Load() {
		return header
	}
	params := []byte(m.Body.Value())
	for name, value := range mcp.StandardHeaders(r.conn.version, mcp.MCPMethod(m.Method), params) {
		header.Set(name, value)
	}
	if m.Method != string(mcp.MethodToolsCall) {
		return header
	}
	called := m.Body.Text("name")
	for _, tool := range r.conn.server.Catalog().List(Tools) {
		if schema := tool.Fields.Get("inputSchema"); tool.Key == called && bytes.Contains(schema, []byte("x-mcp-header")) {
			for name, value := range mcp.GenerateParamHeaders(&mcp.Tool{RawInputSchema: []byte(schema)}, params) {
				header.Set(name, value)
			}
		}
	}
	return header
}

func (r *remote) close() { _ = r.transport.Close() }

// plainError drops the layers that say only "failed to send", and with them
// the URL, which may hold a key.
func plainError(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err
	}
	return err
}
