// Package home says where Mullion keeps its files.
package home

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

// The variables that a pane's processes get, and the one that moves the whole home.
const (
	PaneVar   = "MULLION_PANE"
	SocketVar = "MULLION_SOCKET"
	HomeVar   = "MULLION_HOME"
)

// maxSocketPath is below the limit of every supported system (104 bytes on macOS).
const maxSocketPath = 100

// Dirs are Mullion's folders. With MULLION_HOME set, all of them are that folder.
type Dirs struct {
	Config  string // what the user edits
	State   string // what Mullion writes
	Runtime string // the socket
}

// Find reads the folders from the environment. It creates nothing.
func Find() (Dirs, error) {
	if dir := os.Getenv(HomeVar); dir != "" {
		dir, err := filepath.Abs(dir)
		return At(dir), err
	}
	config, err := os.UserConfigDir()
	if err != nil {
		return Dirs{}, fmt.Errorf("%w; set it or %s", err, HomeVar)
	}
	state := os.Getenv("XDG_STATE_HOME")
	switch {
	case runtime.GOOS == "darwin":
		state = config
	case !filepath.IsAbs(state):
		state = filepath.Join(os.Getenv("HOME"), ".local", "state")
	}
	dirs := At(filepath.Join(state, "mullion"))
	dirs.Config = filepath.Join(config, "mullion")
	return dirs, nil
}

// At keeps everything in one folder.
//
// The socket stays beside the state rather than in XDG_RUNTIME_DIR or TMPDIR: those differ between
// one user's desktop, SSH and cron sessions, which must all find the same daemon.
func At(dir string) Dirs {
	dirs := Dirs{Config: dir, State: dir, Runtime: filepath.Join(dir, "run")}
	if len(dirs.Socket()) > maxSocketPath {
		sum := sha256.Sum256([]byte(dir))
		dirs.Runtime = fmt.Sprintf("/tmp/mullion-%d-%x", os.Getuid(), sum[:8])
	}
	return dirs
}

// Socket is where the daemon listens.
func (d Dirs) Socket() string { return filepath.Join(d.Runtime, "socket") }

// Binary is the copy of mullion that hooks, bridges and tabs run. It outlives the extension that brought it.
func (d Dirs) Binary() string { return filepath.Join(d.State, "bin", "mullion") }

// Log is the daemon's log.
func (d Dirs) Log() string { return filepath.Join(d.State, "daemon.log") }

// Create makes the folders, and makes sure that no other user can reach the socket.
func (d Dirs) Create() error {
	err := errors.Join(os.MkdirAll(d.Config, 0o700), os.MkdirAll(d.State, 0o700), os.MkdirAll(d.Runtime, 0o700))
	if err != nil {
		return fmt.Errorf("creating Mullion's folders: %w", err)
	}
	info, err := os.Lstat(d.Runtime)
	if err != nil {
		return err
	}
	if !info.IsDir() || !owned(info) {
		return fmt.Errorf("%s is not a folder of yours; remove it, or set %s to another place", d.Runtime, HomeVar)
	}
	return os.Chmod(d.Runtime, 0o700)
}

func owned(info fs.FileInfo) bool { return int(info.Sys().(*syscall.Stat_t).Uid) == os.Getuid() }
