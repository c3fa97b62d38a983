package screen

import (
	"encoding/binary"
	"math/bits"
	"strconv"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi/parser"
)

// Limits on one sequence. A larger number is cut down; a longer sequence is ignored.
const (
	maxParam  = 65535
	maxParams = 32
	maxString = 1 << 20 // a copy to the clipboard is the largest in real use
)

const (
	bel = 0x07
	can = 0x18
	sub = 0x1A
	esc = 0x1B
	del = 0x7F
)

// parserState is all that carries over from one piece of output to the next.
//
// Escape sequences go through the transition table of x/ansi. Its Parser is not used: that takes
// text a byte at a time, swallows an ESC that follows broken UTF-8, and lets numbers overflow.
type parserState struct {
	state   parser.State
	seq     sequence
	partial []byte // the start of a UTF-8 character
	payload []byte // of the string sequence being read
}

// A sequence is an escape or control sequence.
type sequence struct {
	prefix, intermediate, final byte
	invalid                     bool
	count                       int    // of params; at least 1
	colons                      uint32 // bit i: params[i] follows a colon
	params                      [maxParams]int32
}

// arg returns parameter i, or otherwise if it is missing or 0.
func (q *sequence) arg(i, otherwise int) int {
	if i >= q.count || q.params[i] == 0 {
		return otherwise
	}
	return int(q.params[i])
}

// subparams returns the parameters that colons join to parameter i.
func (q *sequence) subparams(i int) []int32 {
	end := i + 1
	for q.colons>>end&1 != 0 {
		end++
	}
	return q.params[i+1 : end]
}

func (q *sequence) clear() {
	q.prefix, q.intermediate, q.invalid, q.count, q.colons, q.params[0] = 0, 0, false, 1, 0, 0
}

// readParams takes the digits and separators at the start of data, and returns how many bytes they are.
func (q *sequence) readParams(data []byte) int {
	value, n := q.params[q.count-1], 0
	for ; n < len(data) && data[n]-'0' <= ';'-'0'; n++ {
		switch b := data[n]; {
		case b <= '9':
			value = min(value*10+int32(b-'0'), maxParam)
		case q.count == maxParams:
			q.invalid = true
		default:
			if b == ':' {
				q.colons |= 1 << q.count
			}
			q.params[q.count-1], value = value, 0
			q.count++
		}
	}
	q.params[q.count-1] = value
	return n
}

func (q *sequence) appendTo(out []byte) []byte {
	out = append(out, esc, '[')
	if q.prefix != 0 {
		out = append(out, q.prefix)
	}
	for i, p := range q.params[:q.count] {
		if i > 0 {
			out = append(out, ';'-byte(q.colons>>i&1))
		}
		out = strconv.AppendInt(out, int64(p), 10)
	}
	if q.intermediate != 0 {
		out = append(out, q.intermediate)
	}
	return append(out, q.final)
}

func (s *Screen) parse(data []byte) {
	for len(data) > 0 {
		switch s.parser.state {
		case parser.GroundState:
			data = data[s.readText(data):]
		case parser.Utf8State:
			data = data[s.finishRune(data):]
		case parser.OscStringState, parser.DcsEntryState, parser.SosStringState, parser.PmStringState, parser.ApcStringState:
			data = data[s.readString(data):]
		default:
			data = data[s.readSequence(data):]
		}
	}
}

// readText takes text and controls, up to the next sequence. Like the other readers, it returns how many bytes it took.
func (s *Screen) readText(data []byte) int {
	for i := 0; i < len(data); {
		switch b := data[i]; {
		case b == esc:
			s.beginSequence()
			return i + 1
		case b < ' ' || b == del:
			s.execute(b)
			i++
		case b < del:
			n := printableLength(data[i:])
			s.printASCII(data[i : i+n])
			i += n
		default:
			char, size := utf8.DecodeRune(data[i:])
			if size == 1 && !utf8.FullRune(data[i:]) {
				s.parser.state, s.parser.partial = parser.Utf8State, append(s.parser.partial[:0], data[i:]...)
				return len(data)
			}
			s.print(char)
			i += size
		}
	}
	return len(data)
}

// printableLength counts the printable ASCII at the start of data, eight bytes at a time.
func printableLength(data []byte) int {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	n := 0
	for ; n+8 <= len(data); n += 8 {
		// A byte's top bit shows in the first term if it is below a space, and in one of the two if it is DEL or above.
		word := binary.LittleEndian.Uint64(data[n:])
		if others := ((word - ' '*ones) | (word + ones)) & tops; others != 0 {
			return n + bits.TrailingZeros64(others)/8
		}
	}
	for n < len(data) && data[n] >= ' ' && data[n] < del {
		n++
	}
	return n
}

func (s *Screen) finishRune(data []byte) int {
	p := &s.parser
	p.partial = append(p.partial, data[0])
	if !utf8.FullRune(p.partial) {
		return 1
	}
	p.state = parser.GroundState
	if char, size := utf8.DecodeRune(p.partial); size > 1 {
		s.print(char)
		return 1
	}
	for range len(p.partial) - 1 {
		s.print(utf8.RuneError)
	}
	return 0
}

func (s *Screen) beginSequence() {
	s.parser.state = parser.EscapeState
	s.parser.seq.clear()
}

func (s *Screen) readSequence(data []byte) int {
	q, state := &s.parser.seq, s.parser.state
	for i := 0; i < len(data); i++ {
		b := data[i]
		if b > del {
			s.parser.state = parser.GroundState // text ends a sequence that was never finished
			return i
		}
		next, action := parser.Table.Transition(state, b)
		switch action {
		case parser.ParamAction:
			i += q.readParams(data[i:]) - 1
		case parser.ClearAction:
			q.clear()
		case parser.PrefixAction:
			q.prefix = b
		case parser.CollectAction:
			q.invalid = q.invalid || q.intermediate != 0
			q.intermediate = b
		case parser.IgnoreAction:
			q.invalid = q.invalid || b != del
		case parser.ExecuteAction:
			s.execute(b)
		case parser.DispatchAction:
			if q.final = b; !q.invalid {
				s.dispatch(state == parser.EscapeState || state == parser.EscapeIntermediateState)
			}
		}
		if state = next; state == parser.GroundState || action == parser.StartAction || state == parser.DcsEntryState {
			s.parser.state = state
			return i + 1
		}
	}
	s.parser.state = state
	return len(data)
}

// readString takes the payload of an OSC, DCS, SOS, PM or APC. The backslash of its terminator is then a sequence that does nothing.
func (s *Screen) readString(data []byte) int {
	p := &s.parser
	end := 0
	for ; end < len(data); end++ {
		if b := data[end]; b == esc || b == can || b == sub || b == bel && p.state == parser.OscStringState {
			break
		}
	}
	if p.seq.invalid = p.seq.invalid || len(p.payload)+end > maxString; !p.seq.invalid {
		p.payload = append(p.payload, data[:end]...)
	}
	if end == len(data) {
		return end
	}
	s.last = 0
	if !p.seq.invalid && data[end] != can && data[end] != sub {
		switch p.state {
		case parser.OscStringState:
			s.command(string(p.payload))
		case parser.DcsEntryState:
			s.deviceControl(string(p.payload))
		}
	}
	if p.payload = p.payload[:0]; cap(p.payload) > maxLink {
		p.payload = nil
	}
	if p.state = parser.GroundState; data[end] == esc {
		s.beginSequence()
	}
	return end + 1
}
