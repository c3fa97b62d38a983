package browser

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"mullion/editorctx"
)

// settling is how long a loaded page gets for its own requests. One that streams never goes quiet.
const settling = 3 * time.Second

// A Page is one owner's tab in the browser.
type Page struct {
	session
	target string // also the id of its main frame
	caller editorctx.Caller

	mu       sync.Mutex
	changed  chan struct{} // closed and replaced at each change to what follows
	document document
	console  console
	scene    Scene
	watchers int
	retaking bool
	used     bool // the user has clicked or typed since the agent loaded it
	crashed  bool
	closed   bool
}

// A document is one load of the main frame.
type document struct {
	loader        string
	moves         int // changes of address that loaded nothing
	loaded, quiet bool
}

func newPage(ctx context.Context, root session, caller editorctx.Caller) (*Page, error) {
	// Of the tabs in one window, only the front one is drawn.
	created, err := call[struct {
		ID string `json:"targetId"`
	}](ctx, root, "Target.createTarget", object{"url": "about:blank", "newWindow": true})
	if err != nil {
		return nil, err
	}
	attached, err := call[struct {
		ID string `json:"sessionId"`
	}](ctx, root, "Target.attachToTarget", object{"targetId": created.ID, "flatten": true})
	p := &Page{session: session{root.pipe, attached.ID}, target: created.ID, caller: caller, changed: make(chan struct{})}
	if err == nil {
		err = p.enable(ctx)
	}
	if err != nil {
		p.close()
		return nil, err
	}
	return p, nil
}

func (p *Page) enable(ctx context.Context) error {
	for _, domain := range [...]string{"Page", "Runtime", "Log", "Network", "Inspector"} {
		p.send(domain+".enable", nil)
	}
	p.send("Page.setLifecycleEventsEnabled", object{"enabled": true})
	p.send("Emulation.setFocusEmulationEnabled", object{"enabled": true})
	p.resize(Size{Width: 1280, Height: 800})
	// After a fix, the agent must get the fixed script.
	return p.run(ctx, "Network.setCacheDisabled", object{"cacheDisabled": true})
}

func (p *Page) close() {
	session{pipe: p.pipe}.send("Target.closeTarget", object{"targetId": p.target})
	p.update(func() { p.closed = true })
}

// update makes a change and wakes whoever awaits one.
func (p *Page) update(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	close(p.changed)
	p.changed = make(chan struct{})
}

// await returns when holds, which runs with the page locked, is true.
func (p *Page) await(ctx context.Context, holds func() bool) error {
	for {
		p.mu.Lock()
		done, closed, changed := holds(), p.closed, p.changed
		p.mu.Unlock()
		switch {
		case closed:
			return errClosed
		case done:
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// allow gives the page some time to reach a stage. Whether it has is told in the answer, and is no error.
func (p *Page) allow(ctx context.Context, limit time.Duration, reached func() bool) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	_ = p.await(ctx, func() bool { return p.crashed || reached() })
}

var errClosed = errors.New("the page has closed; call open_in_browser again")

// responds reports whether the page can be used again. One that has crashed or is stuck in a script cannot.
func (p *Page) responds(ctx context.Context) bool {
	p.update(func() { p.used, p.scene.Dialog = false, nil })
	p.answer(Reply{})
	if p.usable() != nil {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, settling)
	defer cancel()
	return p.run(ctx, "Runtime.evaluate", object{"expression": "0"}) == nil
}

// usable explains why the page would not answer a command, if that is known.
func (p *Page) usable() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.closed:
		return errClosed
	case p.crashed:
		return errors.New("the page has crashed; call open_in_browser again")
	case p.scene.Dialog != nil:
		return fmt.Errorf("the page is waiting for the user to answer a dialog (%q); try again later, or reload it with open_in_browser", p.scene.Dialog.Message)
	}
	return nil
}

