package browser_test

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"image/jpeg"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"mullion/editorctx"
	"mullion/editorctx/browser"
	"mullion/panes/proc"
	"mullion/panes/proc/proctest"
)

func TestMain(m *testing.M) { proctest.Main(m) }

// A launcher starts real programs, and remembers the last.
type launcher struct {
	lookPath func(string) (string, error)
	last     *proc.Process
}

func (l *launcher) LookPath(name string) (string, error) { return l.lookPath(name) }

func (l *launcher) Start(cmd *exec.Cmd) (_ browser.Process, err error) {
	l.last, err = proc.Start(cmd)
	return l.last, err
}

// A site is a workspace folder, served over HTTP too, and a browser.
type site struct {
	*browser.Browser
	launcher
	t        *testing.T
	dir, url string
}

func newSite(t *testing.T) *site {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	mux := http.NewServeMux()
	mux.Handle("/", http.FileServer(http.Dir(dir)))
	mux.HandleFunc("/redirect", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, r.FormValue("to"), http.StatusFound)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s := &site{Browser: browser.New(t.TempDir()), launcher: launcher{lookPath: exec.LookPath}, t: t, dir: dir, url: server.URL}
	t.Cleanup(s.Close)
	return s
}

func (s *site) write(name, content string) {
	if err := os.WriteFile(filepath.Join(s.dir, name), []byte(content), 0o600); err != nil {
		s.t.Fatal(err)
	}
}

func (s *site) try(owner, address string) (string, error) {
	return s.Open(s.t.Context(), browser.Visit{
		Owner: owner, Address: address, Launcher: &s.launcher, OnPage: func() {},
		Caller: editorctx.Caller{Dir: s.dir, Roots: []string{s.dir}},
	})
}

// show serves html and opens it.
func (s *site) show(owner, html string) *browser.Page {
	s.t.Helper()
	s.write(owner+".html", "<!doctype html><meta charset=utf-8>"+html)
	must(s.try(owner, s.url+"/"+owner+".html"))(s.t)
	return must(s.Page(owner))(s.t)
}

// await waits for text to render, and returns the outline.
func (s *site) await(page *browser.Page, text string) (outline string) {
	s.t.Helper()
	proctest.Await(s.t, text, func() bool {
		outline, _ = page.Outline(s.t.Context(), 0)
		return strings.Contains(outline, text)
	})
	return outline
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func wantAll(t *testing.T, got any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(got), part) {
			t.Errorf("want %q in:\n%v", part, got)
		}
	}
}

func TestConsoleHasWhatWentWrongSinceTheLoad(t *testing.T) {
	s := newSite(t)
	s.write("app.js", `console.log("%cready%s, 100% %d", "color:red", "!", 3, {a: 1, b: "x"}, [1, null], undefined, "\ud83d");
for (let i = 0; i < 3; i++) console.warn("again");
alert("hello");
fetch("/api", {method: "POST"});
Promise.reject(new Error("rejected"));
null.name;`)
	page := s.show("a", `<script src=app.js></script>`)
	proctest.Await(t, "the request to fail", func() bool { return strings.Contains(must(page.Console(0, true))(t), "POST") })
	wantAll(t, must(page.Console(0, false))(t),
		"Console entries: 6. Errors among them: 3.",
		`log: ready!, 100% 3 {a: 1, b: "x"} [1, null] undefined `+"\uFFFD",
		"warning (3 times): again ("+s.url+"/app.js:2:",
		`info: Dismissed a dialog: alert("hello")`,
		"error: Uncaught TypeError: Cannot read properties of null (reading 'name')\n    at "+s.url+"/app.js:6:",
		"error: Uncaught (in promise) Error: rejected",
		"error: POST "+s.url+"/api failed: HTTP 404")

	s.write("app.js", `onload = () => document.body.append("fixed")`)
	wantAll(t, must(s.try("a", s.url+"/a.html#same-document"))(t), "/a.html#same-document\nThe console is empty.")
	s.await(page, "fixed")
	wantAll(t, must(s.try("a", s.url+"/missing"))(t), "GET "+s.url+"/missing failed: HTTP 404")

	selfSigned := httptest.NewTLSServer(http.FileServer(http.Dir(s.dir)))
	defer selfSigned.Close()
	must(s.try("a", selfSigned.URL+"/a.html"))(t)
	s.await(page, "fixed")
}

