package upstream

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/mark3labs/mcp-go/mcp"

	"mullion/server/upstream/wire"
)

// A tap sits under mcp-go's HTTP transports, and swaps the bodies. They decode
// messages into maps, which rounds integers and reorders a form's fields, and
// the SSE one drops a server's requests. So a message goes into the request
// here, and what the server sends is taken out of the response unchanged.
type tap struct {
	remote *remote
	origin *url.URL
	next   http.RoundTripper

	listened atomic.Bool // the stream for unprompted messages has been open
}

// A parcel is a message on its way to the tap, in its request's context.
type parcel struct {
	body   []byte
	flight *flight // nil unless the message is a request
}

type parcelKey struct{}

func withParcel(ctx context.Context, m wire.Message, f *flight) context.Context {
	return context.WithValue(ctx, parcelKey{}, parcel{m.Append(nil), f})
}

func (t *tap) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Scheme != t.origin.Scheme || !strings.EqualFold(req.URL.Host, t.origin.Host) {
		return nil, fmt.Errorf("it redirects to %s://%s, which is not sent its keys: if you trust that address, use it as the URL", req.URL.Scheme, req.URL.Host)
	}
	c := t.remote.conn
	p, _ := req.Context().Value(parcelKey{}).(parcel)
	req = req.Clone(req.Context())
	for name, value := range c.server.def.Headers {
		req.Header.Set(name, value)
	}
	if req.Method == http.MethodPost {
		req.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(p.body)), nil }
		req.Body, req.ContentLength = io.NopCloser(bytes.NewReader(p.body)), int64(len(p.body))
	}
	resp, err := t.next.RoundTrip(req)
	if err != nil {
		return nil, err
	}

	mediaType, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type"))
	streams := resp.StatusCode == http.StatusOK && mediaType == "text/event-stream"
	listening := req.Method == http.MethodGet && p.flight == nil
	switch {
	case streams:
		if listening {
			t.listened.Store(true)
		}
		resp.Body = &eventBody{Closer: resp.Body, lines: wire.NewReader(resp.Body, wire.MaxMessage), conn: c, flight: p.flight}
	case resp.StatusCode/100 == 3:
	case listening && t.remote.legacySSE:
		return nil, fmt.Errorf("%w (%w)", errNoEventStream, t.refusal(req, resp, nil))
	case listening && resp.StatusCode < http.StatusInternalServerError:
		if t.listened.Load() && (resp.StatusCode == http.StatusNotFound || resp.StatusCode == http.StatusBadRequest) {
			c.lose()
		}
		resp.StatusCode = http.StatusMethodNotAllowed // the one answer that stops mcp-go from asking for ever
	case resp.StatusCode >= http.StatusBadRequest:
		return nil, t.refusal(req, resp, p.flight)
	case mediaType == "application/json" && p.flight != nil:
		resp.Body = &jsonBody{ReadCloser: resp.Body, flight: p.flight}
	}
	return resp, nil
}

// A statusError is an HTTP response that carries no MCP reply.
type statusError struct {
	status int
	detail string
}

func (e *statusError) Error() string {
	text := fmt.Sprintf("it answered HTTP %d %s", e.status, http.StatusText(e.status))
	if e.status == http.StatusUnauthorized || e.status == http.StatusForbidden {
		text += ": check its key"
	}
	return strings.TrimSpace(text + "\n" + e.detail)
}

// isWrongEndpoint reports whether another transport or revision might be understood.
func (e *statusError) isWrongEndpoint() bool {
	return e.status == http.StatusBadRequest || e.status == http.StatusNotFound || e.status == http.StatusMethodNotAllowed
}

func (t *tap) refusal(req *http.Request, resp *http.Response, f *flight) error {
	defer resp.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(resp.Body, ExcerptSource)) // the status alone will do
	body = oneLine(body)
	reply, err := wire.Parse(body)
	answers := err == nil && f != nil && wire.Int(reply.ID) == f.id

	// The specification has 404 for a forgotten session. Servers copied from
	// the TypeScript SDK's examples say 400.
	if req.Header.Get(mcp.HeaderSessionID) != "" || t.remote.legacySSE && req.Method == http.MethodPost {
		blamesSession := bytes.Contains(bytes.ToLower(body), []byte("session"))
		if resp.StatusCode == http.StatusNotFound && (!answers || blamesSession) ||
			resp.StatusCode == http.StatusBadRequest && blamesSession {
			return errSessionLost
		}
	}
	if answers && f.call.Method != string(mcp.MethodInitialize) {
		f.conn.receive(body, f)
	}
	if bytes.HasPrefix(body, []byte("<")) {
		body = nil // a web page
	}
	return &statusError{resp.StatusCode, t.remote.conn.server.def.log.output(body)}
}

// oneLine makes JSON fit a line. A line break in JSON is never inside a string.
func oneLine(data []byte) []byte {
	if !bytes.ContainsAny(data, "\r\n") {
		return data
	}
	return bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r"), nil), []byte("\n"), nil)
}

// A jsonBody delivers its message when mcp-go reads it, by when mcp-go has
// noted the response's session id.
type jsonBody struct {
	io.ReadCloser
	flight *flight
}

func (b *jsonBody) Read([]byte) (int, error) {
	data, err := io.ReadAll(io.LimitReader(b.ReadCloser, wire.MaxMessage+1))
	if len(data) > wire.MaxMessage {
		b.flight.fail(wire.ErrTooLong)
	} else if err == nil {
		b.flight.conn.receive(oneLine(data), b.flight)
	}
	return 0, io.EOF
}

// An eventBody delivers the messages of an event stream, and lets mcp-go read
// the rest: the ids and delays for resuming it, and the older SSE's endpoint.
type eventBody struct {
	io.Closer
	lines  *wire.Reader
	conn   *conn
	flight *flight
	rest   bytes.Buffer
}

func (b *eventBody) Read(p []byte) (int, error) {
	if b.rest.Len() == 0 {
		err := b.readEvent()
		switch {
		case err == nil:
		case b.flight != nil && b.flight.ctx.Err() != nil:
			return 0, errAnswered // mcp-go has seen no reply, and at EOF would resume the stream
		case errors.Is(err, io.ErrUnexpectedEOF):
			return 0, io.EOF // a broken stream can be resumed like one that ended
		case errors.Is(err, wire.ErrTooLong) && b.flight != nil:
			b.flight.fail(err)
			return 0, err
		default:
			return 0, err
		}
	}
	return b.rest.Read(p)
}

func (b *eventBody) readEvent() error {
	var (
		name string
		data []byte
	)
	for {
		line, err := b.lines.Line()
		if err != nil && (data == nil || !errors.Is(err, io.EOF)) {
			return err
		}
		if len(line) == 0 {
			break
		}
		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch string(field) {
		case "event":
			name = string(value)
		case "data":
			data = append(data, value...)
		case "id", "retry":
			fmt.Fprintf(&b.rest, "%s\n", line)
		}
		if len(data)+b.rest.Len() > wire.MaxMessage {
			return wire.ErrTooLong
		}
	}
	switch {
	case name == "endpoint":
		fmt.Fprintf(&b.rest, "event: endpoint\ndata: %s\n", data)
	case len(data) > 0 && (name == "" || name == "message"):
		b.conn.receive(oneLine(data), b.flight)
	}
	return b.rest.WriteByte('\n')
}
