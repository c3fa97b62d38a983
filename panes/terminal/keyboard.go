package terminal

import (
	"context"
	"fmt"
	"sync"

	"mullion/panes/screen"
)

// maxInputBacklog is how far the user's input may get ahead of a program before it has to wait.
const maxInputBacklog = 64 << 10

// Type sends keys as the user. It waits out a Hold.
func (t *Terminal) Type(ctx context.Context, keys []byte) error {
	if _, err := t.running(); err != nil {
		return err
	}
	input, keys, _ := (&inputSorter{dropSuspend: t.config.NoSuspend}).sort(keys)
	t.noteKeys(keys)
	return t.pass(ctx, input)
}

func (t *Terminal) noteKeys(keys []byte) {
	if len(keys) > 0 && t.config.OnKeys != nil {
		t.config.OnKeys(keys)
	}
}

// pass gives the user's input to the program.
func (t *Terminal) pass(ctx context.Context, input []byte) error {
	run, err := t.running()
	if err != nil {
		return err
	}
	if run.input.backlog() > maxInputBacklog {
		if err := run.input.flush(ctx); err != nil {
			return fmt.Errorf("the program is not reading its input: %w", err)
		}
	}
	select {
	case t.keyboard <- struct{}{}:
		run.input.send(input)
		<-t.keyboard
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// A Hold is sole use of the keyboard. The user's keys, mouse and pastes wait, in order, until it is released.
type Hold struct {
	terminal *Terminal
	run      *Run // so that nothing meant for one program reaches its successor
	release  func()
}

// Hold takes the keyboard. It waits only for another Hold.
func (t *Terminal) Hold() *Hold {
	t.keyboard <- struct{}{}
	run, _ := t.running() // WriteIf reports that there is none
	return &Hold{terminal: t, run: run, release: sync.OnceFunc(func() { <-t.keyboard })}
}

// Release gives the keyboard back. It may be called more than once.
func (h *Hold) Release() { h.release() }

// WriteIf writes keys if check accepts the screen, and reports whether it did.
//
// Earlier input has gone out, and all that the program has written so far is on that screen and
// known to the callbacks. No more is read until the keys are on their way, and nothing is written
// among them. If ctx ends while the program is slow to take them, the result is true with an
// error, and the rest still follows: half a paste would leave the program waiting for its end.
func (h *Hold) WriteIf(ctx context.Context, keys []byte, check func(screen.View) bool) (bool, error) {
	if h.run == nil {
		return false, ErrNotRunning
	}
	if err := h.run.input.flush(ctx); err != nil {
		return false, err
	}
	if written, err := h.checkAndSend(ctx, keys, check); !written {
		return false, err
	}
	return true, h.run.input.flush(ctx)
}

func (h *Hold) checkAndSend(ctx context.Context, keys []byte, check func(screen.View) bool) (bool, error) {
	t := h.terminal
	t.feeding.Lock()
	defer t.feeding.Unlock()
	caughtUp := h.run.catchUp()
	select {
	case <-h.run.process.Done():
		return false, ErrNotRunning
	case <-ctx.Done():
		return false, context.Cause(ctx)
	default:
	}
	if !caughtUp || !check(t.View()) {
		return false, nil
	}
	h.run.input.send(keys)
	return true, nil
}
