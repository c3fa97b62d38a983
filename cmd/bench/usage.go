package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

// work is what some processes have asked of the scheduler so far, without their children.
type work struct {
	cpu     time.Duration // user and system
	wakeUps int
}

func (t *trial) work(pids ...int) (total work) {
	for _, pid := range pids {
		for _, stat := range t.readThreads(pid, "schedstat") {
			var running, waiting time.Duration
			var turns int
			_, err := fmt.Sscan(stat, &running, &waiting, &turns)
			t.check(err)
			total = work{total.cpu + running, total.wakeUps + turns}
		}
	}
	return total
}

func (w work) minus(before work) work { return work{w.cpu - before.cpu, w.wakeUps - before.wakeUps} }

func (t *trial) readThreads(pid int, name string) (contents []string) {
	paths, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/%s", pid, name))
	if len(paths) == 0 {
		t.Fatalf("process %d has no %s", pid, name)
	}
	for _, path := range paths {
		if data, err := os.ReadFile(path); err == nil { // else the thread has just ended
			contents = append(contents, string(data))
		}
	}
	return contents
}

// memory returns the processes' proportional set size in MiB, which counts a shared page once among its users.
func (t *trial) memory(pids ...int) (total float64) {
	for _, pid := range pids {
		kib, err := strconv.ParseFloat(strings.TrimSuffix(field(fmt.Sprintf("/proc/%d/smaps_rollup", pid), "Pss"), " kB"), 64)
		t.check(err)
		total += kib / 1024
	}
	return total
}

// family returns a process and its descendants, without the trees of those that are left out.
func (t *trial) family(pid int, leftOut ...int) []int {
	if slices.Contains(leftOut, pid) {
		return nil
	}
	found := []int{pid}
	for child := range strings.FieldsSeq(strings.Join(t.readThreads(pid, "children"), " ")) {
		pid, err := strconv.Atoi(child)
		t.check(err)
		found = append(found, t.family(pid, leftOut...)...)
	}
	return found
}

// field returns the value of a file's first "name: value" line with that name.
func field(path, name string) string {
	data, _ := os.ReadFile(path)
	for line := range strings.Lines(string(data)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

func describeMachine() string {
	version := func(argv ...string) string {
		out, _ := exec.Command(argv[0], argv[1:]...).Output()
		return strings.TrimSpace(string(out))
	}
	return fmt.Sprintf("%s, %d cores; %s; %s; %s; Node %s.",
		field("/proc/cpuinfo", "model name"), runtime.NumCPU(), version("uname", "-sr"), runtime.Version(), version("tmux", "-V"), version("node", "-v"))
}
