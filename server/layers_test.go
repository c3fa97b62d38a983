package server

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// Imports run from cmd to server to panes and editorctx, so that the last two can be understood and tested alone.
func TestImportsRunOneWay(t *testing.T) {
	mayImport := map[string][]string{
		"cmd":       {"cmd", "server", "panes", "editorctx"},
		"server":    {"server", "panes", "editorctx"},
		"panes":     {"panes"},
		"editorctx": {"editorctx"},
	}
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "mullion/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	layer := func(path string) string { return strings.Split(path, "/")[1] }
	checked := 0
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		for _, imported := range paths[1:] {
			if !strings.HasPrefix(imported, "mullion/") {
				continue
			}
			checked++
			if !slices.Contains(mayImport[layer(paths[0])], layer(imported)) {
				t.Errorf("%s imports %s; declare a small interface, and have server supply it", paths[0], imported)
			}
		}
	}
	if checked == 0 {
		t.Fatal("found no imports to check")
	}
}
