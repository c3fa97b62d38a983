package e2e

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"mullion/panes/agent"
	"mullion/panes/fakeagent"
	"mullion/panes/mail"
	"mullion/panes/proc/proctest"
	"mullion/server/api"
	"mullion/server/client"
	"mullion/server/rpc"
	"mullion/server/servertest"
)

// scale is the size of a long test: small, unless MULLION_TEST_<name> says otherwise.
func scale(name string, small int) int {
	n, _ := strconv.Atoi(os.Getenv("MULLION_TEST_" + name))
	return cmp.Or(n, small)
}

func mustCall[P, R any](t *testing.T, c *client.Client, method api.Request[P, R], params P) R {
	t.Helper()
	result, err := rpc.Call(t.Context(), c.Conn, method, params)
	if err != nil {
		t.Fatalf("%s: %v", method, err)
	}
	return result
}

func repeats(texts []string) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(texts)))) != len(texts)
}

var envelope = regexp.MustCompile(`(?s)^\[message from [^\n]*\]\n(.*)\n\[end of message (\w+)\]\n*$`)

const (
	// draft is one key, so that a dialog cannot swallow part of it.
	draft = "§"
	// strandedAfter is how long the user leaves a message in the box. Mullion leaves one there for
	// good when the user has typed behind it, or when a dialog has taken its Enter.
	strandedAfter = 10 * time.Second
)

// A courier sends one agent its share of the messages, while playing a user who types and restarts.
type courier struct {
	t            *testing.T
	user, sender *client.Client
	target       servertest.Agent
	random       *rand.Rand

	ids      []string // in the order sent
	bodies   map[string]string
	restarts int
	drafts   int
}

func TestNoMessageIsLostRepeatedOrReorderedInChaos(t *testing.T) {
	const targets = 8
	seed, messages := uint64(scale("SEED", 1)), scale("MESSAGES", 240)
	d := servertest.Start(t)
	d.Must("settings", "pairMessagesPerMinute", "1000000")
	d.Must("settings", "messagesWithoutUser", "1000000")
	senders := []*servertest.Daemon{d, d.As(d.Fake().Pane)}
	for i := range uint64(targets) {
		target := d.StartFake("--", "-chaos", fmt.Sprint(seed*targets+i))
		t.Run(target.Name, func(t *testing.T) {
			t.Parallel()
			c := &courier{
				t: t, user: d.Client(), sender: senders[i%2].Client(), target: target,
				random: rand.New(rand.NewPCG(seed, i)), bodies: map[string]string{},
			}
			for n := range messages / targets {
				c.awaitBacklog(c.random.IntN(5))
				c.send(n)
				c.meddle()
			}
			c.audit()
		})
	}
}

func (c *courier) ref() api.PaneRef { return api.PaneRef{Pane: c.target.ID} }

func (c *courier) send(n int) {
	lines := []int{0, 0, 2, 40, 2000}[c.random.IntN(5)]
	body := fmt.Sprintf("%s%s end of %d", strings.Repeat(fmt.Sprint("part of ", n, "\n"), lines), c.target.Name, n)
	receipt := mustCall(c.t, c.sender, api.PaneSend, api.SendParams{PaneRef: c.ref(), Text: body, Queue: true})
	if receipt.Status == mail.Refused {
		c.t.Fatalf("refused: %s", receipt.Reason)
	}
	c.ids, c.bodies[receipt.ID] = append(c.ids, receipt.ID), body
}

func (c *courier) meddle() {
	switch c.random.IntN(60) {
	case 0:
		c.drafts++
		mustCall(c.t, c.user, api.PaneType, api.TypeParams{PaneRef: c.ref(), Keys: []byte(draft)})
	case 1:
		c.restarts++
		mustCall(c.t, c.user, api.PaneRestart, api.RestartParams{PaneRef: c.ref(), Force: true})
	}
}

