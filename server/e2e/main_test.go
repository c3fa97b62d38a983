// Package e2e tests the real binary from outside, as users and agents meet it.
package e2e

import (
	"strings"
	"testing"

	"mullion/panes/proc/proctest"
)

func TestMain(m *testing.M) { proctest.Main(m) }

func mentions(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%.4000s", part, text)
		}
	}
}
