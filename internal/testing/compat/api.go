package compat

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"slices"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/txtar"
)

// CheckAPI compares every public package with the record, by the rules of apidiff. That takes in
// the internal types that they expose.
func (m *Module) CheckAPI() error {
	return m.checkRecord("api", m.declarations(), m.compareAPI)
}

func (m *Module) compareAPI(recorded, current string) (diff difference, err error) {
	before, err := m.compile(recorded)
	if err != nil {
		return diff, fmt.Errorf("load the record: %w", err)
	}
	after, err := m.compile(current)
	if err != nil {
		return diff, fmt.Errorf("load today's declarations: %w", err)
	}
	for _, change := range apidiff.ModuleChanges(before, after).Changes {
		if change.Compatible {
			diff.added = append(diff.added, change.Message)
		} else {
			diff.broken = append(diff.broken, change.Message)
		}
	}
	return diff, nil
}

// compile type-checks what [Module.declarations] wrote.
func (m *Module) compile(declarations string) (*apidiff.Module, error) {
	im := importer{map[string][]byte{}, map[string]*types.Package{}, token.NewFileSet()}
	packages.Visit(m.packages, nil, func(p *packages.Package) {
		if !m.owns(p.PkgPath) && p.Types != nil {
			im.loaded[p.PkgPath] = p.Types
		}
	})
	for _, file := range txtar.Parse([]byte(declarations)).Files {
		im.sources[file.Name] = file.Data
	}
	module := &apidiff.Module{Path: m.path}
	for _, path := range slices.Sorted(maps.Keys(im.sources)) {
		pkg, err := im.Import(path)
		if err != nil {
			return nil, err
		}
		module.Packages = append(module.Packages, pkg)
	}
	return module, nil
}

// An importer takes the module's packages from their declarations, and all others as they are today.
type importer struct {
	sources map[string][]byte
	loaded  map[string]*types.Package
	files   *token.FileSet
}

func (im importer) Import(path string) (*types.Package, error) {
	if pkg := im.loaded[path]; pkg != nil {
		return pkg, nil
	}
	if im.sources[path] == nil {
		return nil, fmt.Errorf("the API used package %s, which is now removed", path)
	}
	file, err := parser.ParseFile(im.files, path, im.sources[path], parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	config := types.Config{Importer: im, IgnoreFuncBodies: true}
	im.loaded[path], err = config.Check(path, im.files, []*ast.File{file}, nil)
	return im.loaded[path], err
}
