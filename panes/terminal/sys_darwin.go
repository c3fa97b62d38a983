package terminal

import "golang.org/x/sys/unix"

const getTermios, setTermios = unix.TIOCGETA, unix.TIOCSETA

func readNow(fd uintptr, buffer []byte) (int, error) { return unix.Read(int(fd), buffer) }

// writeNow returns how much was written. An error shows again when the rest is.
func writeNow(fd uintptr, data []byte) int {
	n, _ := unix.Write(int(fd), data)
	return max(n, 0)
}
