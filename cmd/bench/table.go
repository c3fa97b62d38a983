package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"
)

// figures holds every sample of each metric, for each side.
type figures map[series][]float64

type series struct{ metric, side string }

// quantile returns the value that a share q of the samples fall below.
func quantile(samples []float64, q float64) float64 {
	sorted := slices.Sorted(slices.Values(samples))
	return sorted[int(q*float64(len(sorted)))]
}

// A row compares Mullion's median for a metric with one peer's.
type row struct {
	metric, unit, peer string
	target             target
}

// A target words a comparison, and judges it.
type target struct {
	wording string
	compare func(ours, theirs float64) (string, bool)
}

func atMost(times float64) target {
	return target{fmt.Sprintf("at most %v×", times), func(ours, theirs float64) (string, bool) {
		return ratio(ours, theirs), ours <= times*theirs
	}}
}

func atLeast(times float64) target {
	return target{fmt.Sprintf("at least %v×", times), func(ours, theirs float64) (string, bool) {
		return ratio(ours, theirs), ours >= times*theirs
	}}
}

func timesLess(times float64) target {
	return target{fmt.Sprintf("at least %v× less", times), func(ours, theirs float64) (string, bool) {
		return ratio(theirs, ours) + " less", ours*times <= theirs
	}}
}

func atMostMore(ms float64) target {
	return target{fmt.Sprintf("at most %v ms more", ms), func(ours, theirs float64) (string, bool) {
		return fmt.Sprintf("%+.0f ms", ours-theirs), ours <= theirs+ms
	}}
}

func none() target {
	return target{"none", func(ours, _ float64) (string, bool) { return "", ours == 0 }}
}

func ratio(a, b float64) string {
	if b == 0 {
		return ""
	}
	return round(a/b) + "×"
}

// round keeps three significant digits.
func round(x float64) string {
	if x == 0 {
		return "0"
	}
	return strconv.FormatFloat(x, 'f', max(2-int(math.Floor(math.Log10(math.Abs(x)))), 0), 64)
}

const tableHead = "| What | Mullion | Beside | Its figure | Comparison | Target | Met |\n|---|--:|---|--:|--:|---|---|\n"

func (r row) format(all figures) string {
	ourSamples, theirSamples := all[series{r.metric, mullion}], all[series{r.metric, r.peer}]
	if len(ourSamples) == 0 || len(theirSamples) == 0 {
		return fmt.Sprintf("| %s | not measured | %s | | | %s | **no** |\n", r.metric, r.peer, r.target.wording)
	}
	ours, theirs := quantile(ourSamples, 0.5), quantile(theirSamples, 0.5)
	comparison, verdict := ratio(ours, theirs), ""
	if r.target.compare != nil {
		var met bool
		if comparison, met = r.target.compare(ours, theirs); met {
			verdict = "yes"
		} else {
			verdict = "**no**"
		}
	}
	return fmt.Sprintf("| %s | %s %s | %s | %s %s | %s | %s | %s |\n",
		r.metric, round(ours), r.unit, r.peer, round(theirs), r.unit, comparison, r.target.wording, verdict)
}
