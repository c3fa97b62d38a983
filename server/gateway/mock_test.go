package gateway

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"

	"mullion/panes/proc/proctest"
	"mullion/server/upstream/wire"
)

// TestMain also serves as the local servers of the tests.
func TestMain(m *testing.M) {
	switch {
	case len(os.Args) == 3 && os.Args[1] == "mock":
		var script mockScript
		if err := json.Unmarshal([]byte(os.Args[2]), &script); err != nil {
			panic(err)
		}
		newMock(script).serveStdio()
	case len(os.Args) == 3 && os.Args[1] == "typed":
		serveTypedStdio(os.Args[2])
	default:
		proctest.Main(m)
	}
}

// oddTool has what typed relays lose: a big integer, draft-07 keywords, unknown members and their order.
const oddTool = `{"x-first":1,"name":"reply","inputSchema":{"type":"object","definitions":{"n":{"maximum":9223372036854775807}},` +
	`"properties":{"z":{"$ref":"#/definitions/n"},"a":{"description":"<\u00e9>"}}},"annotations":{"x-hint":1.50}}`

// A mockScript says how a mock misbehaves.
type mockScript struct {
	Journal  string   `json:",omitzero"` // a file for every message received
	Gate     string   `json:",omitzero"` // a FIFO to read before starting
	Banner   bool     `json:",omitzero"`
	PageSize int      `json:",omitzero"`
	Tools    []string `json:",omitempty"` // more names, which answer with themselves
	RawTools []string `json:",omitempty"` // more items for the list
	Label    string   `json:",omitzero"`  // the text of its resources
}

// A mock is an MCP server that writes its own JSON, so that tests know every byte.
type mock struct {
	mockScript
	broadcast func(wire.Message)

	mu      sync.Mutex
	count   int
	held    []func()
	waiting map[string]chan wire.Message
}

func newMock(script mockScript) *mock {
	return &mock{mockScript: script, waiting: map[string]chan wire.Message{}}
}

func object(text string) wire.Object { return wire.Fields([]byte(text)) }

func textResult(text string) wire.Message {
	return wire.Message{Body: object(`{"content":[{"type":"text","text":` + string(wire.String(text)) + `}]}`)}
}

func (m *mock) serveStdio() {
	if m.Gate != "" {
		_, _ = os.ReadFile(m.Gate)
	}
	if m.Banner {
		fmt.Println("\x1b[32mMock server 1.0\x1b[0m is listening\n\n{\"level\":\"info\"}")
	}
	var writing sync.Mutex
	m.broadcast = func(message wire.Message) {
		writing.Lock()
		defer writing.Unlock()
		_, _ = os.Stdout.Write(append(message.Append(nil), '\n'))
	}
	for lines := wire.NewReader(os.Stdin, 2*wire.MaxMessage); ; {
		line, err := lines.Line()
		if err != nil {
			return
		}
		m.receive(line, m.broadcast)
	}
}

func (m *mock) receive(line []byte, send func(wire.Message)) {
	if m.Journal != "" {
		journal, _ := os.OpenFile(m.Journal, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
		fmt.Fprintf(journal, "%s\n", line[:min(len(line), 1000)])
		journal.Close()
	}
	request, _ := wire.Parse(line)
	reply := func(reply wire.Message) {
		reply.ID = request.ID
		send(reply)
	}
	result := func(text string) { reply(wire.Message{Body: object(text)}) }
	switch request.Method {
	case "":
		m.mu.Lock()
		defer m.mu.Unlock()
		m.waiting[string(request.ID)] <- request
	case "initialize":
		result(`{"protocolVersion":"2025-11-25","serverInfo":{"name":"mock","version":"1"},"instructions":"Mind the gap.",` +
			`"capabilities":{"tools":{"listChanged":true},"prompts":{},"resources":{"subscribe":true},"completions":{}}}`)
	case "tools/list":
		result(m.toolPage(request.Body.Text("cursor")))
	case "prompts/list":
		result(`{"prompts":[{"name":"greet","x-extra":9007199254740993}]}`)
	case "resources/list":
		result(`{"resources":[{"uri":"mock://note","name":"note"}]}`)
	case "resources/templates/list":
		result(`{"resourceTemplates":[{"uriTemplate":"mock://` + m.Label + `/{id}","name":"item"}]}`)
	case "resources/read":
		result(fmt.Sprintf(`{"contents":[{"uri":%s,"text":%q}]}`, request.Body.Get("uri"), m.Label))
	case "prompts/get", "completion/complete":
		result(`{"got":` + string(request.Body.Value()) + `}`)
	case "resources/subscribe", "resources/unsubscribe":
		result(`{}`)
	case "tools/call":
		m.call(request.Body, send, reply)
	default:
		if request.IsRequest() {
			reply(wire.Failure(-32601, "no such method"))
		}
	}
}

func (m *mock) toolPage(cursor string) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	tools := append([]string{oddTool}, m.RawTools...)
	for _, name := range append(strings.Fields("params pid env count big hold release ask notify grow crash deafen flood"), m.Tools...) {
		tools = append(tools, fmt.Sprintf(`{"name":%q,"inputSchema":{"type":"object"}}`, name))
	}
	start, _ := strconv.Atoi(cursor)
	end, next := start+cmp.Or(m.PageSize, len(tools)), ""
	if end < len(tools) {
		next = fmt.Sprintf(`,"nextCursor":"%d"`, end)
	}
	return `{"tools":[` + strings.Join(tools[start:min(end, len(tools))], ",") + `]` + next + `}`
}

