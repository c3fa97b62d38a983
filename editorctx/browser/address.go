package browser

import (
	"fmt"
	"net/url"
	"os"
	"strings"

	"mullion/editorctx"
)

// address turns what an agent or the user typed into a URL that may be loaded.
// It takes a URL, a file's path, or a host such as localhost:3000.
func address(typed string, caller editorctx.Caller) (string, error) {
	full := strings.TrimSpace(typed)
	if !strings.Contains(full, ":/") {
		path := caller.Abs(full)
		_, err := os.Stat(path)
		if full != "" && (err == nil || strings.ContainsAny(full[:1], "./") || isPageName(full)) {
			full = (&url.URL{Scheme: "file", Path: path}).String()
		} else {
			full = "http://" + full
		}
	}
	if !allowed(full, caller) {
		return "", fmt.Errorf("cannot open %q: give an http or https URL, or a file inside the workspace", shorten(typed, maxURL))
	}
	return full, nil
}

// isPageName keeps a mistyped index.html from being looked up as a host.
func isPageName(typed string) bool {
	return strings.HasSuffix(typed, ".html") && !strings.Contains(typed, ":")
}

func allowed(address string, caller editorctx.Caller) bool {
	u, err := url.Parse(address)
	switch {
	case err != nil:
		return false
	case u.Scheme == "file":
		return u.Host == "" && caller.Reaches(u.Path)
	default:
		return (u.Scheme == "http" || u.Scheme == "https") && u.Host != ""
	}
}
