package terminal

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

const getTermios, setTermios = unix.TIOCGETA, unix.TIOCSETA

// reopen opens a pseudo-terminal's slave a second time, and returns nil for any other file.
func reopen(fd uintptr) *os.File {
	var stat unix.Stat_t
	if unix.Fstat(int(fd), &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFCHR {
		return nil
	}
	path := fmt.Sprintf("/dev/ttys%03d", unix.Minor(uint64(stat.Rdev)))
	if named := new(unix.Stat_t); unix.Stat(path, named) != nil || named.Rdev != stat.Rdev {
		return nil
	}
	file, _ := os.OpenFile(path, os.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK, 0) // after su, it is not ours to open
	return file
}

func (device) readNow(fd uintptr, buffer []byte) (int, error) { return unix.Read(int(fd), buffer) }

// writeNow returns how much was written. An error shows again when the rest is.
func (device) writeNow(fd uintptr, data []byte) int {
	n, _ := unix.Write(int(fd), data)
	return max(n, 0)
}
