package screen

import (
	"fmt"
	"strconv"
	"strings"
)

// This file answers what programs ask of their terminal. Viewers never see a query, so there is one answer however many there are.

func (s *Screen) reply(format string, args ...any) {
	s.effects.Replies = fmt.Appendf(s.effects.Replies, format, args...)
}

func (s *Screen) answer(q *sequence) {
	switch n := q.arg(0, 0); (command{q.prefix, q.intermediate, q.final}) {
	case command{0, 0, 'c'}: // DA1: a VT220 with colour
		if n == 0 {
			s.reply("\x1b[?62;22c")
		}
	case command{'>', 0, 'c'}: // DA2, as xterm.js answers it
		if n == 0 {
			s.reply("\x1b[>0;276;0c")
		}
	case command{'>', 0, 'q'}: // XTVERSION
		s.reply("\x1bP>|Mullion\x1b\\")
	case command{'?', 0, 'u'}:
		s.reply("\x1b[?%du", s.keyboardFlags())
	case command{0, 0, 'n'}:
		switch n {
		case 5:
			s.reply("\x1b[0n")
		case 6:
			s.reportCursor("")
		}
	case command{'?', 0, 'n'}:
		switch n {
		case 6:
			s.reportCursor("?")
		case 996:
			s.reply("\x1b[?997;%dn", modeStatus(!s.Light, true)) // 1 is dark, 2 light
		}
	case command{0, '$', 'p'}: // DECRQM
		s.reply("\x1b[%d;%d$y", n, modeStatus(n == 4 && s.insert || n == 20 && s.newline, n == 4 || n == 20))
	case command{'?', '$', 'p'}:
		s.reply("\x1b[?%d;%d$y", n, modeStatus(s.privateMode(n)))
	}
}

func (s *Screen) reportCursor(prefix string) {
	s.reply("\x1b[%s%d;%dR", prefix, s.y-s.home()+1, min(s.x+1, s.cols))
}

func modeStatus(on, known bool) int {
	switch {
	case !known:
		return 0
	case on:
		return 1
	}
	return 2
}

// deviceControl answers DECRQSS. Other device control strings, such as images, are dropped.
func (s *Screen) deviceControl(payload string) {
	switch setting, asked := strings.CutPrefix(payload, "$q"); {
	case !asked:
	case setting == "m":
		s.reply("\x1bP1$r%sm\x1b\\", s.pen.style.appendParams(nil))
	case setting == "r":
		s.reply("\x1bP1$r%d;%dr\x1b\\", s.top+1, s.bottom+1)
	case setting == " q":
		s.reply("\x1bP1$r%d q\x1b\\", s.cursorShape)
	default:
		s.reply("\x1bP0$r\x1b\\")
	}
}

// reportDefaultColors answers OSC 10, 11 and 12 with the colours of VS Code's default themes.
// Each further "?" asks for the next of them.
func (s *Screen) reportDefaultColors(code int, args string) {
	text, paper := 0xCCCCCC, 0x1F1F1F
	if s.Light {
		text, paper = 0x3B3B3B, 0xFFFFFF
	}
	for arg := range strings.SplitSeq(args, ";") {
		if arg == "?" && code <= 12 {
			s.reportColor(strconv.Itoa(code), [...]int{text, paper, text}[code-10])
		}
		code++
	}
}

// reportPalette answers OSC 4, whose arguments are pairs of an index and "?".
func (s *Screen) reportPalette(args string) {
	for pairs := strings.SplitN(args, ";", 2*256); len(pairs) >= 2; pairs = pairs[2:] {
		if index, err := strconv.ParseUint(pairs[0], 10, 8); err == nil && pairs[1] == "?" {
			s.reportColor(fmt.Sprint("4;", index), paletteEntry(int(index)))
		}
	}
}

func (s *Screen) reportColor(name string, rgb int) {
	s.reply("\x1b]%s;rgb:%04x/%04x/%04x\x1b\\", name, rgb>>16*0x101, rgb>>8&0xFF*0x101, rgb&0xFF*0x101)
}

func paletteEntry(index int) int {
	switch {
	case index < 16:
		return [...]int{
			0x000000, 0xCD3131, 0x0DBC79, 0xE5E510, 0x2472C8, 0xBC3FBC, 0x11A8CD, 0xE5E5E5,
			0x666666, 0xF14C4C, 0x23D18B, 0xF5F543, 0x3B8EEA, 0xD670D6, 0x29B8DB, 0xE5E5E5,
		}[index]
	case index < 232:
		level, cube := [...]int{0, 95, 135, 175, 215, 255}, index-16
		return level[cube/36]<<16 | level[cube/6%6]<<8 | level[cube%6]
	}
	return (8 + 10*(index-232)) * 0x010101
}
