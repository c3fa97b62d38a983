package editorctx

import (
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"
)

// A View is what a window shows at one moment.
type View struct {
	Tabs []Tab `json:"tabs"`
	// Editors starts with the one that the user was in last, even if a pane now covers it. The visible ones follow.
	Editors []Editor `json:"editors"`
	Buffers []Buffer `json:"buffers"`
}

// A Tab shows a file, an untitled document, a notebook, or the modified side of a diff.
type Tab struct {
	URI   uri.URI `json:"uri"`
	Dirty bool    `json:"dirty,omitzero"`
	Diff  bool    `json:"diff,omitzero"`
	// Showing marks the front tab of a group. It is all that tells of a picture, which has no Editor.
	Showing bool `json:"showing,omitzero"`
}

// An Editor is a text editor on a document or a notebook cell.
type Editor struct {
	URI uri.URI `json:"uri"`
	// Version is the version of the document that the selections were made in.
	Version int32 `json:"version"`
	// Selections starts with the primary one. An empty range is a cursor.
	Selections []protocol.Range `json:"selections"`
	// Visible is the part on screen. A covered editor has none.
	Visible *protocol.Range `json:"visible,omitzero"`
}

// A Buffer is a document or a notebook that the window has loaded.
type Buffer struct {
	URI   uri.URI `json:"uri"`
	Dirty bool    `json:"dirty,omitzero"`
	// SyncedAt is when it was last read from its file or written to it, in Unix milliseconds, or 0 if unknown.
	SyncedAt int64 `json:"syncedAt"`
	// Cells are a notebook's documents, in order.
	Cells []uri.URI `json:"cells,omitzero"`
}

// A Problem is a diagnostic from one of the editor's language servers or linters.
type Problem struct {
	URI      uri.URI                     `json:"uri"`
	Start    protocol.Position           `json:"start"`
	Severity protocol.DiagnosticSeverity `json:"severity"`
	Message  string                      `json:"message"`
	Source   string                      `json:"source,omitzero"`
	Code     string                      `json:"code,omitzero"`
}

// A Window is a connected editor window, with the view that it has just reported.
type Window struct {
	Documents *Documents
	View      View
}
