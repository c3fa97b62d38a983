// Package memory keeps what a project's agents remember, in one Markdown file that the user may edit.
//
// The file is the only record. It is read again whenever it has changed, and a write leaves
// every line that it does not concern as it was.
package memory

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"mullion/server/config"
)

// MaxText is the length of the longest memory that Remember takes, in characters.
const MaxText = 4000

// A Memory is one item of the file.
type Memory struct {
	// ID follows from the text, so an edited memory is not forgotten under its old id.
	ID   string `json:"id"`
	Text string `json:"text"`
	// By and Date are empty for an item that the user typed into the file.
	By   string `json:"by,omitzero"`
	Date string `json:"date,omitzero"`
	// Topic is the heading above an item that the user typed.
	Topic string `json:"topic,omitzero"`
	// Line is where the item starts, from 1.
	Line int `json:"line"`

	lines int // how many it takes
}

// A Book is one project's memory.
type Book struct {
	path, title string

	mu       sync.Mutex
	loaded   fs.FileInfo // the file as it was when read; nil if there was none
	text     []byte
	verbatim bool // the file holds text byte for byte, so it can be appended to
	lines    int
	memories []Memory
	index    index // covers a prefix of memories; Recall adds the rest
}

// Open returns the book kept at path. The file is made when it is first needed, with title as its heading.
func Open(path, title string) *Book { return &Book{path: path, title: title} }

// Path is where the file is, or will be.
func (b *Book) Path() string { return b.path }

// Create makes the file, if there is none, so that the user can open it.
func (b *Book) Create() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.create()
}

// Remember adds a memory. If the same text is there already, it returns that one and isNew is false.
func (b *Book) Remember(text, by string, now time.Time) (memory Memory, isNew bool, err error) {
	switch text = tidy(text); {
	case text == "":
		return Memory{}, false, errors.New("there is no text to remember")
	case utf8.RuneCountInString(text) > MaxText:
		return Memory{}, false, fmt.Errorf("a memory holds at most %d characters: split it into separate facts, or write a file and remember its path", MaxText)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := b.create(); err != nil {
		return Memory{}, false, err
	}
	if err := b.load(); err != nil {
		return Memory{}, false, err
	}
	id := idOf(text)
	if i := slices.IndexFunc(b.memories, func(m Memory) bool { return m.ID == id }); i >= 0 {
		return b.memories[i], false, nil
	}
	if err := b.append(format(text, by, now)); err != nil {
		return Memory{}, false, err
	}
	return b.memories[len(b.memories)-1], true, nil
}

// Recall returns the memories that match a query, best first, and how many match in all.
// An empty query matches them all, newest first.
func (b *Book) Recall(query string, offset, limit int) (found []Memory, total int, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := b.load(); err != nil {
		return nil, 0, err
	}
	var order []int
	if strings.Trim(query, " *") == "" {
		for i := range slices.Backward(b.memories) {
			order = append(order, i)
		}
	} else {
		for _, memory := range b.memories[len(b.index.lengths):] {
			b.index.add(memory.Topic + " " + memory.Text)
		}
		order = b.index.search(query)
	}
	for _, i := range order[min(max(offset, 0), len(order)):] {
		if len(found) >= limit {
			break
		}
		found = append(found, b.memories[i])
	}
	return found, len(order), nil
}

// Forget removes a memory, and any copies of it, and returns it.
func (b *Book) Forget(id string) (Memory, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := b.read(); err != nil {
		return Memory{}, err
	}
	id = strings.ToLower(strings.Trim(id, "[] "))
	var gone Memory
	lines := bytes.SplitAfter(b.text, []byte("\n"))
	for _, memory := range b.memories {
		if memory.ID == id {
			gone = memory
			clear(lines[memory.Line-1:][:memory.lines])
		}
	}
	if gone.ID == "" {
		return Memory{}, fmt.Errorf("no memory has the id %.40q; an edited one has a new id, which a search shows", id)
	}
	if err := config.Write(b.path, bytes.Join(lines, nil)); err != nil {
		return Memory{}, err
	}
	return gone, nil
}

func (b *Book) create() error {
	if _, err := os.Stat(b.path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return config.Write(b.path, []byte(header(b.title)))
}

// load reads the file if it has changed.
func (b *Book) load() error {
	now, err := os.Stat(b.path)
	if was := b.loaded; err == nil && was != nil && os.SameFile(was, now) && was.Size() == now.Size() && was.ModTime().Equal(now.ModTime()) {
		return nil
	}
	return b.read()
}

func (b *Book) read() error {
	b.loaded, b.text, b.memories, b.index = nil, nil, nil, index{stems: b.index.stems}
	info, err := os.Stat(b.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	text, err := config.Read(b.path)
	if err != nil {
		return err
	}
	if err := config.CheckText(b.path, text); err != nil {
		return err
	}
	if !bytes.Contains(text, []byte("\n")) {
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	raw, err := os.ReadFile(b.path)
	if err != nil {
		return err
	}
	b.loaded, b.text, b.verbatim = info, text, bytes.Equal(raw, text)
	b.lines, b.memories = bytes.Count(text, []byte("\n")), parse(string(text), 1)
	return nil
}

// append adds an item to the end of the file, at a cost that does not grow with the file.
func (b *Book) append(item string) error {
	if len(b.text) > 0 && !bytes.HasSuffix(b.text, []byte("\n")) {
		item = "\n" + item
	}
	if first, _, _ := bytes.Cut(b.text, []byte("\n")); bytes.HasSuffix(first, []byte("\r")) {
		item = strings.ReplaceAll(item, "\n", "\r\n")
	}
	if len(b.text)+len(item) > config.MaxSize {
		return fmt.Errorf("%s has reached its limit of %d MiB: forget what is out of date", b.path, config.MaxSize>>20)
	}
	if !b.verbatim {
		if err := config.Write(b.path, append(b.text, item...)); err != nil {
			return err
		}
		return b.read()
	}
	file, err := os.OpenFile(b.path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := file.WriteString(item); err != nil {
		return errors.Join(err, file.Truncate(b.loaded.Size())) // half a memory would be a wrong one
	}
	if err := file.Sync(); err != nil {
		return err
	}
	b.text = append(b.text, item...)
	b.memories = append(b.memories, parse(item, b.lines+1)...)
	b.lines += strings.Count(item, "\n")
	if b.loaded, err = file.Stat(); err != nil || b.loaded.Size() != int64(len(b.text)) {
		b.loaded = nil // someone else wrote too
	}
	return nil
}
