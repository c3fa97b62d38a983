package servertest

import (
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/creack/pty"

	"mullion/panes/proc/proctest"
	"mullion/panes/screen"
	"mullion/server/api"
)

// Open runs `pane open` with flags, and returns the first pane.
func (d *Daemon) Open(flags ...string) api.Pane {
	d.T.Helper()
	return JSON[[]api.Pane](d, append([]string{"pane", "open"}, flags...)...)[0]
}

// Shell opens a plain terminal that runs a script.
func (d *Daemon) Shell(script string) api.Pane {
	d.T.Helper()
	return d.Open("--agent", "shell", "--", "sh", "-c", script)
}

// Panes lists the workspace's panes.
func (d *Daemon) Panes() []api.Pane {
	d.T.Helper()
	return JSON[[]api.Pane](d, "pane", "list")
}

// Now describes a pane afresh.
func (d *Daemon) Now(pane api.Pane) api.Pane {
	d.T.Helper()
	all := d.Panes()
	i := slices.IndexFunc(all, func(p api.Pane) bool { return p.ID == pane.ID })
	if i < 0 {
		d.T.Fatalf("%s is not among the panes: %+v", pane.Name, all)
	}
	return all[i]
}

// AwaitState fails with the pane's screen unless it reaches a state.
func (d *Daemon) AwaitState(pane api.Pane, state api.State) {
	d.T.Helper()
	if _, err := d.Run("pane", "wait", pane.ID, "--state", string(state), "--timeout", proctest.Patience.String()); err != nil {
		d.T.Fatalf("waiting for %s: %v\n%s", state, err, d.Must("pane", "read", pane.ID, "--lines", "60"))
	}
}

// AwaitText waits until a pane's history or screen has some text, and returns all of it.
func (d *Daemon) AwaitText(pane api.Pane, want string) (text string) {
	d.T.Helper()
	defer func() {
		if !strings.Contains(text, want) {
			d.T.Logf("%s shows:\n%s", pane.Name, text)
		}
	}()
	proctest.Await(d.T, "a pane to show "+want, func() bool {
		text = d.Must("pane", "read", pane.ID)
		return strings.Contains(text, want)
	})
	return text
}

// A Viewer is `pane attach` in a terminal. It also puts the pane's workspace on screen.
type Viewer struct {
	// Keyboard takes the user's keys.
	Keyboard *os.File
	// Exited is closed when the command has ended.
	Exited chan struct{}

	mu     sync.Mutex
	screen *screen.Screen
}

// Attach shows a pane in a terminal of 120 by 40, until the test ends.
func (d *Daemon) Attach(pane api.Pane) *Viewer {
	d.T.Helper()
	cmd := d.Command("pane", "attach", pane.ID, "--tab")
	keyboard, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: 120, Rows: 40})
	if err != nil {
		d.T.Fatal(err)
	}
	v := &Viewer{Keyboard: keyboard, Exited: make(chan struct{}), screen: screen.New(120, 40)}
	go func() {
		defer close(v.Exited)
		_, _ = io.Copy(v, keyboard)
		_ = cmd.Wait()
	}()
	d.T.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGHUP)
		<-v.Exited
		keyboard.Close()
	})
	proctest.Await(d.T, "the viewer to attach", func() bool { return slices.Contains(d.Now(pane).Tabs, cmd.Process.Pid) })
	return v
}

func (v *Viewer) Write(output []byte) (int, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.screen.Write(output)
	return len(output), nil
}

// View is what the terminal shows.
func (v *Viewer) View() screen.View {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.screen.View()
}

// Shows reports whether some text is on one of the terminal's rows.
func (v *Viewer) Shows(text string) bool {
	return slices.ContainsFunc(v.View().Lines, func(line screen.Line) bool { return strings.Contains(line.Text(), text) })
}
