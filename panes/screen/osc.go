package screen

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxTitle  = 1024
	maxTitles = 10
)

// command carries out an operating system command.
func (s *Screen) command(payload string) {
	number, args, _ := strings.Cut(payload, ";")
	code, err := strconv.Atoi(number)
	// A viewer might take a control in the payload for its end, and the rest for sequences.
	if err != nil || !utf8.ValidString(args) || strings.ContainsFunc(args, unicode.IsControl) {
		return
	}
	switch code {
	case 0, 2:
		s.setTitle(args)
	case 4:
		s.reportPalette(args)
	case 8:
		if _, address, _ := strings.Cut(args, ";"); address == "" || len(args) > maxLink {
			args = ""
		}
		s.pruneExtras()
		s.pen.extra = s.extras.add(extra{link: args})
		s.emitLink(args)
	case 10, 11, 12:
		s.reportDefaultColors(code, args)
	case 52: // a program may set the clipboard, but not read it
		if !strings.Contains(args, "?") {
			s.emitCommand(code, args)
		}
	case 7, 9, 133, 777: // the working directory, notifications and progress, prompt marks
		s.emitCommand(code, args)
	case 7501:
		if args == "?" {
			s.reply("\x1b]7501;?\x1b\\")
		} else {
			s.effects.Statuses = append(s.effects.Statuses, args)
		}
	}
}

func (s *Screen) setTitle(title string) {
	s.title = strings.Clone(strings.ToValidUTF8(title[:min(len(title), maxTitle)], ""))
	s.emitCommand(2, s.title)
}

func (s *Screen) windowOperation(q *sequence) {
	const iconOnly = 1
	switch operation := q.arg(0, 0); {
	case operation == 18:
		s.reply("\x1b[8;%d;%dt", s.height, s.cols)
	case q.arg(1, 0) == iconOnly:
	case operation == 22:
		s.titles = append(s.titles[max(len(s.titles)+1-maxTitles, 0):], s.title)
	case operation == 23 && len(s.titles) > 0:
		s.setTitle(s.titles[len(s.titles)-1])
		s.titles = s.titles[:len(s.titles)-1]
	}
}
