package terminal

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

const getTermios, setTermios = unix.TCGETS, unix.TCSETS

// readNow and writeNow cannot block, so they skip telling the scheduler that they might:
// after a quiet spell that wakes its monitor thread, once for every key and every echo.

func readNow(fd uintptr, buffer []byte) (int, error) { return transfer(unix.SYS_READ, fd, buffer) }

// writeNow returns how much was written. An error shows again when the rest is.
func writeNow(fd uintptr, data []byte) int {
	n, _ := transfer(unix.SYS_WRITE, fd, data)
	return n
}

func transfer(call, fd uintptr, data []byte) (int, error) {
	for {
		switch n, _, errno := unix.RawSyscall(call, fd, uintptr(unsafe.Pointer(&data[0])), uintptr(len(data))); errno {
		case 0:
			return int(n), nil
		case unix.EINTR:
		default:
			return 0, errno
		}
	}
}
