// Package editorctx tells agents what the user has in the editor: documents, selections, tabs and problems.
//
// A window streams its edits into [Documents]. Everything else is asked of it as a [View] when an agent wants to
// know, so moving the cursor costs nothing. A [Snapshot] joins the two for one [Caller], and words the answers.
package editorctx

import (
	"fmt"
	"sync"
	"time"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"
)

// Documents mirrors the text of one window's open documents, by LSP's incremental synchronisation.
// Its methods are safe for concurrent use, but notifications must be applied in the order they were sent.
type Documents struct {
	mu   sync.Mutex
	open map[uri.URI]*document
}

type document struct {
	text     *text
	language string
	version  int32
	edited   time.Time // zero until the first change
}

// NewDocuments returns the mirror for a window that has just connected.
func NewDocuments() *Documents {
	return &Documents{open: map[uri.URI]*document{}}
}

// Open handles textDocument/didOpen.
func (d *Documents) Open(params protocol.DidOpenTextDocumentParams) {
	item := params.TextDocument
	doc := &document{text: newText(item.Text), language: string(item.LanguageID), version: item.Version}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.open[item.URI] = doc
}

// Change handles textDocument/didChange.
func (d *Documents) Change(params protocol.DidChangeTextDocumentParams) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	doc := d.open[params.TextDocument.URI]
	if doc == nil {
		return fmt.Errorf("%s changed, but is not open: send textDocument/didOpen first", params.TextDocument.URI)
	}
	for _, change := range params.ContentChanges {
		switch change := change.(type) {
		case *protocol.TextDocumentContentChangePartial:
			doc.text.replace(change.Range, change.Text)
		case *protocol.TextDocumentContentChangeWholeDocument:
			doc.text = newText(change.Text)
		}
	}
	doc.version, doc.edited = params.TextDocument.Version, time.Now()
	return nil
}

// Close handles textDocument/didClose.
func (d *Documents) Close(params protocol.DidCloseTextDocumentParams) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.open, params.TextDocument.URI)
}

// freeze returns a copy of a document that later edits do not reach. It shares the text's bytes.
func (d *Documents) freeze(id uri.URI) (document, bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	doc := d.open[id]
	if doc == nil {
		return document{}, false
	}
	frozen := *doc
	frozen.text = doc.text.clone()
	return frozen, true
}
