package gateway

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"mullion/panes/proc/proctest"
	"mullion/server/registry/entry"
	"mullion/server/upstream/wire"
)

// newTypedServer returns a server that is all mcp-go's, as a second opinion on the protocol.
func newTypedServer() *server.MCPServer {
	s := server.NewMCPServer("typed", "1", server.WithToolCapabilities(true), server.WithResourceCapabilities(true, true), server.WithElicitation())
	s.AddResource(mcp.NewResource("typed://note", "note"), func(context.Context, mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
		return []mcp.ResourceContents{mcp.TextResourceContents{URI: "typed://note", Text: "noted"}}, nil
	})
	schema := `{"type":"object","properties":{"region":{"type":"string","x-mcp-header":"Region"}}}`
	s.AddTool(mcp.NewToolWithRawSchema("greet", "", []byte(schema)), func(_ context.Context, r mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		if answer := server.ElicitationResponse(r.Params.InputResponses, "who"); answer != nil {
			return mcp.NewToolResultText(r.Params.RequestState + answer.Content.(map[string]any)["name"].(string)), nil
		}
		who := mcp.ElicitationParams{Message: "Who?", RequestedSchema: map[string]any{"type": "object", "properties": map[string]any{}}}
		return server.NewInputRequestBuilder("hello ").Elicit("who", who).ToolResult(), nil
	})
	s.AddTool(mcp.NewTool("change"), func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		s.AddTool(mcp.NewTool("fresh"), nil)
		return mcp.NewToolResultText("done"), nil
	})
	return s
}

// pin makes an initialize request ask for one revision. For the stateless one, it breaks the request.
func pin(line []byte, revision string) []byte {
	m, err := wire.Parse(line)
	if err != nil || m.Method != "initialize" {
		return line
	}
	if m.Body = m.Body.With("protocolVersion", wire.String(revision)); mcp.IsModernProtocol(revision) {
		m.Method = "removed"
	}
	return m.Append(nil)
}

func serveTypedStdio(revision string) {
	in, pinned := io.Pipe()
	go func() {
		defer pinned.Close()
		for lines := wire.NewReader(os.Stdin, wire.MaxMessage); ; {
			line, err := lines.Line()
			if err != nil {
				return
			}
			must(pinned.Write(append(pin(line, revision), '\n')))
		}
	}()
	_ = server.NewStdioServer(newTypedServer()).Listen(context.Background(), in, os.Stdout)
}

func typedEntry(t *testing.T, over, revision string) entry.Entry {
	if over == "stdio" {
		return entry.Entry{Command: must(os.Executable()), Args: []string{"typed", revision}}
	}
	handler := server.NewStreamableHTTPServer(newTypedServer(), server.WithStateful(true))
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(pin(body, revision)))
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(func() {
		web.CloseClientConnections()
		web.Close()
	})
	return entry.Entry{URL: web.URL}
}

type introducer struct{}

func (introducer) Elicit(context.Context, mcp.ElicitationRequest) (*mcp.ElicitationResult, error) {
	return &mcp.ElicitationResult{ElicitationResponse: mcp.ElicitationResponse{Action: "accept", Content: map[string]any{"name": "Ada"}}}, nil
}

func TestEveryRevisionPairsWithEveryOther(t *testing.T) {
	for _, over := range []string{"stdio", "http"} {
		for _, serverRevision := range mcp.ValidProtocolVersions {
			t.Run(over+"/"+serverRevision, func(t *testing.T) {
				l := newLab(t)
				l.add("typed", typedEntry(t, over, serverRevision))
				contains(t, l.logOf("typed"), "protocol "+serverRevision)

				var changes []func() bool
				var last *client.Client
				for _, revision := range mcp.ValidProtocolVersions {
					c, changed := l.typedAgent(revision)
					equal(t, c.ProtocolVersion(), revision)
					equal(t, len(must(c.ListTools(t.Context(), mcp.ListToolsRequest{})).Tools), 4)
					equal(t, callTyped(t, c, "read_pane"), "built in")
					equal(t, callTyped(t, c, "typed_greet"), "hello Ada")
					note := must(c.ReadResource(t.Context(), mcp.ReadResourceRequest{Params: mcp.ReadResourceParams{URI: "typed://note"}}))
					equal(t, note.Contents[0].(mcp.TextResourceContents).Text, "noted")
					changes, last = append(changes, changed), c
				}

				callTyped(t, last, "typed_change")
				for _, changed := range changes {
					proctest.Await(t, "the change of the tool list", changed)
				}
			})
		}
	}
}

