package proc

import (
	"bufio"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"os/exec"
	"os/signal"
	"slices"
	"strconv"
	"sync"
	"syscall"
)

// StartWarden starts argv, a program that calls [RunWarden], to end every tree of this process
// should this process be killed. stop dismisses the warden, which ends the trees that still run.
func StartWarden(argv []string) (stop func(), err error) {
	warden.mu.Lock()
	defer warden.mu.Unlock()
	warden.argv = argv
	if err := warden.start(); err != nil {
		return nil, fmt.Errorf("start the process warden: %w", err)
	}
	return func() {
		warden.mu.Lock()
		defer warden.mu.Unlock()
		warden.dismiss()
	}, nil
}

// RunWarden is the warden's main function. It learns of trees from stdin, and ends them when stdin does.
func RunWarden(stdin io.Reader) {
	// A signal meant for every process of that name must not take the warden first.
	signal.Ignore(syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM)
	leaders := map[int]bool{}
	for lines := bufio.NewScanner(stdin); lines.Scan(); {
		if pid, _ := strconv.Atoi(lines.Text()); pid > 1 {
			leaders[pid] = true
		} else {
			delete(leaders, -pid)
		}
	}
	if len(leaders) > 0 {
		endTrees(slices.Collect(maps.Keys(leaders))...)
	}
}

var warden wardenLink

// wardenLink tells the warden of each tree: a line with its leader's id when it starts, negated when it is gone.
type wardenLink struct {
	mu      sync.Mutex
	leaders map[int]bool
	argv    []string
	cmd     *exec.Cmd // nil while there is no warden
	stdin   io.WriteCloser
}

func (w *wardenLink) watch(pid int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.leaders == nil {
		w.leaders = map[int]bool{}
	}
	w.leaders[pid] = true
	w.tell(pid)
}

func (w *wardenLink) forget(pid int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.leaders, pid)
	w.tell(-pid)
}

// tell replaces a warden that has died.
func (w *wardenLink) tell(news int) {
	if w.cmd == nil {
		return
	}
	if _, err := fmt.Fprintln(w.stdin, news); err != nil {
		w.dismiss()
		if err := w.start(); err != nil {
			slog.Error("cannot restart the process warden", "error", err)
		}
	}
}

func (w *wardenLink) start() error {
	cmd := exec.Command(w.argv[0], w.argv[1:]...)
	cmd.Dir = "/"
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	w.cmd, w.stdin = cmd, stdin
	for pid := range w.leaders {
		fmt.Fprintln(stdin, pid)
	}
	return nil
}

func (w *wardenLink) dismiss() {
	if w.cmd != nil {
		w.stdin.Close()
		_ = w.cmd.Wait() // it has nothing to report
		w.cmd = nil
	}
}
