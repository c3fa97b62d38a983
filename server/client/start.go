package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/gofrs/flock"

	"mullion/server/home"
)

// Start connects to the daemon, starting it first if need be. Of clients that race, one starts it.
func Start(ctx context.Context) (*Client, error) {
	client, err := Connect(ctx)
	// What is left of a dead daemon's pane must not hand its environment to the next one.
	if !errors.Is(err, ErrNotRunning) || os.Getenv(home.SocketVar) != "" {
		return client, err
	}
	dirs, err := home.Find()
	if err != nil {
		return nil, err
	}
	if err := dirs.Create(); err != nil {
		return nil, err
	}
	turn := flock.New(filepath.Join(dirs.Runtime, "start.lock"))
	if err := turn.Lock(); err != nil {
		return nil, fmt.Errorf("starting the daemon: %w", err)
	}
	defer turn.Close()
	if client, err := Connect(ctx); !errors.Is(err, ErrNotRunning) {
		return client, err
	}
	if err := spawn(dirs); err != nil {
		return nil, fmt.Errorf("starting the daemon: %w", err)
	}
	client, err = Connect(ctx)
	if errors.Is(err, ErrNotRunning) {
		err = fmt.Errorf("the daemon ended as it started; see %s", dirs.Log())
	}
	return client, err
}

// spawn returns when the daemon lets go of its standard error: in silence if it is ready, else with the reason.
func spawn(dirs home.Dirs) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if err := withholdDescriptors(); err != nil {
		return err
	}
	cmd := exec.Command(self, "daemon", "run", "--on-demand")
	cmd.Dir = "/"
	if os.Getenv(home.HomeVar) != "" {
		cmd.Env = append(os.Environ(), home.HomeVar+"="+dirs.State) // made absolute
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	stderr, err := cmd.StderrPipe()
	if err != nil {
		return err
	}
	defer stderr.Close()
	if err := cmd.Start(); err != nil {
		return err
	}
	complaint, err := io.ReadAll(stderr)
	if len(complaint) > 0 {
		err = errors.New(string(bytes.TrimPrefix(bytes.TrimSpace(complaint), []byte("mullion: "))))
	}
	return errors.Join(err, cmd.Process.Release())
}

// withholdDescriptors keeps a lock or pipe that this command inherited from the daemon and its agents,
// which would hold it open all day.
func withholdDescriptors() error {
	dir, err := os.Open("/dev/fd")
	if err != nil {
		return err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	for _, name := range names {
		if fd, _ := strconv.Atoi(name); fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
	return err
}
