package screen

import (
	"strconv"
	"unicode/utf8"
)

// This file writes to the relay. Following the output and painting from scratch both go through it.

const (
	enterAlternate = "\x1b[?1049h"
	leaveAlternate = "\x1b[?1049l"
)

func (s *Screen) emit(text string) {
	if s.relaying {
		s.effects.Relay = append(s.effects.Relay, text...)
	}
}

func (s *Screen) emitRune(char rune) {
	if s.relaying {
		s.effects.Relay = utf8.AppendRune(s.effects.Relay, char)
	}
}

func (s *Screen) emitSequence(q *sequence) {
	if s.relaying {
		s.effects.Relay = q.appendTo(s.effects.Relay)
	}
}

// emitControl writes a control sequence that has one or more parameters.
func (s *Screen) emitControl(prefix, final string, first int, rest ...int) {
	if s.relaying {
		s.emit("\x1b[")
		s.emit(prefix)
		s.effects.Relay = appendParam(strconv.AppendInt(s.effects.Relay, int64(first), 10), rest...)
		s.emit(final)
	}
}

func (s *Screen) emitCommand(code int, args string) {
	if s.relaying {
		s.emit("\x1b]" + strconv.Itoa(code) + ";" + args + "\x1b\\")
	}
}

func (s *Screen) emitLink(link string) {
	if link == "" {
		link = ";"
	}
	s.emitCommand(8, link)
}

func (s *Screen) emitStyle(t style) {
	if s.relaying {
		s.effects.Relay = append(t.appendParams(append(s.effects.Relay, esc, '[')), 'm')
	}
}

func (s *Screen) emitPen() {
	s.emitStyle(s.pen.style)
	s.emitLink(s.extras.at(s.pen.extra).link)
}

func (s *Screen) emitCursor() { s.emitControl("", "H", s.y+1, s.x+1) }

// emitMargins also moves the viewer's cursor.
func (s *Screen) emitMargins() {
	if s.top == 0 && s.bottom == s.height-1 {
		s.emit("\x1b[r")
	} else {
		s.emitControl("", "r", s.top+1, s.bottom+1)
	}
}

func (s *Screen) emitMode(prefix string, mode int, on bool) {
	if on {
		s.emitControl(prefix, "h", mode)
	} else {
		s.emitControl(prefix, "l", mode)
	}
}

func (s *Screen) emitFlag(i int) {
	switch on := s.has(1 << i); {
	case flagModes[i] != keypadMode:
		s.emitMode("?", flagModes[i], on)
	case on:
		s.emit("\x1b=")
	default:
		s.emit("\x1b>")
	}
}

// emitChoice sets one of a group of modes, or none. Terminals disagree on whether that resets the others.
func (s *Screen) emitChoice(group []int, chosen int) {
	s.emitControl("?", "l", group[0], group[1:]...)
	if chosen != 0 {
		s.emitMode("?", chosen, true)
	}
}

const popKeyboard = "\x1b[<99u"

// emitKeyboard gives the viewer only the top of the stack, so that one pop always empties its own.
func (s *Screen) emitKeyboard() {
	s.emit(popKeyboard)
	if flags := s.keyboardFlags(); flags != 0 {
		s.emitControl(">", "u", flags)
	}
}

// emitState sends all that a viewer keeps besides its cells and title, whatever it had before.
func (s *Screen) emitState() {
	s.emitKeyboard()
	s.emitMargins()
	s.emitCursor()
	if s.x == s.cols {
		s.emitPendingWrap()
	}
	s.emitModes()
	s.emitPen()
}

// emitPendingWrap prints the row's last character again: nothing else leaves the cursor beyond it.
func (s *Screen) emitPendingWrap() {
	last := []cell{{}}
	if cells := s.rows[s.y].cells; len(cells) == s.cols {
		if last = cells[s.cols-1:]; last[0].char == wideTail {
			last = cells[s.cols-2:]
		}
	}
	s.emit("\x1b[4l\x1b[0m")
	s.emitLink("")
	s.emitControl("", "G", s.cols-len(last)+1)
	s.emitCells(last)
}

func (s *Screen) emitModes() {
	s.emitMode("", 4, s.insert)
	s.emitChoice(mouseModes[:], s.mouse)
	s.emitChoice(mouseEncodings[:], s.mouseEncoding)
	s.emitControl("", " q", s.cursorShape)
	s.emitControl(">", "m", 4, s.otherKeys)
	for i := range flagModes {
		s.emitFlag(i)
	}
}

// emitCells prints cells, starting and ending with the default pen.
func (s *Screen) emitCells(cells []cell) {
	var pen style
	var link string
	for s.relaying && len(cells) > 0 {
		c, n := cells[0], 1
		if c.style != pen {
			pen = c.style
			s.emitStyle(pen)
		}
		if next := s.extras.at(c.extra).link; next != link {
			link = next
			s.emitLink(link)
		}
		if c.extra == 0 && isASCII(c.char) {
			s.effects.Relay, n = appendASCII(s.effects.Relay, cells)
		} else {
			s.effects.Relay = s.appendText(s.effects.Relay, c)
		}
		cells = cells[n:]
	}
	if pen != 0 {
		s.emitStyle(0)
	}
	if link != "" {
		s.emitLink("")
	}
}
