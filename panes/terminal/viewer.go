package terminal

import (
	"context"
	"os"
	"slices"
	"time"

	"golang.org/x/term"

	"mullion/panes/screen"
)

const (
	// maxViewerBacklog is how far a viewer may lag before it is left behind. More would delay the sight of Ctrl+C taking effect.
	maxViewerBacklog = 256 << 10
	// More output than floodSize in a paintInterval is a flood, which no real terminal could show as it comes.
	// Viewers then get the screen once an interval, and the history when it is over.
	floodSize     = 128 << 10
	paintInterval = 50 * time.Millisecond
	// farewellTimeout is how long a detaching viewer gets to take its last bytes.
	farewellTimeout = time.Second
)

// AttachOptions adjust one viewer.
type AttachOptions struct {
	// DetachKey is a control character, such as 0x1D for Ctrl+], that detaches the viewer. With 0, every key reaches the program.
	DetachKey byte
}

// A Viewer is a real terminal that shows a Terminal and types into it.
type Viewer struct {
	terminal *Terminal
	out      *outbox
	ctx      context.Context
	detach   context.CancelFunc
	done     chan struct{}

	// Guarded by the terminal's mu.
	cols, rows int
	mark       screen.Mark // what it will have seen when out is empty
	behind     bool        // it gets nothing until it has been painted
	interval   time.Time   // when the current one began
	output     int         // bytes since then
}

// Attach shows the terminal on out and takes input from in, until ctx or the input ends, the detach key
// is pressed or the terminal closes. Both files must be non-blocking; the viewer closes them.
// The terminal takes the size of the viewer that was used last. A size of zero means the terminal's own.
func (t *Terminal) Attach(ctx context.Context, in, out *os.File, cols, rows int, options AttachOptions) *Viewer {
	v := &Viewer{terminal: t, out: newOutbox(borrow(out)), done: make(chan struct{})}
	v.ctx, v.detach = context.WithCancel(ctx)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.viewers = append(t.viewers, v)
	v.cols, v.rows = t.screen.Size()
	v.fallBehind()
	v.setSize(cols, rows)
	if t.closed {
		v.detach()
	}
	go func() {
		defer close(v.done)
		defer in.Close()
		defer out.Close()
		v.serve(borrow(in), options)
	}()
	return v
}

// Done is closed when the viewer has been handed back to its user and its files are closed.
func (v *Viewer) Done() <-chan struct{} { return v.done }

// Resize says that the viewer's size has changed. As in Attach, the size counts only if its terminal has none to give.
func (v *Viewer) Resize(cols, rows int) {
	v.terminal.mu.Lock()
	defer v.terminal.mu.Unlock()
	v.setSize(cols, rows)
	v.fallBehind()
}

// Repaint paints every viewer afresh, modes included, for when one may have lost them, as a tab does when its window reloads.
func (t *Terminal) Repaint() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, v := range t.viewers {
		v.fallBehind()
	}
}

func (v *Viewer) setSize(cols, rows int) {
	const largest = 4096 // painting costs by the viewer's size, whatever it claims
	// A size that was sent may have been overtaken by another. The viewer's own terminal knows the last.
	v.out.device.use(func(fd uintptr) {
		if width, height, err := term.GetSize(int(fd)); err == nil && width > 0 && height > 0 {
			cols, rows = width, height
		}
	})
	if cols > 0 && rows > 0 {
		v.cols, v.rows = min(cols, largest), min(rows, largest)
	}
	v.lead()
}

// lead makes this the viewer that was used last. Like the methods down to paint, it needs the terminal's mu.
func (v *Viewer) lead() {
	t := v.terminal
	i := slices.Index(t.viewers, v)
	if i < 0 {
		return
	}
	t.viewers = append(slices.Delete(t.viewers, i, i+1), v)
	if !t.screen.Resize(v.cols, v.rows) {
		return
	}
	t.view = nil
	if t.run != nil {
		t.run.pty.resize(t.screen.Size())
	}
	for _, each := range t.viewers {
		each.fallBehind()
	}
}

// follow passes on the relay for that much output, if the viewer can take it.
func (v *Viewer) follow(relay []byte, output int) {
	if v.behind {
		v.output += output
		return
	}
	if v.output > floodSize && time.Since(v.interval) > paintInterval {
		v.interval, v.output = time.Now(), 0
	}
	s := v.terminal.screen
	if cols, rows := s.Size(); v.output > floodSize || cols != v.cols || rows != v.rows || v.out.backlog() > maxViewerBacklog {
		v.fallBehind()
		return
	}
	// Counting the relay lets a large copy to the clipboard through, which no painting would make up for.
	v.out.send(relay)
	v.mark, v.output = s.Mark(), v.output+len(relay)
}

func (v *Viewer) fallBehind() {
	if !v.behind {
		v.behind = true
		go v.paint(v.interval.Add(paintInterval))
	}
}

func (v *Viewer) painted() bool { return v.mark != screen.Mark{} }

// paint waits for the viewer to take what it was sent, then brings it up to date.
func (v *Viewer) paint(earliest time.Time) {
	t := v.terminal
	defer t.contain()
	if v.out.flush(v.ctx) != nil {
		v.detach()
	}
	select {
	case <-time.After(time.Until(earliest)):
	case <-v.ctx.Done():
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if v.ctx.Err() != nil {
		return
	}
	flooded := v.output > floodSize && v.painted()
	v.behind, v.interval, v.output = false, time.Now(), 0
	if flooded {
		v.out.send(t.screen.Paint(t.screen.Mark(), v.cols, v.rows))
		v.fallBehind()
	} else {
		v.out.send(t.screen.Paint(v.mark, v.cols, v.rows))
		v.mark = t.screen.Mark()
	}
}

func (v *Viewer) serve(in device, options AttachOptions) {
	defer in.Close()
	defer v.leave()
	defer v.terminal.contain()
	// A deadline ends the reading but leaves the file open, in case out is the same one.
	defer context.AfterFunc(v.ctx, func() { _ = in.SetReadDeadline(time.Now()) })()

	sorter, buffer := inputSorter{detachKey: options.DetachKey, dropSuspend: v.terminal.config.NoSuspend}, make([]byte, 4<<10)
	in.readEach(func(fd uintptr) (int, error) {
		n, err := in.readNow(fd, buffer)
		if n <= 0 {
			return 0, err
		}
		input, keys, detach := sorter.sort(buffer[:n])
		if len(keys) > 0 {
			v.used()
			v.terminal.noteKeys(keys)
		}
		_ = v.terminal.pass(v.ctx, input) // with no program to take them, keys do nothing
		if detach {
			return 0, nil
		}
		return n, nil
	})
}

func (v *Viewer) used() {
	v.terminal.mu.Lock()
	defer v.terminal.mu.Unlock()
	v.lead()
}

func (v *Viewer) leave() {
	v.detach()
	farewell := v.remove()
	flush := func() {
		ctx, cancel := context.WithTimeout(context.Background(), farewellTimeout)
		defer cancel()
		_ = v.out.flush(ctx) // a viewer that is stalled or gone cannot be helped
	}
	flush()
	v.out.discard()
	v.out.send(farewell)
	flush()
	v.out.device.Close()
}

func (v *Viewer) remove() (farewell []byte) {
	t := v.terminal
	t.mu.Lock()
	defer t.mu.Unlock()
	if v.painted() {
		farewell = t.screen.Farewell()
	}
	if t.viewers = slices.DeleteFunc(t.viewers, func(each *Viewer) bool { return each == v }); len(t.viewers) > 0 {
		t.viewers[len(t.viewers)-1].lead()
	}
	return farewell
}
