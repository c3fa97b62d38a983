package agent

import (
	"slices"
	"strings"
	"time"
)

// inputRules say how a CLI takes pasted text.
type inputRules struct {
	// Escapes rewrite what the CLI would expand instead of passing on, such as @file.
	Escapes []struct {
		Match pattern `json:"match"`
		With  string  `json:"with"`
	} `json:"escapes"`
	// Pasted is what the box shows in place of a long paste, without its whitespace.
	Pasted pattern `json:"pasted"`
	// Saved matches the prompt of a CLI that has put a long paste in a file. Its first group is the path.
	Saved pattern `json:"saved"`
	// EnterGap is how many milliseconds after a paste an Enter is still taken as part of it.
	EnterGap int `json:"enterGap"`
}

// Inert rewrites text so that the CLI passes it to its model and attaches no file that it names.
func (p *Profile) Inert(text string) string {
	for _, escape := range p.Input.Escapes {
		if escape.Match.given() {
			text = escape.Match.re.ReplaceAllString(text, escape.With)
		}
	}
	return text
}

// Shows reports whether a box holds the whole of a paste and nothing else, as far as can be seen:
// it shows the text, the end of the text including its last line, or the CLI's placeholder.
func (p *Profile) Shows(boxText, pasted string) bool {
	shown := squeeze(boxText)
	if start, end, found := p.Input.Pasted.find(shown); found && start == 0 && end == len(shown) {
		return true
	}
	pasted = strings.Join(strings.FieldsFunc(pasted, func(r rune) bool { return strings.ContainsRune(p.Screen.Specks, r) }), "")
	pasted = strings.TrimSpace(pasted)
	lastLine := squeeze(pasted[strings.LastIndexByte(pasted, '\n')+1:])
	return shown != "" && len(shown) >= len(lastLine) && strings.HasSuffix(squeeze(pasted), shown)
}

// restore returns a prompt as it was pasted, though the CLI may have saved it to a file.
func (r inputRules) restore(prompt string) string {
	if r.Saved.given() {
		if groups := r.Saved.re.FindStringSubmatch(prompt); len(groups) > 1 {
			return string(readTail(groups[1]))
		}
	}
	return prompt
}

// squeeze drops whitespace, which CLIs change and wrap as they like.
func squeeze(text string) string { return strings.Join(strings.Fields(text), "") }

// EnterGap returns how long to wait between a paste and the Enter that submits it.
func (p *Profile) EnterGap() time.Duration { return time.Duration(p.Input.EnterGap) * time.Millisecond }

// ConfirmsPrompts reports whether a hook tells of each prompt that the CLI accepts.
func (p *Profile) ConfirmsPrompts() bool {
	return slices.ContainsFunc(p.Hooks.Events, func(rule hookRule) bool { return rule.Means == PromptSubmitted })
}
