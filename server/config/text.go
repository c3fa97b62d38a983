package config

import (
	"bytes"
	"fmt"
	"unicode/utf8"
)

// CheckText names the first line of a file's text that is not UTF-8, for formats whose parser would not.
func CheckText(name string, text []byte) error {
	number := 0
	for line := range bytes.Lines(text) {
		if number++; !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return fmt.Errorf("%s: line %d is not UTF-8 text; save the file as UTF-8", name, number)
		}
	}
	return nil
}
