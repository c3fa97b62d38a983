package mail

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/charmbracelet/x/ansi"
	"go.uber.org/goleak"

	"mullion/panes/agent"
	"mullion/panes/screen"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A lab is an office on a fake clock, with two idle agents. Vex sends, and Rex receives.
type lab struct {
	*testing.T
	*Office
	disk     *disk
	limits   Limits
	rex, vex *puppet
}

func inLab(t *testing.T, test func(*lab)) {
	synctest.Test(t, func(t *testing.T) {
		l := &lab{T: t, disk: &disk{records: map[string]Record{}}, limits: DefaultLimits()}
		l.open()
		defer func() { l.Close() }()
		test(l)
	})
}

func (l *lab) open() {
	office, err := NewOffice(l.disk, func() Limits { return l.limits })
	if err != nil {
		l.Fatal(err)
	}
	l.Office = office
	l.rex, l.vex = l.exitedPane(1, "Rex"), l.exitedPane(2, "Vex")
	l.rex.restart()
	l.vex.restart()
}

// crash starts a new office on what was stored at this instant.
func (l *lab) crash() {
	records, _ := l.disk.All()
	l.Close()
	l.disk = &disk{records: records}
	l.open()
}

func (l *lab) exitedPane(number int, name string) *puppet {
	return &puppet{Box: l.Open(Party{Pane: "id of " + name, Number: number, Name: name}, "w"), keyboard: make(chan struct{}, 1)}
}

func (l *lab) pane(number int, name string) *puppet {
	p := l.exitedPane(number, name)
	p.restart()
	return p
}

// send has Vex message Rex, and checks the outcome.
func (l *lab) send(text string, queue bool, want Status, because string) Receipt {
	l.Helper()
	return l.post(l.rex, Post{From: l.vex.Party(), Text: text, Queue: queue}, want, because)
}

func (l *lab) post(to *puppet, post Post, want Status, because string) Receipt {
	l.Helper()
	receipt := to.Send(l.Context(), post)
	if receipt.Status != want || !strings.Contains(receipt.Reason, because) {
		l.Fatalf("%.20q is %s (%s); want %s because of %q", post.Text, receipt.Status, receipt.Reason, want, because)
	}
	synctest.Wait()
	return receipt
}

func (l *lab) expectStatus(receipt Receipt, want Status, because string) {
	l.Helper()
	synctest.Wait()
	all := l.List("w")
	m := all[slices.IndexFunc(all, func(m Message) bool { return m.ID == receipt.ID })]
	if m.Status != want || !strings.Contains(m.Reason, because) {
		l.Fatalf("%.20q is %s (%s); want %s because of %q", m.Text, m.Status, m.Reason, want, because)
	}
}

// expectKeys checks all that a pane's agent has been sent. A paste is given by its body.
func (l *lab) expectKeys(p *puppet, want ...string) {
	l.Helper()
	synctest.Wait()
	var got []string
	for _, keys := range p.typed() {
		if lines := strings.Split(keys, "\n"); strings.HasPrefix(keys, ansi.BracketedPasteStart) {
			keys = strings.Join(lines[1:len(lines)-1], "\n")
		}
		got = append(got, keys)
	}
	if !slices.Equal(got, want) {
		l.Fatalf("%s was sent %q, want %q", p.Party().Name, got, want)
	}
}

// pass lets time go by.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

type disk struct {
	mu      sync.Mutex
	records map[string]Record
	fault   error
	onPut   func(Record)
}

func (d *disk) Put(id string, r Record) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.fault == nil {
		d.records[id] = r
	}
	if d.onPut != nil {
		d.onPut(r)
	}
	return d.fault
}

func (d *disk) Delete(id string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.records, id)
	return nil
}

func (d *disk) All() (map[string]Record, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return maps.Clone(d.records), nil
}

func (d *disk) fail(err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.fault = err
}

// A puppet is a pane whose agent shows a paste and submits it at Enter, unless a test says otherwise.
type puppet struct {
	*Box
	keyboard chan struct{}

	mu      sync.Mutex
	verdict agent.Verdict
	column  int
	keys    []string // all that it has been sent
	unread  []string
	habits
}

