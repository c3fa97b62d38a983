package mail

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"mullion/panes/guard"
)

const (
	logLength   = 200 // finished messages remembered for each workspace
	listedChars = 500 // of a message's text, in lists and events
)

// An Office holds every pane's mailbox.
type Office struct {
	store  Store
	limits func() Limits

	ctx     context.Context
	cancel  context.CancelFunc
	workers sync.WaitGroup
	// saving orders writes to the store. It is taken before mu.
	saving sync.Mutex

	// mu guards the office and all its boxes. Panes report under locks of their own, so nothing
	// is called and nothing is stored while it is held: such work becomes a chore.
	mu          sync.Mutex
	boxes       map[string]*Box
	workspaces  map[string]*workspace
	restored    map[string][]*Record // by pane, until its box opens
	serial      uint64
	subscribers []func(Change)
	chores      []func()
	choresAdded chan struct{}
}

// NewOffice returns an office with the messages that store holds.
// It asks limits for the loop limits each time it needs them.
func NewOffice(store Store, limits func() Limits) (*Office, error) {
	records, err := store.All()
	if err != nil {
		return nil, fmt.Errorf("read the waiting messages: %w", err)
	}
	o := &Office{
		store:       store,
		limits:      limits,
		boxes:       map[string]*Box{},
		workspaces:  map[string]*workspace{},
		restored:    map[string][]*Record{},
		choresAdded: make(chan struct{}, 1),
	}
	o.ctx, o.cancel = context.WithCancel(context.Background())
	o.restore(slices.SortedFunc(maps.Values(records), func(a, b Record) int { return cmp.Compare(a.Serial, b.Serial) }))
	o.workers.Go(func() {
		for {
			select {
			case <-o.choresAdded:
				o.doChores()
			case <-o.ctx.Done():
				return
			}
		}
	})
	return o, nil
}

func (o *Office) restore(records []Record) {
	for i := range records {
		r := &records[i]
		if r.Typed && r.Status == Queued {
			r.Status, r.Reason = Unconfirmed, "Mullion stopped while typing it"
		}
		o.restored[r.To.Pane] = append(o.restored[r.To.Pane], r)
		o.serial = r.Serial
	}
	for i := range records {
		if r := &records[i]; r.Status == Unconfirmed {
			if notice := o.notice(r); notice != nil {
				o.restored[r.From.Pane] = append(o.restored[r.From.Pane], notice)
			}
		}
	}
}

// CloseUnclaimed fails the stored messages of panes that have not opened their boxes, as after a crash in mid-close.
func (o *Office) CloseUnclaimed() {
	o.mu.Lock()
	unclaimed := maps.Clone(o.restored)
	o.mu.Unlock()
	for _, records := range unclaimed {
		o.Open(records[0].To, records[0].Workspace).Close()
	}
}

// Close ends all deliveries. What waits stays in the store.
func (o *Office) Close() {
	o.cancel()
	o.workers.Wait()
	o.doChores()
}

// Subscribe has notify called after each change, in order, on a goroutine of the office.
func (o *Office) Subscribe(notify func(Change)) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.subscribers = append(o.subscribers, notify)
}

// List returns a workspace's waiting, unconfirmed and recently finished messages, oldest first.
// Long texts are cut; [Office.Get] has the whole of one that has not finished.
func (o *Office) List(workspace string) []Message {
	o.mu.Lock()
	defer o.mu.Unlock()
	w := o.workspace(workspace)
	records := slices.Clone(w.log)
	for b := range w.boxes {
		for _, r := range b.queue {
			r.Reason = b.obstacle(r)
		}
		records = append(records, b.unfinished()...)
	}
	slices.SortFunc(records, func(a, b *Record) int { return cmp.Compare(a.Serial, b.Serial) })
	messages := make([]Message, len(records))
	for i, r := range records {
		messages[i] = r.listed()
	}
	return messages
}

