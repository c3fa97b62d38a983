package rpc

import (
	"errors"
	"net"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// A socket carries JSON-RPC and, beside it, a client's standard input and output.
//
// A terminal's tab and an agent's MCP bridge lend those to the daemon, which then reads and writes
// them itself: no process sits in between to copy each key and each call.
type socket struct {
	*net.UnixConn
	ended   func()
	control [64]byte

	mu      sync.Mutex
	lending []byte     // goes out with the next write
	lent    []*os.File // came in, and wait for Borrow
}

func (s *socket) Read(p []byte) (int, error) {
	n, controlLen, _, _, err := s.ReadMsgUnix(p, s.control[:])
	if controlLen > 0 {
		s.receive(s.control[:controlLen])
	}
	if err != nil {
		s.Close() // the library would wait for the handlers first, and they for their contexts
	}
	return max(n, 0), err
}

func (s *socket) Write(p []byte) (int, error) {
	s.mu.Lock()
	rights := s.lending
	s.lending = nil
	s.mu.Unlock()
	if rights == nil {
		return s.UnixConn.Write(p)
	}
	n, _, err := s.WriteMsgUnix(p, rights, nil)
	if err != nil || n == len(p) {
		return n, err
	}
	rest, err := s.UnixConn.Write(p[n:])
	return n + rest, err
}

func (s *socket) Close() error {
	s.ended()
	s.keep(nil)
	return s.UnixConn.Close()
}

func (s *socket) receive(control []byte) {
	messages, _ := unix.ParseSocketControlMessage(control)
	var files []*os.File
	for _, message := range messages {
		fds, _ := unix.ParseUnixRights(&message)
		for _, fd := range fds {
			files = append(files, os.NewFile(uintptr(fd), "client"))
		}
	}
	s.keep(files)
}

func (s *socket) keep(files []*os.File) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, unclaimed := range s.lent {
		unclaimed.Close()
	}
	s.lent = files
}

// Lend sends two descriptors along with the next message, and makes them non-blocking, as the borrower
// needs them. The mode is shared with whoever else has them, so call restore when the loan ends.
func (c *Conn) Lend(in, out int) (restore func(), err error) {
	inFlags, inErr := unix.FcntlInt(uintptr(in), unix.F_GETFL, 0)
	outFlags, outErr := unix.FcntlInt(uintptr(out), unix.F_GETFL, 0)
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	c.socket.mu.Lock()
	defer c.socket.mu.Unlock()
	c.socket.lending = unix.UnixRights(in, out)
	return func() {
		_ = unix.SetNonblock(in, inFlags&unix.O_NONBLOCK != 0)
		_ = unix.SetNonblock(out, outFlags&unix.O_NONBLOCK != 0)
	}, errors.Join(unix.SetNonblock(in, true), unix.SetNonblock(out, true))
}

// Borrow takes the descriptors that the other end lent. The caller closes them.
func (c *Conn) Borrow() (in, out *os.File, err error) {
	c.socket.mu.Lock()
	defer c.socket.mu.Unlock()
	files := c.socket.lent
	if len(files) != 2 {
		return nil, nil, errors.New("this request needs the client's standard input and output; make it with the mullion command")
	}
	c.socket.lent = nil
	return files[0], files[1], nil
}

// Outlive keeps the connection open, as the other end sees it, until this process exits.
func (c *Conn) Outlive() error {
	raw, err := c.socket.SyscallConn()
	if err != nil {
		return err
	}
	return errors.Join(raw.Control(func(fd uintptr) { _, err = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0) }), err)
}
