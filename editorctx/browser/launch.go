package browser

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strings"
	"time"
)

// A Launcher finds and starts programs in the user's environment.
type Launcher interface {
	LookPath(name string) (string, error)
	Start(cmd *exec.Cmd) (Process, error)
}

// A Process is a started program with all its descendants.
type Process interface {
	Done() <-chan struct{}
	Stop()
}

// Install is the advice for when [Find] fails.
const Install = "install Google Chrome, Chromium or Microsoft Edge on this machine " +
	"(Debian: `sudo apt install chromium`; macOS: `brew install --cask google-chrome`)"

// Find returns the path of the browser that would be used.
func Find(launcher Launcher) (string, error) {
	// Chromium comes last because Ubuntu's is a snap, which may not write to a profile in a hidden folder.
	for _, name := range [...]string{
		"google-chrome", "google-chrome-stable", "microsoft-edge", "microsoft-edge-stable", "chromium", "chromium-browser",
		"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
		"/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
		"/Applications/Chromium.app/Contents/MacOS/Chromium",
	} {
		if path, err := launcher.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("no browser was found")
}

func flags(profile string) []string {
	flags := []string{
		"--headless", "--remote-debugging-pipe", "--user-data-dir=" + profile, "--no-startup-window",
		"--no-first-run", "--mute-audio", "--disable-gpu", "--disable-extensions", "--disable-crash-reporter",
		"--allow-insecure-localhost", // A dev server's certificate is self-signed.
		// Only the page may use the network.
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic",
		// Asking for the system's keyring would raise a dialog that nobody expects.
		"--password-store=basic", "--use-mock-keychain",
	}
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox") // It will not start as root otherwise.
	}
	return flags
}

// An engine is one run of the browser program.
type engine struct {
	session
	process Process
}

// launch starts the browser, with every request for a file held until onEvent has judged it.
// onExit runs when the browser has gone, for whatever reason.
func launch(ctx context.Context, launcher Launcher, profile string, onEvent func(session, message), onExit func(*engine)) (*engine, error) {
	program, err := Find(launcher)
	if err != nil {
		return nil, fmt.Errorf("%w; ask the user to %s", err, Install)
	}
	if err := os.MkdirAll(profile, 0o700); err != nil {
		return nil, err
	}
	log, err := os.Create(filepath.Join(profile, "mullion.log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := exec.Command(program, flags(profile)...)
	cmd.Dir, cmd.Stderr = profile, log
	e, in, err := start(launcher, cmd)
	if err != nil {
		return nil, fmt.Errorf("starting %s: %w", program, err)
	}
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				slog.Error("panic in the browser's events", "cause", cause, "stack", string(debug.Stack()))
			}
			in.Close()
			e.stop()
			onExit(e)
		}()
		e.pipe.listen(in, func(m message) { onEvent(e.session, m) })
	}()

	e.send("Browser.setDownloadBehavior", object{"behavior": "deny"})
	e.send("Target.setDiscoverTargets", object{"discover": true})
	if err := e.run(ctx, "Fetch.enable", object{"patterns": []object{{"urlPattern": "file:*"}}}); err != nil {
		e.stop()
		if ctx.Err() != nil {
			return nil, err
		}
		output, _ := os.ReadFile(log.Name())
		return nil, fmt.Errorf("%s did not start; tell the user. It said: %s", program, shorten(strings.TrimSpace(string(output)), maxEntry))
	}
	return e, nil
}

// start runs cmd with the protocol's pipes on descriptors 3 and 4, and returns the one to read.
func start(launcher Launcher, cmd *exec.Cmd) (*engine, *os.File, error) {
	theirIn, out, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	defer theirIn.Close()
	in, theirOut, err := os.Pipe()
	if err != nil {
		out.Close()
		return nil, nil, err
	}
	defer theirOut.Close()
	cmd.ExtraFiles = []*os.File{theirIn, theirOut}
	process, err := launcher.Start(cmd)
	if err != nil {
		in.Close()
		out.Close()
		return nil, nil, err
	}
	return &engine{session{pipe: newPipe(out)}, process}, in, nil
}

// stop closes the pipe, on which the browser saves its profile and exits, and then makes sure.
func (e *engine) stop() {
	e.pipe.out.Close()
	select {
	case <-e.process.Done():
	case <-time.After(2 * time.Second):
	}
	e.process.Stop()
}

func (e *engine) running() bool {
	select {
	case <-e.pipe.closed:
		return false
	default:
		return true
	}
}
