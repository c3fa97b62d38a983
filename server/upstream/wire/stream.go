package wire

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"syscall"
	"time"
)

const (
	// MaxMessage is the size in bytes of the largest message that is relayed.
	MaxMessage = 64 << 20
	// maxBacklog is how many bytes may already wait for a peer when more are sent.
	maxBacklog = MaxMessage
)

var (
	// ErrTooLong reports a line over a [Reader]'s limit.
	ErrTooLong = fmt.Errorf("a message is over the limit of %d MiB", MaxMessage>>20)
	// ErrBacklog reports a peer that has stopped reading.
	ErrBacklog = fmt.Errorf("it has left over %d MiB of messages unread", maxBacklog>>20)
)

// A buffer is reused, so that large messages do not keep the garbage collector busy.
type buffer struct {
	data    []byte
	written int
}

var buffers = sync.Pool{New: func() any { return new(buffer) }}

func newBuffer() *buffer { return buffers.Get().(*buffer) }

func (b *buffer) free() {
	*b = buffer{data: b.data[:0]}
	buffers.Put(b)
}

// A Reader reads lines of bounded length.
type Reader struct {
	in       *bufio.Reader
	limit    int
	skipping bool // the rest of a line that was too long
}

// NewReader returns a Reader of lines of at most limit bytes.
func NewReader(in io.Reader, limit int) *Reader {
	return &Reader{in: bufio.NewReaderSize(in, min(limit, 64<<10)), limit: limit}
}

// Line returns the next line without its ending, in memory that the caller
// may keep. A line over the limit gives its start and [ErrTooLong] at once,
// and reading goes on after it.
func (r *Reader) Line() ([]byte, error) {
	var start *buffer // of a line that takes several reads
	for {
		line, err := r.in.ReadSlice('\n')
		more := errors.Is(err, bufio.ErrBufferFull)
		if r.skipping && (more || err == nil) {
			r.skipping = more
			continue
		}
		if more && start == nil {
			start = newBuffer()
			defer start.free()
		}
		if start != nil {
			start.data = append(start.data, line...)
			line = start.data
		}
		switch {
		case len(line) > r.limit:
			r.skipping = more
			return bytes.Clone(line[:min(r.limit, r.in.Size())]), ErrTooLong
		case more:
		case err == nil, errors.Is(err, io.EOF) && len(line) > 0 && !r.skipping:
			return bytes.Clone(bytes.TrimRight(line, "\r\n")), nil
		default:
			return nil, err
		}
	}
}

// A Writer sends messages to a non-blocking file, one a line, and never makes
// its caller wait for the peer. The caller's goroutine writes what the file
// takes at once; only the rest is handed to another.
type Writer struct {
	file     *os.File
	onBroken func()

	mu      sync.Mutex
	queue   []*buffer
	queued  int           // bytes
	drained chan struct{} // non-nil while the queue is being written
	err     error
}

// NewWriter returns a Writer that calls onBroken, which must not block, if
// the file can no longer be written.
func NewWriter(file *os.File, onBroken func()) *Writer {
	return &Writer{file: file, onBroken: onBroken}
}

// Send writes or queues m. After an error, the peer will not see all of m.
func (w *Writer) Send(m Message) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case w.err != nil:
		return w.err
	case w.queued > maxBacklog:
		return ErrBacklog
	}
	line := newBuffer()
	line.data = append(m.Append(line.data), '\n')
	if w.drained == nil {
		line.written = w.offer(line.data)
	}
	if line.written == len(line.data) {
		line.free()
		return nil
	}
	w.queue, w.queued = append(w.queue, line), w.queued+len(line.data)
	if w.drained == nil {
		w.drained = make(chan struct{})
		go w.drain()
	}
	return nil
}

// offer writes what the file takes without waiting. Errors are left for drain to meet.
func (w *Writer) offer(data []byte) (written int) {
	if raw, err := w.file.SyscallConn(); err == nil {
		_ = raw.Write(func(fd uintptr) bool {
			written, _ = syscall.Write(int(fd), data)
			return true
		})
	}
	return max(written, 0)
}

func (w *Writer) drain() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for len(w.queue) > 0 && w.err == nil {
		line := w.queue[0]
		w.queue[0], w.queue = nil, w.queue[1:]
		w.mu.Unlock()
		_, err := w.file.Write(line.data[line.written:])
		w.mu.Lock()
		w.queued -= len(line.data)
		line.free()
		if err != nil && w.err == nil {
			w.err = err
			w.onBroken()
		}
	}
	close(w.drained)
	w.queue, w.drained = nil, nil
}

// Close writes what is queued until ctx ends, drops the rest, and leaves the
// file open.
func (w *Writer) Close(ctx context.Context) {
	w.mu.Lock()
	drained := w.drained
	w.mu.Unlock()
	if drained != nil {
		select {
		case <-drained:
		case <-ctx.Done():
		}
	}

	w.mu.Lock()
	w.err, drained = os.ErrClosed, w.drained
	w.mu.Unlock()
	if drained != nil && w.file.SetWriteDeadline(time.Now()) == nil {
		<-drained
	}
}