func TestAFloodIsBoundedAndKeepsTheFirstError(t *testing.T) {
	s := newSite(t)
	page := s.show("a", `<script>console.error("cause"); for (let i = 0; i < 1200; i++) console.log(i, "x".repeat(3000))</script>`)
	first := must(page.Console(0, false))(t)
	wantAll(t, first, "error: cause", "Older ones dropped: 201.", "For the rest, call again with start=9.")
	if len(first) > editorctx.MaxAnswer+200 {
		t.Errorf("the answer has %d bytes", len(first))
	}
	wantAll(t, must(page.Console(1000, false))(t), "log: 1199 xxx")
}

func TestOutlineHasWhatRendered(t *testing.T) {
	s := newSite(t)
	page := s.show("a", `<title>Shop</title><h1>Cart</h1>
<div><div><p>Two <b>bold</b> <code>items</code></p><div>Second block</div></div></div>
<p hidden>hidden</p><p style="display:none">gone</p>
<ul><li>Tea<li><a href="http://localhost/more">More</a></ul>
<table><tr><th>Item<th>Price<tr><td>Tea<td>3</table>
<input aria-label=Name value=Ada><input aria-label=Key type=password value=hunter2>
<input type=checkbox aria-label=Gift checked><button disabled>Pay</button>
<iframe title=Help srcdoc="<p>Inside</p>"></iframe>`)
	want := "Page: " + s.url + `/a.html
Viewport: 1280x800
title: Shop
heading "Cart" level=1
Two bold items
Second block
list
 listitem: Tea
 listitem
  link "More" url=http://localhost/more
table
 row: Item | Price
 row: Tea | 3
textbox "Name" value="Ada"
textbox "Key" value="•••••••"
checkbox "Gift" checked
button "Pay" disabled
iframe "Help"
frame about:srcdoc
 Inside`
	if diff := cmp.Diff(want, s.await(page, "Inside")); diff != "" {
		t.Error(diff)
	}

	other := s.show("b", `<body style="background:#00f">`)
	wantAll(t, must(other.Outline(t.Context(), 0))(t), "Nothing has rendered")
	if !isBlue(must(other.Screenshot(t.Context()))(t)) || isBlue(must(page.Screenshot(t.Context()))(t)) {
		t.Error("each screenshot should show its own page")
	}
}

func isBlue(encoded string) bool {
	picture, err := jpeg.Decode(base64.NewDecoder(base64.StdEncoding, strings.NewReader(encoded)))
	if err != nil {
		return false
	}
	corner := picture.Bounds().Max
	r, _, b, _ := picture.At(corner.X-5, corner.Y-5).RGBA()
	return r < 0x2000 && b > 0xE000
}

