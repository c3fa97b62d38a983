// Package screentest has terminal output for tests and benchmarks, all of it made for a screen of Cols by Rows.
// Lines end in CRLF, so a pseudo-terminal that plays it must not translate them.
package screentest

import (
	"bytes"
	_ "embed" // for the recordings
	"fmt"
	"math/rand/v2"
	"strings"
)

// The size that all output is made for.
const (
	Cols = 120
	Rows = 40
)

// Sessions of the real CLIs with a mock model. `go test ./panes/screen -run Recorded -record` makes them anew.
var (
	//go:embed recorded/claude.vt
	Claude []byte
	//go:embed recorded/codex.vt
	Codex []byte
)

// A Workload is a kind of output.
type Workload struct {
	Name  string
	Agent bool // an agent writes it
	next  func(out *bytes.Buffer, r *rand.Rand, n int)
}

// Workloads lists the kinds. The first two scroll by a line at each step.
func Workloads() []Workload {
	return []Workload{{"plain", false, logLine}, {"coloured", false, colouredLine}, {"TUI redraws", false, frame}, {"recorded agents", true, sessions}}
}

// Output returns at least size bytes, the same each time.
func (w Workload) Output(size int) []byte {
	var out bytes.Buffer
	r := rand.New(rand.NewPCG(1, 2))
	for n := 0; out.Len() < size; n++ {
		w.next(&out, r, n)
	}
	return out.Bytes()
}

var (
	words = [...]string{
		"request", "handler", "compiled", "package", "internal/server", "module", "cache", "resolved", "timeout", "retry",
		"worker", "queue", "passed", "skipped", "building", "linking", "token", "session", "buffer", "stream",
	}
	wideWords = [...]string{"日本語", "终端", "한국어", "テスト", "完成", "🚀", "🎉"}
)

func prose(r *rand.Rand, width int) string {
	var text strings.Builder
	for text.Len() < width {
		text.WriteString(words[r.IntN(len(words))] + " ")
	}
	return text.String()[:width]
}

func logLine(out *bytes.Buffer, r *rand.Rand, n int) {
	fmt.Fprintf(out, "12:%02d:%02d.%03d INFO [%07d] %s\r\n", n/60000%60, n/1000%60, n%1000, n, prose(r, 20+r.IntN(70)))
}

// colouredLine gives every word a colour of its own, and makes one in four wide.
func colouredLine(out *bytes.Buffer, r *rand.Rand, n int) {
	fmt.Fprintf(out, "\x1b[2m%07d\x1b[22m ", n)
	for room := 42 + r.IntN(50); room > 0; {
		switch r.IntN(4) {
		case 0:
			fmt.Fprintf(out, "\x1b[1;%dm", 31+r.IntN(7))
		case 1:
			fmt.Fprintf(out, "\x1b[38;5;%dm", r.IntN(256))
		case 2:
			fmt.Fprintf(out, "\x1b[38;2;%d;%d;%dm", r.IntN(256), r.IntN(256), r.IntN(256))
		default:
			fmt.Fprintf(out, "\x1b[4;48;5;%dm", r.IntN(256))
		}
		word := words[r.IntN(len(words))]
		columns := len(word)
		if r.IntN(4) == 0 {
			word = wideWords[r.IntN(len(wideWords))]
			columns = 2 * len([]rune(word))
		}
		out.WriteString(word + "\x1b[0m ")
		room -= columns + 1
	}
	out.WriteString("\r\n")
}

// frame erases and redraws twelve lines, as an inline TUI does, and leaves a line behind in every tenth.
func frame(out *bytes.Buffer, r *rand.Rand, n int) {
	out.WriteString("\x1b[?2026h\x1b[?25l")
	if n > 0 {
		out.WriteString(strings.Repeat("\x1b[2K\x1b[1A", 12) + "\x1b[2K\x1b[G")
	}
	if n%10 == 0 {
		fmt.Fprintf(out, "\x1b[32m●\x1b[39m %s\r\n", prose(r, 40+r.IntN(60)))
	}
	for range 7 {
		fmt.Fprintf(out, "  \x1b[2m%s\x1b[22m\r\n", prose(r, 30+r.IntN(70)))
	}
	fmt.Fprintf(out, "\x1b[38;2;215;119;87m%c Working…\x1b[39m (%ds)\r\n", []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")[n%10], n/10)
	fmt.Fprintf(out, "\x1b[90m╭%s╮\r\n│\x1b[39m > %-113s\x1b[90m│\r\n╰%[1]s╯\x1b[39m\r\n", strings.Repeat("─", Cols-4), prose(r, 30))
	out.WriteString("  ? for shortcuts\r\n\x1b[?25h\x1b[?2026l")
}

func sessions(out *bytes.Buffer, _ *rand.Rand, n int) {
	out.Write([][]byte{Claude, Codex}[n%2])
	out.WriteString("\x1b[?1049l")
}
