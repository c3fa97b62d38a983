// Package agenttest runs the real agent CLIs, at their pinned versions, against a scripted model.
//
// The newest prompt scripts the model's turn. Its steps may stand anywhere in the text, and run in order:
//
//	DO:call TOOL {"json": 1}   call a tool of Mullion's MCP server
//	DO:use TOOL {"json": 1}    call one of the CLI's own tools
//	DO:shell "touch x"         run a command, for which the CLI asks the user
//	DO:hold NAME               wait until the test releases NAME
//	DO:fail                    refuse the request with status 400
//	DO:say "text"              end the turn with this answer, in place of "mock answer"
package agenttest

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
)

// A Request is what a CLI sent the model at one step of a turn.
type Request struct {
	Prompt  string   `json:"prompt"`  // the newest message from the user
	Results []string `json:"results"` // of the tool calls since then
	// Tools is the JSON that declares the tools on offer.
	Tools string `json:"tools"`
	// Body is the whole request, with the conversation so far.
	Body string `json:"body"`
	// Holding names the hold that the request waits at now.
	Holding string `json:"holding"`
	// Answered says that the model has ended the turn, so Results has every result.
	Answered bool `json:"answered"`
}

// A Model is an HTTP handler for the Anthropic, OpenAI and Gemini APIs.
type Model struct {
	mu       sync.Mutex
	requests []*Request
	holds    map[string]chan struct{}
}

// Requests returns the requests so far. Those that a CLI makes on the side, as for a title, are left out.
func (m *Model) Requests() []Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	requests := make([]Request, len(m.requests))
	for i, r := range m.requests {
		requests[i] = *r
	}
	return requests
}

// Prompts returns the prompts that have begun a turn and contain text, in order.
func (m *Model) Prompts(text string) (prompts []string) {
	for _, r := range m.Requests() {
		if len(r.Results) == 0 && strings.Contains(r.Prompt, text) {
			prompts = append(prompts, r.Prompt)
		}
	}
	return prompts
}

// Release lets every turn that waits at the named hold, now or later, go on.
func (m *Model) Release(name string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	select {
	case <-m.hold(name):
	default:
		close(m.hold(name))
	}
}

func (m *Model) hold(name string) chan struct{} {
	if m.holds == nil {
		m.holds = map[string]chan struct{}{}
	}
	if m.holds[name] == nil {
		m.holds[name] = make(chan struct{})
	}
	return m.holds[name]
}

func (m *Model) locked(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
}

func (m *Model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	wire := dialectOf(r.URL.Path)
	if wire == nil || r.Method != http.MethodPost {
		respond(w, object{"object": "list", "data": []object{{"id": "mock", "object": "model"}}, "totalTokens": 10})
		return
	}
	data, _ := io.ReadAll(r.Body)
	var body object
	if err := json.Unmarshal(data, &body); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	talk := wire.read(body)
	if talk.aside {
		wire.write(w, r, body, reply{text: "aside"})
		return
	}
	request := &Request{Prompt: talk.prompt, Results: talk.results, Tools: encode(talk.tools), Body: string(data)}
	m.locked(func() { m.requests = append(m.requests, request) })

	answer := DefaultAnswer
	for _, step := range remaining(parseScript(talk.prompt), len(talk.results)) {
		switch step.verb {
		case "hold":
			if !m.await(r, request, step.name) {
				return
			}
		case "fail":
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(http.StatusBadRequest)
			respond(w, object{"type": "error", "error": object{"type": "api_error", "code": 400, "message": "mock failure"}})
			return
		case "say":
			answer = step.text()
		case "call", "use", "shell":
			wire.write(w, r, body, toolCall(step, talk.toolNames()))
			return
		}
	}
	wire.write(w, r, body, reply{text: answer})
	m.locked(func() { request.Answered = true })
}

// await reports whether the hold was released before the CLI gave up the request.
func (m *Model) await(r *http.Request, request *Request, name string) bool {
	var released chan struct{}
	m.locked(func() { request.Holding, released = name, m.hold(name) })
	defer m.locked(func() { request.Holding = "" })
	select {
	case <-released:
		return true
	case <-r.Context().Done():
		return false
	}
}

// toolCall words a step as a call of the tool that this CLI has for it.
func toolCall(s step, offered []string) reply {
	has := func(name string) bool { return slices.Contains(offered, name) }
	switch {
	case s.verb == "use":
		return reply{tool: s.name, arguments: s.value}
	case has("exec") && s.verb == "shell":
		return codexScript("exec_command", encode(object{"cmd": s.text(), "sandbox_permissions": "require_escalated", "justification": "test"}))
	case has("exec"):
		return codexScript("mcp__mullion__"+s.name, string(s.value))
	case s.verb == "shell":
		shells := []string{"Bash", "bash", "run_shell_command", "run_terminal_command", "run_terminal_cmd"}
		return reply{tool: shells[max(slices.IndexFunc(shells, has), 0)], arguments: []byte(encode(object{"command": s.text(), "description": "test"}))}
	case has("use_tool"):
		return reply{tool: "use_tool", arguments: []byte(encode(object{"tool_name": "mullion__" + s.name, "tool_input": s.value}))}
	}
	for _, prefix := range []string{"mcp_mullion_", "mullion_", "mullion-"} {
		if has(prefix + s.name) {
			return reply{tool: prefix + s.name, arguments: s.value}
		}
	}
	return reply{tool: "mcp__mullion__" + s.name, arguments: s.value}
}

// codexScript calls a tool from JavaScript, as Codex's models do. It prints an MCP result's texts as they are.
func codexScript(tool, arguments string) reply {
	return reply{tool: "exec", script: `// @exec: {"yield_time_ms": 600000}
const result = await tools.` + tool + `(` + arguments + `);
text(result.content ? result.content.map(part => part.text).join("\n") : result)`}
}
