package e2e

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mullion/editorctx/browser"
	"mullion/panes/git/gittest"
	"mullion/panes/proc/proctest"
	"mullion/server/api"
	"mullion/server/rpc"
	"mullion/server/servertest"
)

func TestAnAgentFindsAPagesErrorAndSeesItsFix(t *testing.T) {
	t.Parallel()
	d := servertest.Start(t)
	site := httptest.NewServer(http.FileServer(http.Dir(d.Dir)))
	defer site.Close()
	opened, scenes := make(chan api.PaneRef, 9), make(chan browser.Scene)
	editor := d.Editor(
		servertest.OnEvent(api.BrowserOpened, func(ref api.PaneRef) { opened <- ref }),
		servertest.OnAsk(api.BrowserShow, func(ctx context.Context, params api.SceneParams) (api.None, error) {
			select {
			case scenes <- params.Scene:
			case <-ctx.Done():
			}
			return api.None{}, nil
		}))
	pane := d.Shell("cat")
	agent := d.MCP(pane)
	agent.Refuses("call open_in_browser first", "read_browser_console", nil)

	gittest.Write(t, d.Dir, "index.html", `<body><script>document.body.append(cart.total)</script>`)
	mentions(t, agent.Call("open_in_browser", servertest.Args{"url": site.URL}), "cart is not defined")
	mentions(t, agent.Call("read_browser_console", nil), "error: Uncaught ReferenceError: cart is not defined")
	gittest.Write(t, d.Dir, "index.html", `<body><script>document.body.append("Total: 3")</script>`)
	mentions(t, agent.Call("open_in_browser", servertest.Args{"url": site.URL}), "The console is empty.")

	var result struct {
		Content []struct {
			Text string `json:"text"`
			Data []byte `json:"data"`
		} `json:"content"`
	}
	agent.Request("tools/call", servertest.Args{"name": "read_browser_page", "arguments": servertest.Args{"screenshot": true}}, &result)
	mentions(t, result.Content[0].Text+http.DetectContentType(result.Content[1].Data), "Total: 3", "image/jpeg")

	ref, watched := <-opened, make(chan error)
	go func() { _, err := rpc.Call(t.Context(), editor.Conn, api.BrowserWatch, ref); watched <- err }()
	for scene := range scenes {
		if scene.JPEG != "" {
			break
		}
	}
	d.MCP(d.Shell("cat")).Refuses("no page is open", "read_browser_page", nil)

	d.Must("pane", "close", pane.ID)
	for {
		select {
		case <-scenes:
		case err := <-watched:
			if err != nil {
				t.Errorf("watching the page of a pane that closes: %v", err)
			}
			return
		}
	}
}

func TestWorkspacesShareNoCookiesAndACrashLeavesNoBrowser(t *testing.T) {
	t.Parallel()
	d := servertest.Start(t)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "visited", Value: "yes"})
		_, _ = w.Write([]byte("Cookies: [" + r.Header.Get("Cookie") + "]"))
	}))
	defer site.Close()
	visit := func(d *servertest.Daemon) string {
		agent := d.MCP(d.Shell("cat"))
		agent.Call("open_in_browser", servertest.Args{"url": strings.TrimPrefix(site.URL, "http://")})
		return agent.Call("read_browser_page", nil)
	}
	mentions(t, visit(d), "Cookies: []")
	mentions(t, visit(d), "Cookies: [visited=yes]")
	mentions(t, visit(d.In(t.TempDir())), "Cookies: []")

	profiles := filepath.Join(d.Dirs.State, "browser")
	if left, err := os.ReadDir(profiles); len(left) != 2 {
		t.Fatalf("the profiles are %v, %v", left, err)
	}
	d.Kill() // It waits for every process of the daemon to end.
	d.Launch()
	proctest.Await(t, "the profiles to go", func() bool { _, err := os.Stat(profiles); return err != nil })
}
