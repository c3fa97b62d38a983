// Package guard keeps a panic in one goroutine from ending the daemon, and every agent with it.
package guard

import (
	"fmt"
	"log/slog"
	"runtime/debug"
)

// Try runs work. A panic is logged, and becomes the error.
func Try(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("panic", "cause", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("internal error: %v; the daemon's log has the details", cause)
		}
	}()
	return work()
}

// Run is Try for work that nobody waits to hear of. It reports whether the work got to its end.
func Run(work func()) bool {
	return Try(func() error { work(); return nil }) == nil
}
