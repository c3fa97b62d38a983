package entry

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// MaxName bounds a server's name, which must leave room for a tool's in 50 characters.
const MaxName = 32

// A Draft is an entry on its way to being installed.
type Draft struct {
	Name   string   `json:"name"`
	Entry  Entry    `json:"entry"`
	Inputs []Input  `json:"inputs,omitempty"` // what its ${input:ID} references ask for
	Notes  []string `json:"notes,omitempty"`  // what Mullion changed or left out, for the user to read
}

// An Input is a value that only the user knows.
type Input struct {
	ID       string `json:"id"`
	Label    string `json:"label"`
	Secret   bool   `json:"secret,omitzero"`   // masked as it is typed, and kept in the secrets file
	Optional bool   `json:"optional,omitzero"` // when left empty, what refers to it is left out
	Default  string `json:"default,omitzero"`
	Link     string `json:"link,omitzero"`     // where to get it
	Variable bool   `json:"variable,omitzero"` // the ID names a variable that the login shell lacks
}

// CleanName turns any text into a server's name: letters and digits, with single _ or - between them.
func CleanName(text string) string {
	var name []byte
	var gap byte
	for _, r := range text {
		switch {
		case isAlphanumeric(r):
			if gap != 0 && len(name) > 0 {
				name = append(name, gap)
			}
			name, gap = append(name, byte(r)), 0
		case gap == 0 && r == '_':
			gap = '_'
		case gap == 0:
			gap = '-'
		}
	}
	return cmp.Or(strings.TrimRight(string(name[:min(len(name), MaxName)]), "-_"), "server")
}

// Renamed tells the user why a name changed.
func Renamed(from, to string) string {
	return fmt.Sprintf("%q is called %q: a name takes up to %d letters, digits and single _ or -", from, to, MaxName)
}

// Each alternative captures the text that a README wants replaced.
var placeholderPattern = sync.OnceValue(func() *regexp.Regexp {
	const words = `(?:[a-z0-9]+[-_])*your[-_ ][\w -]*\w|[\w-]+[-_]here|(?:replace|change)[-_]?me|[\w-]*(?:x{5,}|[-_]x{3,}|\*{3,}|\.{3}|…)`
	return regexp.MustCompile(`(?i)(?:^|[^a-z0-9])(<[a-z](?:[\w .:/'-]*[\w.])?>|\{\{ *[a-z][\w .-]*\}\}|\[your[\w -]*\])` +
		`|(?:^|=|bearer |token )(` + words + `)(?:$|&)` +
		`|(?:^|=)((?:/absolute|/full)?/path/to/.*|/(?:users|home)/(?:username|yourname|your[-_]\w+)/.*)`)
})

// Prepare gives the draft a valid name and an input for everything that the user must supply:
// placeholders such as <YOUR_KEY>, and variables for which isSet is false.
func (d Draft) Prepare(isSet func(variable string) bool) Draft {
	if name := CleanName(d.Name); name != d.Name {
		d.Notes = append(slices.Clip(d.Notes), Renamed(d.Name, name))
		d.Name = name
	}
	known := slices.Clone(d.Inputs)
	d.Entry = d.Entry.Rewrite(func(_ Field, ref Reference) string {
		if ref.Source != FromEnv || ref.HasDefault || isSet(ref.Name) {
			return ref.Text
		}
		known = append(known, Input{ID: ref.Name, Label: ref.Name, Secret: true, Variable: true})
		return inputReference(ref.Name)
	})
	ids := idSet(d.Entry.Keys())
	d.Entry = d.Entry.Map(func(field Field, value string) string {
		if field.Part == InArg && strings.ContainsAny(value, "\n;(|") {
			return value // a script, where < and > mean something else
		}
		spans := captures(placeholderPattern(), value)
		if value == "" && IsSecretName(field.Name) {
			spans = []span{{}}
		}
		return replaceSpans(value, spans, func(placeholder string) string {
			before, _, _ := strings.Cut(value, placeholder)
			input := inputFor(field, before, placeholder)
			input.ID = ids.add(input.ID)
			known = append(known, input)
			return inputReference(input.ID)
		})
	})

	d.Inputs = nil
	d.Entry.Rewrite(func(_ Field, ref Reference) string {
		named := func(input Input) bool { return input.ID == ref.Name }
		if ref.Source == FromInput && !slices.ContainsFunc(d.Inputs, named) {
			choices := append(slices.Clip(known), Input{ID: ref.Name, Label: ref.Name, Secret: true})
			d.Inputs = append(d.Inputs, choices[slices.IndexFunc(choices, named)])
		}
		return ref.Text
	})
	return d
}

// inputFor names a placeholder for what it is the value of, or else by its own words.
func inputFor(field Field, before, placeholder string) Input {
	if field.Part == InEnv || field.Part == InHeader || field.Part == InOAuth {
		input := Input{ID: field.Name, Label: field.Name, Secret: !strings.HasPrefix(placeholder, "/"), Optional: placeholder == ""}
		if strings.ContainsAny(before, ":/=") {
			input.Label += ": " + placeholder // one of several in a connection string
		}
		return input
	}
	name := ""
	if assigned, ok := strings.CutSuffix(before, "="); ok {
		name = assigned[strings.LastIndexAny(assigned, "?& ")+1:]
	} else if field.Part == InArg && before == "" {
		name = field.Name
	}
	words := strings.TrimSuffix(strings.ToLower(CleanName(placeholder)), "_here")
	input := Input{ID: words, Label: placeholder, Secret: IsSecretName(name) || IsSecretName(words)}
	if len(strings.TrimLeft(name, "-")) > 1 {
		input.ID, input.Label = CleanName(name), name
	}
	return input
}

// Fill puts the user's values into a prepared draft. It returns the entry to save,
// which holds no secret, and the secrets that it refers to.
func (d Draft) Fill(given map[string]string) (Entry, map[string]string, error) {
	e := d.Entry
	inputs, values := map[string]Input{}, map[string]string{}
	var missing []string
	for _, input := range d.Inputs {
		// A pasted key often brings a space or a newline along.
		value := cmp.Or(strings.TrimSpace(given[input.ID]), input.Default)
		inputs[input.ID], values[input.ID] = input, value
		switch {
		case value != "":
		case input.Optional:
			e = e.without(inputReference(input.ID))
		default:
			missing = append(missing, input.Label)
		}
	}
	if len(missing) > 0 {
		return e, nil, fmt.Errorf("%s needs a value for %s", d.Name, strings.Join(missing, ", "))
	}
	secrets := map[string]string{}
	e = e.Rewrite(func(_ Field, ref Reference) string {
		switch {
		case ref.Source != FromInput:
			return ref.Text
		case inputs[ref.Name].Secret:
			secrets[ref.Name] = values[ref.Name]
			return secretReference(ref.Name)
		case given[ref.Name] == "":
			return values[ref.Name] // a default may be a reference
		default:
			return Literal(values[ref.Name])
		}
	})
	e, found := e.Seal()
	maps.Copy(secrets, found)
	return e, secrets, nil
}

// without leaves out the variables, headers and arguments that hold a reference.
func (e Entry) without(reference string) Entry {
	holds := func(value string) bool { return strings.Contains(value, reference) }
	e.Env, e.Headers = maps.Clone(e.Env), maps.Clone(e.Headers)
	maps.DeleteFunc(e.Env, func(_, value string) bool { return holds(value) })
	maps.DeleteFunc(e.Headers, func(_, value string) bool { return holds(value) })
	e.Args = slices.DeleteFunc(slices.Clone(e.Args), holds)
	return e
}
