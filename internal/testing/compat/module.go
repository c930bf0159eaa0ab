package compat

import (
	"errors"
	"fmt"
	"go/ast"
	"go/constant"
	"os"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// A Module is the type-checked source of a Go module, less its tests.
type Module struct {
	path, dir string
	packages  []*packages.Package
}

// Load reads the module whose root is dir, as it is built for Linux on amd64.
func Load(dir string) (*Module, error) {
	all, err := packages.Load(&packages.Config{
		Mode: packages.LoadSyntax | packages.NeedModule, Dir: dir, Env: append(os.Environ(), "GOOS=linux", "GOARCH=amd64"),
	}, "./...")
	for _, p := range all {
		for _, fault := range p.Errors {
			err = errors.Join(err, fault)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("load the module: %w", err)
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("%s holds no package: name the module's root", dir)
	}
	return &Module{all[0].Module.Path, all[0].Module.Dir, all}, nil
}

// owns reports whether an import path is of this module.
func (m *Module) owns(path string) bool { return strings.HasPrefix(path+"/", m.path+"/") }

func (m *Module) isExample(path string) bool { return strings.HasPrefix(path, m.path+"/examples/") }

func isInternal(path string) bool { return slices.Contains(strings.Split(path, "/"), "internal") }

// inspect walks the files of a package.
func inspect(p *packages.Package, visit func(ast.Node) bool) {
	for _, file := range p.Syntax {
		ast.Inspect(file, visit)
	}
}

// stringOf returns the value of an expression, if that is a constant string.
func stringOf(p *packages.Package, e ast.Expr) (string, bool) {
	value := p.TypesInfo.Types[e].Value
	if value == nil || value.Kind() != constant.String {
		return "", false
	}
	return constant.StringVal(value), true
}
