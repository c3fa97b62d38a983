package api

import "mullion/panes/mail"

// Methods on the messages of the caller's workspace.
const (
	// PaneSend sends a message from the caller. A refusal is a Receipt, not an error.
	PaneSend Request[SendParams, Receipt] = "mullion/pane/send"
	MailList Request[None, Mail]          = "mullion/mail/list"
	// MailGet has the whole text of a waiting or unconfirmed message.
	MailGet Request[MessageRef, Message] = "mullion/mail/get"
	// MailWithdraw takes back a waiting message, or dismisses an unconfirmed one.
	MailWithdraw Request[MessageRef, None] = "mullion/mail/withdraw"
	// MailRelease lets go of a pane's messages that wait on the user's word, and lifts its pauses.
	MailRelease Request[PaneRef, None] = "mullion/mail/release"
	// MailLift lifts all the workspace's pauses.
	MailLift Request[None, None] = "mullion/mail/lift"

	// MailChanged carries the workspace's mail, after Initialized and after each change.
	MailChanged Event[Mail] = "mullion/mail/changed"
)

type (
	Receipt = mail.Receipt
	Message = mail.Message
	Pause   = mail.Pause
)

type SendParams struct {
	PaneRef
	Text string `json:"text"`
	// Queue makes the message wait for an agent that cannot take it now.
	Queue bool `json:"queue,omitzero"`
}

// Mail is a workspace's waiting, unconfirmed and recent messages, oldest first, with long texts cut.
type Mail struct {
	Messages []Message `json:"messages"`
	Pauses   []Pause   `json:"pauses"`
}

type MessageRef struct {
	ID string `json:"id"`
}
