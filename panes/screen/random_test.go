package screen

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var (
	seed   = flag.Uint64("seed", 1, "seed of the random scripts")
	rounds = flag.Int("rounds", 300, "random scripts in each test")
	length = flag.Int("length", 60, "most pieces in a random script")
)

// A vocabulary lists templates of output. In them # stands for a small number, and ~ for a byte's worth.
type vocabulary []string

var (
	words  = vocabulary{"a", "hello", "two words", "0123456789abcdefghij", "é", "─┼─", "e\u0301", "\r\n", "\r\n"}
	wide   = vocabulary{"日", "日本語", "🚀", "x한"}
	colors = vocabulary{
		"\x1b[m", "\x1b[0m", "\x1b[1m", "\x1b[2;3m", "\x1b[4m", "\x1b[4:3m", "\x1b[4:0m", "\x1b[5;7m", "\x1b[8;9;53m", "\x1b[21m",
		"\x1b[22;23;24m", "\x1b[25;27;28;29;55m", "\x1b[31m", "\x1b[97m", "\x1b[39m", "\x1b[38;5;~m", "\x1b[38;2;~;~;~;1m", "\x1b[38:2::~:~:~m",
	}
	backgrounds = vocabulary{"\x1b[42m", "\x1b[104m", "\x1b[49m", "\x1b[48;5;~m", "\x1b[48:5:~;3m"}
	movement    = vocabulary{
		"\r", "\n", "\b", "\t", "\v", "\x1b[H", "\x1b[#;#H", "\x1b[;#f", "\x1b[#A", "\x1b[#B", "\x1b[#C", "\x1b[#D", "\x1b[#E", "\x1b[#F",
		"\x1b[#G", "\x1b[#`", "\x1b[#a", "\x1b[#d", "\x1b[#e", "\x1bD", "\x1bE", "\x1b[99;99H", "\x1b[#I", "\x1b[#Z",
	}
	editing = vocabulary{
		"\x1b[K", "\x1b[1K", "\x1b[2K", "\x1b[J", "\r\x1b[1J", "\x1b[2J", "\x1b[#X", "\x1b[#@", "\x1b[#P", "\x1b[#L", "\x1b[#M", "\x1b[#S",
		"\x1b[49m\x1b[#T", "\x1bM", "\x1b[#;#r", "\x1b[r", "q\x1b[3b", "\x1b[4h", "\x1b[4l",
		"\x1b(0lqkx\x1b(B", "\x1b)0\x0emqj\x0f", "\x1b7\x1b[#;#H\x1b[1m\x1b8",
	}
	// xterm.js has separate tab stops for the alternate screen.
	tabStops = vocabulary{"\r\x1b[#C\x1bH", "\x1b[3g", "\r\t\x1b[g"}
	// Without wrapping, xterm.js can leave half of a wide character at the edge.
	noWrap   = vocabulary{"\x1b[?7l", "\x1b[?7h"}
	switches = vocabulary{
		"\x1b[?1h", "\x1b[?1l", "\x1b=", "\x1b>", "\x1b[?1004;2004h", "\x1b[?2004l", "\x1b[?1000h", "\x1b[?1003;1006h", "\x1b[?1000l",
		"\x1b]0;✳ title #\a", "\x1b]2;t#\x1b\\", "\x1b[?25l", "\x1b[20h", "\x1b[20l", "\x1b[r\r\x1b[?1049h", "\x1b[r\r\x1b[?1049hgone\n\n\x1b[?1049l\x1b[H\x1b[m",
	}
	// In these a Screen follows the DEC terminals or xterm where xterm.js does not, or ignores what xterm.js obeys.
	divergent = vocabulary{
		"\x1b[?6h", "\x1b[?6l", "\x1b7", "\x1b8", "\x1b[s", "\x1b[u", "\x1b[?47h", "\x1b[?1047l", "\x1b[?1049h", "\x1b[?1049l", "\x1b[!p", "\x1bc",
		"\x1b[3J", "\x1b[?45h", "\x1b#8", "\u0301", "\xff", "\xe2\x94", "\u009b6n", "\x1b[9999999999b", "\x1b[#\n;#H", "\x1b[3\x18", "\x1b(0", "\x1b(B",
	}
	queries = vocabulary{
		"\x1b[c", "\x1b[>c", "\x1b[5n", "\x1b[6n", "\x1b[?6n", "\x1b[?2004$p", "\x1b[4$p", "\x1bP$qm\x1b\\", "\x1b]11;?\a", "\x1b]4;1;?\x1b\\",
		"\x1b[>0q", "\x1b[?u", "\x1b[18t", "\x1b[14t", "\x1b]52;c;?\a", "\x1b]7501;?\a", "\x1b]0;\u009c\u009b6n\a", "\x05",
	}
)

