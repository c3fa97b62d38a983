package proc

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

func inspect(pid int) (Info, error) {
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	if err != nil {
		return Info{}, err
	}
	// The command name comes second, in parentheses, and may hold any character.
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if len(fields) < 20 {
		return Info{}, fmt.Errorf("short status %q", stat)
	}
	number := func(field int) int {
		n, _ := strconv.Atoi(string(fields[field-3])) // numbered as in proc_pid_stat(5)
		return n
	}
	return Info{
		Pid: pid, Parent: number(4), Session: number(6), Terminal: uint64(uint32(number(7))),
		started: uint64(number(22)),
		zombie:  fields[0][0] == 'Z' && number(20) <= 1, // other threads can outlive the first
	}, nil
}

func inspectAll() ([]Info, error) {
	entries, err := os.ReadDir("/proc")
	var all []Info
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if info, err := inspect(pid); err == nil {
				all = append(all, info)
			}
		}
	}
	return all, err
}

// awaitExit waits for a child to exit, without reaping it.
func awaitExit(pid int) {
	for {
		if err := unix.Waitid(unix.P_PID, pid, nil, unix.WEXITED|unix.WNOWAIT, nil); !errors.Is(err, unix.EINTR) {
			return
		}
	}
}

func peer(fd int) (pid, uid int, err error) {
	cred, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return 0, 0, err
	}
	return int(cred.Pid), int(cred.Uid), nil
}
