//go:build soak

package e2e

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"mullion/panes/mail"
	"mullion/panes/proc/proctest"
	"mullion/server/api"
	"mullion/server/servertest"
)

const soakSamples = 40

func TestSoak(t *testing.T) {
	d := servertest.Start(t)
	pidFile := filepath.Join(t.TempDir(), "pid")
	d.Must("server", "add", "everything", "--", "sh", "-c", `echo $$ >"$0"; exec "$1"`, pidFile, proctest.Tool(t, "npm/node_modules/.bin/mcp-server-everything"))
	d.Must("server", "on", "everything")
	d.Must("settings", "pairMessagesPerMinute", "1000000")
	d.Must("settings", "messagesWithoutUser", "1000000")
	var agents []servertest.Agent
	var bridges []*servertest.MCP
	for i := range 32 {
		agents = append(agents, d.Fake())
		bridges = append(bridges, d.MCP(agents[i].Pane))
	}
	window, user := d.Editor(), d.Client()
	anyPane := func() api.PaneRef { return api.PaneRef{Pane: agents[rand.N(len(agents))].ID} }

	ctx, stop := context.WithCancel(t.Context())
	var load sync.WaitGroup
	counts := map[string]*atomic.Int64{}
	every := func(pause time.Duration, name string, succeeds func() bool) {
		count := new(atomic.Int64)
		counts[name] = count
		load.Go(func() {
			for ; ctx.Err() == nil; time.Sleep(rand.N(2 * pause)) {
				if succeeds() {
					count.Add(1)
				}
			}
		})
	}
	call := func(tool string, args servertest.Args) bool {
		_, err := bridges[rand.N(len(bridges))].Try(tool, args)
		return err == nil
	}
	every(20*time.Millisecond, "server calls", func() bool {
		return call("everything_echo", servertest.Args{"message": strings.Repeat("x", rand.N(20_000))})
	})
	every(100*time.Millisecond, "messages", func() bool {
		return call("send_prompt", servertest.Args{"to": anyPane().Pane, "message": strings.Repeat("word ", 1+rand.N(2000)), "queue": true})
	})
	every(200*time.Millisecond, "editor reads", func() bool { return call("get_editor_context", nil) })
	every(3*time.Second, "reconnections", func() bool { window.Connect(); return true })
	every(3*time.Second, "restarts", func() bool {
		for _, m := range mustCall(t, user, api.MailList, api.None{}).Messages {
			if m.Status == mail.Unconfirmed {
				_ = try(ctx, user, api.MailWithdraw, api.MessageRef{ID: m.ID})
			}
		}
		return try(ctx, user, api.PaneRestart, api.RestartParams{PaneRef: anyPane(), Force: true}) == nil
	})
	every(2*time.Second, "flooding panes opened and closed", func() bool {
		pane := d.Shell("seq 30000")
		d.Must("pane", "wait", pane.ID)
		return try(ctx, user, api.PaneClose, api.CloseParams{PaneRef: api.PaneRef{Pane: pane.ID}}) == nil
	})
	daemon := d.Pid()
	every(30*time.Second, "servers killed", func() bool {
		text, _ := os.ReadFile(pidFile)
		pid, _ := strconv.Atoi(strings.TrimSpace(string(text)))
		return procStatus(pid, "PPid") == daemon && syscall.Kill(pid, syscall.SIGKILL) == nil
	})

	var memory, descriptors []int
	for range soakSamples {
		time.Sleep(time.Duration(scale("MINUTES", 20)) * time.Minute / soakSamples)
		open, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", daemon))
		memory, descriptors = append(memory, procStatus(daemon, "RssAnon")>>10), append(descriptors, len(open))
	}
	stop()
	load.Wait()

	for name, count := range counts {
		if t.Logf("%s: %d", name, count.Load()); count.Load() == 0 {
			t.Errorf("there were no %s", name)
		}
	}
	// The first quarter fills the bounded histories.
	for name, samples := range map[string][]int{"MiB of memory": memory, "descriptors": descriptors} {
		early, late := median(samples[soakSamples/4:soakSamples/2]), median(samples[soakSamples*3/4:])
		if t.Logf("%s: %d in the second quarter, %d in the last: %v", name, early, late, samples); early == 0 || late > early*11/10 {
			t.Errorf("%s grew", name)
		}
	}
}

func median(samples []int) int { return slices.Sorted(slices.Values(samples))[len(samples)/2] }

func procStatus(pid int, field string) (value int) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "\n"+field+":")
	_, _ = fmt.Sscan(rest, &value)
	return value
}
