package terminal

import (
	"os"
	"os/signal"
	"syscall"
)

var dropped = make(chan os.Signal, 1)

// catchIgnoredSignals lets programs get their terminal's signals however this process was started.
//
// Shells ignore some for a command in `$(…)`, behind `&` or under nohup, and an ignored signal stays
// so in every descendant: Ctrl+C or Ctrl+Z would do nothing in a pane. One that is caught is reset by exec.
func catchIgnoredSignals() {
	signal.Notify(dropped, syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU) // Go does not know if these are ignored
	for _, s := range []os.Signal{syscall.SIGINT, syscall.SIGHUP} {
		if signal.Ignored(s) {
			signal.Notify(dropped, s)
		}
	}
}
