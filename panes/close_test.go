package panes

import (
	"errors"
	"maps"
	"sync"
	"testing"

	"mullion/panes/mail"
)

// A table stands in for one of the store's.
type table[T any] struct {
	mu      sync.Mutex
	rows    map[string]T
	failure error // of Delete
}

func (t *table[T]) All() (map[string]T, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return maps.Clone(t.rows), nil
}

func (t *table[T]) Put(id string, row T) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.rows[id] = row
	return nil
}

func (t *table[T]) Delete(id string) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.failure == nil {
		delete(t.rows, id)
	}
	return t.failure
}

type indifferent struct{ Observer }

func (indifferent) Changed(*Pane) {}

// restore starts a manager on some panes, with a message stored for the pane "rex".
func restore(t *testing.T, records *table[Record]) (*Manager, *table[mail.Record]) {
	t.Helper()
	waiting := mail.Message{ID: "m", Workspace: "w", To: mail.Party{Pane: "rex"}, Text: "later", Status: mail.Queued}
	messages := &table[mail.Record]{rows: map[string]mail.Record{"m": {Message: waiting, Promised: true}}}
	office, err := mail.NewOffice(messages, mail.DefaultLimits)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(office.Close)
	m, err := NewManager(Config{Records: records, Mail: office, Observer: indifferent{}})
	if err != nil {
		t.Fatal(err)
	}
	return m, messages
}

func TestAPaneThatCannotBeClosedKeepsItsMail(t *testing.T) {
	full := errors.New("the disk is full")
	m, _ := restore(t, &table[Record]{rows: map[string]Record{"rex": {Origin: Origin{ID: "rex", Workspace: "w"}}}, failure: full})
	rex := m.Get("rex")
	if note, err := rex.Close(t.Context(), nil, false); !errors.Is(err, full) || note != "" {
		t.Fatalf("Close = %q, %v", note, err)
	}
	if receipt := rex.Send(t.Context(), nil, "more", true); receipt.Status != mail.Queued || rex.Info().Waiting != 2 {
		t.Errorf("afterwards a message is %+v, and %d wait", receipt, rex.Info().Waiting)
	}
}

func TestMailForAPaneThatIsGoneIsNotKept(t *testing.T) {
	_, messages := restore(t, &table[Record]{})
	if kept, _ := messages.All(); len(kept) > 0 {
		t.Errorf("still stored: %+v", kept)
	}
}
