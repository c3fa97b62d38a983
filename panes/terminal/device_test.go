package terminal

import (
	"os"
	"runtime"
	"sync/atomic"
	"testing"
)

func TestFloodGivesOtherInputATurn(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	pipe := func() (read, write device) {
		r, w, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { r.Close(); w.Close() })
		return newDevice(r, true), newDevice(w, true)
	}
	flood, _ := pipe()
	keys, keyboard := pipe()
	var heard atomic.Bool
	waiting := make(chan struct{}, 1)
	go keys.readEach(func(fd uintptr) (int, error) {
		n, err := keys.readNow(fd, make([]byte, 1))
		if heard.Store(n > 0); n <= 0 {
			waiting <- struct{}{}
		}
		return 0, err
	})
	<-waiting
	newOutbox(keyboard).send([]byte("k"))

	pieces := 0
	flood.readEach(func(uintptr) (int, error) {
		if pieces++; heard.Load() {
			return 0, nil
		}
		return 1, nil
	})
	if pieces > 100 {
		t.Errorf("a key waited for %d pieces of output", pieces)
	}
}
