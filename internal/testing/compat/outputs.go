package compat

import (
	"errors"
	"fmt"
	"go/ast"
	"go/types"
	"slices"

	"github.com/alecthomas/kong"
	"golang.org/x/tools/go/packages"
)

// Each command prints JSON through one of these generic functions. The second prints an array of its type.
const (
	printer     = "writeJSON"
	listPrinter = "writeJSONList"
)

// Outputs lists the fields that each command with --json prints. Their types
// are those that its Run method hands to writeJSON, through any other function
// of its package. Only the commands named as silent may hand it none.
func (m *Module) Outputs(app *kong.Application, silent ...string) (lines []string, err error) {
	for name, node := range commands(app.Name, app.Node) {
		isJSON := func(flag *kong.Flag) bool { return flag.Name == "json" }
		if !node.Leaf() || slices.Contains(silent, node.Name) || !slices.ContainsFunc(slices.Concat(node.AllFlags(false)...), isJSON) {
			continue
		}
		fields, fault := m.output(name, node.Target.Type().PkgPath(), node.Target.Type().Name())
		lines = append(lines, fields...)
		err = errors.Join(err, fault)
	}
	return lines, err
}

func (m *Module) output(command, pkgPath, typeName string) ([]string, error) {
	var printed []types.Type
	for _, p := range m.packages {
		if p.PkgPath == pkgPath {
			run, _, _ := types.LookupFieldOrMethod(p.Types.Scope().Lookup(typeName).Type(), true, p.Types, "Run")
			printed = printedBy(p, run, nil, map[string]bool{})
		}
	}
	if len(printed) == 0 {
		return nil, fmt.Errorf("%s has --json, and its Run never reaches %s: print through that", command, printer)
	}
	var e encoded
	for _, t := range printed {
		e.value(command+" ", t, "")
	}
	return e.lines, e.err
}

// printedBy returns the types that a function, with those type arguments, hands to the printer.
func printedBy(p *packages.Package, f types.Object, arguments []types.Type, seen map[string]bool) (printed []types.Type) {
	call := fmt.Sprint(f, arguments)
	if f == nil || seen[call] {
		return nil
	}
	switch f.Name() {
	case printer:
		return arguments
	case listPrinter:
		return []types.Type{types.NewSlice(arguments[0])}
	}
	seen[call] = true
	for _, name := range namesIn(p, f) {
		callee, ok := p.TypesInfo.Uses[name].(*types.Func)
		if !ok || callee.Pkg() != p.Types {
			continue
		}
		passed := slices.Collect(p.TypesInfo.Instances[name].TypeArgs.Types())
		for i, t := range passed {
			if parameter, ok := t.(*types.TypeParam); ok && parameter.Index() < len(arguments) {
				passed[i] = arguments[parameter.Index()]
			}
		}
		printed = append(printed, printedBy(p, callee.Origin(), passed, seen)...)
	}
	return printed
}

// namesIn returns the identifiers in a function's declaration.
func namesIn(p *packages.Package, f types.Object) (names []*ast.Ident) {
	for _, file := range p.Syntax {
		for _, declaration := range file.Decls {
			if function, ok := declaration.(*ast.FuncDecl); !ok || p.TypesInfo.Defs[function.Name] != f {
				continue
			}
			for n := range ast.Preorder(declaration) {
				if name, ok := n.(*ast.Ident); ok {
					names = append(names, name)
				}
			}
		}
	}
	return names
}
