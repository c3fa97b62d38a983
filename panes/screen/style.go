package screen

import "strconv"

// A style packs two colours and the attributes in one word. The zero value is the terminal's default.
type style uint64

const (
	colorBits               = 26
	foreground        style = 1<<colorBits - 1
	background              = foreground << colorBits
	underlineShift          = 2 * colorBits
	underline         style = 7 << underlineShift // 0 to 5, as in SGR 4:n
	firstFlagPosition       = underlineShift + 3
)

const (
	bold style = 1 << (firstFlagPosition + iota)
	dim
	italic
	blink
	inverse
	hidden
	strike
	overline
)

// flagCodes lists the SGR code that sets each flag, in the flags' order.
var flagCodes = [...]int{1, 2, 3, 5, 7, 8, 9, 53}

func (t style) fg() Color { return Color(t & foreground) }
func (t style) bg() Color { return Color(t & background >> colorBits) }

func (t style) withFg(c Color) style { return t&^foreground | style(c) }
func (t style) withBg(c Color) style { return t&^background | style(c)<<colorBits }

func (t style) withUnderline(kind int) style {
	if kind > 5 {
		kind = 1
	}
	return t&^underline | style(kind)<<underlineShift
}

func (t style) view() Cell {
	return Cell{
		Fg: t.fg(), Bg: t.bg(),
		Bold: t&bold != 0, Dim: t&dim != 0, Italic: t&italic != 0, Underline: t&underline != 0, Inverse: t&inverse != 0,
	}
}

// apply returns the style after an SGR sequence.
func (t style) apply(q *sequence) style {
	for i := 0; i < q.count; i++ {
		code, subs := int(q.params[i]), q.subparams(i)
		i += len(subs)
		switch code {
		case 0:
			t = 0
		case 1:
			t |= bold
		case 2:
			t |= dim
		case 3:
			t |= italic
		case 4:
			if t = t.withUnderline(1); len(subs) > 0 {
				t = t.withUnderline(int(subs[0]))
			}
		case 5:
			t |= blink
		case 7:
			t |= inverse
		case 8:
			t |= hidden
		case 9:
			t |= strike
		case 21:
			t = t.withUnderline(2)
		case 22:
			t &^= bold | dim
		case 23:
			t &^= italic
		case 24:
			t &^= underline
		case 25:
			t &^= blink
		case 27:
			t &^= inverse
		case 28:
			t &^= hidden
		case 29:
			t &^= strike
		case 30, 31, 32, 33, 34, 35, 36, 37:
			t = t.withFg(Palette(uint8(code - 30)))
		case 39:
			t &^= foreground
		case 40, 41, 42, 43, 44, 45, 46, 47:
			t = t.withBg(Palette(uint8(code - 40)))
		case 49:
			t &^= background
		case 53:
			t |= overline
		case 55:
			t &^= overline
		case 90, 91, 92, 93, 94, 95, 96, 97:
			t = t.withFg(Palette(uint8(code - 90 + 8)))
		case 100, 101, 102, 103, 104, 105, 106, 107:
			t = t.withBg(Palette(uint8(code - 100 + 8)))
		case 38, 48, 58:
			var color Color
			if len(subs) > 0 {
				color = colonColor(subs)
			} else {
				var used int
				color, used = extendedColor(q.params[i+1 : q.count])
				i += used
			}
			if color != 0 && code == 38 {
				t = t.withFg(color)
			} else if color != 0 && code == 48 {
				t = t.withBg(color)
			}
		}
	}
	return t
}

// extendedColor reads "5;index" or "2;r;g;b", and says how many parameters that took. It returns 0 for anything else.
func extendedColor(p []int32) (Color, int) {
	switch {
	case len(p) >= 2 && p[0] == 5:
		return Palette(uint8(p[1])), 2
	case len(p) >= 4 && p[0] == 2:
		return RGB(uint8(p[1]), uint8(p[2]), uint8(p[3])), 4
	}
	return 0, len(p)
}

// colonColor also takes the standard's "2:space:r:g:b".
func colonColor(p []int32) Color {
	if len(p) >= 5 && p[0] == 2 {
		return RGB(uint8(p[2]), uint8(p[3]), uint8(p[4]))
	}
	color, _ := extendedColor(p)
	return color
}

// appendParams appends the SGR parameters that select the style from any other.
func (t style) appendParams(out []byte) []byte {
	out = append(out, '0')
	for i, code := range flagCodes {
		if t&(bold<<i) != 0 {
			out = appendParam(out, code)
		}
	}
	if kind := byte(t & underline >> underlineShift); kind == 1 {
		out = append(out, ";4"...)
	} else if kind > 1 {
		out = append(out, ';', '4', ':', '0'+kind)
	}
	return t.bg().appendParams(t.fg().appendParams(out, 30), 40)
}

func (c Color) appendParams(out []byte, base int) []byte {
	switch low := int(c & 0xFF); {
	case c == 0:
		return out
	case c&rgbColor != 0:
		return appendParam(out, base+8, 2, int(c>>16&0xFF), int(c>>8&0xFF), low)
	case low < 8:
		return appendParam(out, base+low)
	case low < 16:
		return appendParam(out, base+60+low-8)
	default:
		return appendParam(out, base+8, 5, low)
	}
}

func appendParam(out []byte, params ...int) []byte {
	for _, p := range params {
		out = strconv.AppendInt(append(out, ';'), int64(p), 10)
	}
	return out
}
