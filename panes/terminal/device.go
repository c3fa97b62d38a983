package terminal

import (
	"context"
	"errors"
	"os"
	"runtime"
	"sync"
	"syscall"
)

// A device is a non-blocking file, which can be tried without waiting.
type device struct {
	*os.File
	raw     syscall.RawConn
	private bool // no other process can make it blocking
}

func newDevice(file *os.File, private bool) device {
	raw, _ := file.SyscallConn() // fails only for a nil file
	return device{file, raw, private}
}

// borrow makes a device of another process's file, where possible a private one. Otherwise a shell
// that gets its terminal back makes it blocking, and a read that is then begun takes the user's next line.
func borrow(file *os.File) device {
	d := newDevice(file, false)
	d.use(func(fd uintptr) {
		if own := reopen(fd); own != nil {
			d = newDevice(own, true)
		}
	})
	return d
}

// use calls f with the descriptor, unless the file is closed.
func (d device) use(f func(fd uintptr)) { _ = d.raw.Control(f) }

// readEach calls read whenever there may be input, until the input ends or fails, or the file is closed.
func (d device) readEach(read func(fd uintptr) (int, error)) {
	var n, streak int
	attempt := func(fd uintptr) (done bool) {
		var err error
		if n, err = read(fd); errors.Is(err, syscall.EAGAIN) {
			streak = 0
			return false
		}
		return true
	}
	var turns turnstile
	defer turns.close()
	for d.raw.Read(attempt) == nil && n > 0 {
		if streak++; streak%4 == 0 {
			turns.pass()
		}
	}
}

// A turnstile lets a goroutine whose input never runs dry give other input its turn.
//
// The runtime looks for input only when it has nothing to run, so a flood would keep every key and
// request waiting. Gosched has a second thread look instead, which the flood then wakes for each piece.
// Waiting for a pipe that is about to be ready makes this thread look, at the cost of three cheap calls.
type turnstile struct{ entry, exit device }

func (t *turnstile) pass() {
	if t.exit.File == nil {
		exit, entry, err := os.Pipe()
		if err != nil {
			runtime.Gosched()
			return
		}
		t.entry, t.exit = newDevice(entry, true), newDevice(exit, true)
	}
	token, entered := []byte{0}, false
	_ = t.exit.raw.Read(func(fd uintptr) (done bool) { // nobody else can close it
		if !entered {
			t.entry.use(func(fd uintptr) { entered = t.entry.writeNow(fd, token) > 0 })
			return !entered
		}
		n, _ := t.exit.readNow(fd, token)
		return n > 0
	})
}

func (t *turnstile) close() {
	t.entry.Close()
	t.exit.Close()
}

// An outbox writes to a device in order without ever making the sender wait.
type outbox struct {
	device device

	mu      sync.Mutex
	queue   []byte
	emptied chan struct{} // not nil while a goroutine is writing the queue
	err     error
}

func newOutbox(d device) *outbox { return &outbox{device: d} }

// send writes what the device takes at once, and queues the rest.
func (o *outbox) send(data []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.emptied == nil && len(data) > 0 {
		o.device.use(func(fd uintptr) { data = data[o.device.writeNow(fd, data):] })
	}
	if len(data) == 0 || o.err != nil {
		return
	}
	o.queue = append(o.queue, data...)
	if o.emptied == nil {
		o.emptied = make(chan struct{})
		go o.drain()
	}
}

func (o *outbox) drain() {
	const pieceSize = 16 << 10 // small enough for discard to take effect soon
	o.mu.Lock()
	defer o.mu.Unlock()
	for len(o.queue) > 0 && o.err == nil {
		piece := o.queue[:min(len(o.queue), pieceSize)]
		o.queue = o.queue[len(piece):]
		o.mu.Unlock()
		_, err := o.device.Write(piece)
		o.mu.Lock()
		o.err = err
	}
	close(o.emptied)
	o.queue, o.emptied = nil, nil
}

func (o *outbox) backlog() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return len(o.queue)
}

func (o *outbox) discard() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.queue = nil
}

// flush waits until the device has taken all that was sent.
func (o *outbox) flush(ctx context.Context) error {
	o.mu.Lock()
	emptied := o.emptied
	o.mu.Unlock()
	if emptied != nil {
		select {
		case <-emptied:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.err
}
