package compat

import (
	"errors"
	"fmt"
	"go/ast"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/types/typeutil"
)

var metricName = regexp.MustCompile(`^pitcrew_[a-z0-9_]+$`)

// Routes lists the patterns that the module gives to a ServeMux, less those
// of examples, of simulators, whose names end in test, and of the private packages.
func (m *Module) Routes(private ...string) (lines []string, err error) {
	for _, p := range m.packages {
		if m.isExample(p.PkgPath) || strings.HasSuffix(p.Name, "test") || slices.Contains(private, p.Name) {
			continue
		}
		inspect(p, func(n ast.Node) bool {
			call, ok := n.(*ast.CallExpr)
			if !ok {
				return true
			}
			if f := typeutil.StaticCallee(p.TypesInfo, call); f == nil || !strings.HasPrefix(f.FullName(), "(*net/http.ServeMux).Handle") || f.Name() == "Handler" {
				return true
			}
			if pattern, ok := stringOf(p, call.Args[0]); ok {
				lines = append(lines, pattern)
			} else {
				err = errors.Join(err, fmt.Errorf("%s: the route cannot be recorded: make its pattern a constant", p.Fset.Position(call.Pos())))
			}
			return true
		})
	}
	return lines, err
}

// Metrics lists the metrics of the package named metrics. A metric is a literal
// or a call that holds its name, and its labels are the []string beside that.
func (m *Module) Metrics() (lines []string) {
	for _, p := range m.packages {
		if p.Name == "metrics" {
			inspect(p, func(n ast.Node) bool {
				lines = append(lines, metric(p, n)...)
				return true
			})
		}
	}
	return lines
}

func metric(p *packages.Package, n ast.Node) (lines []string) {
	own := parts(n)
	name := nameAmong(p, own)
	if name == "" {
		return nil
	}
	for _, part := range own {
		if types.Identical(p.TypesInfo.TypeOf(part), types.NewSlice(types.Typ[types.String])) {
			for _, each := range parts(part) {
				label, _ := stringOf(p, each)
				lines = append(lines, name+": label "+label)
			}
		}
	}
	return append(lines, name)
}

func nameAmong(p *packages.Package, all []ast.Expr) string {
	for _, each := range all {
		if text, _ := stringOf(p, each); metricName.MatchString(text) {
			return text
		}
	}
	return ""
}

// parts returns the arguments of a call, or the values of a literal.
func parts(n ast.Node) (values []ast.Expr) {
	switch n := n.(type) {
	case *ast.CallExpr:
		return n.Args
	case *ast.CompositeLit:
		for _, element := range n.Elts {
			if pair, ok := element.(*ast.KeyValueExpr); ok {
				element = pair.Value
			}
			values = append(values, element)
		}
	}
	return values
}
