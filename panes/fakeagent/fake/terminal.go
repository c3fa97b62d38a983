package main

import (
	"bufio"
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"mullion/panes/fakeagent"
)

const (
	statusQuery, statusAnswer = "\x1b[5n", "\x1b[0n"
	escape, enter, clearLine  = "\x1b", "\r", "\x15"
	// A longer paste shows as a placeholder.
	longestShown = 200
)

func (a *agent) readKeys(keys *bufio.Reader) {
	for {
		if key := nextKey(keys); key == ansi.BracketedPasteStart {
			text := a.readPaste(keys)
			a.do(func() { a.paste(text) })
		} else {
			a.do(func() { a.press(key) })
		}
	}
}

func nextKey(keys *bufio.Reader) string {
	first, _, err := keys.ReadRune()
	check(err)
	key := string(first)
	if key != escape || keys.Buffered() == 0 || must(keys.Peek(1))[0] != '[' {
		return key
	}
	for len(key) < 3 || key[len(key)-1] < '@' {
		key += string(must(keys.ReadByte()))
	}
	return key
}

func (a *agent) readPaste(keys *bufio.Reader) string {
	a.mu.Lock()
	stalls := a.fires(fakeagent.StallOnPaste)
	a.mu.Unlock()
	if stalls {
		time.Sleep(time.Second)
	}
	var text string
	for !strings.HasSuffix(text, ansi.BracketedPasteEnd) {
		text += must(keys.ReadString('~'))
	}
	return strings.TrimSuffix(text, ansi.BracketedPasteEnd)
}

func (a *agent) paste(text string) {
	if a.dialog != "" {
		a.intrude(text)
		return
	}
	if a.fires(fakeagent.DropPaste) {
		return
	}
	a.record(fakeagent.Pasted, text)
	a.box += text
	if len(text) > longestShown {
		text = fmt.Sprintf("[Pasted %d bytes]", len(text))
	}
	a.shown += text
	if a.fires(fakeagent.AskOnPaste) {
		a.obey(fakeagent.Ask)
	}
}

func (a *agent) press(key string) {
	switch {
	case key == statusAnswer:
		a.answers++
	case a.dialog != "" && key == enter:
		a.intrude(key)
		a.answer(true)
	case key == escape:
		a.answer(false)
	case a.dialog != "", strings.HasPrefix(key, escape):
	case key == clearLine:
		a.record(fakeagent.Cleared, a.box)
		a.box, a.shown = "", ""
	case key == enter && a.fires(fakeagent.NewlineOnEnter) && !strings.HasSuffix(a.box, "\n\n"):
		a.box, a.shown = a.box+"\n", a.shown+"\n"
	case key == enter && a.box != "":
		a.submit()
	case key != enter:
		a.box, a.shown = a.box+key, a.shown+key
	}
}

func (a *agent) intrude(keys string) {
	if a.answers < a.queries {
		a.record(fakeagent.Raced, keys)
	} else {
		a.record(fakeagent.Intruded, keys)
	}
}

// draw writes a whole frame at once.
func (a *agent) draw() {
	cols, rows, err := term.GetSize(syscall.Stdout)
	check(err)
	a.transcript = a.transcript[max(0, len(a.transcript)-rows/3):]
	var said strings.Builder
	for _, line := range a.transcript {
		said.WriteString(ansi.Truncate(line, cols-1, "") + "\r\n")
	}
	frame := ansi.SetModeBracketedPaste + ansi.CursorHomePosition + ansi.EraseEntireScreen + said.String()
	rule := strings.Repeat("─", cols-1)
	switch {
	case a.dialog != "":
		frame += "\r\n" + a.dialog + "\r\n  Enter: yes   Esc: no"
	case a.shown == "":
		frame += rule + "\r\n> " + ansi.SaveCursor + "\x1b[2m" + a.ghost + "\x1b[m\r\n" + rule + ansi.RestoreCursor
	default:
		frame += rule + "\r\n> " + strings.ReplaceAll(ansi.Hardwrap(a.shown, cols-3, true), "\n", "\r\n  ") + ansi.SaveCursor + "\r\n" + rule + ansi.RestoreCursor
	}
	frame += "\x1b]7501;state=" + a.status + "\x1b\\"
	if a.newDialog {
		frame += statusQuery
		a.queries, a.newDialog = a.queries+1, false
	}
	must(os.Stdout.WriteString(ansi.SetModeSynchronizedOutput + frame + ansi.ResetModeSynchronizedOutput))
}
