package memory

import (
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"
)

// indent marks the lines that continue an item, so that no text can start another.
const indent = "  "

var (
	bullet    = lazy(`^\s*(?:[-*+•]|\d{1,6}[.)])(?:[\t\p{Zs}]+|$)`)
	heading   = lazy(`^(#{1,6})(?:[\t\p{Zs}]+(.*))?$`)
	rule      = lazy(`^(?:[-=*_] *){3,}$`)
	signature = lazy(`^<!--\p{Zs}(.*),\p{Zs}(\d{4}-\d\d-\d\d)\p{Zs}-->$`)
)

func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

func header(title string) string {
	return fmt.Sprintf("# %s\n\n<!-- Each list item or paragraph is one memory. Edit freely: agents see what you save. -->\n\n", oneLine(title))
}

// format writes a memory as a list item, signed in a comment.
func format(text, by string, now time.Time) string {
	lines := strings.Split(text, "\n")
	signed := fmt.Sprintf("<!-- %s, %s -->", strings.NewReplacer("<", "", ">", "").Replace(oneLine(by)), now.Format(time.DateOnly))
	if len(lines) == 1 {
		return "- " + text + " " + signed + "\n"
	}
	// On the last line of text, the comment would break a closing code fence.
	lines = append(lines, signed)
	for i, line := range lines {
		if i > 0 && line != "" {
			lines[i] = indent + line
		}
	}
	marker := "- "
	if isRule(marker + lines[0]) {
		marker = "+ "
	}
	return marker + strings.Join(lines, "\n") + "\n"
}

// parse finds the memories in text, whose first line has the given number.
func parse(text string, firstLine int) []Memory {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRightFunc(line, unicode.IsSpace)
	}
	var memories []Memory
	topic := ""
	for i := 0; i < len(lines); {
		line, size := lines[i], 1
		switch {
		case line == "", isRule(line):
		case isHeading(line):
			parts := heading().FindStringSubmatch(line)
			if topic = parts[2]; parts[1] == "#" && i == 0 { // the file's title
				topic = ""
			}
		case strings.HasPrefix(line, "<!--"):
			size = commentSize(lines[i:])
		default:
			size = itemSize(lines[i:])
			if memory := readItem(lines[i:i+size], topic); memory.Text != "" {
				memory.Line, memory.lines = firstLine+i, size
				memories = append(memories, memory)
			}
		}
		i += size
	}
	return memories
}

func isHeading(line string) bool { return line[0] == '#' && heading().MatchString(line) }

func isRule(line string) bool { return strings.Trim(line, "-=*_ ") == "" && rule().MatchString(line) }

// indentOf is the white space that starts a line.
func indentOf(line string) string {
	return line[:len(line)-len(strings.TrimLeftFunc(line, unicode.IsSpace))]
}

// commentSize counts the lines of a comment. One that is not closed before the next comment or signed
// item takes a single line, and hides nothing.
func commentSize(lines []string) int {
	for i, line := range lines {
		if i > 0 && strings.Contains(line, "<!--") {
			break
		}
		if bullet().MatchString(line) && readItem(lines[i:][:itemSize(lines[i:])], "").By != "" {
			break
		}
		if strings.Contains(line, "-->") {
			return i + 1
		}
	}
	return 1
}

// itemSize counts the lines of the list item or paragraph that starts lines, with its code blocks and sub-items.
func itemSize(lines []string) int {
	margin := len(indentOf(lines[0]))
	size := max(1, fenceSize(lines))
	for next := size; next < len(lines); next = max(next+1, size) {
		switch line := lines[next]; {
		case line == "":
		case len(indentOf(line)) > margin:
			size = next + 1
		case bullet().MatchString(line), isHeading(line), isRule(line), strings.HasPrefix(line, "<!--"):
			return size
		case strings.HasSuffix(lines[size-1], "-->"): // what follows a signature is not the signer's
			return size
		case fenceSize(lines[next:]) > 0:
			size = next + fenceSize(lines[next:])
		case next == size: // a wrapped line
			size++
		default:
			return size
		}
	}
	return size
}

// fenceSize counts the lines of the code block that starts lines, if one does and it is closed.
func fenceSize(lines []string) int {
	const fence = "```"
	if !strings.HasPrefix(lines[0], fence) {
		return 0
	}
	end := slices.IndexFunc(lines[1:], func(line string) bool { return strings.HasPrefix(line, fence) })
	if end < 0 {
		return 0
	}
	return end + 2
}

func readItem(lines []string, topic string) Memory {
	marker := bullet().FindString(lines[0])
	text := lines[0][len(marker):]
	if len(lines) > 1 {
		text = strings.Join(append([]string{text}, lines[1:]...), "\n")
		if marker != "" {
			text = strings.ReplaceAll(text, "\n"+indent, "\n")
		}
	}
	memory := Memory{Topic: topic}
	if at := strings.LastIndex(text, "<!--"); at >= 0 {
		if parts := signature().FindStringSubmatch(text[at:]); parts != nil {
			// An agent's item is under the last heading only because it was appended.
			text, memory = text[:at], Memory{By: parts[1], Date: parts[2]}
		}
	}
	memory.Text = tidy(text)
	memory.ID = idOf(memory.Text)
	return memory
}

// tidy gives text the form that it keeps through the file: no control characters, and no space at the end of a line.
func tidy(text string) string {
	text = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
	lines := strings.Split(strings.TrimSpace(text), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRightFunc(line, unicode.IsSpace)
	}
	return strings.Join(lines, "\n")
}

func oneLine(text string) string { return strings.Join(strings.Fields(tidy(text)), " ") }

// idOf has 40 bits, and ignores how the text is wrapped.
func idOf(text string) string {
	sum := sha256.Sum256([]byte(strings.Join(strings.Fields(text), " ")))
	return strings.ToLower(base32.HexEncoding.EncodeToString(sum[:5]))
}
