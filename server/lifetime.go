package server

import (
	"sync"
	"time"
)

// linger keeps an unneeded daemon for the next command of a script.
const linger = 3 * time.Second

// A lifetime ends a daemon that was started on demand once no client is connected and no pane runs.
type lifetime struct {
	onDemand bool
	stop     func()

	mu      sync.Mutex
	working func() bool
	clients int
	timer   *time.Timer
	over    bool
}

func (l *lifetime) begin(working func() bool) {
	l.mu.Lock()
	l.working = working
	l.mu.Unlock()
	l.review()
}

// enter admits a client, unless the daemon is ending. The client then starts the next one.
func (l *lifetime) enter() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.clients++
	return !l.over
}

func (l *lifetime) leave() {
	l.mu.Lock()
	l.clients--
	l.mu.Unlock()
	l.review()
}

// review follows anything that may have left the daemon unneeded.
func (l *lifetime) review() {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case !l.unneeded():
	case l.timer == nil:
		l.timer = time.AfterFunc(linger, l.expire)
	default:
		l.timer.Reset(linger)
	}
}

func (l *lifetime) expire() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.unneeded() {
		l.over = true
		l.stop()
	}
}

func (l *lifetime) unneeded() bool {
	return l.onDemand && l.clients == 0 && l.working != nil && !l.working()
}
