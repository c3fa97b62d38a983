// Package wire reads and writes the JSON-RPC messages of MCP without decoding
// what they carry.
//
// A message is scanned once and split at two levels: its envelope, and the
// members of its params or result. Everything deeper stays the bytes that its
// author wrote, so a relay keeps unknown fields, member order and big integers.
package wire

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A Message is a request, a notification or a reply.
type Message struct {
	ID     jsontext.Value // nil in a notification
	Method string         // empty in a reply
	Body   Object         // the params, or the result
	Error  jsontext.Value // set in a reply that failed
}

// IsReply reports whether m answers a request.
func (m Message) IsReply() bool { return m.Method == "" }

// IsRequest reports whether m expects a reply.
func (m Message) IsRequest() bool { return m.Method != "" && m.ID != nil }

// ErrInvalid marks valid JSON that is not a JSON-RPC message.
var ErrInvalid = errors.New("not a JSON-RPC message")

// Parse splits one message, which then refers to data. With [ErrInvalid] it
// still returns the id, if there was one, so that the sender can be told.
func Parse(data []byte) (Message, error) {
	s := newScanner(data)
	defer s.release()

	var (
		m                 Message
		answered, badBody bool
	)
	err := s.document(func(name []byte) (err error) {
		var value jsontext.Value
		switch string(name) {
		case `"params"`, `"result"`:
			answered = answered || string(name) == `"result"`
			if s.PeekKind() == '{' {
				m.Body, err = s.object()
				return err
			}
			value, err = s.value()
			badBody = value.Kind() != 'n'
		case `"id"`:
			m.ID, err = s.value()
		case `"method"`:
			value, err = s.value()
			m.Method = Text(value)
		case `"error"`:
			if value, err = s.value(); value.Kind() == '{' {
				m.Error, answered = value, true
			}
		default:
			err = s.SkipValue()
		}
		return err
	})
	switch kind := m.ID.Kind(); {
	case errors.Is(err, errNotObject):
		return Message{}, fmt.Errorf("%w: send one JSON object a line", ErrInvalid)
	case err != nil:
		return Message{}, err
	case m.IsRequest() && kind != '"' && kind != '0':
		return Message{}, fmt.Errorf("%w: its id must be a string or a number", ErrInvalid)
	case m.IsReply() && !answered:
		return Message{ID: m.ID}, fmt.Errorf("%w: it has no method, result or error", ErrInvalid)
	case badBody:
		return Message{ID: m.ID}, fmt.Errorf("%w: its params or result must be an object", ErrInvalid)
	}
	return m, nil
}

// Append appends m's JSON to dst.
func (m Message) Append(dst []byte) []byte {
	dst = append(dst, `{"jsonrpc":"2.0"`...)
	switch {
	case m.ID != nil:
		dst = append(append(dst, `,"id":`...), m.ID...)
	case m.IsReply():
		dst = append(dst, `,"id":null`...)
	}
	switch {
	case m.IsReply() && m.Error != nil:
		dst = append(append(dst, `,"error":`...), m.Error...)
	case m.IsReply():
		dst = m.Body.Append(append(dst, `,"result":`...))
	default:
		dst = appendString(append(dst, `,"method":`...), m.Method)
		if m.Body != nil {
			dst = m.Body.Append(append(dst, `,"params":`...))
		}
	}
	return append(dst, '}')
}

// An Error is the error of a reply.
type Error struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return fmt.Sprintf("%s (error %d)", e.Message, e.Code) }

// Failure returns a reply, without an id, that reports an error.
func Failure(code int, text string) Message {
	return Message{Error: Value(Error{code, text})}
}

// Err returns m's error as an [*Error], or nil if it has none.
func (m Message) Err() error {
	if m.Error == nil {
		return nil
	}
	fields := Fields(m.Error)
	return &Error{Code: int(Int(fields.Get("code"))), Message: fields.Text("message")}
}

// Value encodes one of Mullion's own values, which cannot fail.
func Value(v any) jsontext.Value {
	data, err := json.Marshal(v, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		panic(err)
	}
	return data
}

// String encodes a JSON string.
func String(s string) jsontext.Value { return appendString(make([]byte, 0, len(s)+2), s) }

func appendString(dst []byte, s string) []byte {
	dst, _ = jsontext.AppendQuote(dst, s) // invalid UTF-8 is replaced
	return dst
}

// Text decodes a JSON string. Any other value gives "".
func Text(v jsontext.Value) string {
	if len(v) < 2 || v[0] != '"' {
		return ""
	}
	if bytes.IndexByte(v, '\\') < 0 {
		return string(v[1 : len(v)-1])
	}
	text, _ := jsontext.AppendUnquote(nil, v) // invalid UTF-8 is replaced
	return string(text)
}

// Number encodes a JSON integer.
func Number(n int64) jsontext.Value { return strconv.AppendInt(nil, n, 10) }

// Int decodes a JSON integer, also one that a peer echoed as a string. Any
// other value gives 0.
func Int(v jsontext.Value) int64 {
	n, _ := strconv.ParseInt(string(bytes.Trim(v, `"`)), 10, 64)
	return n
}
