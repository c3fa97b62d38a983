// Command gen writes the extension's view of package api, extension/src/api.gen.ts. Run it from the top of the checkout.
package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/tools/go/packages"
)

const (
	apiPath = "mullion/server/api"
	output  = "extension/src/api.gen.ts"
)

func main() {
	text, err := generate(apiPath)
	if err == nil {
		err = os.WriteFile(output, []byte(text), 0o644)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "gen:", err)
		os.Exit(1)
	}
}

func generate(path string) (string, error) {
	loaded, err := load(path)
	if err != nil {
		return "", err
	}
	return newWriter(path, loaded).write()
}

// load reads a package and those of this module that it imports from source, which has their comments.
func load(path string) ([]*packages.Package, error) {
	roots, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedImports | packages.NeedDeps}, path)
	if err != nil {
		return nil, err
	}
	var ours []string
	for pkg := range packages.Postorder(roots) {
		if strings.HasPrefix(pkg.PkgPath, "mullion/") {
			ours = append(ours, pkg.PkgPath)
		}
	}
	loaded, err := packages.Load(&packages.Config{Mode: packages.LoadSyntax}, ours...)
	if err == nil && packages.PrintErrors(loaded) > 0 {
		err = errors.New("the API does not compile")
	}
	return loaded, err
}
