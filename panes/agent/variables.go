package agent

import (
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// variables are the values of ${name} in a profile's strings. ${name|escaped} is the value as it
// must be written between double quotes in JSON, TOML, YAML or JavaScript.
type variables map[string]string

func (p *Profile) variables(l Launch) variables {
	vars := variables{
		"mullion": l.Mullion,
		"hook":    "'" + strings.ReplaceAll(l.Mullion, "'", `'\''`) + "' hook",
		"dir":     l.Dir,
		"scratch": l.Scratch,
		"session": l.Session,
	}
	for _, entry := range l.Env {
		name, value, _ := strings.Cut(entry, "=")
		vars["env."+name] = value
	}
	// A profile may point its CLI at another folder through the environment.
	launched := maps.Clone(vars)
	for name, value := range p.Start.Env {
		launched["env."+name] = vars.expand(value)
	}
	if folders := launched.complete(p.Start.Config); len(folders) > 0 {
		vars["config"] = folders[0]
	}
	return vars
}

func (v variables) expand(template string) string {
	text, _ := v.substitute(template, false)
	return text
}

func (v variables) expandAll(templates []string) []string {
	texts := make([]string, len(templates))
	for i, template := range templates {
		texts[i] = v.expand(template)
	}
	return texts
}

// complete expands the templates whose variables all have a value, and leaves out the rest.
func (v variables) complete(templates []string) []string {
	var texts []string
	for _, template := range templates {
		if text, complete := v.substitute(template, false); complete {
			texts = append(texts, text)
		}
	}
	return texts
}

// paths is complete for files. A relative path stands for that file in the working directory and
// in each folder above it, up to the top of the repo.
func (v variables) paths(templates []string) []string {
	var paths []string
	for _, path := range v.complete(templates) {
		if filepath.IsAbs(path) {
			paths = append(paths, path)
			continue
		}
		for _, dir := range upToRepo(v["dir"]) {
			paths = append(paths, filepath.Join(dir, path))
		}
	}
	return paths
}

func upToRepo(start string) []string {
	var dirs []string
	for dir := start; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		dirs = append(dirs, dir)
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dirs
		}
	}
	return []string{start}
}

// render returns the content of a file: a list of strings as lines, or an object as JSON.
func (v variables) render(content jsontext.Value) ([]byte, error) {
	if content.Kind() == '[' {
		var lines []string
		err := json.Unmarshal(content, &lines)
		return []byte(strings.Join(v.expandAll(lines), "\n") + "\n"), err
	}
	text, _ := v.substitute(string(content), true)
	value := jsontext.Value(text)
	err := value.Indent(jsontext.WithIndent("  "))
	return append(value, '\n'), err
}

func (v variables) substitute(template string, escapeAll bool) (text string, complete bool) {
	var b strings.Builder
	complete = true
	for {
		before, rest, _ := strings.Cut(template, "${")
		reference, after, closed := strings.Cut(rest, "}")
		if !closed {
			return b.String() + template, complete
		}
		name, escape := strings.CutSuffix(reference, "|escaped")
		value, known := v[name]
		switch {
		case !known && name != "config" && !strings.HasPrefix(name, "env."):
			value = "${" + reference + "}" // the CLI's own syntax
		case value == "":
			complete = false
		case escape || escapeAll:
			value = quote(value)
			value = value[1 : len(value)-1]
		}
		b.WriteString(before + value)
		template = after
	}
}

// quote returns text as a string literal of JSON, which TOML reads too.
func quote(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, text) // invalid UTF-8 is replaced
	return string(quoted)
}
