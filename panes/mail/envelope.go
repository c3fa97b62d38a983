package mail

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
)

// MaxText is the size of the largest message, in bytes.
const MaxText = 100_000

const (
	opening = "[message from "
	closing = "[end of message "
)

// Check returns the reason why text cannot be sent, if there is one.
func Check(text string) error {
	if len(text) > MaxText {
		return fmt.Errorf("the message has %d bytes and the limit is 100 kB; write it to a file and send the path", len(text))
	}
	if strings.TrimSpace(plain(text)) == "" {
		return errors.New("the message is empty; give the text to send")
	}
	return nil
}

// envelope returns the text to paste for m. Its fixed first and last lines keep the body from
// the two places where a CLI looks for a command, a completion or a line continuation.
func envelope(m *Message) string {
	var text strings.Builder
	text.WriteString(header(m) + "\n")
	for line := range strings.Lines(strings.TrimRight(plain(m.Text), "\n") + "\n") {
		if forged(line) {
			text.WriteString("> ")
		}
		text.WriteString(line)
	}
	text.WriteString(footer(m))
	return text.String()
}

func header(m *Message) string {
	sender := strings.NewReplacer("[", "(", "]", ")", "\n", " ").Replace(plain(m.From.String()))
	return opening + sender + "]"
}

func footer(m *Message) string { return closing + m.ID + "]" }

// plain returns text with LF line ends and no other control character but the tab. Control
// characters become their Unicode pictures, so the reader still sees that they were there.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n', r == '\t':
			return r
		case r == '\r', r == '\u0085', r == '\u2028', r == '\u2029':
			return '\n'
		case r < ' ':
			return '␀' + r
		case r == '\x7f':
			return '␡'
		case unicode.IsControl(r):
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n"))
}

// forged reports whether a reader could take line for the first or last line of an envelope.
func forged(line string) bool {
	line = visible(line)
	return strings.HasPrefix(line, visible(opening)) || strings.HasPrefix(line, visible(closing))
}

// visible reduces text to what a reader notices: no spacing, no invisible characters, no case.
func visible(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.In(r, unicode.Cf, unicode.Mn, unicode.Other_Default_Ignorable_Code_Point) {
			return -1
		}
		return unicode.ToLower(r)
	}, text)
}

// excerpt returns at most limit characters of text, marking a cut.
func excerpt(text string, limit int) string {
	for i := range text {
		if limit--; limit < 0 {
			return text[:i] + "…"
		}
	}
	return text
}
