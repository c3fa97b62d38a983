package main

import (
	"cmp"
	"fmt"
	"go/types"
	"reflect"
	"slices"
	"strings"
)

const lspPath = "go.lsp.dev/protocol"

// typeOf is the TypeScript for the JSON that a Go type encodes to.
func (w *writer) typeOf(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		return w.named(t)
	case *types.Basic:
		switch {
		case t.Info()&types.IsString != 0:
			return "string"
		case t.Info()&types.IsBoolean != 0:
			return "boolean"
		}
		return "number"
	case *types.Pointer:
		return w.typeOf(t.Elem()) + " | null"
	case *types.Slice:
		if types.Identical(t.Elem(), types.Typ[types.Byte]) {
			return "string" // base64
		}
		return w.listOf(t.Elem())
	case *types.Array:
		return w.listOf(t.Elem())
	case *types.Map:
		return "Record<string, " + w.typeOf(t.Elem()) + ">"
	case *types.Struct:
		if fields := w.fields(t); fields != "" {
			return "{\n" + fields + "}"
		}
		return "Record<string, never>"
	case *types.Interface:
		return "unknown"
	}
	w.errs = append(w.errs, fmt.Errorf("%s has no JSON form", t))
	return "never"
}

func (w *writer) listOf(element types.Type) string {
	return strings.TrimSuffix(w.typeOf(element), " | null") + "[]"
}

func (w *writer) named(t *types.Named) string {
	object := t.Obj()
	if object.Pkg() == nil { // error
		return w.typeOf(t.Underlying())
	}
	switch object.Pkg().Name() + "." + object.Name() {
	case "time.Time":
		return "string"
	case "time.Duration":
		w.errs = append(w.errs, fmt.Errorf("%s has no JSON form: use a number of milliseconds", t))
	case "jsontext.Value", "json.RawMessage", "jsonrpc2.RawMessage", "protocol.LSPAny":
		return "unknown"
	case "protocol.Optional":
		return w.typeOf(t.TypeArgs().At(0))
	case "protocol.Nullable":
		return w.typeOf(t.TypeArgs().At(0)) + " | null"
	case "protocol.DiagnosticTags":
		return "number[]"
	}
	name := w.nameOf(object)
	if _, seen := w.declared[name]; !seen {
		w.declared[name] = "" // a type may refer to itself
		w.declared[name] = fmt.Sprintf("%sexport type %s = %s;\n", w.doc(object, ""), name, w.definition(t))
	}
	return name
}

// nameOf prefixes the types of other packages, unless the API has an alias for them.
func (w *writer) nameOf(object *types.TypeName) string {
	prefix := object.Pkg().Name()
	switch {
	case w.names[object] != "":
		return w.names[object]
	case object.Pkg() == w.api:
		return object.Name()
	case object.Pkg().Path() == lspPath:
		prefix = "lsp"
	}
	return strings.ToUpper(prefix[:1]) + prefix[1:] + object.Name()
}

// definition makes a union of a string type's constants, or of the types that implement one of the protocol's interfaces.
func (w *writer) definition(t *types.Named) string {
	var members []string
	union, isUnion := t.Underlying().(*types.Interface)
	for _, object := range objects(t.Obj().Pkg()) {
		switch object := object.(type) {
		case *types.Const:
			if types.Identical(object.Type(), t) && types.Identical(t.Underlying(), types.Typ[types.String]) {
				members = append(members, object.Val().ExactString())
			}
		case *types.TypeName:
			if isUnion && !union.Empty() && !types.IsInterface(object.Type()) && types.Implements(types.NewPointer(object.Type()), union) {
				members = append(members, w.typeOf(object.Type()))
			}
		}
	}
	if len(members) == 0 {
		return w.typeOf(t.Underlying())
	}
	slices.Sort(members)
	return strings.Join(slices.Compact(members), " | ")
}

func (w *writer) fields(s *types.Struct) string {
	var out strings.Builder
	for i := range s.NumFields() {
		field := s.Field(i)
		name, options, _ := strings.Cut(reflect.StructTag(s.Tag(i)).Get("json"), ",")
		if embedded, ok := field.Type().Underlying().(*types.Struct); ok && field.Embedded() && name == "" {
			out.WriteString(w.fields(embedded))
			continue
		}
		if !field.Exported() || name == "-" {
			continue
		}
		name, text := cmp.Or(name, field.Name()), w.typeOf(field.Type())
		if strings.Contains(options, "omit") {
			name, text = name+"?", strings.TrimSuffix(text, " | null")
		}
		fmt.Fprintf(&out, "%s  %s: %s;\n", w.doc(field, "  "), name, text)
	}
	return out.String()
}
