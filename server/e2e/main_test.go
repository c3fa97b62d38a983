// Package e2e tests the real binary from outside, as users and agents meet it.
package e2e

import (
	"testing"

	"mullion/panes/proc/proctest"
)

func TestMain(m *testing.M) { proctest.Main(m) }
