package tools

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"mullion/panes"
	"mullion/server/memory"
)

const recalledAtOnce = 10

// Memory is what the tools on memory need from the daemon.
type Memory struct {
	Book    func(*panes.Pane) *memory.Book
	Changed func()
}

// AddMemory adds the tools on a project's shared memory.
func (s *Set) AddMemory(m Memory) {
	add(s, tool("remember", adds,
		"Save one lasting fact for every agent on this project, now and later: a decision, convention or pitfall. Make it stand alone. No secrets.",
		mcp.WithString("text", mcp.Required()),
	), m.remember)
	add(s, tool("recall", reads,
		"Search what this project's agents and user have remembered, best match first. Try it before exploring.",
		mcp.WithString("query", mcp.Description("Keywords; omit for the newest")),
		offsetArgument(),
	), m.recall)
	add(s, tool("forget", removes, "Delete a wrong or outdated memory.",
		mcp.WithString("id", mcp.Required(), mcp.Description("From recall")),
	), m.forget)
}

// Signature is how a memory names the agent that wrote it.
func Signature(pane *panes.Pane) string { return fmt.Sprintf("%s (%s)", pane.Name(), pane.AgentName) }

func (m Memory) remember(_ context.Context, c Caller, arguments struct {
	Text string `json:"text"`
},
) (string, error) {
	saved, isNew, err := m.Book(c.Pane).Remember(arguments.Text, Signature(c.Pane), time.Now())
	if err != nil {
		return "", err
	}
	if !isNew {
		return fmt.Sprintf("Already remembered, with id %s.", saved.ID), nil
	}
	m.Changed()
	return fmt.Sprintf("Remembered, with id %s.", saved.ID), nil
}

type recallArguments struct {
	Query  string `json:"query"`
	Offset int    `json:"offset"`
}

func (m Memory) recall(_ context.Context, c Caller, arguments recallArguments) (string, error) {
	book, next := m.Book(c.Pane), max(arguments.Offset, 0)
	found, total, err := book.Recall(arguments.Query, next, recalledAtOnce)
	switch {
	case err != nil:
		return "", err
	case total == 0 && arguments.Query == "":
		return "Nothing is remembered for this project yet.", nil
	case total == 0:
		return "No memory matches. Try other words, or omit the query for the newest.", nil
	case len(found) == 0:
		return "", fmt.Errorf("offset must be less than %d, the number of matches", total)
	}
	var out strings.Builder
	for _, item := range found {
		if out.Len() > pageBytes/2 {
			break
		}
		text := fmt.Sprintf("%.*s", memory.MaxText, item.Text)
		if text != item.Text {
			text += fmt.Sprintf(" [Cut; the rest is at %s:%d.]", book.Path(), item.Line)
		}
		if item.Topic != "" {
			text = fmt.Sprintf("%.100s: %s", item.Topic, text)
		}
		// Indented, no line of a memory can pass for another's id and author.
		by := strings.TrimSpace(fmt.Sprintf("%.100s %s", cmp.Or(item.By, "the user"), item.Date))
		fmt.Fprintf(&out, "id %s, by %s\n  %s\n", item.ID, by, strings.ReplaceAll(text, "\n", "\n  "))
		next++
	}
	if next < total {
		fmt.Fprintf(&out, "[%d more. For the next, call again with offset=%d.]", total-next, next)
	}
	return out.String(), nil
}

func (m Memory) forget(_ context.Context, c Caller, arguments struct {
	ID string `json:"id"`
},
) (string, error) {
	gone, err := m.Book(c.Pane).Forget(arguments.ID)
	if err != nil {
		return "", err
	}
	m.Changed()
	return fmt.Sprintf("Forgot: %.*s", memory.MaxText, gone.Text), nil
}
