package rpc

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/textproto"
	"strconv"

	"go.lsp.dev/jsonrpc2"
)

const (
	// MaxMessage holds the largest document that an editor syncs, escaped.
	MaxMessage = 256 << 20
	maxHeader  = 8 << 10
)

// A stream writes as the library does, but reads with limits, and answers a message that it cannot
// take with the reason. The library would accept a gigabyte, and hang up in silence on bad JSON.
type stream struct {
	jsonrpc2.Stream
	budget io.LimitedReader
	in     *textproto.Reader
}

func newStream(conn io.ReadWriteCloser) *stream {
	s := &stream{Stream: jsonrpc2.NewHeaderStream(conn), budget: io.LimitedReader{R: conn}}
	s.in = textproto.NewReader(bufio.NewReader(&s.budget))
	return s
}

func (s *stream) Read(ctx context.Context) (jsonrpc2.Message, int64, error) {
	for {
		body, err := s.readFrame()
		if err != nil {
			s.refuse(ctx, jsonrpc2.InvalidRequest, err) // in vain, if it is the connection that ended
			return nil, 0, errors.Join(err, s.Close())
		}
		message, err := jsonrpc2.DecodeMessage(body)
		if err == nil {
			return message, int64(len(body)), nil
		}
		s.refuse(ctx, jsonrpc2.ParseError, fmt.Errorf("this is not a JSON-RPC 2.0 message: %w", err))
	}
}

func (s *stream) readFrame() ([]byte, error) {
	s.budget.N = maxHeader
	header, err := s.in.ReadMIMEHeader()
	length, badLength := strconv.ParseUint(header.Get("Content-Length"), 10, 63)
	switch {
	case err != nil || badLength != nil:
		return nil, errors.Join(errors.New("a message must begin with a Content-Length header, as in LSP"), err)
	case length > MaxMessage:
		return nil, fmt.Errorf("a message of %d bytes is over the limit of %d MiB", length, MaxMessage>>20)
	}
	s.budget.N = int64(length)
	body := make([]byte, length)
	_, err = io.ReadFull(s.in.R, body)
	return body, err
}

func (s *stream) refuse(ctx context.Context, code jsonrpc2.Code, cause error) {
	_, _ = s.Write(ctx, jsonrpc2.NewResponse(jsonrpc2.ID{}, nil, jsonrpc2.NewError(code, cause.Error())))
}
