package config

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"
)

// maxContainers bounds nesting, which the parser follows by recursion, without a second parser to measure it.
const maxContainers = 200_000

// Parse reads a document. One that holds nothing but comments is an empty object.
// Offsets in the result refer to data.
func Parse(name string, data []byte) (hujson.Value, error) {
	if bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) > maxContainers {
		return hujson.Value{}, fmt.Errorf("%s has more than %d objects and lists", name, maxContainers)
	}
	// The parser wants a last line comment to end with a newline.
	if !bytes.HasSuffix(data, []byte("\n")) {
		data = append(slices.Clip(data), '\n')
	}
	if hujson.Extra(data).IsValid() {
		data = append(bytes.TrimLeft(slices.Clone(data), " \t\r\n"), "{}\n"...)
	}
	value, err := hujson.Parse(data)
	if err != nil {
		return value, fmt.Errorf("%s: %s", name, strings.TrimPrefix(err.Error(), "hujson: "))
	}
	return value, nil
}

// Decode parses a document into out. Its errors name the line.
func Decode(name string, data []byte, out any, options ...json.Options) error {
	value, err := Parse(name, data)
	if err != nil {
		return err
	}
	value = value.Clone()
	value.Standardize() // blanks the comments, so that offsets keep their lines
	text := value.Pack()
	err = json.Unmarshal(text, out, options...)
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		return fmt.Errorf("%s: line %d: %s", name, Line(text, int(semantic.ByteOffset)), describe(semantic))
	}
	if syntactic, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("%s: line %d: %w, at %s", name, Line(text, int(syntactic.ByteOffset)), syntactic.Err, dotted(syntactic.JSONPointer))
	}
	return err
}

// Line is the number, from 1, of the line that holds a byte offset.
func Line(data []byte, offset int) int {
	return 1 + bytes.Count(data[:min(offset, len(data))], []byte("\n"))
}

func describe(err *json.SemanticError) string {
	where := dotted(err.JSONPointer)
	switch {
	case errors.Is(err.Err, json.ErrUnknownName):
		return "unknown key " + where
	case err.GoType != nil && err.GoType.Kind() == reflect.Int:
		return where + " must be a whole number"
	case err.Err != nil || err.GoType == nil:
		return fmt.Sprintf("%s: %v", where, err.Err)
	}
	wanted := "a number"
	switch err.GoType.Kind() {
	case reflect.String:
		wanted = "a string"
	case reflect.Bool:
		wanted = "true or false"
	case reflect.Slice, reflect.Array:
		wanted = "a list"
	case reflect.Map, reflect.Struct:
		wanted = "an object"
	}
	return where + " must be " + wanted
}

func dotted(pointer jsontext.Pointer) string {
	if pointer == "" {
		return "the top level"
	}
	return `"` + strings.Join(slices.Collect(pointer.Tokens()), ".") + `"`
}
