package tools

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/mark3labs/mcp-go/mcp"
)

// pageBytes is below the size at which agent CLIs cut a tool's result themselves.
const pageBytes = 24_000

// offsetArgument has no description: the result that was cut explains it.
func offsetArgument() mcp.ToolOption { return mcp.WithInteger("offset") }

// page is the part of a long text that starts at a byte offset, and says how to get the next.
func page(text string, offset int) (string, error) {
	if offset < 0 || offset > len(text) {
		return "", fmt.Errorf("offset must be from 0 to %d", len(text))
	}
	for offset < len(text) && !utf8.RuneStart(text[offset]) {
		offset++
	}
	end := offset + pageBytes
	if end >= len(text) {
		return text[offset:], nil
	}
	if newline := strings.LastIndexByte(text[offset:end], '\n'); newline > pageBytes/2 {
		end = offset + newline + 1
	}
	for !utf8.RuneStart(text[end]) {
		end--
	}
	return fmt.Sprintf("%s\n[Cut at byte %d of %d. For the rest, call again with offset=%[2]d.]", text[offset:end], end, len(text)), nil
}
