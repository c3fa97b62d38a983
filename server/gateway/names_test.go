package gateway

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mullion/server/upstream"
)

func named(n namer, server string, tools ...string) []string {
	items := make([]upstream.Item, len(tools))
	for i, tool := range tools {
		items[i].Key = tool
	}
	return n.names(server, items)
}

func TestToolsAreCalledByTheirListedNames(t *testing.T) {
	l := newLab(t)
	long := strings.Repeat("long", 20)
	own := []string{"pane", "files.read", "a.b", "a_b", "__x__y", long + "1", long + "2", "other_x", "查询"}
	read := l.add("read", local(mockScript{Tools: own}))
	l.define("read_other", local(mockScript{}))
	a := l.agent("1")

	suffix := regexp.MustCompile(`_[0-9a-f]{8}$`)
	var shapes []string
	for _, tool := range l.Status(l.seat("1"), read).Tools {
		if slices.Contains(own, tool.Name) {
			equal(t, a.call(tool.Listed, `{}`), tool.Name)
			shapes = append(shapes, suffix.ReplaceAllString(tool.Listed, "#"))
		}
	}
	cut := "read_" + long[:36] + "#"
	equal(t, strings.Join(shapes, " "), "read_pane# read_files_read read_a_b# read_a_b read_x_y "+cut+" "+cut+" read_other_x# read#")
	equal(t, a.call("read_pane", `{}`), "built in")
}

func TestNamesAreSafeUniqueAndIndependentOfOrder(t *testing.T) {
	safe := regexp.MustCompile(`^[A-Za-z0-9-]+(_[A-Za-z0-9-]+)*$`)
	rapid.Check(t, func(t *rapid.T) {
		servers := rapid.SliceOfNDistinct(rapid.StringMatching(`[ab](_[ab]){0,2}|a{45,60}`), 1, 4, rapid.ID).Draw(t, "servers")
		n := namer{map[string]bool{}, func(name string) bool { return name == "a_a" }}
		for _, server := range servers {
			n.servers[server] = true
		}
		seen := map[string]bool{"a_a": true}
		for _, server := range servers {
			tools := rapid.SliceOfDistinct(rapid.StringMatching(`[ab_.é]{1,4}|b{45,60}`), rapid.ID).Draw(t, server)
			names := named(n, server, tools...)
			for _, name := range names {
				if seen[name] || len(name) > maxName || !safe.MatchString(name) {
					t.Fatalf("%q is taken, too long or unsafe", name)
				}
				seen[name] = true
			}
			slices.Reverse(tools)
			slices.Reverse(names)
			if again := named(n, server, tools...); !slices.Equal(again, names) {
				t.Fatalf("in another order the names are %q, not %q", again, names)
			}
		}
	})
}
