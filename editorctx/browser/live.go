package browser

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"image/jpeg"
	"strings"
)

// A Scene is what the user's tab shows of a page.
type Scene struct {
	URL  string `json:"url"`
	Size Size   `json:"size"`
	// JPEG is the latest picture, in base64.
	JPEG   string  `json:"jpeg"`
	Dialog *Dialog `json:"dialog,omitzero"`
}

// A Size is a viewport, in CSS pixels.
type Size struct {
	Width  int `json:"width"`
	Height int `json:"height"`
}

// A Dialog is a page's alert, confirm or prompt. The page waits until it is answered.
type Dialog struct {
	Type    string `json:"type"`
	Message string `json:"message"`
	Default string `json:"defaultPrompt"`
}

// A Gesture is one thing that the user does in the tab. One field is set.
type Gesture struct {
	Mouse *Mouse `json:"mouse,omitzero"`
	Key   *Key   `json:"key,omitzero"`
	// Text is pasted or composed.
	Text   string `json:"text,omitzero"`
	Resize *Size  `json:"resize,omitzero"`
	// History is the number of steps forward. Zero reloads.
	History *int   `json:"history,omitzero"`
	Reply   *Reply `json:"reply,omitzero"`
}

// A Mouse is the parameters of the DevTools command Input.dispatchMouseEvent.
type Mouse struct {
	Type       string  `json:"type"`
	X          float64 `json:"x"`
	Y          float64 `json:"y"`
	Modifiers  int     `json:"modifiers"`
	Button     string  `json:"button"`
	Buttons    int     `json:"buttons"`
	ClickCount int     `json:"clickCount"`
	DeltaX     float64 `json:"deltaX"`
	DeltaY     float64 `json:"deltaY"`
}

// A Key is the parameters of the DevTools command Input.dispatchKeyEvent.
type Key struct {
	Type      string   `json:"type"`
	Key       string   `json:"key"`
	Code      string   `json:"code"`
	KeyCode   int      `json:"windowsVirtualKeyCode"`
	Modifiers int      `json:"modifiers"`
	Text      string   `json:"text"`
	Commands  []string `json:"commands"`
}

// A Reply is the user's answer to a dialog.
type Reply struct {
	Accept bool   `json:"accept"`
	Text   string `json:"promptText"`
}

// Watch calls show with the page as it is, and again when it has changed, until ctx ends or the page closes.
// A slow watcher skips pictures and holds nobody up. With no watcher, none is taken.
func (p *Page) Watch(ctx context.Context, show func(Scene) error) error {
	p.update(func() {
		if p.watchers++; p.watchers == 1 {
			p.send("Page.startScreencast", object{"format": "jpeg", "quality": 90, "sendLastFrame": true})
		}
	})
	defer p.update(func() {
		if p.watchers--; p.watchers == 0 {
			p.send("Page.stopScreencast", nil)
		}
	})
	var shown Scene
	for {
		err := p.await(ctx, func() (differs bool) {
			differs, shown = p.scene != shown, p.scene
			return differs
		})
		if errors.Is(err, errClosed) {
			return nil
		}
		if err == nil {
			err = show(shown)
		}
		if err != nil {
			return err
		}
	}
}

func (p *Page) painted(m message) {
	picture, _ := decode[struct {
		Data string `json:"data"`
		ID   int    `json:"sessionId"`
	}](m.Params)
	p.send("Page.screencastFrameAck", object{"sessionId": picture.ID})
	p.update(func() { p.scene.JPEG = picture.Data })
}

// Perform passes on a gesture. It does not wait for the page, so gestures keep their order and never block.
func (p *Page) Perform(g Gesture) {
	if g.Key != nil || g.Mouse != nil && g.Mouse.ClickCount > 0 {
		p.update(func() { p.used = true })
	}
	switch {
	case g.Mouse != nil:
		p.send("Input.dispatchMouseEvent", g.Mouse)
	case g.Key != nil:
		p.send("Input.dispatchKeyEvent", g.Key)
	case g.Text != "":
		p.send("Input.insertText", object{"text": g.Text})
	case g.Resize != nil:
		p.resize(*g.Resize)
	case g.History != nil:
		p.send("Runtime.evaluate", object{"expression": fmt.Sprintf("history.go(%d)", *g.History)})
	case g.Reply != nil:
		p.answer(*g.Reply)
	}
}

// Navigate goes to an address that the user typed.
func (p *Page) Navigate(typed string) error {
	url, err := address(typed, p.caller)
	if err == nil {
		p.send("Page.navigate", object{"url": url})
	}
	return err
}

// Selection returns the text that is selected in the page, for the user to copy.
func (p *Page) Selection(ctx context.Context) (string, error) {
	evaluated, err := call[struct {
		Result value `json:"result"`
	}](ctx, p.session, "Runtime.evaluate", object{"expression": "String(getSelection())"})
	return evaluated.Result.String(), err
}

func (p *Page) resize(size Size) {
	const least, most = 100, 4096
	size = Size{min(max(size.Width, least), most), min(max(size.Height, least), most)}
	p.update(func() {
		p.scene.Size = size
		p.applySize()
	})
}

// applySize needs the lock. It waits its turn behind a screenshot, which ends by restoring the size that it began with.
func (p *Page) applySize() {
	if p.retaking {
		return
	}
	size := p.scene.Size
	p.send("Emulation.setDeviceMetricsOverride", object{"width": size.Width, "height": size.Height, "deviceScaleFactor": 1, "mobile": false})
	if p.retaking = p.watchers > 0; p.retaking {
		go p.retake(size)
	}
}

// retake gets a picture at a new size. The screencast often drops the first of those, and a page at rest gives it no other.
func (p *Page) retake(size Size) {
	picture, err := p.Screenshot(context.Background())
	p.update(func() {
		if p.retaking = false; p.scene.Size != size {
			p.applySize()
		} else if err == nil && sizeOf(p.scene.JPEG) != size { // one from the screencast may be newer
			p.scene.JPEG = picture
		}
	})
}

func sizeOf(picture string) Size {
	header, _ := jpeg.DecodeConfig(base64.NewDecoder(base64.StdEncoding, strings.NewReader(picture))) // no picture has no size
	return Size{header.Width, header.Height}
}

// dialogOpened leaves a dialog to the user who is using the page. Any other would block the agent, and is dismissed.
func (p *Page) dialogOpened(m message) {
	dialog, _ := decode[Dialog](m.Params)
	dialog.Message = shorten(dialog.Message, maxEntry)
	p.update(func() {
		if p.used && p.watchers > 0 {
			p.scene.Dialog = &dialog
			return
		}
		p.console.add(entry{level: "info", text: fmt.Sprintf("Dismissed a dialog: %s(%q)", dialog.Type, dialog.Message)})
		p.answer(Reply{Accept: dialog.Type == "beforeunload"})
	})
}

func (p *Page) answer(reply Reply) {
	p.send("Page.handleJavaScriptDialog", reply)
}