func (p *Page) load(ctx context.Context, url string) (string, error) {
	p.mu.Lock()
	previous := p.document
	p.mu.Unlock()
	started, err := call[struct {
		Loader   string `json:"loaderId"`
		Error    string `json:"errorText"`
		Download bool   `json:"isDownload"`
	}](ctx, p.session, "Page.navigate", object{"url": url})
	switch {
	case errors.Is(err, errSilent):
		return "", fmt.Errorf("%s sent nothing in %v; check its server", url, patience)
	case err != nil:
		return "", err
	case started.Download:
		return "", fmt.Errorf("%s is a download, not a page; fetch it with your own tools", url)
	case started.Error != "" && started.Error != "net::ERR_HTTP_RESPONSE_CODE_FAILURE": // The console has the status.
		return "", fmt.Errorf("%s did not load: %s. %s", url, started.Error, advice(started.Error))
	case started.Loader == "": // Only the fragment differs, which loads nothing.
		p.allow(ctx, settling, func() bool { return p.document.moves != previous.moves })
		p.send("Page.reload", nil)
	}
	p.allow(ctx, patience/2, func() bool { return p.document.loader != previous.loader && p.document.loaded })
	p.allow(ctx, settling, func() bool { return p.document.quiet })
	if err := p.usable(); err != nil {
		return "", err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.heading() + "\n" + p.console.summary(), nil
}

func advice(netError string) string {
	switch strings.TrimPrefix(netError, "net::") {
	case "ERR_UNSAFE_REDIRECT", "ERR_ACCESS_DENIED":
		return "Only http, https and files inside the workspace may be loaded."
	case "ERR_UNSAFE_PORT":
		return "Browsers refuse that port; serve it on another."
	case "ERR_CERT_AUTHORITY_INVALID":
		return "A self-signed certificate is accepted only from localhost."
	case "ERR_FILE_NOT_FOUND":
		return "Check the path."
	default:
		return "Check the address, and that its server is running."
	}
}

// heading says where the page is. The page is locked.
func (p *Page) heading() string {
	heading := "Page: " + shorten(p.scene.URL, maxURL)
	if !p.document.loaded {
		heading += " (still loading)"
	}
	return heading
}

type frame struct {
	ID          string `json:"id"`
	Loader      string `json:"loaderId"`
	URL         string `json:"url"`
	Fragment    string `json:"urlFragment"`
	Unreachable string `json:"unreachableUrl"`
}

// A pageEvent has the fields that are read from the events of the Page domain.
type pageEvent struct {
	Frame       frame  `json:"frame"`
	FrameID     string `json:"frameId"`
	Loader      string `json:"loaderId"`
	Name        string `json:"name"`
	URL         string `json:"url"`
	UserGesture bool   `json:"userGesture"`
}

func (p *Page) handle(m message) {
	switch m.Method {
	case "Page.screencastFrame":
		p.painted(m)
	case "Page.javascriptDialogOpening":
		p.dialogOpened(m)
	case "Page.javascriptDialogClosed":
		p.update(func() { p.scene.Dialog = nil })
	case "Inspector.targetCrashed", "Inspector.detached":
		p.update(func() { p.crashed = true })
	case "Page.frameNavigated", "Page.navigatedWithinDocument", "Page.lifecycleEvent":
		event, _ := decode[pageEvent](m.Params)
		p.update(func() { p.navigated(event) })
	case "Page.windowOpen":
		if event, _ := decode[pageEvent](m.Params); event.UserGesture && allowed(event.URL, p.caller) {
			p.send("Page.navigate", object{"url": event.URL})
		}
	default:
		p.mu.Lock()
		defer p.mu.Unlock()
		p.console.handle(m)
	}
}

func (p *Page) navigated(event pageEvent) {
	switch {
	case event.Frame.ID == p.target:
		p.document = document{loader: event.Frame.Loader}
		p.console.restart(event.Frame.Loader)
		if p.scene.URL = event.Frame.Unreachable; p.scene.URL == "" {
			p.scene.URL = event.Frame.URL + event.Frame.Fragment
		}
	case event.FrameID != p.target:
	case event.URL != "":
		p.scene.URL = event.URL
		p.document.moves++
	case event.Loader == p.document.loader:
		p.document.loaded = p.document.loaded || event.Name == "load"
		p.document.quiet = p.document.quiet || event.Name == "networkIdle"
	}
}
