package terminal

import (
	"errors"
	"os"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// A pseudoTerminal keeps its program's end open too, so that output can still be read after the program has closed it.
type pseudoTerminal struct {
	master device
	slave  *os.File
}

func openPseudoTerminal(cols, rows int) (*pseudoTerminal, error) {
	blocking, slave, err := pty.Open()
	if err != nil {
		return nil, err
	}
	defer blocking.Close()
	// The library's file is blocking for good: it would hold a thread, and Close would not interrupt it.
	fd, err := unix.FcntlInt(blocking.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		slave.Close()
		return nil, err
	}
	err = errors.Join(unix.SetNonblock(fd, true), useUTF8(int(slave.Fd())))
	p := &pseudoTerminal{master: newDevice(os.NewFile(uintptr(fd), blocking.Name()), true), slave: slave}
	if err != nil {
		p.close()
		return nil, err
	}
	p.resize(cols, rows)
	return p, nil
}

// useUTF8 makes Backspace erase a whole character for programs that read lines.
func useUTF8(fd int) error {
	settings, err := unix.IoctlGetTermios(fd, getTermios)
	if err != nil {
		return err
	}
	settings.Iflag |= unix.IUTF8
	return unix.IoctlSetTermios(fd, setTermios, settings)
}

func (p *pseudoTerminal) resize(cols, rows int) {
	p.master.use(func(fd uintptr) {
		// An open master takes any size.
		_ = unix.IoctlSetWinsize(int(fd), unix.TIOCSWINSZ, &unix.Winsize{Col: uint16(cols), Row: uint16(rows)})
	})
}

func (p *pseudoTerminal) close() {
	p.master.Close()
	p.slave.Close()
}
