// Package client connects a command to the daemon, and starts the daemon when there is none.
package client

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"syscall"

	"mullion/panes/proc"
	"mullion/server/api"
	"mullion/server/home"
	"mullion/server/rpc"
)

// ErrNotRunning says that no daemon listens on the socket.
var ErrNotRunning = errors.New("the Mullion daemon is not running")

// A Client is a connection that has said hello.
type Client struct {
	*rpc.Conn
	Daemon api.Daemon
}

// Connect reaches a running daemon on behalf of this process. Inside a pane, that is the pane's daemon.
func Connect(ctx context.Context) (*Client, error) {
	socket := os.Getenv(home.SocketVar)
	if socket == "" {
		dirs, err := home.Find()
		if err != nil {
			return nil, err
		}
		socket = dirs.Socket()
	}
	dir, _ := os.Getwd() // only some requests need one, and they say so
	return ConnectAs(ctx, socket, api.HelloParams{Dir: dir, Env: os.Environ()})
}

// ConnectAs reaches the daemon at a socket, as a command run in the given place.
func ConnectAs(ctx context.Context, socket string, hello api.HelloParams) (*Client, error) {
	conn, err := Dial(socket)
	if err != nil {
		return nil, err
	}
	new(rpc.Router[api.None]).Serve(conn, api.None{})
	daemon, err := rpc.Call(ctx, conn, api.Hello, hello)
	if errors.Is(err, rpc.ErrClosed) || errors.Is(err, syscall.EPIPE) {
		err = ErrNotRunning // it was on its way out
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return &Client{conn, daemon}, nil
}

// Dial opens a connection that has not yet been introduced or served.
func Dial(socket string) (*rpc.Conn, error) {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: socket, Net: "unix"})
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) {
		return nil, ErrNotRunning
	}
	if err != nil {
		return nil, fmt.Errorf("connecting to the daemon: %w", err)
	}
	// Hello carries the environment, keys and all, so it goes to nobody else's socket.
	if _, uid, err := proc.PeerOf(conn); err == nil && uid != os.Getuid() {
		conn.Close()
		return nil, fmt.Errorf("%s belongs to another user's daemon; set %s to a folder of your own", socket, home.HomeVar)
	} else if err != nil {
		conn.Close()
		return nil, fmt.Errorf("checking who listens on %s: %w", socket, err)
	}
	return rpc.NewConn(conn), nil
}
