package main

import (
	"strings"
	"testing"
)

func TestRowsJudgeMedians(t *testing.T) {
	all := figures{{"speed", mullion}: {900, 20, 10}, {"speed", "peer"}: {100}}
	for _, c := range []struct {
		row  row
		want string
	}{
		{row{"speed", "ms", "peer", atMost(0.2)}, "| speed | 20.0 ms | peer | 100 ms | 0.200× | at most 0.2× | yes |"},
		{row{"speed", "ms", "peer", atLeast(1)}, "| at least 1× | **no** |"},
		{row{"speed", "ms", "peer", timesLess(6)}, "| 5.00× less | at least 6× less | **no** |"},
		{row{"speed", "ms", "peer", atMostMore(0)}, "| -80 ms | at most 0 ms more | yes |"},
		{row{"speed", "ms", "peer", none()}, "| none | **no** |"},
		{row{"speed", "ms", "absent", atMost(9)}, "| not measured | absent | | | at most 9× | **no** |"},
	} {
		if got := c.row.format(all); !strings.Contains(got, c.want) {
			t.Errorf("got %q, want %q in it", got, c.want)
		}
	}
}
