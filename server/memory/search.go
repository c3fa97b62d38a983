package memory

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/kljensen/snowball/english"
	"golang.org/x/text/unicode/norm"
)

const (
	// The usual constants of Okapi BM25.
	saturation   = 1.2
	lengthWeight = 0.75

	// A query word of minPrefix letters also finds the words that start with it, and the other
	// way round, for less: "auth" and "authentication" find each other.
	minPrefix    = 3
	prefixWeight = 0.4

	maxQueryWords = 200
)

// An index ranks texts by BM25. Each is known by the order in which it was added.
type index struct {
	postings map[string][]posting // by stem
	lengths  []int
	total    int
	stems    map[string]string // stemming is most of the cost of indexing, and words repeat
}

type posting struct{ text, count int32 }

func (x *index) add(text string) {
	if x.postings == nil {
		x.postings = map[string][]posting{}
	}
	if x.stems == nil {
		x.stems = map[string]string{}
	}
	id, all := int32(len(x.lengths)), words(text)
	for _, word := range all {
		stem, ok := x.stems[word]
		if !ok {
			stem = english.Stem(word, false)
			x.stems[word] = stem
		}
		if list := x.postings[stem]; len(list) > 0 && list[len(list)-1].text == id {
			list[len(list)-1].count++
		} else {
			x.postings[stem] = append(list, posting{id, 1})
		}
	}
	x.lengths = append(x.lengths, len(all))
	x.total += len(all)
}

// search returns the texts that hold any word of the query, best first, and among equals newest first.
func (x *index) search(query string) []int {
	scores, best := make([]float64, len(x.lengths)), make([]float64, len(x.lengths))
	for _, wanted := range queryStems(query) {
		clear(best)
		// A rare relative of the word must not outrank the word itself.
		ceiling := x.rarity(x.postings[wanted])
		for stem, list := range x.postings {
			weight := ceiling
			if stem != wanted {
				if !related(stem, wanted) {
					continue
				}
				weight = prefixWeight * min(ceiling, x.rarity(list))
			}
			for _, p := range list {
				best[p.text] = max(best[p.text], weight*x.density(p))
			}
		}
		for i, score := range best {
			scores[i] += score
		}
	}
	var order []int
	for i, score := range scores {
		if score > 0 {
			order = append(order, i)
		}
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), b-a) })
	return order
}

func (x *index) rarity(list []posting) float64 {
	return math.Log(1 + (float64(len(x.lengths)-len(list))+0.5)/(float64(len(list))+0.5))
}

func (x *index) density(p posting) float64 {
	relativeLength := float64(x.lengths[p.text]*len(x.lengths)) / float64(x.total)
	return float64(p.count) / (float64(p.count) + saturation*(1-lengthWeight+lengthWeight*relativeLength))
}

// related reports whether one word starts with the other. A number is only ever itself.
func related(stem, wanted string) bool {
	longer := len(wanted) >= minPrefix && strings.HasPrefix(stem, wanted)
	shorter := len(stem) > minPrefix && strings.HasPrefix(wanted, stem)
	return (longer || shorter) && !strings.ContainsFunc(wanted, unicode.IsDigit)
}

// queryStems leaves out words such as "the", unless the query has no others.
func queryStems(query string) []string {
	all := words(query)
	stems := slices.DeleteFunc(slices.Clone(all), english.IsStopWord)
	if len(stems) == 0 {
		stems = all
	}
	stems = stems[:min(len(stems), maxQueryWords)]
	for i, word := range stems {
		stems[i] = english.Stem(word, false)
	}
	slices.Sort(stems)
	return slices.Compact(stems)
}

// words splits text into lower-case words without accents. An identifier such as parseURL counts
// whole and in parts. Scripts that put no spaces between words count by characters and their pairs.
func words(text string) []string {
	plain := strings.Map(func(r rune) rune {
		if r >= '\u0300' && r <= '\u036f' { // accents, once they are set apart from their letters
			return -1
		}
		return r
	}, norm.NFKD.String(text))
	var all []string
	for field := range strings.FieldsFuncSeq(norm.NFC.String(plain), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r)
	}) {
		parts := split(field)
		if len(parts) > 1 {
			all = append(all, strings.ToLower(field))
		}
		for i, part := range parts {
			all = append(all, strings.ToLower(part))
			if i > 0 && strings.ContainsFunc(part, unspaced) {
				all = append(all, parts[i-1]+part)
			}
		}
	}
	return all
}

func split(field string) []string {
	var parts []string
	start, previous := 0, rune(0)
	for i, r := range field {
		if i > 0 && (unicode.IsLower(previous) && unicode.IsUpper(r) || unspaced(previous) || unspaced(r)) {
			parts, start = append(parts, field[start:i]), i
		}
		previous = r
	}
	return append(parts, field[start:])
}

func unspaced(r rune) bool {
	return r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)
}
