package e2e

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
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

// A ledger is one kind of change, made over and over until the daemon dies.
// Afterwards the daemon must have the last one that it acknowledged, or the one that it was making.
type ledger struct {
	change       func(ctx context.Context, c *client.Client, n int) error
	holds        func(c *client.Client, n int) bool
	acknowledged int
}

func try[P, R any](ctx context.Context, c *client.Client, method api.Request[P, R], params P) error {
	_, err := rpc.Call(ctx, c.Conn, method, params)
	return err
}

func TestKillingTheDaemonUnderLoadLosesAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	d := servertest.Start(t)
	agents := []servertest.Agent{d.Fake(), d.Fake()}
	d.Must("server", "add", "switched", "--no-check", "--", "true")
	ledgers := ledgersOf(t, api.PaneRef{Pane: d.Shell("cat").ID})
	for _, l := range ledgers {
		if err := l.change(t.Context(), d.Client(), 0); err != nil {
			t.Fatal(err)
		}
	}

	random := rand.New(rand.NewPCG(uint64(scale("SEED", 1)), 0))
	accepted := make([][]string, len(agents))
	doubted := map[string]bool{}
	for round := range scale("CRASHES", 6) {
		var load sync.WaitGroup
		for _, l := range ledgers {
			c := d.Client()
			load.Go(func() {
				for l.change(t.Context(), c, l.acknowledged+1) == nil {
					l.acknowledged++
				}
			})
		}
		for i, target := range agents {
			c := d.Client()
			load.Go(func() {
				for n := range 20 {
					text := fmt.Sprint("round ", round, " message ", n)
					receipt, err := rpc.Call(t.Context(), c.Conn, api.PaneSend, api.SendParams{PaneRef: api.PaneRef{Pane: target.ID}, Text: text, Queue: true})
					if err == nil && receipt.Status != mail.Refused {
						accepted[i] = append(accepted[i], receipt.ID)
					}
				}
			})
		}
		time.Sleep(time.Duration(random.IntN(300)) * time.Millisecond) // the moment of the crash is the test's input
		d.Kill()
		load.Wait()

		d.Launch()
		c := d.Client()
		for name, l := range ledgers {
			if !l.holds(c, l.acknowledged) && !l.holds(c, l.acknowledged+1) {
				t.Fatalf("round %d lost %s number %d", round, name, l.acknowledged)
			}
		}
		for _, m := range mustCall(t, c, api.MailList, api.None{}).Messages {
			if m.Status == mail.Unconfirmed {
				doubted[m.ID] = true
				mustCall(t, c, api.MailWithdraw, api.MessageRef{ID: m.ID})
			}
		}
		if resumed := mustCall(t, c, api.PaneResumeAll, api.None{}); len(resumed) != len(agents)+1 {
			t.Fatalf("round %d left the panes %+v", round, resumed)
		}
		for _, a := range agents {
			d.AwaitState(a.Pane, agent.Idle)
		}
	}

	for i, a := range agents {
		var arrived []string
		proctest.Await(t, "every accepted message to arrive or be reported", func() bool {
			arrived = nil
			for _, prompt := range a.Events(fakeagent.Submitted) {
				arrived = append(arrived, envelope.FindStringSubmatch(prompt)[2])
			}
			return !slices.ContainsFunc(accepted[i], func(id string) bool { return !doubted[id] && !slices.Contains(arrived, id) })
		})
		if repeats(a.Events(fakeagent.Pasted)) {
			t.Errorf("%s had a message typed twice", a.Name)
		}
		t.Logf("%s: %d messages accepted, %d arrived", a.Name, len(accepted[i]), len(arrived))
	}
	for name, l := range ledgers {
		t.Logf("%s: %d acknowledged", name, l.acknowledged)
	}
	t.Logf("%d messages were being typed at a crash, and were reported as unconfirmed", len(doubted))
}

func ledgersOf(t *testing.T, pane api.PaneRef) map[string]*ledger {
	server := func(c *client.Client, name string) api.Server {
		all := mustCall(t, c, api.ServerList, api.ServerPlace{}).Servers
		return all[slices.IndexFunc(all, func(s api.Server) bool { return s.Name == name })]
	}
	// Three positions, so that a lost change cannot pass for the next one.
	positions := []*bool{new(true), new(false), nil}
	return map[string]*ledger{
		"nickname": {
			change: func(ctx context.Context, c *client.Client, n int) error {
				return try(ctx, c, api.PaneRename, api.RenameParams{PaneRef: pane, Name: fmt.Sprint("N", n)})
			},
			holds: func(c *client.Client, n int) bool {
				return mustCall(t, c, api.PaneExplain, pane).Name == fmt.Sprint("N", n)
			},
		},
		"switch": {
			change: func(ctx context.Context, c *client.Client, n int) error {
				return try(ctx, c, api.ServerSwitch, api.SwitchParams{Name: "switched", On: positions[n%3]})
			},
			holds: func(c *client.Client, n int) bool {
				got, want := server(c, "switched").Switches.Project, positions[n%3]
				return got == want || got != nil && want != nil && *got == *want
			},
		},
		"definition with a secret": {
			change: func(ctx context.Context, c *client.Client, n int) error {
				entry := api.ServerEntry{Command: fmt.Sprint("version-", n, "."), Env: map[string]string{fmt.Sprint("KEY_", n): fmt.Sprint("secret-value-", n)}}
				return try(ctx, c, api.ServerAdd, api.AddServerParams{ServerRef: api.ServerRef{Name: "keyed"}, Entry: entry, Replace: true, Unchecked: true})
			},
			holds: func(c *client.Client, n int) bool {
				s := server(c, "keyed")
				return strings.Contains(s.Summary, fmt.Sprint("version-", n, ".")) && len(s.Keys) == 1 && len(s.Missing) == 0
			},
		},
	}
}
