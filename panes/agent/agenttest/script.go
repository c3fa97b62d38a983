package agenttest

import (
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// DefaultAnswer ends a turn whose script says nothing else.
const DefaultAnswer = "mock answer"

// Call is the script step that calls one of the tools of Mullion's MCP server. Nil arguments are {}.
func Call(tool string, arguments map[string]any) string {
	return "DO:call " + tool + " " + encode(arguments) + " "
}

// Use is the script step that calls one of the CLI's own tools.
func Use(tool string, arguments map[string]any) string {
	return "DO:use " + tool + " " + encode(arguments) + " "
}

// Shell is the script step that runs a command. Every CLI asks the user about "sh -c 'touch x'".
func Shell(command string) string { return "DO:shell " + encode(command) + " " }

// Hold is the script step that keeps the turn going until [Model.Release] is called with name.
func Hold(name string) string { return "DO:hold " + name + " " }

// Fail is the script step that refuses the request with HTTP status 400.
func Fail() string { return "DO:fail " }

// Say is the script step that ends the turn with an answer.
func Say(text string) string { return "DO:say " + encode(text) + " " }

func encode(value any) string {
	data, err := json.Marshal(value, json.Deterministic(true))
	if err != nil {
		panic(err)
	}
	return string(data)
}

type step struct {
	verb  string
	name  string         // of the tool or hold
	value jsontext.Value // the arguments, command or answer
}

func (s step) callsTool() bool { return s.verb == "call" || s.verb == "use" || s.verb == "shell" }

func (s step) text() (text string) {
	_ = json.Unmarshal(s.value, &text) // a malformed step shows in the test as an empty text
	return text
}

// parseScript finds the steps in a prompt. Those inside a step's JSON are for whoever receives that text.
func parseScript(prompt string) (steps []step) {
	word := func() string {
		text := strings.TrimLeft(prompt, " ")
		end := strings.IndexAny(text+" ", " \n")
		prompt = text[end:]
		return text[:end]
	}
	for {
		var found bool
		if _, prompt, found = strings.Cut(prompt, "DO:"); !found {
			return steps
		}
		s := step{verb: word(), value: jsontext.Value("{}")}
		if s.verb == "call" || s.verb == "use" || s.verb == "hold" {
			s.name = word()
		}
		if s.callsTool() || s.verb == "say" {
			decoder := jsontext.NewDecoder(strings.NewReader(prompt))
			if value, err := decoder.ReadValue(); err == nil {
				s.value, prompt = value.Clone(), prompt[decoder.InputOffset():]
			}
		}
		steps = append(steps, s)
	}
}

// remaining returns the steps after the tool calls that have been made.
func remaining(steps []step, calls int) []step {
	for ; calls > 0 && len(steps) > 0; steps = steps[1:] {
		if steps[0].callsTool() {
			calls--
		}
	}
	return steps
}
