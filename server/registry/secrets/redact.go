package secrets

import (
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// Redacted stands where a secret stood.
const Redacted = "[redacted]"

// minLength keeps a password such as "a" from blanking out every log.
const minLength = 4

// A redactor remembers every secret that it has met. One that has been replaced may still be valid.
type redactor struct {
	mu       sync.Mutex
	forms    map[string]bool
	replacer *strings.Replacer // nil when out of date
}

// Conceal makes Redact hide texts that the store does not hold, such as a key typed into mcp.json.
func (r *redactor) Conceal(texts ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, text := range texts {
		if len(text) < minLength || r.forms[text] {
			continue
		}
		if r.forms == nil {
			r.forms = map[string]bool{}
		}
		// A tool's result often holds JSON inside a JSON string.
		for _, form := range []string{text, inJSON(text), inJSON(inJSON(text)), url.QueryEscape(text)} {
			r.forms[form] = true
		}
		// A log is redacted a line at a time, and a private key has many.
		for line := range strings.Lines(text) {
			if line = strings.TrimSpace(line); len(line) >= 16 {
				r.forms[line] = true
			}
		}
		r.replacer = nil
	}
}

// Redact replaces each known secret in text, written plainly or escaped for JSON or a URL.
func (r *redactor) Redact(text string) string {
	r.mu.Lock()
	if r.replacer == nil && len(r.forms) > 0 {
		// Longest first, so that a secret which starts with another leaves no tail.
		forms := slices.SortedFunc(maps.Keys(r.forms), func(a, b string) int { return len(b) - len(a) })
		var pairs []string
		for _, form := range forms {
			pairs = append(pairs, form, Redacted)
		}
		r.replacer = strings.NewReplacer(pairs...)
	}
	replacer := r.replacer
	r.mu.Unlock()
	if replacer == nil {
		return text
	}
	return replacer.Replace(text)
}

func inJSON(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, text) // invalid UTF-8 is replaced, as it is in any JSON
	return string(quoted[1 : len(quoted)-1])
}
