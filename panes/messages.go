package panes

import (
	"context"
	"fmt"

	"mullion/panes/mail"
)

// Mailbox is nil for a plain terminal.
func (p *Pane) Mailbox() *mail.Box { return p.box }

// TakesMessages says why the pane has no Mailbox, if it has none.
func (p *Pane) TakesMessages() error {
	if p.Plain {
		return fmt.Errorf("%s is a plain terminal, which is never messaged; name an agent's pane", p)
	}
	return nil
}

// Party is the pane as a sender. That of a nil pane is the user.
func (p *Pane) Party() mail.Party {
	if p == nil {
		return mail.Party{}
	}
	return mail.Party{Pane: p.ID, Number: p.Number, Name: p.Name()}
}

// Send hands the pane a message from another's agent or, if from is nil, from the user.
func (p *Pane) Send(ctx context.Context, from *Pane, text string, queue bool) mail.Receipt {
	if err := p.TakesMessages(); err != nil {
		return mail.Receipt{Status: mail.Refused, Reason: err.Error()}
	}
	return p.box.Send(ctx, mail.Post{From: from.Party(), Text: text, Queue: queue})
}