// awaitBacklog does only what a user would be asked to: it clears their own draft or a stranded message,
// and releases what waits for their word.
func (c *courier) awaitBacklog(most int) {
	var now api.Explanation
	waiting, moved := 0, time.Now()
	defer func() {
		if now.Waiting > most {
			c.t.Logf("stuck: %+v\n%s", now, mustCall(c.t, c.user, api.PaneRead, api.ReadParams{PaneRef: c.ref()}).Text)
		}
	}()
	proctest.Await(c.t, "the backlog to shrink", func() bool {
		now = mustCall(c.t, c.user, api.PaneExplain, c.ref())
		if strings.Contains(now.WhyWaiting, "mail release") {
			mustCall(c.t, c.user, api.MailRelease, c.ref())
		}
		if now.Waiting != waiting || now.State == agent.Idle && !now.Draft {
			waiting, moved = now.Waiting, time.Now()
		}
		if now.Draft && (time.Since(moved) > strandedAfter || strings.Contains(mustCall(c.t, c.user, api.PaneRead, api.ReadParams{PaneRef: c.ref()}).Text, draft)) {
			mustCall(c.t, c.user, api.PaneType, api.TypeParams{PaneRef: c.ref(), Keys: []byte("\x15")})
		}
		return now.Waiting <= most
	})
}

func (c *courier) audit() {
	// An unconfirmed message may yet be submitted, until the next has been pasted. So one more follows, and does not count.
	c.send(len(c.ids))
	c.awaitBacklog(0)
	last := c.ids[len(c.ids)-1]
	c.ids = c.ids[:len(c.ids)-1]
	var unconfirmed []string
	for _, m := range mustCall(c.t, c.user, api.MailList, api.None{}).Messages {
		if m.Status == mail.Unconfirmed {
			unconfirmed = append(unconfirmed, m.ID)
		}
	}

	var arrived []string
	for _, prompt := range c.target.Events(fakeagent.Submitted) {
		parts := envelope.FindStringSubmatch(prompt)
		if parts == nil || parts[1] != c.bodies[parts[2]] {
			c.t.Fatalf("a prompt is not one whole message: %.300q", prompt)
		}
		if parts[2] != last {
			arrived = append(arrived, parts[2])
		}
	}
	missing := slices.DeleteFunc(slices.Clone(c.ids), func(id string) bool { return slices.Contains(arrived, id) })
	if expected := slices.DeleteFunc(slices.Clone(c.ids), func(id string) bool { return slices.Contains(missing, id) }); !slices.Equal(arrived, expected) {
		c.t.Errorf("messages were repeated or reordered:\n sent    %v\n arrived %v", expected, arrived)
	}
	for _, id := range missing {
		if !slices.Contains(unconfirmed, id) {
			c.t.Errorf("message %s was lost in silence", id)
		}
	}
	if repeats(c.target.Events(fakeagent.Pasted)) {
		c.t.Error("a message was typed twice")
	}
	if intruded := c.target.Events(fakeagent.Intruded); len(intruded) > 0 {
		c.t.Errorf("keys were written after a dialog had been read: %.100q", intruded)
	}
	raced, cleared := c.target.Events(fakeagent.Raced), c.target.Events(fakeagent.Cleared)
	wiped := len(slices.DeleteFunc(cleared, func(box string) bool { return !strings.Contains(box, "[end of message") }))
	if len(missing) > len(raced)+c.restarts+wiped {
		c.t.Errorf("%d messages did not arrive, more than races, restarts and the user account for", len(missing))
	}
	enters := len(slices.DeleteFunc(slices.Clone(raced), func(keys string) bool { return keys != "\r" }))
	if wiped > c.drafts+enters {
		c.t.Errorf("%d messages were left in the box, more than the user's keys and races account for", wiped)
	}
	c.t.Logf("%d sent, %d arrived, %d unconfirmed; %d restarts, %d wiped by the user; %d pastes and %d Enters raced a dialog",
		len(c.ids), len(arrived), len(missing), c.restarts, wiped, len(raced)-enters, enters)
}
