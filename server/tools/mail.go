package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"mullion/panes"
	"mullion/panes/mail"
)

const (
	defaultWaitSeconds = 600
	maxWaitSeconds     = 3600
)

type messaging struct{ panes *panes.Manager }

// AddMail adds the tools by which an agent hands work to a neighbour.
func (s *Set) AddMail(manager *panes.Manager) {
	m := messaging{manager}
	add(s, tool("send_prompt", anything,
		"Message another pane's agent. It is typed only when that agent is idle; otherwise it is refused, or with queue waits its turn. Never send it again unless refused.",
		paneArgument("to"),
		mcp.WithString("message", mcp.Required()),
		mcp.WithBoolean("queue", mcp.Description("Wait for its next idle moment")),
	), m.send)
	add(s, tool("wait_for_pane", reads,
		"Wait until a pane has finished what you sent it, needs the user, or is gone. Returns its last answer. Use this instead of polling.",
		paneArgument("pane"),
		mcp.WithInteger("timeout_seconds", mcp.Description(fmt.Sprint("Default ", defaultWaitSeconds))),
	), m.wait)
}

type sendArguments struct {
	To      paneRef `json:"to"`
	Message string  `json:"message"`
	Queue   bool    `json:"queue"`
}

func (m messaging) send(ctx context.Context, c Caller, a sendArguments) (string, error) {
	pane, err := m.panes.Find(c.Workspace.ID, string(a.To))
	if err != nil {
		return "", err
	}
	receipt := pane.Send(ctx, c.Pane, a.Message, a.Queue)
	text, err := asJSON(receipt)
	if receipt.Status == mail.Refused {
		return "", errors.New(text)
	}
	return text, err
}

type waitArguments struct {
	Pane    paneRef `json:"pane"`
	Seconds int     `json:"timeout_seconds"`
}

func (m messaging) wait(ctx context.Context, c Caller, a waitArguments) (string, error) {
	if a.Seconds < 0 || a.Seconds > maxWaitSeconds {
		return "", fmt.Errorf("timeout_seconds must be from 1 to %d", maxWaitSeconds)
	}
	pane, err := m.panes.Find(c.Workspace.ID, string(a.Pane))
	if err != nil {
		return "", err
	}
	if err := pane.TakesMessages(); err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Duration(cmp.Or(a.Seconds, defaultWaitSeconds))*time.Second)
	defer cancel()
	result, err := pane.Mailbox().Wait(ctx, c.Pane.Party())
	switch {
	case err != nil:
		return "", err
	case result.Outcome == mail.Working:
		return fmt.Sprintf("%s has not finished: %s. Wait again, or use read_pane.", pane, result.Reason), nil
	case result.Outcome != mail.Finished:
		return fmt.Sprintf("%s: %s: %s", pane, result.Outcome, result.Reason), nil
	case result.Answer == "":
		return fmt.Sprintf("%s has finished, and reported no answer. Its screen ends:\n%s", pane, pane.Terminal().Text(defaultReadLines/2)), nil
	case len(result.Answer) > maxReadBytes:
		result.Answer = strings.ToValidUTF8(result.Answer[:maxReadBytes], "") + "\n[cut; ask it to write the rest to a file]"
	}
	return fmt.Sprintf("%s has finished. Its last answer:\n%s", pane, result.Answer), nil
}
