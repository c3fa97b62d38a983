package browser

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// A value is the browser's description of a JavaScript value.
type value struct {
	Type        string         `json:"type"`
	Subtype     string         `json:"subtype"`
	Primitive   jsontext.Value `json:"value"`
	Description string         `json:"description"`
	Preview     struct {
		Overflow   bool `json:"overflow"`
		Properties []struct {
			Name  string `json:"name"`
			Type  string `json:"type"`
			Value string `json:"value"`
		} `json:"properties"`
	} `json:"preview"`
}

// String writes the value much as the browser's console does.
func (v value) String() string {
	if text, ok := decode[string](v.Primitive); ok && v.Type == "string" {
		return text
	}
	if v.Type != "object" || v.Subtype != "" && v.Subtype != "array" {
		return cmp.Or(v.Description, string(v.Primitive), v.Type)
	}
	var parts []string
	for _, property := range v.Preview.Properties {
		part := cmp.Or(property.Value, property.Type)
		if property.Type == "string" {
			part = strconv.Quote(property.Value)
		}
		if v.Subtype != "array" {
			part = property.Name + ": " + part
		}
		parts = append(parts, part)
	}
	if v.Preview.Overflow {
		parts = append(parts, "…")
	}
	if v.Subtype == "array" {
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return strings.TrimPrefix(v.Description+" {"+strings.Join(parts, ", ")+"}", "Object ")
}

// format joins the arguments of a console call, filling in the first one's %s and the like.
func format(args []value) string {
	if len(args) == 0 {
		return ""
	}
	var b strings.Builder
	pattern, rest := args[0].String(), args[1:]
	for args[0].Type == "string" && len(rest) > 0 {
		before, after, found := strings.Cut(pattern, "%")
		if !found || after == "" {
			break
		}
		b.WriteString(before)
		switch after[0] {
		case 's', 'd', 'i', 'f', 'o', 'O':
			b.WriteString(rest[0].String())
			pattern, rest = after[1:], rest[1:]
		case 'c': // A style.
			pattern, rest = after[1:], rest[1:]
		default:
			b.WriteByte('%')
			pattern = strings.TrimPrefix(after, "%")
		}
	}
	b.WriteString(pattern)
	for _, arg := range rest {
		b.WriteString(" " + arg.String())
	}
	return b.String()
}
