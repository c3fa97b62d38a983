package entry

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

const (
	mask        = "•••"
	secretWords = `(?:keys?|tokens?|secret|pass(?:word|wd|phrase)|pwd|auth(?:orization)?|credentials?|cookie|[-_]pat|[-_]pass)`
)

var (
	secretName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)` + secretWords + `$`) })

	// Each alternative captures the secret itself.
	embeddedSecret = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(strings.Join([]string{
			`://[^/:@\s]*:([^/\s]+)@`, // a password in a URL
			`(?i:` + secretWords + `["']?\s*[=:]\s*["']?(?:(?:[\w-]*bearer|basic|token) )?)([^\s&"',;]+)`,
			`(?i:^(?:[\w-]*bearer|basic|token) )(\S+)`,
			`\b((?:sk|fc|xox[a-z]|glpat|ctx7sk)-[\w-]{16,}|(?:gh[pousr]|github_pat|sbp|ntn|lin_api|sntry[su]|sk_live|sk_test)_\w{16,})`,
		}, "|"))
	})
)

// IsSecretName reports whether a variable, header or flag is named like one that holds a key.
func IsSecretName(name string) bool { return secretName().MatchString(name) }

// A span is a range of bytes.
type span struct{ start, end int }

// secretSpans finds the secrets that are written out in one of an entry's strings.
func secretSpans(field Field, value string) []span {
	references := referenceSpans(value)
	whole := field.Part == InEnv || field.Part == InHeader || IsSecretName(field.Name)
	if field.Part == InArg && strings.HasPrefix(value, "--") {
		whole = false // the flag before it took no value
	}
	if whole && len(references) == 0 && value != "" {
		return []span{{0, len(value)}}
	}
	return slices.DeleteFunc(embeddedSpans(value), func(s span) bool {
		return slices.ContainsFunc(references, func(r span) bool { return s.start < r.end && r.start < s.end })
	})
}

func embeddedSpans(value string) []span { return captures(embeddedSecret(), value) }

// captures gives, for each match, the span of the group that took part in it.
func captures(pattern *regexp.Regexp, value string) []span {
	var spans []span
	for _, match := range pattern.FindAllStringSubmatchIndex(value, -1) {
		for group := range slices.Chunk(match[2:], 2) {
			if group[0] >= 0 {
				spans = append(spans, span{group[0], group[1]})
			}
		}
	}
	return spans
}

func replaceSpans(value string, spans []span, f func(string) string) string {
	var out strings.Builder
	done := 0
	for _, s := range spans {
		out.WriteString(value[done:s.start] + f(value[s.start:s.end]))
		done = s.end
	}
	return out.String() + value[done:]
}

// Seal takes the secrets out of an entry: its env values and headers, and the keys and passwords
// in its arguments and URL. It returns the entry with references in their place, and their values.
func (e Entry) Seal() (Entry, map[string]string) {
	values := map[string]string{}
	ids := idSet(e.Keys())
	sealed := e.Map(func(field Field, value string) string {
		return replaceSpans(value, secretSpans(field, value), func(secret string) string {
			id := ids.add(cmp.Or(strings.TrimLeft(field.Name, "-"), "argument"))
			values[id] = strings.ReplaceAll(secret, "$${", "${")
			return secretReference(id)
		})
	})
	return sealed, values
}

// An idSet hands out the ids of one entry's keys.
type idSet []string

func (s *idSet) add(wish string) string {
	wish = strings.NewReplacer("{", "", "}", "").Replace(wish)
	id := wish
	for n := 2; id == "" || slices.Contains(*s, id); n++ {
		id = fmt.Sprintf("%s-%d", wish, n)
	}
	*s = append(*s, id)
	return id
}

// Sensitive lists the texts of an expanded entry that are keys or passwords, and those that may be.
func (e Entry) Sensitive() (keys, suspected []string) {
	e.Map(func(field Field, value string) string {
		for _, s := range secretSpans(field, value) {
			if text := value[s.start:s.end]; IsSecretName(field.Name) {
				keys = append(keys, text)
			} else {
				suspected = append(suspected, text)
			}
		}
		for _, s := range embeddedSpans(value) {
			decoded, _ := url.PathUnescape(value[s.start:s.end])
			keys = append(keys, value[s.start:s.end], decoded)
		}
		return value
	})
	return keys, suspected
}

// Summary is the entry's command line or URL, with its secrets masked.
func (e Entry) Summary() string {
	sealed, _ := e.Seal()
	return sealed.Rewrite(func(_ Field, ref Reference) string {
		if ref.IsKey() {
			return mask
		}
		return ref.Text
	}).target()
}

// Review spells out everything that the entry would run or send, for a user to decide on.
// Only plain tokens are masked: anything that could be code or a path stays visible.
func (e Entry) Review() string {
	var lines []string
	shown := e.Map(func(field Field, value string) string {
		spans := embeddedSpans(value)
		if len(spans) == 0 && value != "" && IsSecretName(field.Name) {
			spans = []span{{0, len(value)}}
		}
		if field.Part == InCommand || field.Part == InArg {
			spans = nil
		}
		value = replaceSpans(value, spans, func(secret string) string {
			if strings.ContainsFunc(secret, func(r rune) bool { return !isAlphanumeric(r) && !strings.ContainsRune("-_.=+", r) }) {
				return secret
			}
			return mask
		})
		if label := map[Part]string{InEnv: "env ", InHeader: "header ", InOAuth: "oauth "}[field.Part]; label != "" || field.Part == InCwd {
			lines = append(lines, label+quote(field.Name)+": "+quote(value))
		}
		return value
	})
	return strings.Join(append([]string{shown.target()}, lines...), "\n")
}

func (e Entry) target() string {
	words := []string{quote(cmp.Or(e.URL, e.Command))}
	for _, arg := range e.Args {
		words = append(words, quote(arg))
	}
	return strings.Join(words, " ")
}

// quote makes a word's bounds and its invisible characters visible.
func quote(word string) string {
	if word == "" || strings.ContainsFunc(word, func(r rune) bool { return r == ' ' || r == '"' || !unicode.IsPrint(r) }) {
		return strconv.Quote(word)
	}
	return word
}

func isAlphanumeric(r rune) bool {
	return r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r))
}
