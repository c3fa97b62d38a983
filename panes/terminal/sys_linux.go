package terminal

import (
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

const getTermios, setTermios = unix.TCGETS, unix.TCSETS

// reopen opens a pseudo-terminal's slave a second time, and returns nil for any other file.
func reopen(fd uintptr) *os.File {
	const slaveMajor = 136
	var stat unix.Stat_t
	if unix.Fstat(int(fd), &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFCHR || unix.Major(stat.Rdev) != slaveMajor {
		return nil
	}
	file, _ := os.OpenFile(fmt.Sprint("/proc/self/fd/", fd), os.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK, 0) // after su, it is not ours to open
	return file
}

// readNow and writeNow skip telling the scheduler about a call that cannot block:
// after a quiet spell that wakes its monitor thread, once for every key and every echo.

func (d device) readNow(fd uintptr, buffer []byte) (int, error) {
	return d.transfer(unix.SYS_READ, fd, buffer)
}

// writeNow returns how much was written. An error shows again when the rest is.
func (d device) writeNow(fd uintptr, data []byte) int {
	n, _ := d.transfer(unix.SYS_WRITE, fd, data)
	return n
}

func (d device) transfer(call, fd uintptr, data []byte) (int, error) {
	n, errno := uintptr(0), unix.EINTR
	for errno == unix.EINTR {
		if d.private {
			n, _, errno = unix.RawSyscall(call, fd, uintptr(unsafe.Pointer(&data[0])), uintptr(len(data)))
		} else {
			n, _, errno = unix.Syscall(call, fd, uintptr(unsafe.Pointer(&data[0])), uintptr(len(data)))
		}
	}
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}
