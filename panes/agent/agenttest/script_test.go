package agenttest

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestStepsInsideAStepAreLeftForItsRecipient(t *testing.T) {
	prompt := "[message]\n" + Call("send_prompt", object{"message": Fail()}) + Say("sent") + "\n[end]"
	model := &Model{}
	ask := func(messages ...object) string {
		body := encode(object{"tools": []object{{"name": "Bash"}}, "messages": messages})
		response := httptest.NewRecorder()
		model.ServeHTTP(response, httptest.NewRequest(http.MethodPost, "/v1/messages", strings.NewReader(body)))
		return response.Body.String()
	}
	user := object{"role": "user", "content": prompt}
	if reply := ask(user); !strings.Contains(reply, "mcp__mullion__send_prompt") || !strings.Contains(reply, "DO:fail") {
		t.Errorf("the first reply is %s", reply)
	}
	result := object{"role": "user", "content": []object{{"type": "tool_result", "content": "queued"}}}
	if reply := ask(user, result); !strings.Contains(reply, `"text":"sent"`) {
		t.Errorf("the second reply is %s", reply)
	}
	if results := model.AwaitAnswer(t, "[end]").Results; len(results) != 1 || results[0] != "queued" {
		t.Errorf("the results are %q", results)
	}
}