func (v vocabulary) speak(r *rand.Rand) []byte {
	var output []byte
	for range 1 + r.IntN(*length) {
		for _, b := range []byte(v[r.IntN(len(v))]) {
			switch b {
			case '#':
				output = fmt.Append(output, r.IntN(9))
			case '~':
				output = fmt.Append(output, r.IntN(256))
			default:
				output = append(output, b)
			}
		}
	}
	return output
}

func randomSize(r *rand.Rand) (cols, rows int) { return 4 + r.IntN(20), 2 + r.IntN(7) }

// eachRound calls round with a source of randomness, and collects what it wants compared.
func eachRound(round func(*rand.Rand) (script, *Screen)) (scripts []script, screens []*Screen) {
	for i := range *rounds {
		sc, s := round(rand.New(rand.NewPCG(*seed, uint64(i))))
		scripts, screens = append(scripts, sc), append(screens, s)
	}
	return scripts, screens
}

func TestRandomOutputLooksAsInXterm(t *testing.T) {
	for name, c := range map[string]struct {
		vocabulary vocabulary
		ignored    detail
	}{
		"flowing text":    {slices.Concat(words, wide, colors, vocabulary{"한\u0301\u0323"}), 0},
		"editing":         {slices.Concat(words, words, colors, backgrounds, movement, editing, noWrap, switches), wrapFlags},
		"wide characters": {slices.Concat(words, wide, wide, wide, movement, editing, tabStops), wrapFlags | blankColors},
	} {
		t.Run(name, func(t *testing.T) {
			scripts, screens := eachRound(func(r *rand.Rand) (script, *Screen) {
				sc := script{Steps: []step{{Output: c.vocabulary.speak(r)}}}
				sc.Cols, sc.Rows = randomSize(r)
				return sc, sc.play()
			})
			agreeWithXterm(t, scripts, screens, c.ignored)
		})
	}
}

func TestRandomResizesReflowAsInXterm(t *testing.T) {
	text := slices.Concat(words, wide, colors[:4])
	scripts, screens := eachRound(func(r *rand.Rand) (script, *Screen) {
		var sc script
		sc.Cols, sc.Rows = randomSize(r)
		for range 4 {
			// xterm.js leaves the cursor's own line for the shell to redraw, so that one stays empty.
			st := step{Output: append(text.speak(r), "\r\n"...)}
			st.Cols, st.Rows = randomSize(r)
			sc.Steps = append(sc.Steps, st)
		}
		sc.Steps[3].Output = nil
		return sc, sc.play()
	})
	agreeWithXterm(t, scripts, screens, scrolledRows)
}

// attachAt feeds output to a screen, and returns what a viewer gets if it attaches after that many bytes.
func attachAt(s *Screen, output []byte, at int) script {
	s.Feed(output[:at], false)
	seen := s.Paint(Mark{}, s.cols, s.height)
	seen = append(seen, s.Feed(output[at:], true).Relay...)
	return script{s.cols, s.height, []step{{Output: seen}}}
}

func TestViewerAttachedAtAnyByteMatchesAndAnswersNothing(t *testing.T) {
	common := slices.Concat(words, words, colors, backgrounds, movement, editing, switches, tabStops, divergent, queries)
	either := []vocabulary{slices.Concat(common, wide, wide), slices.Concat(common, noWrap)}
	scripts, screens := eachRound(func(r *rand.Rand) (script, *Screen) {
		s, output := New(randomSize(r)), either[r.IntN(2)].speak(r)
		return attachAt(s, output, r.IntN(len(output)+1)), s
	})
	for i, p := range agreeWithXterm(t, scripts, screens, wrapFlags|blankColors) {
		if answers := strings.NewReplacer("\x1b[I", "", "\x1b[O", "").Replace(p.Replies); answers != "" {
			t.Errorf("the viewer answered %q to %v", answers, scripts[i])
		}
	}
}

func TestViewerThatMissedOutputGetsEachLineOnce(t *testing.T) {
	lines := slices.Concat(words, wide, colors, vocabulary{"\r\n\r\n\r\n"})
	scripts, screens := eachRound(func(r *rand.Rand) (script, *Screen) {
		s := New(randomSize(r))
		viewer := attachAt(s, lines.speak(r), 0)
		mark := s.Mark()
		s.Feed(append(lines, "\x1b[2J\x1b[3J\x1b[H").speak(r), false)
		viewer.Steps = append(viewer.Steps, step{Output: s.Paint(mark, s.cols, s.height)})
		return viewer, s
	})
	agreeWithXterm(t, scripts, screens, wrapFlags)
}