// Get returns a waiting or unconfirmed message.
func (o *Office) Get(workspace, id string) (Message, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	_, r, err := o.workspace(workspace).find(id)
	if err != nil {
		return Message{}, err
	}
	return r.Message, nil
}

// Withdraw takes back a waiting message, or dismisses an unconfirmed one.
func (o *Office) Withdraw(workspace, id string) error {
	o.mu.Lock()
	b, r, err := o.workspace(workspace).find(id)
	if err == nil {
		err = b.withdraw(r)
	}
	o.mu.Unlock()
	if err != nil {
		return err
	}
	return o.save(r)
}

// A workspace is the set of panes that can message each other.
type workspace struct {
	key   string
	boxes map[*Box]bool
	log   []*Record
	loops
}

func (o *Office) workspace(key string) *workspace {
	w := o.workspaces[key]
	if w == nil {
		w = &workspace{key: key, boxes: map[*Box]bool{}}
		o.workspaces[key] = w
	}
	return w
}

func (w *workspace) find(id string) (*Box, *Record, error) {
	has := func(r *Record) bool { return r.ID == id }
	for b := range w.boxes {
		held := b.unfinished()
		if i := slices.IndexFunc(held, has); i >= 0 {
			return b, held[i], nil
		}
	}
	if i := slices.IndexFunc(w.log, has); i >= 0 {
		return nil, nil, fmt.Errorf("message %s is no longer waiting: it is %s", id, w.log[i].Status)
	}
	return nil, nil, fmt.Errorf("this workspace has no message %q; `mullion mail list` shows the ids", id)
}

func (o *Office) newRecord(workspace string, from, to Party, text string) *Record {
	o.serial++
	return &Record{Serial: o.serial, Message: Message{
		ID:        strings.ToLower(rand.Text()[:10]),
		Workspace: workspace,
		From:      from,
		To:        to,
		Text:      strings.ToValidUTF8(text, "\ufffd"),
		Sent:      time.Now(),
		Status:    Queued,
	}}
}

// notice returns the message that tells the sender of r that it failed, if one is owed.
func (o *Office) notice(r *Record) *Record {
	if !r.Promised || !r.From.isAgent() {
		return nil
	}
	r.Promised = false
	outcome := "was not delivered"
	if r.Status == Unconfirmed {
		outcome = "may not have been delivered"
	}
	text := fmt.Sprintf("Your message %s to %s (%q) %s: %s.", r.ID, r.To, excerpt(r.Text, 60), outcome, r.Reason)
	notice := o.newRecord(r.Workspace, postmaster, r.From, text)
	notice.About = r.To.Pane
	o.saveLater(notice)
	o.saveLater(r)
	return notice
}

func (r *Record) listed() Message {
	m := r.Message
	m.Text = excerpt(m.Text, listedChars)
	return m
}

// save brings the store up to date with r. The caller does not hold mu.
func (o *Office) save(r *Record) error {
	o.saving.Lock()
	defer o.saving.Unlock()
	o.mu.Lock()
	current := *r
	o.mu.Unlock()
	if current.worthKeeping() {
		return o.store.Put(current.ID, current)
	}
	return o.store.Delete(current.ID)
}

func (r *Record) worthKeeping() bool {
	return !r.logged && (r.Typed || r.Promised || r.About != "")
}

func (o *Office) saveLater(r *Record) {
	o.later(func() {
		if err := o.save(r); err != nil {
			slog.Error("cannot store a message", "id", r.ID, "error", err)
		}
	})
}

func (o *Office) announce(change Change) {
	subscribers := o.subscribers
	o.later(func() {
		for _, notify := range subscribers {
			notify(change)
		}
	})
}

func (o *Office) later(chore func()) {
	o.chores = append(o.chores, chore)
	select {
	case o.choresAdded <- struct{}{}:
	default:
	}
}

func (o *Office) doChores() {
	o.mu.Lock()
	chores := o.chores
	o.chores = nil
	o.mu.Unlock()
	for _, chore := range chores {
		guard.Run(chore)
	}
}
