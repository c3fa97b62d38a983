// Command echo is an MCP server on standard input and output, so quick that a gateway in front of it dominates a measurement.
// Its tools return the text they are given, or size bytes of source code.
package main

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"strings"
)

// line is 64 bytes long and needs escaping, as real results do.
const line = "\tif err := run(ctx, \"step\"); err != nil { return err } // note.\n"

var toolCount = flag.Int("tools", 1, "how many tools to list")

type object = map[string]any

type request struct {
	ID     json.RawMessage
	Method string
	Params struct {
		ProtocolVersion string
		Arguments       struct {
			Text string
			Size int
		}
	}
}

// main uses encoding/json, as the Go servers that people run do.
func main() {
	flag.Parse()
	in, out := json.NewDecoder(bufio.NewReader(os.Stdin)), json.NewEncoder(os.Stdout)
	for r := (request{}); in.Decode(&r) == nil; r = (request{}) {
		if r.ID == nil || r.Method == "" {
			continue
		}
		key, value := answer(&r)
		if err := out.Encode(object{"jsonrpc": "2.0", "id": r.ID, key: value}); err != nil {
			log.Fatal(err)
		}
	}
}

func answer(r *request) (key string, value object) {
	switch r.Method {
	case "initialize":
		return "result", object{
			"protocolVersion": r.Params.ProtocolVersion,
			"capabilities":    object{"tools": object{}},
			"serverInfo":      object{"name": "echo", "version": "1"},
		}
	case "ping":
		return "result", object{}
	case "tools/list":
		tools := []object{{"name": "echo", "inputSchema": object{"type": "object"}}}
		for len(tools) < *toolCount {
			tools = append(tools, object{"name": fmt.Sprint("tool", len(tools)), "description": strings.Repeat(line, 8), "inputSchema": object{"type": "object"}})
		}
		return "result", object{"tools": tools}
	case "tools/call":
		text := r.Params.Arguments.Text + strings.Repeat(line, r.Params.Arguments.Size/len(line))
		return "result", object{"content": []object{{"type": "text", "text": text}}}
	}
	return "error", object{"code": -32601, "message": "method not found"}
}
