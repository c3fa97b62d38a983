package terminal

import (
	"bytes"
	"strconv"
	"strings"
	"unicode"
)

// suspendKey is Ctrl+Z.
const suspendKey = 0x1a

// An inputSorter tells the user's keys from what a viewer reports by itself: focus and the mouse.
type inputSorter struct {
	detachKey    byte
	dropSuspend  bool
	pasting      bool
	passed, keys []byte
}

// sort returns the input up to the detach key, the keys and pastes in that, and whether the detach key came.
// A terminal writes a report whole; one that is cut anyway counts as keys, which errs towards leaving the user alone.
func (s *inputSorter) sort(input []byte) (passed, keys []byte, detach bool) {
	s.passed, s.keys = s.passed[:0], s.keys[:0]
	for i := 0; i < len(input); {
		token := input[i : i+tokenLength(input[i:])]
		i += len(token)
		switch {
		case string(token) == "\x1b[200~":
			s.pasting = true
		case string(token) == "\x1b[201~":
			s.pasting = false
		case s.pasting:
		case s.detachKey != 0 && isControlKey(token, s.detachKey):
			return s.passed, s.keys, true
		case s.dropSuspend && isControlKey(token, suspendKey):
			continue
		}
		s.passed = append(s.passed, token...)
		if s.pasting || !isReport(token) {
			s.keys = append(s.keys, token...)
		}
	}
	return s.passed, s.keys, false
}

// tokenLength measures the control sequence at the start of input. Anything else goes a byte at a time.
func tokenLength(input []byte) int {
	const oldMouseReport = len("\x1b[Mbxy")
	if !bytes.HasPrefix(input, []byte("\x1b[")) {
		return 1
	}
	if len(input) >= oldMouseReport && input[2] == 'M' {
		return oldMouseReport
	}
	end := 2
	for end < len(input) && input[end] >= ' ' && input[end] < '@' {
		end++
	}
	return min(end+1, len(input))
}

func isReport(token []byte) bool {
	return len(token) > 2 && strings.IndexByte("IOM<", token[2]) >= 0
}

// isControlKey also knows a control character as the kitty protocol and modifyOtherKeys send it.
func isControlKey(token []byte, character byte) bool {
	if len(token) < 3 {
		return token[0] == character
	}
	var params []int
	for param := range strings.SplitSeq(string(token[2:len(token)-1]), ";") {
		param, _, _ = strings.Cut(param, ":")
		n, _ := strconv.Atoi(param)
		params = append(params, n)
	}
	const control, locks = 4, 64 | 128
	if len(params) < 2 || (params[1]-1)&^locks != control {
		return false
	}
	key, final := int(unicode.ToLower(rune(character|'@'))), token[len(token)-1]
	return final == 'u' && params[0] == key || final == '~' && len(params) == 3 && params[0] == 27 && params[2] == key
}
