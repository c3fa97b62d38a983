package entry

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A Source is where a reference gets its value.
type Source int

// The sources of references.
const (
	FromEnv     Source = iota // ${VAR}, ${env:VAR}, ${VAR:-default}
	FromSecret                // ${secret:ID}: a value in the secrets file
	FromInput                 // ${input:ID}: a value to ask the user for
	FromPlace                 // ${workspaceFolder}, ${workspaceFolderBasename}, ${userHome}
	FromCatalog               // ${catalog:FILE}: the path of a file that ships with the catalog
	escaped                   // $${…} stands for the text ${…}
)

// A Reference is a ${…} in one of an entry's strings.
type Reference struct {
	Source     Source
	Name       string
	Default    string
	HasDefault bool
	Text       string // as written
}

var referencePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$\$\{|\$\{(?:(secret|input|catalog):([^{}]+)|(?:env:)?([A-Za-z_]\w*)(:-[^{}]*)?)\}`)
})

func parseReference(text string) Reference {
	match := referencePattern().FindStringSubmatch(text)
	prefix, id, variable, fallback := match[1], match[2], match[3], match[4]
	switch {
	case text == "$${":
		return Reference{Source: escaped, Text: text}
	case prefix != "":
		source := map[string]Source{"secret": FromSecret, "input": FromInput, "catalog": FromCatalog}[prefix]
		return Reference{Source: source, Name: id, Text: text}
	case slices.Contains([]string{"workspaceFolder", "workspaceFolderBasename", "userHome"}, variable):
		return Reference{Source: FromPlace, Name: variable, Text: text}
	default:
		return Reference{FromEnv, variable, strings.TrimPrefix(fallback, ":-"), fallback != "", text}
	}
}

// Rewrite returns a copy of the entry with each reference replaced by what f returns,
// which may be a reference again.
func (e Entry) Rewrite(f func(Field, Reference) string) Entry { return e.replace(f, "$${") }

// Expand is Rewrite for the last time: the result is plain text.
func (e Entry) Expand(f func(Field, Reference) string) Entry { return e.replace(f, "${") }

func (e Entry) replace(f func(Field, Reference) string, escape string) Entry {
	return e.Map(func(field Field, value string) string {
		if !strings.Contains(value, "${") {
			return value
		}
		return referencePattern().ReplaceAllStringFunc(value, func(text string) string {
			ref := parseReference(text)
			switch {
			case ref.Source == escaped:
				return escape
			case field.Part == InArg && e.expandsItself(ref):
				return text
			default:
				return f(field, ref)
			}
		})
	})
}

// expandsItself reports whether a reference names one of the entry's own variables. Wrappers such
// as mcp-remote and sh expand those themselves, which keeps the value out of the process list.
func (e Entry) expandsItself(ref Reference) bool {
	value, own := e.Env[ref.Name]
	return ref.Source == FromEnv && own && value != ref.Text
}

// Keys lists the ids of the values that the entry takes from the secrets file.
func (e Entry) Keys() []string {
	var ids []string
	e.Rewrite(func(_ Field, ref Reference) string {
		if ref.IsKey() && !slices.Contains(ids, ref.Name) {
			ids = append(ids, ref.Name)
		}
		return ref.Text
	})
	return ids
}

// IsKey reports whether the value is one that the user gives to Mullion.
func (r Reference) IsKey() bool { return r.Source == FromSecret || r.Source == FromInput }

// Literal writes text so that nothing in it is taken for a reference.
func Literal(text string) string { return strings.ReplaceAll(text, "${", "$${") }

func secretReference(id string) string { return "${secret:" + id + "}" }
func inputReference(id string) string  { return "${input:" + id + "}" }

// referenceSpans gives the byte ranges of the references in value.
func referenceSpans(value string) []span {
	var spans []span
	for _, at := range referencePattern().FindAllStringIndex(value, -1) {
		if value[at[0]:at[1]] != "$${" {
			spans = append(spans, span{at[0], at[1]})
		}
	}
	return spans
}
