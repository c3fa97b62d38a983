package api

import (
	"go.lsp.dev/protocol"

	"mullion/editorctx"
)

// A window streams the text of its documents, and opens them all again on each connection. The rest is asked of it.
const (
	DocumentOpened  Notification[protocol.DidOpenTextDocumentParams]   = protocol.MethodTextDocumentDidOpen
	DocumentChanged Notification[protocol.DidChangeTextDocumentParams] = protocol.MethodTextDocumentDidChange
	DocumentClosed  Notification[protocol.DidCloseTextDocumentParams]  = protocol.MethodTextDocumentDidClose

	// EditorLook is answered after every edit that the view reflects has been sent.
	EditorLook     Ask[None, EditorView] = "mullion/editor/look"
	EditorProblems Ask[None, []Problem]  = "mullion/editor/problems"
	// DocumentShow never takes the user's keys, nor changes their selection.
	DocumentShow Ask[protocol.ShowDocumentParams, protocol.ShowDocumentResult] = protocol.MethodWindowShowDocument
	// QuestionAsk is cancelled when the agent stops waiting.
	QuestionAsk Ask[Question, Answer] = "mullion/editor/question"

	// SelectionSend queues the user's selection for a pane, as a message from the user.
	SelectionSend Request[SelectionParams, Receipt] = "mullion/editor/sendSelection"
)

type (
	EditorView   = editorctx.View
	EditorTab    = editorctx.Tab
	EditorState  = editorctx.Editor
	EditorBuffer = editorctx.Buffer
	Problem      = editorctx.Problem
)

// A Question is from a pane's agent to the user, who may pick an option or type something else.
type Question struct {
	PaneRef
	// From names the pane.
	From    string   `json:"from"`
	Text    string   `json:"text"`
	Options []string `json:"options"`
}

// An Answer with no text means that the user chose not to give one.
type Answer struct {
	Text string `json:"text"`
}

type SelectionParams struct {
	PaneRef
	// Text is what the user says about the selection.
	Text string `json:"text,omitzero"`
}
