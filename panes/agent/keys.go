package agent

import (
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

const (
	enterKey  = "\r"
	escapeKey = "\x1b"
	ctrlCKey  = "\x03"
)

// splitKeys returns the keys in a piece of the user's input, without what was pasted.
func splitKeys(input []byte) []string {
	var keys []string
	for text := string(input); text != ""; {
		key, _, size, _ := ansi.DecodeSequence(text, ansi.NormalState, nil)
		text = text[max(size, 1):]
		if key == ansi.BracketedPasteStart {
			_, text, _ = strings.Cut(text, ansi.BracketedPasteEnd)
			continue
		}
		keys = append(keys, legacyKey(key))
	}
	return keys
}

// legacyKey undoes the kitty keyboard protocol, CSI code ; modifiers : event u, for the keys that matter here.
func legacyKey(key string) string {
	parameters, isCSI := strings.CutPrefix(key, "\x1b[")
	parameters, isKitty := strings.CutSuffix(parameters, "u")
	if !isCSI || !isKitty {
		return key
	}
	codes, rest, _ := strings.Cut(parameters, ";")
	rest, _, _ = strings.Cut(rest, ";")
	codes, _, _ = strings.Cut(codes, ":")
	modifiers, event, _ := strings.Cut(rest, ":")
	code, _ := strconv.Atoi(codes)
	held, _ := strconv.Atoi(modifiers)
	const released, ctrl, locks = "3", 4, 64 | 128
	switch held = max(held-1, 0) &^ locks; {
	case event == released:
	case held == 0:
		return string(rune(code))
	case held == ctrl && code == 'c':
		return ctrlCKey
	}
	return key
}
