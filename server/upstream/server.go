package upstream

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"mullion/server/registry"
	"mullion/server/upstream/oauth"
	"mullion/server/upstream/wire"
)

const (
	startTimeout = 90 * time.Second // npx and uvx may have to download the server
	firstBackoff = 100 * time.Millisecond
	maxBackoff   = 30 * time.Second
	maxHold      = 2 * time.Second // a call waits out a back-off this short, and fails at once otherwise
	maxRestarts  = 5               // in a row; after that only a call starts the server
	healthyAfter = time.Minute     // a run this long forgives earlier failures
)

var errReleased = errors.New("no running pane has it on")

// A Server is one process of a local server, or one session with a remote
// one, across restarts. The pool's lock guards its fields.
type Server struct {
	pool  *Pool
	def   *definition
	scope scope

	holders  map[string]int // by checkout
	watchers map[string]map[Watcher]bool

	life    *life   // nil while stopped
	conn    *conn   // nil until this life's handshake is done
	waiting []*Call // for conn to open, in order
	lives   int     // those that still have a process, this one included
	gone    <-chan struct{}

	failures  int
	failure   error
	notBefore time.Time
}

// A life is one attempt to run a Server, from its back-off to its end.
type life struct {
	end        context.CancelCauseFunc
	began      time.Time
	restart    bool // Mullion began it after a crash, not a caller
	rootsMoved bool // during the handshake, perhaps after the server asked for them
}

// Release undoes an Acquire. The last one stops the server.
func (s *Server) Release(seat registry.Seat) {
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	s.hold(seat.Checkout, -1)
	if len(s.holders) == 0 {
		s.stop(errReleased)
		s.retire()
	}
}

func (s *Server) hold(checkout string, change int) {
	before := len(s.holders)
	if s.holders[checkout] += change; s.holders[checkout] == 0 {
		delete(s.holders, checkout)
	}
	switch {
	case len(s.holders) == before || len(s.holders) == 0:
	case s.conn != nil:
		go s.conn.rootsChanged()
	case s.life != nil:
		s.life.rootsMoved = true
	}
}

// retire removes s from the pool once nothing is left of it. Until then an
// Acquire gets s again, so that its next process waits for the previous one.
func (s *Server) retire() {
	if len(s.holders) == 0 && s.lives == 0 {
		delete(s.def.servers, s.scope)
	}
}

// checkouts returns the folders of those who share the server.
func (s *Server) checkouts() []string {
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.holders)), func(dir string) bool { return dir == "" })
}

// Send passes a call on, starting the server if need be. It does not wait.
func (s *Server) Send(call *Call) {
	s.pool.mu.Lock()
	conn := s.openConn()
	var err error
	if conn == nil {
		if err = s.start(); err == nil {
			s.waiting = append(slices.DeleteFunc(s.waiting, (*Call).isCancelled), call)
		}
	}
	s.pool.mu.Unlock()

	switch {
	case conn != nil:
		conn.send(call)
	case err != nil:
		call.Done(wire.Message{}, err)
	}
}

// openConn returns the connection once calls need not queue for it.
func (s *Server) openConn() *conn {
	if s.conn != nil && s.conn.open {
		return s.conn
	}
	return nil
}

// start makes sure that a life is under way, or says why not.
func (s *Server) start() error {
	switch wait := time.Until(s.notBefore); {
	case s.pool.closed:
		return errClosed
	case len(s.holders) == 0:
		return errReleased
	case wait > maxHold:
		return fmt.Errorf("it keeps failing, and can start again in %v. Last time: %w", wait.Round(time.Second), s.failure)
	case s.life == nil:
		s.begin(false)
	}
	return nil
}

func (s *Server) begin(restart bool) {
	ctx, end := context.WithCancelCause(context.Background())
	l := &life{end: end, began: time.Now(), restart: restart}
	previous, gone, backoff := s.gone, make(chan struct{}), time.Until(s.notBefore)
	s.life, s.gone = l, gone
	s.lives++
	s.pool.running.Go(func() {
		defer end(nil)
		if previous != nil && s.def.URL == "" {
			<-previous // it may hold a port or a lock
		}
		s.live(ctx, l, backoff)
		close(gone)
		s.pool.update(func() {
			s.lives--
			s.retire()
		})
	})
}

func (s *Server) live(ctx context.Context, l *life, backoff time.Duration) {
	defer contain(s.def.name, func(err error) { s.ended(l, err) })
	if err := sleep(ctx, backoff); err != nil {
		return
	}
	conn, err := connect(ctx, s)
	if err != nil {
		s.ended(l, err)
		return
	}
	defer conn.close()
	s.connected(l, conn)
	select {
	case <-conn.ctx.Done():
		s.ended(l, context.Cause(conn.ctx))
	case <-conn.lost:
		s.ended(l, errSessionLost)
		conn.drain()
	}
}

