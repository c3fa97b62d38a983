package proc

import (
	"errors"
	"net"
)

// PeerOf asks the kernel which process, of which user, opened the other end of conn.
func PeerOf(conn *net.UnixConn) (pid, uid int, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, 0, err
	}
	closed := raw.Control(func(fd uintptr) { pid, uid, err = peer(int(fd)) })
	return pid, uid, errors.Join(closed, err)
}