type habits struct {
	stalled  bool // it reads nothing
	newlines int  // Enters that it will take for newlines
	hookless bool // it has no prompt hook
	mute     bool // it has one, which does not fire
	flooding bool // its terminal cannot catch up with its output
	attempts int
	gap      time.Duration
}

// do changes the pane, lets its agent read, and waits for the mailbox to react.
func (p *puppet) do(change func()) {
	p.step(change)
	synctest.Wait()
}

func (p *puppet) step(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	p.Observe(p.view(), p.verdict)
	for !p.stalled && len(p.unread) > 0 {
		p.take(p.unread[0])
		p.unread = p.unread[1:]
		p.Observe(p.view(), p.verdict)
	}
}

func (p *puppet) take(keys string) {
	switch {
	case p.verdict.State == agent.Blocked:
	case keys == "\x15":
		p.show("")
	case keys == "\r" && p.newlines > 0:
		p.newlines--
		p.show(p.verdict.BoxText + "\n")
	case keys == "\r":
		prompt := p.verdict.BoxText
		p.show("")
		p.verdict.State = agent.Busy
		if !p.hookless && !p.mute {
			p.verdict.UsersTurn = false
			p.Hook(agent.Event{Kind: agent.PromptSubmitted, Prompt: prompt}, p.verdict)
		}
	default:
		p.show(p.verdict.BoxText + strings.TrimSuffix(strings.TrimPrefix(keys, ansi.BracketedPasteStart), ansi.BracketedPasteEnd))
	}
}

func (p *puppet) show(text string) {
	p.verdict.BoxText, p.verdict.Box = text, agent.BoxFilled
	if text == "" {
		p.verdict.Box = agent.BoxEmpty
	}
	p.column = len(text) - strings.LastIndex(text, "\n")
}

func (p *puppet) view() screen.View {
	return screen.View{BracketedPaste: true, Cursor: screen.Cursor{X: p.column}}
}

func (p *puppet) restart() {
	p.do(func() {
		p.Stopped()
		p.Started(p, p)
		p.verdict, p.unread = agent.Verdict{State: agent.Idle, Box: agent.BoxEmpty}, nil
	})
}

func (p *puppet) become(state agent.State) { p.do(func() { p.verdict.State = state }) }

func (p *puppet) interrupt() {
	p.Keys([]byte("\x1b"))
	p.do(func() { p.verdict.State, p.verdict.UsersTurn = agent.Idle, true })
}

func (p *puppet) finish(answer string) {
	p.do(func() {
		p.verdict.State = agent.Idle
		p.Hook(agent.Event{Kind: agent.TurnEnded, Answer: answer}, p.verdict)
	})
}

// press types as the user, whose keys wait out a hold.
func (p *puppet) press(keys string) {
	p.Keys([]byte(keys))
	go func() {
		defer p.Hold().Release()
		p.step(func() { p.keys, p.unread = append(p.keys, keys), append(p.unread, keys) })
	}()
	synctest.Wait()
}

func (p *puppet) typed() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.keys)
}

func (p *puppet) Assess(screen.View) agent.Verdict { return p.verdict }
func (p *puppet) Inert(text string) string         { return strings.ReplaceAll(text, "@", `\@`) }
func (p *puppet) Shows(box, pasted string) bool    { return strings.TrimSpace(box) == pasted }
func (p *puppet) EnterGap() time.Duration          { return p.gap }
func (p *puppet) ConfirmsPrompts() bool            { return !p.hookless }

func (p *puppet) Hold() Keyboard {
	p.keyboard <- struct{}{}
	return hold{p}
}

type hold struct{ pane *puppet }

func (h hold) Release() { <-h.pane.keyboard }

func (h hold) WriteIf(_ context.Context, keys []byte, check func(screen.View) bool) (bool, error) {
	p := h.pane
	written := func() bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.attempts++
		return !p.flooding && check(p.view())
	}()
	if written {
		p.step(func() { p.keys, p.unread = append(p.keys, string(keys)), append(p.unread, string(keys)) })
	}
	return written, nil
}
