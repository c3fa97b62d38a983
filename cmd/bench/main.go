// Command bench measures the mullion binary, with default settings, beside its peers, and prints a Markdown table.
// It needs Linux and tmux, and runs under .ci/isolate: `make bench` does that. docs/performance.md describes the method.
package main

import (
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"
)

// A suite is some rows of the table, and how to get their figures.
type suite struct {
	name string
	// rounds is how often each side is measured.
	rounds int
	// sides measure Mullion and its peers. They take turns, so that a busy moment falls on all alike.
	sides map[string]func(*trial)
	rows  []row
}

const mullion = "Mullion"

func suites() []suite {
	peers := []suite{callSuite(), outputSuite(), historySuite(), echoSuite(), deliverySuite(), sharingSuite(), openingSuite(), idleSuite(), startSuite()}
	return append(peers, scaleSuites()...)
}

func main() {
	log.SetFlags(0)
	var names []string
	for _, s := range suites() {
		names = append(names, s.name)
	}
	only := flag.String("only", strings.Join(names, ","), "the suites to run")
	quick := flag.Bool("quick", false, "one short round of each: enough to see a large change")
	flag.Parse()
	chosen := strings.Split(*only, ",")
	for _, name := range chosen {
		if !slices.Contains(names, name) {
			log.Fatalf("there is no suite %q; choose from %s", name, strings.Join(names, ", "))
		}
	}
	if runtime.GOOS != "linux" || os.Getenv("MULLION_ISOLATED") == "" {
		log.Fatal("the benchmark reads /proc and runs real agents, so it needs Linux and isolation: use `make bench`")
	}
	os.Setenv("CGO_ENABLED", "0") // as in a release

	table, failed := tableHead, false
	for _, s := range suites() {
		if slices.Contains(chosen, s.name) {
			figures, ok := s.run(*quick)
			failed = failed || !ok
			for _, r := range s.rows {
				table += r.format(figures)
			}
		}
	}
	fmt.Print(table, "\n", describeMachine(), "\n")
	if failed {
		os.Exit(1)
	}
}

func (s suite) run(quick bool) (all figures, ok bool) {
	began, sides := time.Now(), slices.Sorted(maps.Keys(s.sides))
	if quick {
		s.rounds = 1
	}
	all, ok = figures{}, true
	for round := range s.rounds {
		for i := range sides {
			t := &trial{side: sides[(i+round)%len(sides)], quick: quick, figures: all}
			ok = t.run(s.sides[t.side]) && ok
		}
	}
	log.Printf("%s: %v", s.name, time.Since(began).Round(time.Second))
	return all, ok
}
