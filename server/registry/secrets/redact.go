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

const (
	// minLength keeps a password such as "a" from blanking out every log.
	minLength = 4
	// minKeyLength keeps a password such as "postgres" from garbling the user's code.
	minKeyLength = 12
)

// Conceal has keys and passwords redacted that the store does not hold, such as one typed into mcp.json.
func (s *Store) Conceal(keys ...string) {
	s.all.add(minLength, keys...)
	s.keys.add(minKeyLength, keys...)
}

// Suspect is Conceal for values that may as well be mere settings, and so are left to [Store.Redact].
func (s *Store) Suspect(values ...string) {
	for _, value := range values {
		if len(value) >= 8 && !strings.HasPrefix(value, "/") { // hiding "true" or a path would only garble a log
			s.all.add(minLength, value)
		}
	}
}

// Redact replaces whatever may be a secret, written plainly or escaped for JSON or a URL. It is for logs.
func (s *Store) Redact(text string) string { return s.all.redact(text) }

// RedactKeys replaces only what is certainly a key. It is for the user's own text, on its way to an agent.
func (s *Store) RedactKeys(text string) string { return s.keys.redact(text) }

// A redactor remembers every secret that it has met. One that has been replaced may still be valid.
type redactor struct {
	mu       sync.Mutex
	forms    map[string]bool
	replacer *strings.Replacer // nil when out of date
}

func (r *redactor) add(shortest int, texts ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, text := range texts {
		if len(text) < shortest || r.forms[text] {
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

func (r *redactor) redact(text string) string {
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