func (l *lab) typedAgent(revision string) (c *client.Client, toolsChanged func() bool) {
	out, in, _ := l.pipes(l.seat(revision))
	c = client.NewClient(transport.NewIO(out, in, io.NopCloser(strings.NewReader(""))),
		client.WithProtocolVersion(revision), client.WithElicitationHandler(introducer{}), client.WithDiscoverTimeout(proctest.Patience))
	var (
		mu    sync.Mutex
		heard []string
	)
	check(l.t, c.Start(l.t.Context()))
	c.OnNotification(func(n mcp.JSONRPCNotification) {
		mu.Lock()
		defer mu.Unlock()
		heard = append(heard, n.Method)
	})
	must(c.Initialize(l.t.Context(), mcp.InitializeRequest{Params: mcp.InitializeParams{ProtocolVersion: revision}}))
	if mcp.IsModernProtocol(revision) {
		go func() { _ = c.Listen(l.t.Context(), mcp.SubscriptionFilter{ToolsListChanged: true}) }()
	}
	return c, func() bool {
		mu.Lock()
		defer mu.Unlock()
		return slices.Contains(heard, mcp.MethodNotificationToolsListChanged)
	}
}

func callTyped(t *testing.T, c *client.Client, tool string) string {
	t.Helper()
	result, err := c.CallTool(t.Context(), mcp.CallToolRequest{Params: mcp.CallToolParams{Name: tool, Arguments: map[string]any{"region": "eu"}}})
	check(t, err)
	return result.Content[0].(mcp.TextContent).Text
}

const stateless = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{"elicitation":{}}}`

func TestAStatelessAgentHearsOnlyWhatItListensFor(t *testing.T) {
	l := newLab(t)
	l.add("mock", local(mockScript{Journal: l.path("journal")}))
	l.PaneStarted(l.seat("1"), true)
	a := l.silentAgent(l.seat("1"))
	a.request("tools/list", `{`+stateless+`}`)
	listen := a.start("subscriptions/listen", `{"notifications":{"resourceSubscriptions":["mock://note"]},`+stateless+`}`)
	contains(t, a.expect("notifications/subscriptions/acknowledged").Body.Value(), `{"resourceSubscriptions":["mock://note"]}`)

	b := l.agent("2")
	b.call("mock_grow", `{"name":"fresh"}`)
	b.expect("notifications/tools/list_changed")
	equal(t, strings.Join(l.StalePanes(), " "), "1")
	b.call("mock_notify", `{"method":"notifications/resources/updated","params":{"uri":"mock://note"}}`)
	equal(t, wire.Int(a.expect("notifications/resources/updated").Body.Child("_meta").Get(mcp.MetaKeySubscriptionID)), listen)

	result := a.request("tools/call", `{"name":"mock_params",`+stateless+`}`)
	equal(t, outcome(result), `{"name":"params"}`)
	equal(t, result.Body.Text("resultType"), "complete")
	contains(t, a.request("tools/list", `{`+strings.Replace(stateless, "2026", "2099", 1)+`}`).Error, "-32022")

	a.cancel(listen)
	l.awaitJournal("resources/unsubscribe")
	a.expectNothing()
}

func TestSwitchingOffEndsACallThatWaitsForAStatelessAgentsAnswer(t *testing.T) {
	l := newLab(t)
	l.add("mock", local(mockScript{}))
	a := l.silentAgent(l.seat("1"))
	call := `{"name":"mock_ask","arguments":` + elicit + `,` + stateless
	asked := a.request("tools/call", call+`}`).Body
	equal(t, string(asked.Child("inputRequests").Child(questionKey).Get("params")), form)

	l.turn(false, "1", "mock", "")
	again := call + `,"inputResponses":{"question":` + filled + `},"requestState":` + string(asked.Get("requestState")) + `}`
	contains(t, outcome(a.request("tools/call", again)), "switched off")
	contains(t, outcome(a.request("tools/call", again)), "belongs to no call")
}
