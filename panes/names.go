package panes

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxName = 32
	maxTask = 120
)

// Nicknames start with different letters, so that a glance tells them apart.
const nicknames = "Rex Vex Ada Juno Kit Moss Nova Opal Pip Sol Tam Uma Wren Zed Bo Cleo Dax Echo Fig Gus Hex Ivy Lux Quin Yara"

// checkName keeps nicknames distinct from numbers and options, and harmless in a message's first line.
func checkName(name string) error {
	first, _ := utf8.DecodeRuneInString(name)
	odd := func(r rune) bool {
		return !unicode.In(r, unicode.L, unicode.M, unicode.Nd) && !strings.ContainsRune(" _-.", r)
	}
	switch {
	case !unicode.IsLetter(first) || strings.ContainsFunc(name, odd) || utf8.RuneCountInString(name) > maxName:
		return fmt.Errorf("%.50q cannot be a nickname: start with a letter, and use up to %d letters, digits, spaces, dots, - or _", name, maxName)
	case strings.EqualFold(name, "user") || strings.EqualFold(name, "the user") || strings.EqualFold(name, "mullion"):
		return fmt.Errorf("%q cannot be a nickname, because its messages would be mistaken for another's; choose another", name)
	}
	return nil
}

func named(panes []*Pane, name string) *Pane {
	if i := slices.IndexFunc(panes, func(p *Pane) bool { return strings.EqualFold(p.Name(), name) }); i >= 0 {
		return panes[i]
	}
	return nil
}

func nameTaken(holder *Pane) error {
	return fmt.Errorf("pane %d is already called %s; choose another nickname", holder.Number, holder.Name())
}

// freeName picks the nickname of a new pane. It follows the number, so a closed pane's name does not come straight back.
func freeName(neighbours []*Pane, wanted string, number int, several bool) (string, error) {
	if wanted == "" {
		all := strings.Fields(nicknames)
		wanted = all[(number-1)%len(all)]
	} else if holder := named(neighbours, wanted); holder != nil && !several {
		return "", nameTaken(holder)
	}
	name := wanted
	for n := 2; named(neighbours, name) != nil; n++ {
		suffix := fmt.Sprint("-", n)
		name = fmt.Sprintf("%.*s%s", maxName-len(suffix), wanted, suffix)
	}
	return name, nil
}

// Rename changes the nickname.
func (p *Pane) Rename(name string) error {
	name = strings.TrimSpace(name)
	if err := checkName(name); err != nil {
		return err
	}
	m := p.manager
	m.naming.Lock()
	defer m.naming.Unlock()
	if holder := named(m.In(p.Workspace), name); holder != nil && holder != p {
		return nameTaken(holder)
	}
	if err := p.update(func(r *Record) { r.Name = name }); err != nil {
		return err
	}
	if p.box != nil {
		p.box.Rename(name)
	}
	return nil
}

// Describe sets the task description, and returns it as it will be shown. Empty text clears it.
func (p *Pane) Describe(text string) (string, error) {
	task := headline(text)
	return task, p.update(func(r *Record) { r.Task, r.TaskIsPrompt = task, false })
}

// headline makes one short line of printable text.
func headline(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.In(r, unicode.Cc, unicode.Bidi_Control)
	})
	line := []rune(strings.Join(words, " "))
	if len(line) > maxTask {
		line = append(line[:maxTask-1], '…')
	}
	return string(line)
}
