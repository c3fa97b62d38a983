package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"mullion/panes/proc"
)

// A trial is one turn of one side. It has as much of a test as the tests' helpers use, so that they can set the scene here too.
type trial struct {
	testing.TB
	side    string
	quick   bool
	figures figures

	ctx      context.Context
	cleanups []func()
	failed   atomic.Bool
}

func (t *trial) run(measure func(*trial)) (ok bool) {
	var cancel context.CancelFunc
	t.ctx, cancel = context.WithCancel(context.Background())
	untilFatal(func() { measure(t) })
	cancel()
	for n := len(t.cleanups); n > 0; n = len(t.cleanups) {
		last := t.cleanups[n-1]
		t.cleanups = t.cleanups[:n-1]
		untilFatal(last)
	}
	return !t.Failed()
}

func untilFatal(f func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		f()
	}()
	<-done
}

func (t *trial) Helper()                  {}
func (t *trial) Context() context.Context { return t.ctx }
func (t *trial) Cleanup(f func())         { t.cleanups = append(t.cleanups, f) }
func (t *trial) Failed() bool             { return t.failed.Load() }
func (t *trial) Logf(format string, args ...any) {
	log.Print(t.side, ": ", fmt.Sprintf(format, args...))
}
func (t *trial) Errorf(format string, args ...any) { t.failed.Store(true); t.Logf(format, args...) }
func (t *trial) Fatalf(format string, args ...any) { t.Errorf(format, args...); runtime.Goexit() }
func (t *trial) Error(args ...any)                 { t.Errorf("%s", fmt.Sprint(args...)) }
func (t *trial) Fatal(args ...any)                 { t.Fatalf("%s", fmt.Sprint(args...)) }

func (t *trial) TempDir() string {
	dir, err := os.MkdirTemp("", "b")
	t.check(err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

func (t *trial) check(err error) {
	if err != nil {
		t.Fatal(err)
	}
}

// record adds a sample of this side's.
func (t *trial) record(metric string, value float64) {
	if key := (series{metric, t.side}); !t.Failed() {
		t.figures[key] = append(t.figures[key], value)
	}
}

// scaled cuts an amount of work down in a quick run.
func scaled[N ~int | ~int64](t *trial, full N) N {
	if t.quick {
		return max(full/3, 1)
	}
	return full
}

// start runs a program until the trial ends.
func (t *trial) start(cmd *exec.Cmd) *proc.Process {
	process, err := proc.Start(cmd)
	t.check(err)
	t.Cleanup(process.Stop)
	return process
}

// timeEach calls f for a while, and at least five times, and returns how long each call took in that unit.
func timeEach(period, unit time.Duration, f func()) (times []float64) {
	for end := time.Now().Add(period); len(times) < 5 || time.Now().Before(end); {
		began := time.Now()
		f()
		times = append(times, since(began, unit))
	}
	return times
}

func since(began time.Time, unit time.Duration) float64 {
	return float64(time.Since(began)) / float64(unit)
}
