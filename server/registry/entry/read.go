package entry

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/tailscale/hujson"

	"mullion/server/config"
)

// A Diagnostic is something in a text that Mullion could not use. It never quotes a value.
type Diagnostic struct {
	File    string `json:"file"`
	Line    int    `json:"line,omitzero"` // 0 when the message says where
	Message string `json:"message"`
}

func (d Diagnostic) String() string {
	if d.Line == 0 {
		return d.Message
	}
	return fmt.Sprintf("%s: line %d: %s", d.File, d.Line, d.Message)
}

// A Reader reads entries from one parsed text, in Mullion's spelling or that of another tool.
type Reader struct {
	File        string
	Text        []byte
	Converted   bool // Text was made from the file, so its lines are not the file's
	Diagnostics []Diagnostic

	// Values are read in order, so counting lines can go on from where it stopped.
	counted, newlines int
}

// At places a message on the line of a value.
func (r *Reader) At(value hujson.Value, message string) Diagnostic {
	if r.Converted {
		return Diagnostic{File: r.File, Message: r.File + ": " + message}
	}
	offset := min(value.StartOffset, len(r.Text))
	if offset < r.counted {
		r.counted, r.newlines = 0, 0
	}
	r.newlines += config.Line(r.Text[r.counted:], offset-r.counted) - 1
	r.counted = offset
	return Diagnostic{r.File, r.newlines + 1, message}
}

// Note records a diagnostic.
func (r *Reader) Note(value hujson.Value, message string) {
	r.Diagnostics = append(r.Diagnostics, r.At(value, message))
}

// Unknown records a key that means nothing to Mullion.
func (r *Reader) Unknown(member hujson.ObjectMember) {
	key := Key(member)
	value, isText := text(member.Value)
	key = replaceSpans(key, embeddedSpans(key), func(string) string { return mask })
	switch {
	case isText && (IsSecretName(key) || len(embeddedSpans(value)) > 0):
		r.Note(member.Name, fmt.Sprintf(`%q looks like a misplaced token and is not used; it belongs in a server's "env" or "headers"`, key))
	case key == "disabled" || key == "enabled":
		r.Note(member.Name, fmt.Sprintf("%q is not used; a server is off until you switch it on in Mullion", key))
	case key == "servers" || strings.EqualFold(strings.ReplaceAll(key, "_", ""), "mcpServers"):
		r.Note(member.Name, fmt.Sprintf(`unknown key %q is not used; servers go under "mcpServers"`, key))
	default:
		r.Note(member.Name, fmt.Sprintf("unknown key %q is not used", key))
	}
}

// Key is a member's name.
func Key(member hujson.ObjectMember) string { return member.Name.Value.(hujson.Literal).String() }

// Members are those of an object, and none for any other value.
func Members(value hujson.Value) []hujson.ObjectMember {
	if object, ok := value.Value.(*hujson.Object); ok {
		return object.Members
	}
	return nil
}

// Entry reads the entry of the server with the given name. Its error names the line.
func (r *Reader) Entry(name string, value hujson.Value) (Entry, error) {
	var e Entry
	fail := func(at hujson.Value, err error) (Entry, error) {
		return Entry{}, errors.New(r.At(at, fmt.Sprintf("%s: %v", name, err)).String())
	}
	seen := map[string]bool{}
	for _, member := range Members(value) {
		key := Key(member)
		if seen[key] {
			return fail(member.Name, fmt.Errorf("%q is given twice", key))
		}
		seen[key] = true
		if member.Value.Value.Kind() == 'n' {
			continue
		}
		if err := r.field(&e, member); err != nil {
			return fail(member.Value, fmt.Errorf("%q %w", key, err))
		}
	}
	e = e.Split()
	if err := e.Check(); err != nil {
		return fail(value, err)
	}
	return e, nil
}

