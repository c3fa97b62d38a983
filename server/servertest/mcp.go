package servertest

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"sync"
	"testing"

	"go.lsp.dev/jsonrpc2"

	"mullion/panes/proc/proctest"
	"mullion/server/api"
)

// Args are a tool's arguments.
type Args = map[string]any

// An MCP is an agent's connection through `mullion mcp`.
type MCP struct {
	t testing.TB
	// Conn is for requests that have no method here.
	Conn jsonrpc2.Conn

	mu       sync.Mutex
	notified map[string]int
}

// MCP connects as a pane's agent.
func (d *Daemon) MCP(pane api.Pane) *MCP {
	d.T.Helper()
	return d.Bridge("--pane", pane.ID)
}

// Bridge runs `mullion mcp` with flags, and shakes hands with it.
func (d *Daemon) Bridge(flags ...string) *MCP {
	d.T.Helper()
	cmd := d.Command(append([]string{"mcp"}, flags...)...)
	cmd.Stderr = os.Stderr
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		d.T.Fatal(err)
	}
	m := &MCP{t: d.T, notified: map[string]int{}}
	m.Conn = jsonrpc2.NewConn(jsonrpc2.NewNDJSONStream(struct {
		io.Reader
		io.WriteCloser
	}{out, in}))
	m.Conn.Go(context.Background(), func(ctx context.Context, req *jsonrpc2.Request) (any, error) {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.notified[strings.Clone(req.Method())]++
		return jsonrpc2.MethodNotFoundHandler(ctx, req)
	})
	d.T.Cleanup(func() { in.Close(); _ = cmd.Wait() })
	m.Request("initialize", Args{"protocolVersion": "2025-11-25", "capabilities": Args{}, "clientInfo": Args{"name": "test", "version": "1"}}, nil)
	if err := m.Conn.Notify(d.T.Context(), "notifications/initialized", nil); err != nil {
		d.T.Fatal(err)
	}
	return m
}

// Request makes a request that has to succeed.
func (m *MCP) Request(method string, params, result any) {
	m.t.Helper()
	ctx, cancel := context.WithTimeout(m.t.Context(), proctest.Patience)
	defer cancel()
	if _, err := m.Conn.Call(ctx, method, params, result); err != nil {
		m.t.Fatalf("%s: %v", method, err)
	}
}

// Notified counts the notifications of one kind so far.
func (m *MCP) Notified(method string) int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.notified[method]
}

// Tools lists the tools' names.
func (m *MCP) Tools() (names []string) {
	m.t.Helper()
	var list struct {
		Tools []struct {
			Name string `json:"name"`
		} `json:"tools"`
	}
	m.Request("tools/list", Args{}, &list)
	for _, tool := range list.Tools {
		names = append(names, tool.Name)
	}
	return names
}

// Try calls a tool and returns its text. A tool's error and the protocol's both come as the error.
// It may be called from any goroutine.
func (m *MCP) Try(tool string, args Args) (string, error) {
	var result struct {
		Content []struct {
			Text string `json:"text"`
		} `json:"content"`
		IsError bool `json:"isError"`
	}
	ctx, cancel := context.WithTimeout(m.t.Context(), proctest.Patience)
	defer cancel()
	if _, err := m.Conn.Call(ctx, "tools/call", Args{"name": tool, "arguments": args}, &result); err != nil {
		return "", err
	}
	var text strings.Builder
	for _, part := range result.Content {
		text.WriteString(part.Text)
	}
	if result.IsError {
		return "", errors.New(text.String())
	}
	return text.String(), nil
}

// Call calls a tool that has to succeed.
func (m *MCP) Call(tool string, args Args) string {
	m.t.Helper()
	text, err := m.Try(tool, args)
	if err != nil {
		m.t.Fatalf("%s: %v", tool, err)
	}
	return text
}

// Refuses calls a tool that has to fail, with an error that contains cause.
func (m *MCP) Refuses(cause, tool string, args Args) {
	m.t.Helper()
	if text, err := m.Try(tool, args); err == nil || !strings.Contains(err.Error(), cause) {
		m.t.Errorf("%s answered %q with error %v; want an error about %q", tool, text, err, cause)
	}
}