func TestOnlyTheWebAndTheWorkspaceCanBeLoaded(t *testing.T) {
	s := newSite(t)
	secret := filepath.Join(t.TempDir(), "secret.js")
	if err := os.WriteFile(secret, []byte(`console.log("SECRET")`), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(secret, filepath.Join(s.dir, "link.js")); err != nil {
		t.Fatal(err)
	}
	for _, address := range []string{
		secret, "file://" + secret, "file:" + secret, "link.js", "file://" + s.dir + "/%2e%2e/x", "", "chrome://version", "about:blank",
		"javascript:alert(1)", "data:text/html,hi", "view-source:file://" + secret, s.url + "/redirect?to=file://" + secret,
	} {
		_, err := s.try("a", address)
		wantAll(t, err, "inside the workspace")
	}

	s.write("own.js", `console.log("own")`)
	s.write("embed.html", `<script src=own.js></script><script src=link.js></script><script src="file://`+secret+`"></script><iframe src="file://`+secret+`"></iframe>`)
	s.write("leave.html", `<script>location = "file://`+secret+`"</script>`)
	for name, want := range map[string]string{"embed.html": "log: own", "leave.html": "Page: file://" + secret} {
		must(s.try("a", name))(t)
		page := must(s.Page("a"))(t)
		seen := must(page.Console(0, false))(t) + must(page.Outline(t.Context(), 0))(t)
		wantAll(t, seen, want, "ERR_ACCESS_DENIED")
		if strings.Contains(seen, "SECRET") {
			t.Errorf("%s reached the secret:\n%s", name, seen)
		}
	}
}

func TestTheUserWatchesAndUsesThePage(t *testing.T) {
	s := newSite(t)
	s.write("next.html", "Arrived")
	page := s.show("a", `<style>body > * {position: absolute; left: 0; width: 99px; height: 40px}</style>
<input style="top: 0" aria-label=Name>
<button style="top: 50px" onclick="if (confirm('Sure?')) document.body.style.background = '#00f'">Paint</button>
<a style="top: 100px" href=next.html target=_blank>Next</a>`)
	s.show("b", "A later page must not hide this one.")

	var scene atomic.Pointer[browser.Scene]
	scene.Store(&browser.Scene{})
	ended := make(chan error)
	go func() {
		ended <- page.Watch(context.Background(), func(shown browser.Scene) error { scene.Store(&shown); return nil })
	}()
	click := func(y float64) {
		for _, kind := range []string{"mousePressed", "mouseReleased"} {
			page.Perform(browser.Gesture{Mouse: &browser.Mouse{Type: kind, X: 20, Y: y, Button: "left", ClickCount: 1}})
		}
	}
	proctest.Await(t, "a picture", func() bool { return scene.Load().JPEG != "" })

	page.Perform(browser.Gesture{Resize: &browser.Size{Width: 400, Height: 300}})
	click(20)
	page.Perform(browser.Gesture{Key: &browser.Key{Type: "keyDown", Key: "A", Text: "A"}})
	page.Perform(browser.Gesture{Text: "da"})
	wantAll(t, s.await(page, `value="Ada"`), "Viewport: 400x300")

	click(70)
	proctest.Await(t, "the dialog", func() bool { return scene.Load().Dialog != nil })
	_, err := page.Outline(t.Context(), 0)
	wantAll(t, err, `waiting for the user to answer a dialog ("Sure?")`)
	page.Perform(browser.Gesture{Reply: &browser.Reply{Accept: true}})
	proctest.Await(t, "the paint", func() bool { return isBlue(scene.Load().JPEG) })

	click(110)
	s.await(page, "Arrived")
	page.Perform(browser.Gesture{History: new(-1)})
	s.await(page, "Paint")

	s.Release("a")
	if err := <-ended; err != nil {
		t.Errorf("watching a page that closes: %v", err)
	}
}

func TestItRecoversAndLeavesNothingRunning(t *testing.T) {
	s := newSite(t)
	page := s.show("a", `<body onkeydown="console.log('looping'); for (;;);">`)
	page.Perform(browser.Gesture{Key: &browser.Key{Type: "keyDown", Key: "a"}})
	proctest.Await(t, "the loop", func() bool { return strings.Contains(must(page.Console(0, false))(t), "looping") })
	s.await(s.show("a", "After a loop"), "After a loop")

	if err := syscall.Kill(s.last.Pid(), syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	s.await(s.show("a", "After a kill"), "After a kill")

	closed := httptest.NewServer(nil)
	closed.Close()
	_, err := s.try("b", strings.TrimPrefix(closed.URL, "http://"))
	wantAll(t, err, "ERR_CONNECTION_REFUSED", "server is running")

	if s.Release("a"); !proctest.Alive(s.last.Pid()) {
		t.Error("the browser ended while it had a page")
	}
	if s.Release("b"); proctest.Alive(s.last.Pid()) {
		t.Error("the browser outlived its last page")
	}
}

func TestAMissingOrBrokenBrowserIsExplained(t *testing.T) {
	s := newSite(t)
	s.lookPath = func(string) (string, error) { return "", exec.ErrNotFound }
	_, err := s.try("a", s.url)
	wantAll(t, err, "install Google Chrome, Chromium or Microsoft Edge")

	s.lookPath = func(string) (string, error) { return exec.LookPath("ls") }
	_, err = s.try("a", s.url)
	wantAll(t, err, "did not start", "--headless")
}

func TestThePictureFollowsEveryResize(t *testing.T) {
	page := newSite(t).show("a", "A page that never repaints by itself")
	for height := 300; height < 360; height += 2 {
		ctx, cancel := context.WithTimeout(t.Context(), proctest.Patience)
		fits, resized := errors.New("it fits"), false
		// As a tab does, it asks for its size when it is first shown something.
		err := page.Watch(ctx, func(shown browser.Scene) error {
			if !resized {
				resized = true
				page.Perform(browser.Gesture{Resize: &browser.Size{Width: 400, Height: height}})
			}
			if picture, _ := jpeg.DecodeConfig(base64.NewDecoder(base64.StdEncoding, strings.NewReader(shown.JPEG))); picture.Height == height {
				return fits
			}
			return nil
		})
		if cancel(); !errors.Is(err, fits) {
			t.Fatalf("no picture of height %d: %v", height, err)
		}
	}
}