func (m *mock) call(params wire.Object, send, reply func(wire.Message)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	arguments := params.Child("arguments")
	switch name := params.Text("name"); name {
	case "reply":
		reply(wire.Message{Body: arguments.Child("result"), Error: arguments.Get("error")})
	case "params":
		reply(textResult(string(params.Value())))
	case "pid":
		reply(textResult(strconv.Itoa(os.Getpid())))
	case "env":
		dir, _ := os.Getwd()
		reply(textResult(strings.Join(append(os.Environ(), "cwd="+dir), "\n")))
	case "count":
		m.count++
		reply(textResult(strconv.Itoa(m.count)))
	case "big":
		const line = "\tif err := run(ctx, \"step\"); err != nil { return err } // note\n\n"
		reply(textResult(strings.Repeat(line, int(wire.Int(arguments.Get("size")))/len(line))))
	case "hold":
		m.held = append(m.held, func() { reply(textResult("released")) })
		if token := params.Child("_meta").Get("progressToken"); token != nil {
			send(wire.Message{Method: "notifications/progress", Body: object(`{"progressToken":0,"progress":9007199254740993}`).With("progressToken", token)})
		}
	case "release":
		for _, release := range m.held {
			release()
		}
		m.held = nil
		reply(textResult("done"))
	case "ask":
		id, answer := wire.String(rand.Text()), make(chan wire.Message, 1)
		m.waiting[string(id)] = answer
		send(wire.Message{ID: id, Method: arguments.Text("method"), Body: arguments.Child("params")})
		go func() {
			got := <-answer
			reply(textResult(cmp.Or(string(got.Error), string(got.Body.Value()))))
		}()
	case "notify":
		m.broadcast(wire.Message{Method: arguments.Text("method"), Body: arguments.Child("params")})
		reply(textResult("done"))
	case "grow":
		m.Tools = append(m.Tools, arguments.Text("name"))
		m.broadcast(wire.Message{Method: "notifications/tools/list_changed"})
		reply(textResult("done"))
	case "crash":
		fmt.Fprintln(os.Stderr, "fatal: cannot log in with", os.Getenv("API_KEY"))
		os.Exit(3) //nolint:gocritic // a crash cleans nothing up
	case "deafen":
		reply(textResult("done"))
		m.Gate = arguments.Text("until")
		_, _ = os.ReadFile(m.Gate)
	case "latin1":
		reply(wire.Message{Body: object("{\"content\":[{\"type\":\"text\",\"text\":\"caf\xe9\"}]}")})
	case "flood":
		fmt.Fprint(os.Stderr, strings.Repeat("noise\n", 100_000), strings.Repeat("x", 5<<20), "\nlast\n")
		reply(textResult("done"))
	default:
		reply(textResult(name))
	}
}

// A webMock serves a mock, to one session at a time, over streamable HTTP at /mcp, and over the older SSE at /sse.
type webMock struct {
	*httptest.Server
	mock *mock

	mu        sync.Mutex
	session   string
	forgotten int // the status for an unknown session
	stream    chan wire.Message
	guard     func(http.ResponseWriter, *http.Request) (admitted bool)
}

func newWebMock(t testing.TB, script mockScript) *webMock {
	w := &webMock{mock: newMock(script), forgotten: http.StatusNotFound}
	w.mock.broadcast = func(m wire.Message) { w.set(func() { w.stream <- m }) }
	w.Server = httptest.NewServer(w)
	t.Cleanup(func() {
		w.CloseClientConnections()
		w.Close()
	})
	return w
}

func (w *webMock) set(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
}

func (w *webMock) ServeHTTP(out http.ResponseWriter, r *http.Request) {
	w.mu.Lock()
	session, stream, forgotten, guard := w.session, w.stream, w.forgotten, w.guard
	w.mu.Unlock()
	if guard != nil && !guard(out, r) {
		return
	}
	body, _ := io.ReadAll(r.Body)
	message, _ := wire.Parse(body)
	route := r.Method + " " + r.URL.Path
	if route == "GET /sse" || route == "POST /mcp" && message.Method == "initialize" {
		session, stream = rand.Text(), make(chan wire.Message, 1000)
		w.set(func() { w.session, w.stream = session, stream })
	}
	switch {
	case route == "GET /sse":
		w.events(out, r, stream, nil, "event: endpoint\r\ndata: /post\r\n\r\n")
	case route == "POST /post":
		w.mock.receive(body, w.mock.broadcast)
		out.WriteHeader(http.StatusAccepted)
	case r.URL.Path != "/mcp":
		http.NotFound(out, r)
	case message.Method == "initialize":
		out.Header().Set("Mcp-Session-Id", session)
		out.Header().Set("Content-Type", "application/json")
		w.mock.receive(body, func(m wire.Message) { fmt.Fprint(out, strings.ReplaceAll(string(m.Append(nil)), ",", ",\n  ")) })
	case r.Header.Get("Mcp-Session-Id") != session:
		http.Error(out, `{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":"No valid session ID provided"}}`, forgotten)
	case r.Method == http.MethodGet:
		w.events(out, r, stream, nil, ": hello\n\n")
	case message.IsRequest():
		own := make(chan wire.Message, 100)
		w.mock.receive(body, func(m wire.Message) { own <- m })
		w.events(out, r, own, message.ID, "")
	default:
		if r.Method == http.MethodPost {
			w.mock.receive(body, nil)
		}
		out.WriteHeader(http.StatusAccepted)
	}
}

// events streams messages, up to the reply to a request if there is one.
func (w *webMock) events(out http.ResponseWriter, r *http.Request, messages <-chan wire.Message, request []byte, opening string) {
	out.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprint(out, opening)
	for {
		out.(http.Flusher).Flush()
		select {
		case <-r.Context().Done():
			return
		case m := <-messages:
			fmt.Fprintf(out, "event: message\ndata: %s\n\n", m.Append(nil))
			if request != nil && m.IsReply() {
				return
			}
		}
	}
}
