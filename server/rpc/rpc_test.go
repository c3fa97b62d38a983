package rpc

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"go.uber.org/goleak"
	"golang.org/x/sys/unix"

	"mullion/panes/proc/proctest"
	"mullion/server/api"
)

const (
	ask  api.Request[[]int, []int] = "ask"
	tell api.Notification[[]int]   = "tell"
	news api.Event[[]int]          = "news"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// connect serves each end with a router, and gives its handlers their own end.
func connect(t *testing.T, near, far *Router[*Conn]) (*Conn, *Conn) {
	t.Helper()
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		t.Fatal(err)
	}
	var ends [2]*Conn
	for i, router := range []*Router[*Conn]{near, far} {
		file := os.NewFile(uintptr(fds[i]), "socket")
		socket, err := net.FileConn(file)
		file.Close()
		if err != nil {
			t.Fatal(err)
		}
		ends[i] = NewConn(socket.(*net.UnixConn))
		router.Serve(ends[i], ends[i])
		t.Cleanup(func() { ends[i].Close(); ends[i].Wait() })
	}
	return ends[0], ends[1]
}

func TestARequestSeesEveryEarlierNotificationInOrder(t *testing.T) {
	var far Router[*Conn]
	var heard, sent []int
	On(&far, tell, func(_ *Conn, n []int) error { heard = append(heard, n...); return nil })
	Handle(&far, ask, func(context.Context, *Conn, []int) ([]int, error) { return heard, nil })
	near, _ := connect(t, new(Router[*Conn]), &far)
	for n := range 5000 {
		sent = append(sent, n)
		if err := Notify(near, tell, []int{n}); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := Call(t.Context(), near, ask, nil); err != nil || !slices.Equal(got, sent) {
		t.Fatalf("heard %d of %d notifications, or out of order (%v)", len(got), len(sent), err)
	}
}

func TestFaultsLeaveTheConnectionWorking(t *testing.T) {
	var far Router[*Conn]
	On(&far, tell, func(*Conn, []int) error { panic("in a notification") })
	Handle(&far, ask, func(_ context.Context, _ *Conn, n []int) ([]int, error) { return n[:1], nil })
	near, _ := connect(t, new(Router[*Conn]), &far)
	if err := errors.Join(Notify(near, tell, nil), Notify(near, news, nil)); err != nil {
		t.Fatal(err)
	}
	_, panicked := Call(t.Context(), near, ask, nil)
	_, malformed := Call(t.Context(), near, api.Request[map[string]int, []int](ask), nil)
	_, unknown := Call(t.Context(), near, api.Request[[]int, []int]("nope"), nil)
	for want, err := range map[string]error{"internal error": panicked, "bad parameters for ask": malformed, `unknown method "nope"`: unknown} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if got, err := Call(t.Context(), near, ask, []int{1, 2}); err != nil || !slices.Equal(got, []int{1}) {
		t.Errorf("afterwards: %v, %v", got, err)
	}
}

func TestAHandlerEndsWhenItsCallerGivesUpOrLeaves(t *testing.T) {
	for _, leaves := range []bool{false, true} {
		var far Router[*Conn]
		started, ended := make(chan struct{}), make(chan struct{})
		Handle(&far, ask, func(ctx context.Context, _ *Conn, _ []int) ([]int, error) {
			close(started)
			<-ctx.Done()
			close(ended)
			return nil, ctx.Err()
		})
		near, _ := connect(t, new(Router[*Conn]), &far)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		giveUp, want := cancel, context.Canceled
		if leaves {
			giveUp, want = near.Close, ErrClosed
		}
		go func() { <-started; giveUp() }()
		if _, err := Call(ctx, near, ask, nil); !errors.Is(err, want) {
			t.Errorf("Call = %v, want %v", err, want)
		}
		<-ended
	}
}

func TestAStalledClientBlocksNoSenderAndGetsTheLatestState(t *testing.T) {
	var near Router[*Conn]
	var state, shown atomic.Int64
	resume := make(chan struct{})
	On(&near, news, func(_ *Conn, n []int) error { <-resume; shown.Store(int64(n[0])); return nil })
	_, far := connect(t, &near, new(Router[*Conn]))
	for range 2 * maxUnsent {
		state.Add(1)
		Refresh(far, news, func() []int { return slices.Repeat([]int{int(state.Load())}, 10_000) })
	}
	close(resume)
	proctest.Await(t, "the last state", func() bool { return shown.Load() == 2*maxUnsent })
}

func TestLentDescriptorsReachTheHandler(t *testing.T) {
	var far Router[*Conn]
	Handle(&far, ask, func(_ context.Context, c *Conn, _ []int) ([]int, error) {
		in, out, err := c.Borrow()
		if err != nil {
			return nil, err
		}
		defer in.Close()
		defer out.Close()
		_, err = io.Copy(out, in)
		return nil, err
	})
	near, _ := connect(t, new(Router[*Conn]), &far)
	if _, err := Call(t.Context(), near, ask, nil); err == nil {
		t.Error("Borrow succeeded with nothing lent")
	}
	in, feed, _ := os.Pipe()
	result, out, _ := os.Pipe()
	restore, err := near.Lend(int(in.Fd()), int(out.Fd()))
	if err != nil {
		t.Fatal(err)
	}
	_, _ = feed.WriteString("hello")
	feed.Close()
	if _, err := Call(t.Context(), near, ask, nil); err != nil {
		t.Fatal(err)
	}
	restore()
	out.Close()
	if got, _ := io.ReadAll(result); string(got) != "hello" {
		t.Errorf("copied %q", got)
	}
	in.Close()
}
