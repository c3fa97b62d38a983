package servertest

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf16"

	"github.com/go-json-experiment/json"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"mullion/server/api"
	"mullion/server/client"
	"mullion/server/rpc"
)

// An Editor stands in for a VS Code window on the daemon's folder. It also puts that workspace on screen.
type Editor struct {
	// Conn is for requests that have no method here.
	Conn *rpc.Conn

	daemon *Daemon
	router rpc.Router[api.None]

	mu    sync.Mutex
	view  api.EditorView
	texts map[uri.URI]string
}

// Editor connects a window. Each of the handlers, made by [OnAsk] and [OnEvent], adds to what it can do.
func (d *Daemon) Editor(handlers ...func(*Editor)) *Editor {
	d.T.Helper()
	e := &Editor{daemon: d, texts: map[uri.URI]string{}}
	OnAsk(api.EditorLook, func(context.Context, api.None) (api.EditorView, error) {
		e.mu.Lock()
		defer e.mu.Unlock()
		return api.EditorView{Tabs: slices.Clone(e.view.Tabs), Editors: e.view.Editors, Buffers: slices.Clone(e.view.Buffers)}, nil
	})(e)
	for _, add := range handlers {
		add(e)
	}
	e.Connect()
	return e
}

// OnAsk has an Editor answer one of the daemon's asks.
func OnAsk[P, R any](ask api.Ask[P, R], answer func(context.Context, P) (R, error)) func(*Editor) {
	return func(e *Editor) {
		rpc.Handle(&e.router, ask, func(ctx context.Context, _ api.None, params P) (R, error) { return answer(ctx, params) })
	}
}

// OnEvent has an Editor hear one of the daemon's events.
func OnEvent[P any](event api.Event[P], hear func(P)) func(*Editor) {
	return func(e *Editor) {
		rpc.On(&e.router, event, func(_ api.None, params P) error { hear(params); return nil })
	}
}

// Connect drops the connection, if there is one, and starts afresh as a window does after a reload.
func (e *Editor) Connect() {
	d := e.daemon
	d.T.Helper()
	if e.Conn != nil {
		e.Conn.Close()
	}
	conn, err := client.Dial(d.Dirs.Socket())
	e.check(err)
	e.Conn = conn
	d.T.Cleanup(conn.Close)
	e.router.Serve(conn, api.None{})

	options := api.WindowOptions{Env: map[string]string{}}
	for _, variable := range d.Env {
		name, value, _ := strings.Cut(variable, "=")
		options.Env[name] = value
	}
	var params protocol.InitializeParams
	params.WorkspaceFolders = protocol.NewNullable(folders(d.Dir))
	params.InitializationOptions, err = json.Marshal(options)
	e.check(err)

	e.mu.Lock()
	defer e.mu.Unlock()
	_, err = rpc.Call(d.T.Context(), conn, api.Initialize, params)
	e.check(err)
	e.check(rpc.Notify(conn, api.Initialized, api.None{}))
	for id := range e.texts {
		e.sendOpen(id)
	}
}

// ChangeFolders adds folders to the window and removes others, and returns when the daemon has followed.
func (e *Editor) ChangeFolders(added, removed []string) {
	e.daemon.T.Helper()
	event := protocol.WorkspaceFoldersChangeEvent{Added: folders(added...), Removed: folders(removed...)}
	e.check(rpc.Notify(e.Conn, api.FoldersChanged, protocol.DidChangeWorkspaceFoldersParams{Event: event}))
	_, err := rpc.Call(e.daemon.T.Context(), e.Conn, api.RepoList, api.None{})
	e.check(err)
}

func folders(dirs ...string) (all []protocol.WorkspaceFolder) {
	for _, dir := range dirs {
		all = append(all, protocol.WorkspaceFolder{URI: uri.File(dir)})
	}
	return all
}

// Open opens a tab on a file, named from the daemon's folder, and returns its URI.
func (e *Editor) Open(path string) uri.URI {
	e.daemon.T.Helper()
	if !filepath.IsAbs(path) {
		path = filepath.Join(e.daemon.Dir, path)
	}
	text, err := os.ReadFile(path)
	e.check(err)
	id := uri.File(path)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.texts[id] = string(text)
	e.view.Tabs = append(e.view.Tabs, api.EditorTab{URI: id})
	e.view.Buffers = append(e.view.Buffers, api.EditorBuffer{URI: id, SyncedAt: time.Now().UnixMilli()})
	e.sendOpen(id)
	return id
}

// Replace edits the first place where an open file has some text, and does not save.
func (e *Editor) Replace(id uri.URI, old, text string) {
	e.daemon.T.Helper()
	e.mu.Lock()
	defer e.mu.Unlock()
	var params protocol.DidChangeTextDocumentParams
	params.TextDocument.URI = id
	params.ContentChanges = append(params.ContentChanges, &protocol.TextDocumentContentChangePartial{Range: e.find(id, old), Text: text})
	e.check(rpc.Notify(e.Conn, api.DocumentChanged, params))
	e.texts[id] = strings.Replace(e.texts[id], old, text, 1)
	i := slices.IndexFunc(e.view.Tabs, func(tab api.EditorTab) bool { return tab.URI == id })
	e.view.Tabs[i].Dirty, e.view.Buffers[i].Dirty = true, true
}

// Select goes to an open file and selects the first place where it has some text.
func (e *Editor) Select(id uri.URI, text string) {
	e.daemon.T.Helper()
	e.mu.Lock()
	defer e.mu.Unlock()
	selection := e.find(id, text)
	e.view.Editors = []api.EditorState{{URI: id, Selections: []protocol.Range{selection}, Visible: &selection}}
}

func (e *Editor) find(id uri.URI, text string) protocol.Range {
	e.daemon.T.Helper()
	before, _, found := strings.Cut(e.texts[id], text)
	if !found {
		e.daemon.T.Fatalf("%s does not have %q", id, text)
	}
	after := func(text string) protocol.Position {
		lastLine := text[strings.LastIndex(text, "\n")+1:]
		return protocol.Position{Line: uint32(strings.Count(text, "\n")), Character: uint32(len(utf16.Encode([]rune(lastLine))))}
	}
	return protocol.Range{Start: after(before), End: after(before + text)}
}

func (e *Editor) sendOpen(id uri.URI) {
	item := protocol.TextDocumentItem{URI: id, LanguageID: "plaintext", Text: e.texts[id]}
	e.check(rpc.Notify(e.Conn, api.DocumentOpened, protocol.DidOpenTextDocumentParams{TextDocument: item}))
}

func (e *Editor) check(err error) {
	e.daemon.T.Helper()
	if err != nil {
		e.daemon.T.Fatal(err)
	}
}
