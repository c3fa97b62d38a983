package proc

import (
	"errors"

	"golang.org/x/sys/unix"
)

func inspect(pid int) (Info, error) {
	process, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return Info{}, err
	}
	return describe(process), nil
}

func inspectAll() ([]Info, error) {
	processes, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	all := make([]Info, len(processes))
	for i := range processes {
		all[i] = describe(&processes[i])
	}
	return all, err
}

func describe(process *unix.KinfoProc) Info {
	const zombie, noDevice = 5, -1 // SZOMB, NODEV
	info := Info{
		Pid: int(process.Proc.P_pid), Parent: int(process.Eproc.Ppid),
		started: uint64(process.Proc.P_starttime.Nano()),
		zombie:  process.Proc.P_stat == zombie,
	}
	info.Session, _ = unix.Getsid(info.Pid) // a process that has exited has none
	if process.Eproc.Tdev != noDevice {
		info.Terminal = uint64(process.Eproc.Tdev)
	}
	return info
}

// awaitExit waits for a child to exit, without reaping it.
func awaitExit(pid int) {
	queue, err := unix.Kqueue()
	if err != nil {
		return
	}
	defer unix.Close(queue)
	exit := []unix.Kevent_t{{Ident: uint64(pid), Filter: unix.EVFILT_PROC, Flags: unix.EV_ADD, Fflags: unix.NOTE_EXIT}}
	for {
		// A child that has already exited is reported at once, as an error event.
		if _, err := unix.Kevent(queue, exit, make([]unix.Kevent_t, 1), nil); !errors.Is(err, unix.EINTR) {
			return
		}
	}
}

func peer(fd int) (pid, uid int, err error) {
	cred, err := unix.GetsockoptXucred(fd, unix.SOL_LOCAL, unix.LOCAL_PEERCRED)
	if err != nil {
		return 0, 0, err
	}
	pid, err = unix.GetsockoptInt(fd, unix.SOL_LOCAL, unix.LOCAL_PEERPID)
	return pid, int(cred.Uid), err
}