func (r *Reader) field(e *Entry, member hujson.ObjectMember) (err error) {
	value := member.Value
	switch Key(member) {
	case "command":
		if words, listErr := texts(value); listErr == nil && len(words) > 0 {
			e.Command, e.Args = words[0], append(words[1:], e.Args...)
			return nil
		}
		return setText(&e.Command, value)
	case "args":
		var args []string
		args, err = texts(value)
		e.Args = append(e.Args, args...)
	case "env", "environment":
		e.Env, err = table(value)
	case "headers", "http_headers":
		e.Headers, err = table(value)
	case "cwd":
		return setText(&e.Cwd, value)
	case "url", "serverUrl":
		return setText(&e.URL, value)
	case "httpUrl":
		e.Type = HTTP
		return setText(&e.URL, value)
	case "type", "transport", "transportType":
		err = setText(&e.Type, value)
		e.Type = TransportNamed(string(e.Type))
	case "share":
		return setText(&e.Share, value)
	case "oauth":
		return r.oauth(&e.OAuth, value)
	default:
		r.Unknown(member)
	}
	return err
}

// TransportNamed understands the names that other tools give to transports.
func TransportNamed(name string) Transport {
	switch name = strings.ToLower(name); {
	case name == "local":
		return Stdio
	case strings.HasPrefix(name, "streamable"):
		return HTTP
	default:
		return Transport(name)
	}
}

func (r *Reader) oauth(settings *OAuth, value hujson.Value) error {
	for _, member := range Members(value) {
		var err error
		switch Key(member) {
		case "clientId", "client_id":
			err = setText(&settings.ClientID, member.Value)
		case "clientSecret", "client_secret":
			err = setText(&settings.ClientSecret, member.Value)
		case "clientMetadataUrl":
			err = setText(&settings.ClientMetadataURL, member.Value)
		case "scopes", "scope":
			if spaced, ok := text(member.Value); ok {
				settings.Scopes = strings.Fields(spaced)
			} else {
				settings.Scopes, err = texts(member.Value)
			}
		case "callbackPort":
			port, _ := text(member.Value)
			if _, scanErr := fmt.Sscan(port, &settings.CallbackPort); scanErr != nil {
				err = errors.New("must be a number")
			}
		default:
			r.Unknown(member)
		}
		if err != nil {
			return fmt.Errorf("has a %q that %w", Key(member), err)
		}
	}
	return nil
}

// text reads a string. People write ports and flags without quotes, so those count too.
func text(value hujson.Value) (string, bool) {
	literal, ok := value.Value.(hujson.Literal)
	if !ok || literal.Kind() == 'n' {
		return "", false
	}
	return literal.String(), true
}

func setText[T ~string](into *T, value hujson.Value) error {
	s, ok := text(value)
	if !ok {
		return errors.New("must be a string")
	}
	*into = T(strings.TrimSpace(s))
	return nil
}

func texts(value hujson.Value) ([]string, error) {
	array, ok := value.Value.(*hujson.Array)
	var list []string
	for i := 0; ok && i < len(array.Elements); i++ {
		var s string
		s, ok = text(array.Elements[i])
		list = append(list, s)
	}
	if !ok {
		return nil, errors.New("must be a list of strings")
	}
	return list, nil
}

// bareVariable is Gemini's $VAR, as a whole value or after a word such as Bearer.
var bareVariable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\w+ )?\$([A-Z_][A-Z0-9_]*)$`) })

func table(value hujson.Value) (map[string]string, error) {
	if value.Value.Kind() != '{' {
		return nil, errors.New("must be an object of strings")
	}
	values := map[string]string{}
	for _, member := range Members(value) {
		if _, twice := values[Key(member)]; twice {
			return nil, fmt.Errorf("gives %q twice", Key(member))
		}
		s, ok := text(member.Value)
		if !ok {
			return nil, fmt.Errorf("has a %q that must be a string", Key(member))
		}
		values[Key(member)] = bareVariable().ReplaceAllString(s, "$1$${$2}")
	}
	return values, nil
}

// Parse is config.Parse for a text that may hold keys: the parser's errors quote what they stumble on.
func Parse(name string, text []byte) (hujson.Value, error) {
	value, err := config.Parse(name, text)
	if err != nil {
		for _, cause := range []string{"invalid literal", "invalid character '“'", `invalid character '\''`} {
			if where, _, found := strings.Cut(err.Error(), cause); found {
				return value, errors.New(where + `this is not a JSON value; text needs straight double quotes, and \ is written \\`)
			}
		}
	}
	return value, err
}
