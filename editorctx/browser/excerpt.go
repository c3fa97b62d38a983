package browser

import (
	"fmt"
	"strings"

	"mullion/editorctx"
)

// Bounds, in bytes, on what a page can put in an answer.
const (
	maxEntry = 2000
	maxURL   = 300
)

func shorten(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:limit], "") + "…"
}

// excerpt returns a heading and as many items as fit an answer, from the start-th on.
func excerpt(heading string, items []string, start int) (string, error) {
	start = max(start, 1)
	if start > max(len(items), 1) {
		return "", fmt.Errorf("start %d is past the end, which is %d", start, len(items))
	}
	var b strings.Builder
	b.WriteString(heading)
	for i, item := range items[start-1:] {
		if b.Len()+len(item) > editorctx.MaxAnswer {
			fmt.Fprintf(&b, "\n[Cut after %d of %d. For the rest, call again with start=%d.]", start+i-1, len(items), start+i)
			break
		}
		b.WriteString("\n" + item)
	}
	return b.String(), nil
}
