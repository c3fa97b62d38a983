package wire

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// An Object is the members of a JSON object, in order and undecoded. Its
// methods never change it, so it can be shared.
type Object []member

type member struct {
	name  []byte // quoted
	value jsontext.Value
}

func (m member) is(name string) bool { return string(m.name[1:len(m.name)-1]) == name }

// Fields splits a JSON object. Any other value gives nil.
func Fields(v jsontext.Value) Object {
	if v.Kind() != '{' {
		return nil
	}
	s := newScanner(v)
	defer s.release()
	object, err := s.object()
	if err != nil {
		return nil
	}
	return object
}

// Elements splits a JSON array. Any other value gives nil.
func Elements(v jsontext.Value) []jsontext.Value {
	s := newScanner(v)
	defer s.release()
	if open, err := s.ReadToken(); err != nil || open.Kind() != '[' {
		return nil
	}
	var elements []jsontext.Value
	for s.PeekKind() != ']' {
		element, err := s.value()
		if err != nil {
			return nil
		}
		elements = append(elements, element)
	}
	return elements
}

// Array joins objects into a JSON array.
func Array(objects []Object) jsontext.Value {
	array := []byte{'['}
	for i, object := range objects {
		if i > 0 {
			array = append(array, ',')
		}
		array = object.Append(array)
	}
	return append(array, ']')
}

// Get returns a member's value, or nil. Of repeated names the last counts, as
// it does for most decoders.
func (o Object) Get(name string) jsontext.Value {
	for _, m := range slices.Backward(o) {
		if m.is(name) {
			return m.value
		}
	}
	return nil
}

// Text returns a member that is a string, or "".
func (o Object) Text(name string) string { return Text(o.Get(name)) }

// Child returns a member that is an object, or nil.
func (o Object) Child(name string) Object { return Fields(o.Get(name)) }

// IsTrue reports whether a member is the JSON value true.
func (o Object) IsTrue(name string) bool { return o.Get(name).Kind() == 't' }

// Names returns the members' names, in order.
func (o Object) Names() []string {
	names := make([]string, len(o))
	for i, m := range o {
		names[i] = Text(m.name)
	}
	return names
}

// With returns o with a member set, in its old place if it had one. A nil
// value removes the member.
func (o Object) With(name string, value jsontext.Value) Object {
	edited, found := make(Object, 0, len(o)+1), false
	for _, m := range o {
		if m.is(name) {
			m.value, found = value, true
		}
		if m.value != nil {
			edited = append(edited, m)
		}
	}
	if !found && value != nil {
		edited = append(edited, member{String(name), value})
	}
	return edited
}

// WithChild returns o with a member set to child, or removed if child is empty.
func (o Object) WithChild(name string, child Object) Object {
	if len(child) == 0 {
		return o.With(name, nil)
	}
	return o.With(name, child.Value())
}

// Value returns o as JSON.
func (o Object) Value() jsontext.Value { return o.Append(nil) }

// Append appends o's JSON to dst.
func (o Object) Append(dst []byte) []byte {
	dst = append(dst, '{')
	for i, m := range o {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(append(append(dst, m.name...), ':'), m.value...)
	}
	return append(dst, '}')
}

// Head returns the first n bytes of o's JSON, without building the rest.
func (o Object) Head(n int) []byte {
	short := slices.Clone(o)
	for i, m := range short {
		short[i].value = m.value[:min(len(m.value), n)]
	}
	head := short.Append(nil)
	return head[:min(len(head), n)]
}

var errNotObject = errors.New("not a JSON object")

// A scanner walks JSON in memory, and returns slices of it.
type scanner struct {
	jsontext.Decoder
	buffer bytes.Buffer // the decoder reads this type in place
	data   []byte
}

var scanners = sync.Pool{New: func() any { return new(scanner) }}

func newScanner(data []byte) *scanner {
	s := scanners.Get().(*scanner)
	s.load(data)
	return s
}

func (s *scanner) load(data []byte) {
	s.data, s.buffer = data, *bytes.NewBuffer(data)
	// What a peer accepts is for that peer to judge.
	s.Reset(&s.buffer, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

func (s *scanner) release() {
	s.load(nil)
	scanners.Put(s)
}

func (s *scanner) value() (jsontext.Value, error) {
	value, err := s.ReadValue()
	if err != nil {
		return nil, err
	}
	end := int(s.InputOffset())
	return s.data[end-len(value) : end : end], nil
}

// members calls read, which must consume a value, with each name of the next object.
func (s *scanner) members(read func(name []byte) error) error {
	open, err := s.ReadToken()
	if err != nil {
		return err
	}
	if open.Kind() != '{' {
		return errNotObject
	}
	for s.PeekKind() != '}' {
		name, err := s.value()
		if err != nil {
			return err
		}
		if bytes.IndexByte(name, '\\') >= 0 {
			name = String(Text(name)) // so that an escape cannot hide a name from Get
		}
		if err := read(name); err != nil {
			return err
		}
	}
	_, err = s.ReadToken()
	return err
}

// document is members for an object that must be all of the input.
func (s *scanner) document(read func(name []byte) error) error {
	if err := s.members(read); err != nil {
		return err
	}
	if _, err := s.ReadToken(); !errors.Is(err, io.EOF) {
		return errors.New("text after the end of the message")
	}
	return nil
}

func (s *scanner) object() (Object, error) {
	object := make(Object, 0, 4)
	err := s.members(func(name []byte) error {
		value, err := s.value()
		object = append(object, member{name, value})
		return err
	})
	return object, err
}
