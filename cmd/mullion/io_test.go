package main

import "testing"

func TestTableAlignsWideTextAndRowsThatEndEarly(t *testing.T) {
	got := table([]string{"NAME", "BRANCH", "TASK"}, [][]string{{"日本語", "a-long-branch", ""}, {"Rex", "main", "two\nlines"}})
	const want = "" +
		"NAME    BRANCH         TASK\n" +
		"日本語  a-long-branch\n" +
		"Rex     main           two lines\n"
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
