package screen

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/creack/pty"

	"mullion/panes/agent/agenttest"
	"mullion/panes/proc"
	"mullion/panes/proc/proctest"
	"mullion/panes/screen/screentest"
)

var record = flag.Bool("record", false, "record the real CLIs anew")

func TestRecordedAgentsLookAsInXterm(t *testing.T) {
	for name, c := range map[string]struct {
		output []byte
		args   []string
	}{"claude": {screentest.Claude, nil}, "codex": {screentest.Codex, []string{"--no-daemon"}}} {
		t.Run(name, func(t *testing.T) {
			if *record {
				c.output = recordSession(t, name, c.args)
				if err := os.WriteFile("screentest/recorded/"+name+".vt", c.output, 0o644); err != nil {
					t.Fatal(err)
				}
			}
			var scripts []script
			var screens []*Screen
			const moments = 20
			for i := 1; i <= moments; i++ {
				output := c.output[:len(c.output)*i/moments]
				direct := script{screentest.Cols, screentest.Rows, []step{{Output: output}}}
				attached := New(screentest.Cols, screentest.Rows)
				scripts = append(scripts, direct, attachAt(attached, output, len(output)*2/3))
				screens = append(screens, direct.play(), attached)
			}
			agreeWithXterm(t, scripts, screens, wrapFlags)
			if text := screens[len(screens)-1].Text(0); !strings.Contains(text, "End of answer 3") {
				t.Errorf("the session does not end with its last answer:\n%s", text)
			}
		})
	}
}

// recordSession types three prompts into a real CLI, and returns all that it wrote.
func recordSession(t *testing.T, name string, args []string) []byte {
	dir := t.TempDir()
	lab := agenttest.New(t, agenttest.Options{Trusted: []string{dir}})
	master, slave, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer master.Close()
	defer slave.Close()
	if err := pty.Setsize(master, &pty.Winsize{Cols: screentest.Cols, Rows: screentest.Rows}); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(proctest.Tool(t, "npm/node_modules/.bin/"+name), args...)
	cmd.Dir, cmd.Env = dir, append([]string{"TERM=xterm-256color", "COLORTERM=truecolor"}, lab.Env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = slave, slave, slave
	process, err := proc.Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	defer process.Stop()

	var mu sync.Mutex
	var output []byte
	var statuses string
	s := New(screentest.Cols, screentest.Rows)
	go func() {
		buffer := make([]byte, 4096)
		for n, err := master.Read(buffer); err == nil; n, err = master.Read(buffer) {
			mu.Lock()
			effects := s.Feed(buffer[:n], false)
			output, statuses = append(output, buffer[:n]...), statuses+strings.Join(effects.Statuses, " ")
			_, _ = master.Write(effects.Replies)
			mu.Unlock()
		}
	}()
	await := func(text string) {
		proctest.Await(t, name+" to show "+text, func() bool {
			mu.Lock()
			defer mu.Unlock()
			return strings.Contains(statuses+s.Text(0), text)
		})
	}
	await("state=idle")
	for turn := 1; turn <= 3; turn++ {
		answer := fmt.Sprintf("# Plan 計画\n\nSome **bold**, *slanted* and `coded` text 🚀, and [a link](https://example.com).\n\n"+
			"```go\n%s```\n\n| Step | State |\n|---|---|\n| one | done |\n\nEnd of answer %d", strings.Repeat("func sum(a, b int) int { return a + b } // adds\n", 6), turn)
		answer = strings.ReplaceAll(agenttest.Say(answer), "End", `\u0045nd`) // so that the prompt does not pass for the answer
		for _, key := range "Explain the retry logic " {
			fmt.Fprintf(master, "%c", key)
		}
		fmt.Fprintf(master, "\x1b[200~%s%s\x1b[201~\r", agenttest.Hold(fmt.Sprint("turn", turn)), answer)
		lab.AwaitHold(t, fmt.Sprint("turn", turn))
		await("esc to interrupt")
		lab.Release(fmt.Sprint("turn", turn))
		await(fmt.Sprint("End of answer ", turn))
	}
	mu.Lock()
	defer mu.Unlock()
	return bytes.Clone(output)
}
