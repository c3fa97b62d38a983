package main

import (
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// A writer turns the declarations of one Go package, and all that they refer to, into TypeScript.
type writer struct {
	api      *types.Package
	docs     map[token.Pos]string
	names    map[*types.TypeName]string // chosen by the API's aliases
	declared map[string]string          // TypeScript name → declaration
	errs     []error
}

func newWriter(path string, loaded []*packages.Package) *writer {
	w := &writer{docs: map[token.Pos]string{}, names: map[*types.TypeName]string{}, declared: map[string]string{}}
	for _, pkg := range loaded {
		if pkg.PkgPath == path {
			w.api = pkg.Types
		}
		for _, file := range pkg.Syntax {
			ast.Inspect(file, w.collectDoc)
		}
	}
	return w
}

func (w *writer) collectDoc(node ast.Node) bool {
	note := func(names []*ast.Ident, comments ...*ast.CommentGroup) {
		for _, name := range names {
			for _, comment := range comments {
				w.docs[name.Pos()] += comment.Text()
			}
		}
	}
	switch node := node.(type) {
	case *ast.Field:
		note(node.Names, node.Doc, node.Comment)
	case *ast.ValueSpec:
		note(node.Names, node.Doc, node.Comment)
	case *ast.TypeSpec:
		note([]*ast.Ident{node.Name}, node.Doc)
	case *ast.GenDecl:
		if node.Tok == token.TYPE && !node.Lparen.IsValid() {
			note([]*ast.Ident{node.Specs[0].(*ast.TypeSpec).Name}, node.Doc)
		}
	}
	return true
}

func (w *writer) write() (string, error) {
	exported := slices.DeleteFunc(objects(w.api), func(o types.Object) bool { return !o.Exported() })
	for _, object := range exported {
		if alias, ok := object.Type().(*types.Alias); ok && alias.Obj() == object {
			if target, ok := types.Unalias(alias).(*types.Named); ok {
				w.names[target.Obj()] = object.Name()
			}
		}
	}
	var out strings.Builder
	out.WriteString("// Code generated from server/api. DO NOT EDIT.\n\n")
	methods := map[string]string{}
	for _, object := range exported {
		named, _ := types.Unalias(object.Type()).(*types.Named)
		constant, isConstant := object.(*types.Const)
		switch {
		case isConstant && named == nil:
			fmt.Fprintf(&out, "%sexport const %s = %s;\n", w.doc(object, ""), object.Name(), constant.Val().ExactString())
		case isConstant && named.TypeArgs().Len() > 0:
			methods[named.Obj().Name()] += w.method(constant, named.TypeArgs())
		case named != nil && named.TypeParams().Len() == 0 && !types.IsInterface(named):
			w.typeOf(named)
		}
	}
	for _, kind := range []string{"Request", "Notification", "Ask", "Event"} {
		fmt.Fprintf(&out, "\nexport interface %ss {\n%s}\n", kind, methods[kind])
	}
	for _, name := range slices.Sorted(maps.Keys(w.declared)) {
		out.WriteString("\n" + w.declared[name])
	}
	return out.String(), errors.Join(w.errs...)
}

func (w *writer) method(constant *types.Const, signature *types.TypeList) string {
	result := ""
	if signature.Len() > 1 {
		result = "; result: " + w.typeOf(signature.At(1))
	}
	return fmt.Sprintf("%s  %s: { params: %s%s };\n", w.doc(constant, "  "), constant.Val().ExactString(), w.typeOf(signature.At(0)), result)
}

func (w *writer) doc(object types.Object, indent string) string {
	text := strings.Join(strings.Fields(w.docs[object.Pos()]), " ")
	if text == "" {
		return ""
	}
	return indent + "/** " + strings.ReplaceAll(text, "*/", "* /") + " */\n"
}

func objects(pkg *types.Package) []types.Object {
	var all []types.Object
	for _, name := range pkg.Scope().Names() {
		all = append(all, pkg.Scope().Lookup(name))
	}
	return all
}
