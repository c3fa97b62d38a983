package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"mullion/panes/proc"
	"mullion/server/client"
	"mullion/server/home"
)

const (
	// handOver is how long a daemon waits for one that is on its way out.
	handOver = 30 * time.Second
	// acceptPause follows a failure to accept, such as running out of descriptors.
	acceptPause = 100 * time.Millisecond
)

// Options say how the daemon runs.
type Options struct {
	// OnDemand ends the daemon when no client is connected and no pane runs.
	OnDemand bool
	// Ready is called when clients can connect.
	Ready func() error
}

// Run is the daemon, until ctx ends or it is told to stop.
func Run(ctx context.Context, dirs home.Dirs, options Options) error {
	if err := dirs.Create(); err != nil {
		return err
	}
	lock, err := claim(ctx, dirs)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := installBinary(dirs.Binary()); err != nil {
		return fmt.Errorf("copying mullion to %s: %w", dirs.Binary(), err)
	}
	dismissWarden, err := proc.StartWarden([]string{dirs.Binary(), "daemon", "warden"})
	if err != nil {
		return err
	}
	defer dismissWarden()

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	d, err := newDaemon(dirs, &lifetime{onDemand: options.OnDemand, stop: stop})
	if err != nil {
		return err
	}
	listener, err := listen(dirs.Socket())
	if err == nil {
		err = options.Ready()
	}
	if err != nil {
		d.shutDown()
		return err
	}
	slog.Info("listening", "socket", dirs.Socket(), "pid", os.Getpid())
	d.lifetime.begin(d.panes.Running)
	d.accept(ctx, listener)
	return nil
}

// claim makes this the only daemon of its home.
func claim(ctx context.Context, dirs home.Dirs) (*flock.Flock, error) {
	if conn, err := client.Dial(dirs.Socket()); err == nil {
		conn.Close()
		return nil, errors.New("a daemon is already running; `mullion daemon stop` ends it")
	}
	ctx, cancel := context.WithTimeout(ctx, handOver)
	defer cancel()
	lock := flock.New(filepath.Join(dirs.State, "daemon.lock"))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("another daemon holds %s but does not answer on %s; end that process", lock.Path(), dirs.Socket())
	} else if err != nil {
		return nil, err
	}
	return lock, nil
}

// installBinary keeps the copy that hooks, bridges and tabs run equal to this program.
func installBinary(target string) error {
	path, err := os.Executable()
	if err != nil {
		return err
	}
	source, err := os.Open(path)
	if err != nil {
		return err
	}
	defer source.Close()
	ours, err := source.Stat()
	if err != nil {
		return err
	}
	if theirs, err := os.Stat(target); err == nil && theirs.Size() == ours.Size() && theirs.ModTime().Equal(ours.ModTime()) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return err
	}
	pending, err := renameio.NewPendingFile(target, renameio.WithTempDir(filepath.Dir(target)), renameio.WithPermissions(0o700))
	if err != nil {
		return err
	}
	defer func() { _ = pending.Cleanup() }()
	if _, err := io.Copy(pending, source); err != nil {
		return err
	}
	if err := pending.CloseAtomicallyReplace(); err != nil {
		return err
	}
	return os.Chtimes(target, time.Time{}, ours.ModTime())
}

func listen(socket string) (*net.UnixListener, error) {
	if err := os.Remove(socket); err != nil && !errors.Is(err, fs.ErrNotExist) { // left by a daemon that was killed
		return nil, err
	}
	return net.ListenUnix("unix", &net.UnixAddr{Name: socket, Net: "unix"})
}

// accept serves clients until ctx ends, and then shuts the daemon down.
func (d *Daemon) accept(ctx context.Context, listener *net.UnixListener) {
	context.AfterFunc(ctx, func() { listener.Close() })
	// Connections end after the agents, whose hooks use them, and before the store.
	connected, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	var sessions sync.WaitGroup
	d.onShutdown = append(d.onShutdown, sessions.Wait, hangUp)
	for ctx.Err() == nil {
		if conn, err := listener.AcceptUnix(); err == nil {
			sessions.Go(func() { d.serve(connected, conn) })
		} else if ctx.Err() == nil {
			slog.Warn("accepting a connection", "error", err)
			time.Sleep(acceptPause)
		}
	}
	d.shutDown()
}
