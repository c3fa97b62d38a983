package browser

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	maxMessage = 256 << 20
	// patience bounds one command, and one page load.
	patience = 30 * time.Second
)

var (
	errExited = errors.New("the browser has exited; call open_in_browser again")
	errSilent = fmt.Errorf("the page did not answer in %v, as when a script loops; open_in_browser starts afresh", patience)
)

// An object is the parameters of a command.
type object = map[string]any

// A message is a reply, if it has an id, or else an event.
type message struct {
	ID      int64          `json:"id"`
	Session string         `json:"sessionId"`
	Method  string         `json:"method"`
	Params  jsontext.Value `json:"params"`
	Result  jsontext.Value `json:"result"`
	Error   *struct {
		Message string `json:"message"`
	} `json:"error"`
}

// A pipe speaks the Chrome DevTools Protocol: JSON messages, each ended by a zero byte.
type pipe struct {
	out    *os.File
	closed chan struct{}

	mu      sync.Mutex
	lastID  int64
	waiting map[int64]chan message
}

// A session addresses one page or, with no id, the browser itself.
type session struct {
	pipe *pipe
	id   string
}

func newPipe(out *os.File) *pipe {
	return &pipe{out: out, closed: make(chan struct{}), waiting: map[int64]chan message{}}
}

// listen reads until the browser exits. Events are handled in order, so a handler may send but never call.
func (p *pipe) listen(in io.Reader, onEvent func(message)) {
	defer close(p.closed)
	scanner := bufio.NewScanner(in)
	scanner.Buffer(nil, maxMessage)
	scanner.Split(func(data []byte, _ bool) (int, []byte, error) {
		if end := bytes.IndexByte(data, 0); end >= 0 {
			return end + 1, data[:end], nil
		}
		return 0, nil, nil
	})
	for scanner.Scan() {
		m, ok := decode[message](scanner.Bytes())
		if !ok {
			return
		}
		if m.ID == 0 {
			onEvent(m)
		} else if reply := p.claim(m.ID); reply != nil {
			reply <- m
		}
	}
}

func (p *pipe) claim(id int64) chan message {
	p.mu.Lock()
	defer p.mu.Unlock()
	reply := p.waiting[id]
	delete(p.waiting, id)
	return reply
}

// decode allows invalid text, because a page's strings may hold half a surrogate pair.
func decode[T any](data []byte) (value T, ok bool) {
	err := json.Unmarshal(data, &value, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	return value, err == nil
}

func (s session) write(method string, params any, reply chan message) (int64, error) {
	p := s.pipe
	p.mu.Lock()
	p.lastID++
	id := p.lastID
	if reply != nil {
		p.waiting[id] = reply
	}
	p.mu.Unlock()

	data, err := json.Marshal(struct {
		ID      int64  `json:"id"`
		Session string `json:"sessionId,omitzero"`
		Method  string `json:"method"`
		Params  any    `json:"params,omitzero"`
	}{id, s.id, method, params}, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return id, err
	}
	// A file serialises its writes. After half a message the stream is useless, and closing it ends the browser.
	_ = p.out.SetWriteDeadline(time.Now().Add(patience))
	if _, err := p.out.Write(append(data, 0)); err != nil {
		p.out.Close()
		return id, errExited
	}
	return id, nil
}

// send gives a command without waiting for its outcome. Commands take effect in the order they are given.
func (s session) send(method string, params any) {
	_, _ = s.write(method, params, nil)
}

// call gives a command and waits for its result.
func call[T any](ctx context.Context, s session, method string, params any) (result T, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errSilent)
	defer cancel()
	reply := make(chan message, 1)
	id, err := s.write(method, params, reply)
	defer s.pipe.claim(id)
	if err != nil {
		return result, err
	}
	select {
	case <-ctx.Done():
		return result, context.Cause(ctx)
	case <-s.pipe.closed:
		return result, errExited
	case m := <-reply:
		if m.Error != nil {
			return result, fmt.Errorf("the browser refused %s: %s", method, m.Error.Message)
		}
		result, ok := decode[T](m.Result)
		if !ok {
			return result, fmt.Errorf("the browser's answer to %s is malformed", method)
		}
		return result, nil
	}
}

// run gives a command and waits until it has been carried out.
func (s session) run(ctx context.Context, method string, params any) error {
	_, err := call[struct{}](ctx, s, method, params)
	return err
}
