package api

import "mullion/editorctx/browser"

// Methods on the page that a pane's agent has opened.
const (
	// BrowserOpened asks one window to show the page, without taking the user's keys.
	BrowserOpened Event[PaneRef] = "mullion/browser/opened"
	// BrowserWatch asks BrowserShow of the caller at each change, until it is cancelled or the page closes.
	BrowserWatch Request[PaneRef, None] = "mullion/browser/watch"
	// BrowserShow is answered when the window is ready for the next.
	BrowserShow Ask[SceneParams, None] = "mullion/browser/show"

	BrowserGesture  Notification[GestureParams]   = "mullion/browser/gesture"
	BrowserNavigate Request[NavigateParams, None] = "mullion/browser/navigate"
	// BrowserCopy returns the text that is selected in the page.
	BrowserCopy Request[PaneRef, string] = "mullion/browser/copy"
)

type SceneParams struct {
	PaneRef
	Scene browser.Scene `json:"scene"`
}

type GestureParams struct {
	PaneRef
	Gesture browser.Gesture `json:"gesture"`
}

type NavigateParams struct {
	PaneRef
	Address string `json:"address"`
}
