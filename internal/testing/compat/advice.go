package compat

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"
	"golang.org/x/tools/go/packages"
)

var (
	flagWord = regexp.MustCompile("(?:^|[\\s`(])(--[a-z][a-z-]*)")
	// clauseEnd ends the part of a message in which flags belong to the program that it has named.
	clauseEnd    = regexp.MustCompile(`\n|, or |[:;.] `)
	otherProgram = regexp.MustCompile("(?:^|[\\s`(])(?:gh|git|docker|systemctl|bin/Runner.Listener) ")
)

// StrayFlags lists the flags that a program's texts advise, and that the command in question lacks.
// Each line names the file, the flag and the command.
//
// That command is the one that the text names, as in "pitcrew run --url". In the package of the commands it
// is otherwise each one whose code refers to the text. Any command may print the texts of the packages
// that this one imports, so those must name theirs.
func (m *Module) StrayFlags(app *kong.Application) (stray []string) {
	nodes := maps.Collect(commands(app.Name, app.Node))
	home := m.find(app.Target.Type().PkgPath())
	users := usersOf(home, nodes)
	for _, p := range m.importedBy(home) {
		for declaration := range declarationsOf(p) {
			printers := users[declaration]
			if printers == nil {
				printers = []string{app.Name}
			}
			file := strings.TrimPrefix(p.Fset.Position(declaration.Pos()).Filename, m.dir+"/")
			for _, text := range textsOf(p, declaration) {
				isArgument := !strings.Contains(text, " ")
				if isArgument {
					continue
				}
				for _, fault := range strayFlagsOf(text, printers, nodes) {
					stray = append(stray, file+": "+fault)
				}
			}
		}
	}
	slices.Sort(stray)
	return slices.Compact(stray)
}

// strayFlagsOf checks one text, which the commands named as printers may print.
func strayFlagsOf(text string, printers []string, nodes map[string]*kong.Node) (stray []string) {
	for _, clause := range clauseEnd.Split(text, -1) {
		for _, at := range flagWord.FindAllStringSubmatchIndex(clause, -1) {
			before, flag := clause[:at[2]], clause[at[2]:at[3]]
			meant := printers
			if named := lastNamed(before, nodes); named != "" {
				meant = []string{named}
			} else if otherProgram.MatchString(before) {
				continue
			}
			for _, command := range meant {
				if !takes(nodes[command], flag) {
					stray = append(stray, fmt.Sprintf("%s is not a flag of %s", flag, command))
				}
			}
		}
	}
	return stray
}

// takes reports whether a command, or else its default subcommand, has a flag.
func takes(command *kong.Node, flag string) bool {
	if command.DefaultCmd != nil {
		command = command.DefaultCmd
	}
	return slices.ContainsFunc(slices.Concat(command.AllFlags(false)...), func(f *kong.Flag) bool {
		return flag == "--"+f.Name || (f.Tag.Negatable != "" && flag == "--no-"+f.Name)
	})
}

// lastNamed returns the last command that a text names, or "". Of "a b" and "a b c" that is the longer.
func lastNamed(text string, nodes map[string]*kong.Node) (last string) {
	text = strings.ReplaceAll(text, "`", " ")
	end := 0
	for name := range nodes {
		at := strings.LastIndex(text, name+" ")
		if at >= 0 && at+len(name) > end {
			last = name
			end = at + len(name)
		}
	}
	return last
}

func (m *Module) find(path string) *packages.Package {
	return m.packages[slices.IndexFunc(m.packages, func(p *packages.Package) bool { return p.PkgPath == path })]
}

// importedBy returns a package, and all of the module's that it links.
func (m *Module) importedBy(root *packages.Package) []*packages.Package {
	all := []*packages.Package{root}
	for i := 0; i < len(all); i++ {
		for _, imported := range all[i].Types.Imports() {
			if m.owns(imported.Path()) && !slices.Contains(all, m.find(imported.Path())) {
				all = append(all, m.find(imported.Path()))
			}
		}
	}
	return all
}

// declarationsOf returns a package's functions, types and values, each with the names that it declares.
func declarationsOf(p *packages.Package) map[ast.Node][]*ast.Ident {
	all := map[ast.Node][]*ast.Ident{}
	inspect(p, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncDecl:
			all[n] = []*ast.Ident{n.Name}
		case *ast.TypeSpec:
			all[n] = []*ast.Ident{n.Name}
		case *ast.ValueSpec:
			all[n] = n.Names
		default:
			return true
		}
		return false
	})
	return all
}

// usersOf returns, for each declaration of the commands' package, the commands that refer to it, however indirectly.
func usersOf(p *packages.Package, nodes map[string]*kong.Node) map[ast.Node][]string {
	declared := map[types.Object]ast.Node{}
	for declaration, names := range declarationsOf(p) {
		for _, name := range names {
			declared[p.TypesInfo.Defs[name]] = declaration
		}
	}
	delete(declared, p.Types.Scope().Lookup("Main")) // a command that calls it runs other commands
	users := map[ast.Node][]string{}
	var visit func(command string, object types.Object)
	visit = func(command string, object types.Object) {
		declaration := declared[object]
		if declaration == nil || slices.Contains(users[declaration], command) {
			return
		}
		users[declaration] = append(users[declaration], command)
		for n := range ast.Preorder(declaration) {
			if name, ok := n.(*ast.Ident); ok {
				visit(command, p.TypesInfo.Uses[name])
			}
		}
	}
	for command, node := range nodes {
		object := p.Types.Scope().Lookup(node.Target.Type().Name())
		if object == nil || !node.Leaf() {
			continue
		}
		for _, name := range []string{"Run", "Help"} {
			method, _, _ := types.LookupFieldOrMethod(object.Type(), true, p.Types, name)
			visit(command, method)
		}
	}
	return users
}

// textsOf returns the strings in a declaration, those of struct tags included. Constants that are joined count as one.
func textsOf(p *packages.Package, declaration ast.Node) (texts []string) {
	ast.Inspect(declaration, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.BinaryExpr:
			text, isConstant := stringOf(p, n)
			texts = append(texts, text)
			return !isConstant
		case *ast.BasicLit:
			if n.Kind == token.STRING {
				text, _ := strconv.Unquote(n.Value) // it has been compiled
				texts = append(texts, text)
			}
		}
		return true
	})
	return texts
}
