package agenttest

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
)

type object = map[string]any

// A dialect is one vendor's wire format.
type dialect interface {
	read(body object) conversation
	write(w http.ResponseWriter, r *http.Request, body object, reply reply)
}

func dialectOf(path string) dialect {
	switch {
	case strings.HasSuffix(path, "/messages"):
		return anthropic{}
	case strings.HasSuffix(path, "/responses"):
		return responses{}
	case strings.HasSuffix(path, "/chat/completions"):
		return chat{}
	case strings.HasSuffix(path, "enerateContent"):
		return gemini{}
	}
	return nil
}

// A reply is an answer, or a tool call with either arguments or a script.
type reply struct {
	text      string
	tool      string
	arguments jsontext.Value
	script    string
}

type conversation struct {
	prompt  string
	results []string
	tools   []object
	aside   bool // not part of a turn
}

// heard takes a text in the user's role. CLIs send reminders of their own in that role too.
func (c *conversation) heard(text string) {
	for _, tag := range []string{"system-reminder", "system_reminder", "environment_context", "turn_aborted", "current_datetime"} {
		for {
			before, rest, _ := strings.Cut(text, "<"+tag+">")
			_, after, found := strings.Cut(rest, "</"+tag+">")
			if !found {
				break
			}
			text = before + after
		}
	}
	if text = strings.TrimSpace(text); text != "" {
		c.prompt, c.results, c.aside = text, nil, false
	}
}

func (c *conversation) toolNames() (names []string) {
	var walk func(tools []object)
	walk = func(tools []object) {
		for _, tool := range tools {
			if function, nested := tool["function"].(object); nested {
				tool = function
			}
			names = append(names, fmt.Sprint(tool["name"]))
			walk(objects(tool["tools"]))
			walk(objects(tool["functionDeclarations"]))
		}
	}
	walk(c.tools)
	return names
}

func objects(value any) (list []object) {
	items, _ := value.([]any)
	for _, item := range items {
		if o, isObject := item.(object); isObject {
			list = append(list, o)
		}
	}
	return list
}

// texts returns content that is a string or a list of parts.
func texts(content any) (parts []string) {
	if text, plain := content.(string); plain {
		return []string{text}
	}
	for _, part := range objects(content) {
		if text, isText := part["text"].(string); isText {
			parts = append(parts, text)
		}
	}
	return parts
}

func joined(content any) string { return strings.Join(texts(content), "\n") }

func respond(w http.ResponseWriter, value object) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.MarshalWrite(w, value) // the CLI may have hung up
}

// stream sends server-sent events, each named by its "type" if it has one.
func stream(w http.ResponseWriter, events ...object) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		if name, named := event["type"]; named {
			fmt.Fprintf(w, "event: %s\n", name)
		}
		fmt.Fprintf(w, "data: %s\n\n", encode(event))
	}
}

func newID(prefix string) string { return prefix + strings.ReplaceAll(uuid.NewString(), "-", "") }

type anthropic struct{}

func (anthropic) read(body object) conversation {
	c := conversation{tools: objects(body["tools"])}
	for _, message := range objects(body["messages"]) {
		if message["role"] != "user" {
			continue
		}
		for _, block := range objects(message["content"]) {
			if block["type"] == "tool_result" {
				c.results = append(c.results, joined(block["content"]))
			}
		}
		for _, text := range texts(message["content"]) {
			c.heard(text)
		}
	}
	c.aside = len(c.tools) == 0
	return c
}

