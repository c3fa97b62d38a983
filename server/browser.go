package server

import (
	"context"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"mullion/editorctx/browser"
	"mullion/panes"
	"mullion/panes/proc"
	"mullion/server/api"
	"mullion/server/rpc"
	"mullion/server/tools"
	"mullion/server/workspace"
)

func (d *Daemon) serveBrowser() error {
	b := &browsers{profiles: filepath.Join(d.dirs.State, "browser"), byWorkspace: map[string]*browser.Browser{}}
	b.close() // A daemon that was killed has left its profiles.
	d.onShutdown = append(d.onShutdown, b.close)
	d.onPaneClosed = append(d.onPaneClosed, func(pane *panes.Pane) { b.of(pane.Workspace).Release(pane.ID) })
	d.onDoctor = append(d.onDoctor, func(_ context.Context, c *caller) []api.Check {
		program, err := browser.Find(launcher{c.environ()})
		return []api.Check{checkOf("browser", program, err, api.CheckMissing, "for open_in_browser, "+browser.Install)}
	})
	d.tools.AddBrowser(tools.Browser{
		Of:       b.of,
		Launcher: func(pane *panes.Pane) browser.Launcher { return launcher{pane.Env()} },
	})

	forUser(d, api.BrowserWatch, onPage(b, func(ctx context.Context, c *caller, page *browser.Page, ref api.PaneRef) (api.None, error) {
		return api.None{}, page.Watch(ctx, func(scene browser.Scene) error {
			_, err := rpc.Call(ctx, c.conn, api.BrowserShow, api.SceneParams{PaneRef: ref, Scene: scene})
			return err
		})
	}))
	forUser(d, api.BrowserNavigate, onPage(b, func(_ context.Context, _ *caller, page *browser.Page, params api.NavigateParams) (api.None, error) {
		return api.None{}, page.Navigate(params.Address)
	}))
	forUser(d, api.BrowserCopy, onPage(b, func(ctx context.Context, _ *caller, page *browser.Page, _ api.PaneRef) (string, error) {
		return page.Selection(ctx)
	}))
	fromWindow(d, api.BrowserGesture, func(window *workspace.Window, params api.GestureParams) error {
		// The pointer goes on moving over the tab of a page that has closed.
		if page, err := b.of(window.Workspace().ID).Page(params.Pane); err == nil {
			page.Perform(params.Gesture)
		}
		return nil
	})
	return nil
}

// onPage finds the page of the pane that a request names.
func onPage[P interface{ Ref() string }, R any](b *browsers, handler func(context.Context, *caller, *browser.Page, P) (R, error)) func(context.Context, *caller, P) (R, error) {
	return onPane(func(ctx context.Context, c *caller, pane *panes.Pane, params P) (result R, err error) {
		page, err := b.of(pane.Workspace).Page(pane.ID)
		if err != nil {
			return result, err
		}
		return handler(ctx, c, page, params)
	})
}

// browsers keeps workspaces apart: each has its own cookies and storage, which last as long as the daemon.
type browsers struct {
	profiles string

	mu          sync.Mutex
	byWorkspace map[string]*browser.Browser
}

func (b *browsers) of(workspace string) *browser.Browser {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.byWorkspace[workspace] == nil {
		b.byWorkspace[workspace] = browser.New(filepath.Join(b.profiles, workspace))
	}
	return b.byWorkspace[workspace]
}

func (b *browsers) close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, each := range b.byWorkspace {
		each.Close()
	}
	if err := os.RemoveAll(b.profiles); err != nil {
		slog.Warn("removing browser profiles", "error", err)
	}
}

// A launcher starts programs with the user's PATH and proxy settings, under the warden like a pane's own.
type launcher struct{ env []string }

func (l launcher) LookPath(name string) (string, error) {
	return proc.LookPath(name, l.env, "/") // A relative PATH entry must not find a repo's program.
}

func (l launcher) Start(cmd *exec.Cmd) (browser.Process, error) {
	cmd.Env = l.env
	return proc.Start(cmd)
}
