package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"mullion/panes/proc/proctest"
)

const protocolVersion = "2025-06-18"

// A client is an MCP session that makes one request at a time, with as little work of its own as it can.
type client struct {
	t *trial
	// send returns the stream of lines in which the answer will come.
	send   func(message []byte) *bufio.Reader
	pid    int // of the program at the other end of a pipe
	lastID int
}

// overPipes starts a server, or `mullion mcp`.
func (t *trial) overPipes(cmd *exec.Cmd) *client {
	theirIn, in, inErr := os.Pipe()
	out, theirOut, outErr := os.Pipe()
	t.check(errors.Join(inErr, outErr))
	defer theirIn.Close()
	defer theirOut.Close()
	cmd.Stdin, cmd.Stdout = theirIn, theirOut
	pid := t.start(cmd).Pid()
	t.Cleanup(func() { in.Close(); out.Close() })
	answers := bufio.NewReaderSize(out, 64<<10)
	return &client{t: t, pid: pid, send: func(message []byte) *bufio.Reader {
		_, err := in.Write(append(message, '\n'))
		t.check(err)
		return answers
	}}
}

// overHTTP speaks streamable HTTP on one connection that is kept alive.
func (t *trial) overHTTP(url string) *client {
	web := &http.Client{Transport: &http.Transport{DisableCompression: true}, Timeout: proctest.Patience}
	t.Cleanup(web.CloseIdleConnections)
	header := http.Header{
		"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}, "Mcp-Protocol-Version": {protocolVersion},
	}
	answers := bufio.NewReaderSize(nil, 64<<10)
	return &client{t: t, send: func(message []byte) *bufio.Reader {
		request, err := http.NewRequest(http.MethodPost, url, bytes.NewReader(message))
		t.check(err)
		request.Header = header.Clone()
		response, err := web.Do(request)
		t.check(err)
		defer response.Body.Close()
		if session := response.Header.Get("Mcp-Session-Id"); session != "" {
			header.Set("Mcp-Session-Id", session)
		}
		body, err := io.ReadAll(response.Body)
		t.check(err)
		answers.Reset(bytes.NewReader(append(body, '\n')))
		return answers
	}}
}

func (c *client) initialize() *client {
	c.request("initialize", `{"protocolVersion":"`+protocolVersion+`","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`, nil)
	c.send([]byte(`{"jsonrpc":"2.0","method":"notifications/initialized"}`))
	return c
}

func (c *client) request(method, params string, result any) {
	c.lastID++
	answers := c.send(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`, c.lastID, method, params))
	for {
		line, err := answers.ReadBytes('\n')
		if err != nil {
			c.t.Fatalf("%s: no answer: %v", method, err)
		}
		if line = bytes.TrimPrefix(line, []byte("data: ")); line[0] != '{' {
			continue // the rest of an event stream
		}
		answer := struct {
			ID     int            `json:"id"`
			Method string         `json:"method"`
			Result any            `json:"result"`
			Error  jsontext.Value `json:"error"`
		}{Result: result}
		if err := json.Unmarshal(line, &answer); err != nil || answer.Error != nil {
			c.t.Fatalf("%s: answered %.300s", method, line)
		}
		if answer.Method == "" && answer.ID == c.lastID {
			return
		}
	}
}

// find returns the name under which a server's tool is listed.
func (c *client) find(tools ...string) (names []string) {
	var list struct {
		Tools []struct {
			Name string `json:"name"`
		} `json:"tools"`
	}
	c.request("tools/list", "{}", &list)
	for _, wanted := range tools {
		for _, tool := range list.Tools {
			if strings.HasSuffix(tool.Name, wanted) {
				names = append(names, tool.Name)
			}
		}
	}
	if len(names) != len(tools) {
		c.t.Fatalf("looked for the tools %q among %v", tools, list.Tools)
	}
	return names
}

// call returns the text of a tool's result.
func (c *client) call(tool, arguments string) string {
	var result struct {
		Content []struct {
			Text string `json:"text"`
		} `json:"content"`
		IsError bool `json:"isError"`
	}
	c.request("tools/call", `{"name":"`+tool+`","arguments":`+arguments+`}`, &result)
	if result.IsError || len(result.Content) == 0 {
		c.t.Fatalf("%s: answered %.300v", tool, result)
	}
	return result.Content[0].Text
}
