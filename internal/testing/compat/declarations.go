package compat

import (
	"fmt"
	"go/constant"
	"go/types"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/txtar"
)

// declarations returns the Go API as source with no bodies, a package to a
// section. Unlike export data, it can be read in a diff, and any Go can load it.
func (m *Module) declarations() string {
	o := outline{module: m, sections: map[*types.Package]*section{}}
	for _, p := range m.packages {
		if p.Name == "main" || isInternal(p.PkgPath) || m.isExample(p.PkgPath) {
			continue
		}
		for _, name := range p.Types.Scope().Names() {
			if object := p.Types.Scope().Lookup(name); object.Exported() {
				o.declare(object)
			}
		}
	}
	var archive txtar.Archive
	for _, s := range o.sections {
		archive.Files = append(archive.Files, txtar.File{Name: s.pkg.Path(), Data: []byte(s.String())})
	}
	slices.SortFunc(archive.Files, func(a, b txtar.File) int { return strings.Compare(a.Name, b.Name) })
	return string(txtar.Format(&archive))
}

// An outline holds the exported names, and each type of the module that they lead to.
type outline struct {
	module   *Module
	sections map[*types.Package]*section
}

type section struct {
	outline
	pkg      *types.Package
	imports  map[string]bool
	declared map[string]string
}

func (s *section) String() string {
	lines := []string{"package " + s.pkg.Name()}
	for _, path := range slices.Sorted(maps.Keys(s.imports)) {
		lines = append(lines, fmt.Sprintf("import %q", path))
	}
	for _, name := range slices.Sorted(maps.Keys(s.declared)) {
		lines = append(lines, s.declared[name])
	}
	return strings.Join(lines, "\n") + "\n"
}

func (o outline) declare(object types.Object) {
	pkg := object.Pkg()
	name := object.Name()
	if pkg == nil || !o.module.owns(pkg.Path()) {
		return
	}
	if o.sections[pkg] == nil {
		o.sections[pkg] = &section{o, pkg, map[string]bool{}, map[string]string{}}
	}
	s := o.sections[pkg]
	if _, begun := s.declared[name]; !begun {
		s.declared[name] = ""
		s.declared[name] = s.declaration(object)
	}
}

func (s *section) declaration(object types.Object) string {
	name := object.Name()
	switch object := object.(type) {
	case *types.Const:
		if basic, ok := object.Type().(*types.Basic); !ok || basic.Info()&types.IsUntyped == 0 {
			name += " " + s.spell(object.Type())
		}
		return "const " + name + " = " + literal(object.Val())
	case *types.Var:
		return "var " + name + " " + s.spell(object.Type())
	case *types.Func:
		if object.Signature().TypeParams().Len() > 0 {
			return "func " + s.signature(object) + " {}" // a generic function must have a body, which is not checked
		}
		return "func " + s.signature(object)
	}
	if alias, ok := object.Type().(*types.Alias); ok {
		return "type " + name + s.parameters(alias.TypeParams()) + " = " + s.spell(alias.Rhs())
	}
	named, _ := object.Type().(*types.Named)
	var methods []string
	for method := range named.Methods() {
		if method.Exported() {
			methods = append(methods, "\nfunc ("+s.spell(method.Signature().Recv().Type())+") "+s.signature(method))
		}
	}
	slices.Sort(methods)
	return "type " + name + s.parameters(named.TypeParams()) + " " + s.body(named.Underlying()) + strings.Join(methods, "")
}

// literal writes a constant exactly. A float's exact form is a fraction, which Go would divide as integers.
func literal(value constant.Value) string {
	if value.Kind() == constant.Float {
		return constant.Num(value).ExactString() + ".0 / " + constant.Denom(value).ExactString()
	}
	return value.ExactString()
}

func (s *section) signature(f *types.Func) string {
	return f.Name() + strings.TrimPrefix(s.spell(f.Signature()), "func")
}

func (s *section) parameters(list *types.TypeParamList) string {
	var each []string
	for p := range list.TypeParams() {
		each = append(each, p.Obj().Name()+" "+s.spell(p.Constraint()))
	}
	if each == nil {
		return ""
	}
	return "[" + strings.Join(each, ", ") + "]"
}

// body writes a member to a line. Of hidden fields it keeps only whether they forbid ==.
func (s *section) body(t types.Type) string {
	var members []string
	switch t := t.(type) {
	case *types.Struct:
		for field := range t.Fields() {
			switch {
			case field.Embedded():
				members = append(members, "\n\t"+s.spell(field.Type()))
			case field.Exported():
				members = append(members, "\n\t"+field.Name()+" "+s.spell(field.Type()))
			case !types.Comparable(field.Type()):
				members = append(members, "\n\t_ [0]func()")
			}
		}
		slices.Sort(members)
		return "struct {" + strings.Join(slices.Compact(members), "") + "\n}"
	case *types.Interface:
		if t.IsMethodSet() {
			for method := range t.Methods() {
				members = append(members, "\n\t"+s.signature(method))
			}
			return "interface {" + strings.Join(members, "") + "\n}"
		}
	}
	return s.spell(t)
}

// spell writes a type, and declares the types that it names.
func (s *section) spell(t types.Type) string {
	s.reach(t)
	return types.TypeString(t, func(pkg *types.Package) string {
		if pkg == s.pkg {
			return ""
		}
		s.imports[pkg.Path()] = true
		return pkg.Name()
	})
}

func (o outline) reach(t types.Type) {
	switch t := t.(type) {
	case interface {
		Obj() *types.TypeName
		TypeArgs() *types.TypeList
	}:
		o.declare(t.Obj())
		for argument := range t.TypeArgs().Types() {
			o.reach(argument)
		}
	case *types.Map:
		o.reach(t.Key())
		o.reach(t.Elem())
	case interface{ Elem() types.Type }:
		o.reach(t.Elem())
	case *types.Signature:
		for _, v := range slices.AppendSeq(slices.Collect(t.Params().Variables()), t.Results().Variables()) {
			o.reach(v.Type())
		}
	case *types.Struct:
		for field := range t.Fields() {
			o.reach(field.Type())
		}
	case *types.Interface:
		for method := range t.Methods() {
			o.reach(method.Type())
		}
	}
}
