// Package browser gives each pane a page in a headless Chromium, Chrome or Edge, driven over a pipe.
// The pane's agent reads the page's console and outline, while the user watches and uses that same page.
//
// It speaks the few DevTools commands that it needs by name: generated bindings for the whole protocol would slow
// every start of the binary.
package browser

import (
	"context"
	"errors"
	"sync"

	"mullion/editorctx"
)

// A Browser holds the pages of one workspace. Its program runs only while there is a page.
type Browser struct {
	profile string

	// changing is held while pages or the program come and go, which takes too long to make events wait for.
	changing sync.Mutex
	engine   *engine

	mu     sync.Mutex
	pages  map[string]*Page // by owner
	caller editorctx.Caller // the latest to open a page, for the folders of the workspace
}

// New returns a browser that keeps its cookies and storage in the folder profile.
func New(profile string) *Browser {
	return &Browser{profile: profile, pages: map[string]*Page{}}
}

// A Visit asks for an address to be loaded.
type Visit struct {
	// Owner names the page: each owner has one.
	Owner string
	// Address is a URL, a host and port, or the path of a file.
	Address  string
	Caller   editorctx.Caller
	Launcher Launcher
	// OnPage is called when there is a page to watch, before it loads.
	OnPage func()
}

// Open loads an address afresh, waits for the page to settle, and says in a few lines how that went.
func (b *Browser) Open(ctx context.Context, visit Visit) (string, error) {
	url, err := address(visit.Address, visit.Caller)
	if err != nil {
		return "", err
	}
	page, err := b.prepare(ctx, visit)
	if err != nil {
		return "", err
	}
	visit.OnPage()
	return page.load(ctx, url)
}

// Page returns an owner's page.
func (b *Browser) Page(owner string) (*Page, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if page := b.pages[owner]; page != nil {
		return page, nil
	}
	return nil, errors.New("no page is open; call open_in_browser first")
}

// Release closes an owner's page, if it has one, and ends the program with the last.
func (b *Browser) Release(owner string) {
	b.changing.Lock()
	defer b.changing.Unlock()
	b.drop(func(key string, _ *Page) bool { return key == owner })
	b.stopIfUnused()
}

// Close closes every page and ends the program.
func (b *Browser) Close() {
	b.changing.Lock()
	defer b.changing.Unlock()
	b.drop(func(string, *Page) bool { return true })
	b.stopIfUnused()
}

// prepare returns a working page for a visit, starting whatever is missing or broken.
func (b *Browser) prepare(ctx context.Context, visit Visit) (*Page, error) {
	b.mu.Lock()
	b.caller = visit.Caller
	page := b.pages[visit.Owner]
	b.mu.Unlock()
	if page != nil && page.responds(ctx) {
		return page, nil
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}

	b.changing.Lock()
	defer b.changing.Unlock()
	b.drop(func(key string, _ *Page) bool { return key == visit.Owner })
	if b.engine == nil || !b.engine.running() {
		if b.engine != nil {
			b.engine.stop() // It holds the profile's lock until it has gone.
		}
		var err error
		if b.engine, err = launch(ctx, visit.Launcher, b.profile, b.dispatch, b.exited); err != nil {
			return nil, err
		}
	}
	page, err := newPage(ctx, b.engine.session, visit.Caller)
	if err != nil {
		b.stopIfUnused()
		return nil, err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.pages[visit.Owner] = page
	return page, nil
}

func (b *Browser) drop(matches func(owner string, page *Page) bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for owner, page := range b.pages {
		if matches(owner, page) {
			delete(b.pages, owner)
			page.close()
		}
	}
}

func (b *Browser) stopIfUnused() {
	b.mu.Lock()
	unused := len(b.pages) == 0
	b.mu.Unlock()
	if unused && b.engine != nil {
		b.engine.stop()
		b.engine = nil
	}
}

func (b *Browser) exited(e *engine) {
	b.drop(func(_ string, page *Page) bool { return page.pipe == e.pipe })
}

// dispatch hands an event to its page, or deals with one that concerns the whole browser.
func (b *Browser) dispatch(root session, m message) {
	b.mu.Lock()
	caller := b.caller
	var page *Page
	for _, p := range b.pages {
		if p.id == m.Session {
			page = p
		}
	}
	b.mu.Unlock()

	switch {
	case page != nil:
		page.handle(m)
	case m.Method == "Fetch.requestPaused":
		// Judged here, for the whole browser, this covers redirects, frames, scripts, images and popups alike.
		paused, _ := decode[requestEvent](m.Params)
		if allowed(paused.Request.URL, caller) {
			root.send("Fetch.continueRequest", object{"requestId": paused.RequestID})
		} else {
			root.send("Fetch.failRequest", object{"requestId": paused.RequestID, "errorReason": "AccessDenied"})
		}
	case m.Method == "Target.targetCreated":
		// Nobody could see a popup. Its opener follows the link instead.
		created, _ := decode[struct {
			Target struct {
				ID     string `json:"targetId"`
				Type   string `json:"type"`
				Opener string `json:"openerId"`
			} `json:"targetInfo"`
		}](m.Params)
		if created.Target.Type == "page" && created.Target.Opener != "" {
			root.send("Target.closeTarget", object{"targetId": created.Target.ID})
		}
	}
}
