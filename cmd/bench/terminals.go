package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"mullion/panes/proc/proctest"
	"mullion/panes/screen"
	"mullion/panes/screen/screentest"
)

// A show is a pane whose program writes some output on cue.
type show struct {
	t         *trial
	attach    *exec.Cmd
	cue, done string
}

func (t *trial) save(output []byte) (path string) {
	path = filepath.Join(t.TempDir(), "output")
	t.check(os.WriteFile(path, output, 0o600))
	return path
}

func (t *trial) stage(h host, file string, agent bool) show {
	dir := t.TempDir()
	s := show{t: t, cue: filepath.Join(dir, "cue"), done: filepath.Join(dir, "done")}
	t.check(syscall.Mkfifo(s.cue, 0o600))
	s.attach = h.open(fmt.Sprintln("echo READY; exec", proctest.Build(t, "mullion/cmd/bench/player"), file, s.cue, s.done), agent)
	return s
}

// play returns when the host has parsed all the output, and the window, if there is one, shows its end.
func (s show) play(w *window) {
	s.t.check(os.WriteFile(s.cue, nil, 0))
	if w != nil {
		w.readUntil("PLAYED")
		go io.Copy(io.Discard, w.master) //nolint:errcheck // it ends with the window
	}
	proctest.Await(s.t, "the output to be played", func() bool {
		_, err := os.Stat(s.done)
		return err == nil
	})
}

func outputMetric(workload screentest.Workload, attached bool) string {
	return fmt.Sprintf("Output per CPU-second: %s, %s", workload.Name, map[bool]string{false: "detached", true: "attached"}[attached])
}

func outputSuite() suite {
	s := suite{name: "output", rounds: 3, sides: bothHosts(measureOutput)}
	for _, workload := range screentest.Workloads() {
		for _, attached := range []bool{false, true} {
			s.rows = append(s.rows, row{outputMetric(workload, attached), "MB", tmux, atLeast(3)})
		}
	}
	return s
}

func measureOutput(t *trial, h host) {
	for _, workload := range screentest.Workloads() {
		output := workload.Output(scaled(t, 16_000_000))
		file := t.save(output)
		for _, attached := range []bool{false, true} {
			s, pids := t.stage(h, file, workload.Agent), []int{h.pid()}
			var w *window
			if attached {
				w = t.attach(s.attach)
				pids = append(pids, w.pid)
			}
			before := t.work(pids...)
			s.play(w)
			time.Sleep(200 * time.Millisecond) // work that a host puts off until the flood is over counts too
			t.record(outputMetric(workload, attached), float64(len(output))/1e6/t.work(pids...).minus(before).cpu.Seconds())
		}
	}
}

func historyMetric(workload screentest.Workload) string {
	return "Memory per pane with 10,000 lines of history: " + workload.Name
}

func historySuite() suite {
	s := suite{name: "history", rounds: 1, sides: bothHosts(measureHistory)}
	for _, workload := range screentest.Workloads()[:2] {
		s.rows = append(s.rows, row{historyMetric(workload), "MiB", tmux, atMost(0.5)})
	}
	return s
}

func measureHistory(t *trial, h host) {
	h.open("exec sleep 1000", false)
	for _, workload := range screentest.Workloads()[:2] {
		// tmux drops a tenth of its history when that is full, so this stops just short.
		lines := bytes.SplitAfter(workload.Output(4<<20), []byte("\n"))[:screen.HistoryRows+screentest.Rows-5]
		file, panes, before := t.save(bytes.Join(lines, nil)), scaled(t, 18), t.memory(h.pid())
		for range panes {
			t.stage(h, file, false).play(nil)
		}
		t.record(historyMetric(workload), (t.memory(h.pid())-before)/float64(panes))
	}
}

func echoMetric(percentile int, flooded bool) string {
	return fmt.Sprintf("Key echo, %s, p%d", map[bool]string{false: "quiet", true: "while another pane floods"}[flooded], percentile)
}

func echoSuite() suite {
	s := suite{name: "echo", rounds: 5, sides: bothHosts(measureEcho)}
	for _, flooded := range []bool{false, true} {
		s.rows = append(s.rows, row{echoMetric(50, flooded), "µs", tmux, atMost(1)}, row{echoMetric(99, flooded), "µs", tmux, atMost(1)})
	}
	return s
}

func measureEcho(t *trial, h host) {
	w := t.attach(h.open("stty raw -echo; printf READY; exec cat", false))
	for _, flooded := range []bool{false, true} {
		if flooded {
			h.open("stty -opost; while cat "+t.save(screentest.Workloads()[0].Output(8<<20))+"; do :; done", false)
		}
		times := make([]float64, scaled(t, 600))
		for i := range times {
			time.Sleep(2 * time.Millisecond) // a typist's keys find the host asleep
			// A different key each time, so that a redraw of the last cannot pass for this one's echo.
			key, began := string(rune('А'+i%64)), time.Now()
			_, err := w.master.WriteString(key)
			t.check(err)
			w.readUntil(key)
			times[i] = since(began, time.Microsecond)
		}
		t.record(echoMetric(50, flooded), quantile(times, 0.5))
		t.record(echoMetric(99, flooded), quantile(times, 0.99))
	}
}

const (
	idleWakeUps = "32 idle panes: wake-ups a second"
	idleCPU     = "32 idle panes: CPU a second"
)

func idleSuite() suite {
	return suite{
		name: "idle", rounds: 1, sides: bothHosts(measureIdle),
		rows: []row{{idleWakeUps, "wake-ups", tmux, none()}, {idleCPU, "µs", tmux, atMost(1)}},
	}
}

func measureIdle(t *trial, h host) {
	session := t.save(screentest.Claude)
	for range 32 {
		t.stage(h, session, true).play(nil)
	}
	time.Sleep(3 * time.Second) // for what opening the panes set off
	period, before := scaled(t, 9*time.Second), t.work(h.pid())
	time.Sleep(period)
	used := t.work(h.pid()).minus(before)
	t.record(idleWakeUps, float64(used.wakeUps)/period.Seconds())
	t.record(idleCPU, float64(used.cpu.Microseconds())/period.Seconds())
}
