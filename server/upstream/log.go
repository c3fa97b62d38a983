package upstream

import (
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"mullion/server/upstream/ring"
)

const (
	logLines  = 1000
	lastLines = 12 // of a server's output, quoted in an error
	// maxExcerpt is how many bytes of a log line or a payload are kept.
	maxExcerpt = 4 << 10
	// ExcerptSource is how much of a text [Excerpt] looks at.
	ExcerptSource = 2 * maxExcerpt
)

// A LogLine is a line that a server printed, or a note of Mullion's about it.
type LogLine struct {
	Time time.Time `json:"time"`
	Text string    `json:"text"`
}

type serverLog struct {
	secrets Secrets
	lines   *ring.Ring[LogLine]
}

func newServerLog(secrets Secrets) *serverLog {
	return &serverLog{secrets, ring.New[LogLine](logLines)}
}

func (l *serverLog) printf(format string, args ...any) {
	l.output(fmt.Appendf([]byte("[mullion] "), format, args...))
}

// output logs a line, and returns it as logged: without secrets, and with
// nothing that a terminal would act on.
func (l *serverLog) output(line []byte) string {
	plain := strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\t' {
			return ' '
		}
		return r
	}, ansi.Strip(string(line[:min(len(line), ExcerptSource)])))
	text := redact(l.secrets, plain, len(line) >= ExcerptSource)
	if strings.TrimSpace(text) == "" {
		return ""
	}
	l.lines.Add(LogLine{time.Now(), text})
	return text
}

// Excerpt returns data without secrets, or its start if it is long.
func Excerpt(secrets Secrets, data []byte) string {
	return redact(secrets, string(data[:min(len(data), ExcerptSource)]), len(data) >= ExcerptSource)
}

func redact(secrets Secrets, text string, wasCut bool) string {
	text = secrets.Redact(text)
	if wasCut {
		// The cut may have split a secret, whose start would not be recognised.
		text = text[:max(len(text)-maxExcerpt, 0)] + "…"
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

// printed logs output that is not a message. The frames of a stack would push the error above them out of the last words.
func (c *conn) printed(line []byte) {
	if text := c.server.def.log.output(line); text != "" && !strings.HasPrefix(text, "    at ") {
		c.lastWords.Add(text)
	}
}

// explain adds the server's last output to an error.
func (c *conn) explain(err error) error {
	if lines := c.lastWords.All(); len(lines) > 0 {
		return fmt.Errorf("%w\n%s", err, strings.Join(lines, "\n"))
	}
	return err
}

// headline is an error without the output that explain added.
func headline(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}
