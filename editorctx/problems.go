package editorctx

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"
)

const maxProblemMessage = 600

// severities names the kinds that the editor's Problems view lists, worst first. Hints are left out, as they are there.
var severities = [...]string{
	protocol.DiagnosticSeverityError:       "error",
	protocol.DiagnosticSeverityWarning:     "warning",
	protocol.DiagnosticSeverityInformation: "note",
}

// A report is the problems of one document, worst first.
type report struct {
	entry    *entry
	name     string
	problems []Problem
}

// Diagnose lists the problems in a file, in a folder or, with no path, in all that the caller may see.
func (s *Snapshot) Diagnose(path string, problems []Problem) (string, error) {
	var scope *entry
	if path != "" {
		var err error
		if scope, err = s.find(path); err != nil {
			return "", err
		}
	}
	reports := s.reports(scope, problems)
	if len(reports) == 0 {
		return s.noProblems(scope)
	}

	var b strings.Builder
	b.WriteString(tally(reports))
	for _, r := range reports {
		doc, loaded := r.entry.document()
		heading := r.name + "."
		if loaded {
			heading += " " + origin(r.entry, doc)
		}
		b.WriteString("\n\n" + paragraph(heading, s.caller.worktreeNote(r.entry.path)))
		for _, p := range r.problems {
			if b.Len() > MaxAnswer {
				b.WriteString("\n[Cut, worst first. For the rest, give a narrower path, or fix these and ask again.]")
				return b.String(), nil
			}
			b.WriteString("\n" + describeProblem(p, doc.text))
		}
	}
	return b.String(), nil
}

// reports groups the problems within a scope by document, those with the worst first.
func (s *Snapshot) reports(scope *entry, problems []Problem) (reports []report) {
	byURI := map[uri.URI][]Problem{}
	for _, p := range problems {
		if p.Severity >= protocol.DiagnosticSeverityError && int(p.Severity) < len(severities) {
			byURI[p.URI] = append(byURI[p.URI], p)
		}
	}
	for id := range byURI {
		if e := s.entry(id); (scope == nil || scope.holds(e)) && s.permits(e) {
			slices.SortStableFunc(byURI[id], func(a, b Problem) int {
				return cmp.Or(cmp.Compare(a.Severity, b.Severity), cmp.Compare(a.Start.Line, b.Start.Line))
			})
			reports = append(reports, report{e, s.name(e), byURI[id]})
		}
	}
	slices.SortFunc(reports, func(a, b report) int {
		return cmp.Or(cmp.Compare(a.problems[0].Severity, b.problems[0].Severity), cmp.Compare(a.name, b.name))
	})
	return reports
}

// holds reports whether e is this document, a cell of this notebook or a file in this folder.
func (e *entry) holds(other *entry) bool {
	if e.path == "" || e.parent != nil {
		return e == other || e == other.parent
	}
	_, ok := inside(e.path, other.path)
	return ok
}

// noProblems keeps silence from passing for a clean bill: most language servers check only what is open.
func (s *Snapshot) noProblems(scope *entry) (string, error) {
	const unchecked = "Files that are not open may not have been checked."
	if scope == nil {
		return "The editor reports no problems. " + unchecked, nil
	}
	none := fmt.Sprintf("The editor reports no problems in %s.", s.name(scope))
	if doc, ok := scope.document(); ok && scope.whole().shown {
		return paragraph(none+" "+origin(scope, doc), s.caller.worktreeNote(scope.path)), nil
	}
	if _, err := os.Stat(scope.path); err != nil && scope.mirror == nil {
		return "", checkRegular(scope.path)
	}
	return paragraph(none+" "+unchecked+" Use open_in_editor, then ask again.", s.twinNote(scope)), nil
}

func tally(reports []report) string {
	var counts [len(severities)]int
	for _, r := range reports {
		for _, p := range r.problems {
			counts[p.Severity]++
		}
	}
	var parts []string
	for severity, n := range counts {
		if n > 0 {
			parts = append(parts, count(n, severities[severity]))
		}
	}
	return strings.Join(parts, ", ") + "."
}

// describeProblem gives a column only when there is a text to convert it with.
func describeProblem(p Problem, content *text) string {
	place := fmt.Sprint(p.Start.Line + 1)
	if content != nil {
		at := content.point(content.offset(p.Start))
		place = fmt.Sprintf("%d:%d", at.line, at.column)
	}
	message := strings.Join(strings.Fields(p.Message), " ")
	if len(message) > maxProblemMessage {
		message = clip(message, maxProblemMessage) + "…"
	}
	if source := strings.TrimSpace(p.Source + " " + p.Code); source != "" {
		message += " (" + source + ")"
	}
	return fmt.Sprintf("%s %s: %s", place, severities[p.Severity], message)
}