func (s *Server) connected(l *life, conn *conn) {
	s.def.log.printf("connected, protocol %s", conn.version)
	s.pool.update(func() {
		if s.life != l {
			return
		}
		s.conn = conn
		conn.refreshAll()
		if l.rootsMoved {
			go conn.rootsChanged()
		}
	})
	if err := conn.restoreWatches(); err != nil {
		s.def.log.printf("cannot subscribe again: %v", err)
	}

	// New calls join the queue until it is empty, so that none overtakes another.
	for {
		var waiting []*Call
		s.pool.update(func() {
			if s.life != l {
				return
			}
			waiting, s.waiting = s.waiting, nil
			conn.open = len(waiting) == 0
		})
		if len(waiting) == 0 {
			return
		}
		for _, call := range waiting {
			conn.send(call)
		}
	}
}

// ended deals with a life that was not stopped on purpose.
func (s *Server) ended(l *life, cause error) {
	crashed := false
	s.pool.update(func() {
		if s.life != l {
			return
		}
		remote := s.def.URL != ""
		wasRunning := s.conn != nil && (s.conn.listed || !remote)
		s.life, s.conn = nil, nil
		s.def.log.printf("%s", headline(cause))
		if wasRunning && remote {
			// Remote sessions end all the time. The next call opens another.
			s.failures, s.failure = 0, nil
			if len(s.watchers) > 0 {
				s.notBefore = l.began.Add(maxHold)
				s.begin(true)
			}
			return
		}

		s.failWaiting(cause)
		s.def.problem, s.failure = cause, cause
		if errors.Is(cause, oauth.ErrLoginNeeded) {
			return
		}
		if wasRunning && time.Since(l.began) > healthyAfter {
			s.failures = 0
		}
		s.notBefore = time.Now().Add(min(firstBackoff<<min(s.failures, 16), maxBackoff))
		s.failures++
		if (wasRunning || l.restart) && s.failures <= maxRestarts {
			s.begin(true)
		}
		crashed = wasRunning && (s.failures == 1 || s.failures > maxRestarts)
	})
	if crashed {
		s.pool.config.OnCrash(s.def.name, s.pool.config.Secrets.Redact(cause.Error()))
	}
}

// stop ends the current life, and forgives earlier failures.
func (s *Server) stop(cause error) {
	if s.life != nil {
		s.def.log.printf("stopping: %v", cause)
		s.life.end(cause)
	}
	s.life, s.conn = nil, nil
	s.failures, s.failure, s.notBefore = 0, nil, time.Time{}
	s.failWaiting(cause)
}

func (s *Server) failWaiting(cause error) {
	for _, call := range s.waiting {
		go call.Done(wire.Message{}, cause) // not under the lock
	}
	s.waiting = nil
}

// unreachable records that a call failed on its way to a server that stays connected.
func (s *Server) unreachable(conn *conn, problem error) {
	s.def.log.printf("%s", headline(problem))
	s.pool.update(func() {
		if conn.ctx.Err() == nil {
			s.def.problem = problem
			conn.troubled.Store(true)
		}
	})
}

// reachable ends an outage, and fetches the lists that were lost to it.
func (s *Server) reachable(conn *conn) {
	s.pool.update(func() {
		if conn.ctx.Err() != nil {
			return
		}
		s.def.problem = nil
		conn.troubled.Store(false)
		for kind := range kinds {
			if conn.listing[kind].missed {
				conn.refresh(kind)
			}
		}
	})
}

// Ready starts the server if need be, and waits until its tools and prompts are listed.
func (s *Server) Ready(ctx context.Context) error {
	return s.ready(ctx, func(c *conn) bool { return !c.listing[Tools].busy && !c.listing[Prompts].busy })
}

// check is Ready for a user who asks: it ignores the back-off, and lists afresh.
func (s *Server) check(ctx context.Context) error {
	s.pool.mu.Lock()
	if s.conn != nil {
		s.conn.refreshAll()
	} else if s.life == nil || s.life.restart {
		s.stop(errors.New("it is being started again"))
	}
	s.pool.mu.Unlock()
	if err := s.Ready(ctx); err != nil {
		return err
	}
	for kind := range kinds {
		s.Settle(ctx, kind)
	}
	return nil
}

func (s *Server) ready(ctx context.Context, holds func(*conn) bool) error {
	var failure error
	var awaited *life
	err := s.pool.await(ctx, func() bool {
		switch {
		case s.conn != nil:
			awaited = s.life
			return s.conn.open && s.conn.ctx.Err() == nil && holds(s.conn)
		case awaited != nil && awaited != s.life && s.failure != nil:
			failure = s.failure
		default:
			failure = s.start()
			awaited = s.life
		}
		return failure != nil
	})
	return errors.Join(err, failure)
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return context.Cause(ctx)
}
