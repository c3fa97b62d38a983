package config

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"
)

// Set gives the member at path a value, adding the objects that lead to it. The rest of the text stays as it is.
func Set(data []byte, path []string, value any) ([]byte, error) {
	root, err := Parse("the file", data)
	if err != nil {
		return nil, err
	}
	style := styleOf(root, data)
	node := &root
	for depth, key := range path {
		object, ok := node.Value.(*hujson.Object)
		if !ok {
			return nil, fmt.Errorf("line %d: %q cannot be added, because this is not an object", Line(data, node.StartOffset), key)
		}
		if index := memberIndex(object, key); index >= 0 {
			node = &object.Members[index].Value
			continue
		}
		node = style.appendMember(object, key, depth+1)
	}
	text, err := json.Marshal(value, json.Deterministic(true),
		jsontext.WithIndentPrefix(strings.Repeat(style.indent, len(path))), jsontext.WithIndent(style.indent))
	if err != nil {
		return nil, err
	}
	parsed, err := hujson.Parse(bytes.ReplaceAll(text, []byte("\n"), []byte(style.newline)))
	if err != nil {
		return nil, err
	}
	node.Value = parsed.Value
	return root.Pack(), nil
}

// Remove deletes the member at path, if there is one. The comments around it stay.
func Remove(data []byte, path []string) ([]byte, error) {
	root, err := Parse("the file", data)
	if err != nil {
		return nil, err
	}
	node := &root
	for depth, key := range path {
		object, _ := node.Value.(*hujson.Object)
		index := memberIndex(object, key)
		if index < 0 {
			return data, nil
		}
		if depth == len(path)-1 {
			removeMember(object, index)
			break
		}
		node = &object.Members[index].Value
	}
	return root.Pack(), nil
}

func memberIndex(object *hujson.Object, key string) int {
	if object == nil {
		return -1
	}
	return slices.IndexFunc(object.Members, func(m hujson.ObjectMember) bool {
		return m.Name.Value.(hujson.Literal).String() == key
	})
}

func removeMember(object *hujson.Object, index int) {
	gone := object.Members[index]
	object.Members = slices.Delete(object.Members, index, index+1)
	next := &object.AfterExtra
	if index < len(object.Members) {
		next = &object.Members[index].Name.BeforeExtra
	}
	comments := trimEnd(slices.Concat(gone.Name.BeforeExtra, gone.Value.AfterExtra))
	if len(comments) > 0 && !bytes.Contains(*next, []byte("\n")) {
		comments = append(comments, '\n') // a line comment would swallow what follows
	}
	*next = slices.Concat(comments, *next)
}

func trimEnd(extra hujson.Extra) hujson.Extra { return bytes.TrimRight(extra, " \t\r\n") }

// A style is the layout that a document already has.
type style struct{ newline, indent string }

func styleOf(root hujson.Value, data []byte) style {
	s := style{"\n", "  "}
	if bytes.Contains(data, []byte("\r\n")) {
		s.newline = "\r\n"
	}
	if object, ok := root.Value.(*hujson.Object); ok && len(object.Members) > 0 {
		before := object.Members[0].Name.BeforeExtra
		if end := bytes.LastIndexByte(before, '\n'); end >= 0 && len(trimEnd(before[end:])) == 0 && end+1 < len(before) {
			s.indent = string(before[end+1:])
		}
	}
	return s
}

// appendMember adds an empty object on a line of its own, below any comment that closed the object.
func (s style) appendMember(object *hujson.Object, key string, depth int) *hujson.Value {
	member := hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: slices.Concat(trimEnd(object.AfterExtra), s.lineAt(depth)), Value: hujson.String(key)},
		Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: &hujson.Object{}},
	}
	if n := len(object.Members); n > 0 && object.Members[n-1].Value.AfterExtra != nil {
		member.Value.AfterExtra = hujson.Extra{} // the author ends objects with a comma
	}
	object.Members = append(object.Members, member)
	object.AfterExtra = s.lineAt(depth - 1)
	return &object.Members[len(object.Members)-1].Value
}

func (s style) lineAt(depth int) hujson.Extra {
	return hujson.Extra(s.newline + strings.Repeat(s.indent, depth))
}