func (anthropic) write(w http.ResponseWriter, _ *http.Request, body object, r reply) {
	block, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": r.text}, "end_turn"
	if r.tool != "" {
		block = object{"type": "tool_use", "id": newID("toolu_"), "name": r.tool, "input": object{}}
		delta, stop = object{"type": "input_json_delta", "partial_json": string(r.arguments)}, "tool_use"
	}
	usage := object{"input_tokens": 10, "output_tokens": 5}
	stream(w,
		object{"type": "message_start", "message": object{
			"id": newID("msg_"), "type": "message", "role": "assistant", "model": body["model"], "content": []any{}, "usage": usage,
		}},
		object{"type": "content_block_start", "index": 0, "content_block": block},
		object{"type": "content_block_delta", "index": 0, "delta": delta},
		object{"type": "content_block_stop", "index": 0},
		object{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": usage},
		object{"type": "message_stop"})
}

// forcesTool reports whether a request to OpenAI names the tool to call, as one for a title does.
func forcesTool(body object) bool {
	_, named := body["tool_choice"].(object)
	return named
}

// responses is OpenAI's Responses API.
type responses struct{}

func (responses) read(body object) conversation {
	text, _ := body["text"].(object)
	c := conversation{tools: objects(body["tools"])}
	for _, item := range objects(body["input"]) {
		switch kind := fmt.Sprint(item["type"]); {
		case kind == "additional_tools":
			c.tools = append(c.tools, objects(item["tools"])...)
		case strings.HasSuffix(kind, "_call_output"):
			output := joined(item["output"])
			if _, printed, ofScript := strings.Cut(output, "Output:\n"); ofScript {
				output = strings.TrimLeft(printed, "\n")
			}
			c.results = append(c.results, output)
		case item["role"] == "user":
			c.heard(joined(item["content"]))
		}
	}
	c.aside = text["format"] != nil || forcesTool(body)
	return c
}

func (responses) write(w http.ResponseWriter, _ *http.Request, _ object, r reply) {
	item := object{"type": "message", "role": "assistant", "id": newID("msg_"), "content": []object{{"type": "output_text", "text": r.text}}}
	if r.script != "" {
		item = object{"type": "custom_tool_call", "call_id": newID("call_"), "name": r.tool, "input": r.script}
	} else if r.tool != "" {
		item = object{"type": "function_call", "call_id": newID("call_"), "name": r.tool, "arguments": string(r.arguments)}
	}
	response := object{"id": newID("resp_"), "usage": object{"input_tokens": 10, "output_tokens": 5, "total_tokens": 15}}
	stream(w,
		object{"type": "response.created", "response": response},
		object{"type": "response.output_item.done", "item": item},
		object{"type": "response.completed", "response": response})
}

// chat is OpenAI's Chat Completions API.
type chat struct{}

func (chat) read(body object) conversation {
	c := conversation{tools: objects(body["tools"])}
	for _, message := range objects(body["messages"]) {
		switch message["role"] {
		case "user":
			c.heard(joined(message["content"]))
		case "tool":
			c.results = append(c.results, joined(message["content"]))
		case "assistant":
			c.aside = message["tool_calls"] == nil // unless a prompt follows, the CLI wants a summary or a suggestion
		}
	}
	c.aside = c.aside || forcesTool(body) || len(c.tools) == 0
	return c
}

func (chat) write(w http.ResponseWriter, _ *http.Request, body object, r reply) {
	message, finish := object{"role": "assistant", "content": r.text}, "stop"
	if r.tool != "" {
		call := object{"index": 0, "id": newID("call_"), "type": "function", "function": object{"name": r.tool, "arguments": string(r.arguments)}}
		message, finish = object{"role": "assistant", "tool_calls": []object{call}}, "tool_calls"
	}
	id := newID("chat_")
	completion := func(kind string, choice object) object {
		choice["index"] = 0
		return object{
			"id": id, "object": kind, "created": 1, "model": "mock", "choices": []object{choice},
			"usage": object{"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15},
		}
	}
	if body["stream"] != true {
		respond(w, completion("chat.completion", object{"message": message, "finish_reason": finish}))
		return
	}
	stream(w,
		completion("chat.completion.chunk", object{"delta": message}),
		completion("chat.completion.chunk", object{"delta": object{}, "finish_reason": finish}))
	fmt.Fprint(w, "data: [DONE]\n\n")
}

type gemini struct{}

func (gemini) read(body object) conversation {
	c := conversation{tools: objects(body["tools"])}
	for _, content := range objects(body["contents"]) {
		for _, part := range objects(content["parts"]) {
			if result, isResult := part["functionResponse"].(object); isResult {
				response, _ := result["response"].(object)
				c.results = append(c.results, joined(response["output"])+joined(response["error"]))
			} else if content["role"] == "user" {
				c.heard(joined(part["text"]))
			}
		}
	}
	c.aside = len(c.toolNames()) == 0
	return c
}

func (gemini) write(w http.ResponseWriter, request *http.Request, body object, r reply) {
	part := object{"text": r.text}
	if settings, _ := body["generationConfig"].(object); settings["responseMimeType"] != nil {
		part["text"] = `{"next_speaker":"user"}`
	} else if r.tool != "" {
		part = object{"functionCall": object{"name": r.tool, "args": r.arguments}}
	}
	answer := object{
		"candidates":    []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}},
		"usageMetadata": object{"promptTokenCount": 10, "candidatesTokenCount": 5, "totalTokenCount": 15},
	}
	if strings.Contains(request.URL.Path, ":stream") {
		stream(w, answer)
	} else {
		respond(w, answer)
	}
}
