package compat

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/txtar"
)

// madeUp returns the module m of an archive, whose files are named by import path, with those that are imported first.
func madeUp(t *testing.T, archive string) *Module {
	t.Helper()
	m, im := &Module{path: "m"}, importer{loaded: map[string]*types.Package{}, files: token.NewFileSet()}
	for _, source := range txtar.Parse([]byte(archive)).Files {
		file, err := parser.ParseFile(im.files, source.Name, source.Data, 0)
		require.NoError(t, err)
		p := &packages.Package{Name: file.Name.Name, PkgPath: source.Name, Fset: im.files, Syntax: []*ast.File{file}, TypesInfo: &types.Info{
			Types: map[ast.Expr]types.TypeAndValue{}, Instances: map[*ast.Ident]types.Instance{},
			Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
		}}
		p.Types, err = (&types.Config{Importer: im}).Check(source.Name, im.files, p.Syntax, p.TypesInfo)
		require.NoError(t, err)
		im.loaded[source.Name], m.packages = p.Types, append(m.packages, p)
	}
	return m
}

func edited(t *testing.T, text, old, with string) string {
	t.Helper()
	require.Contains(t, text, old)
	return strings.Replace(text, old, with, 1)
}

const library = `
-- m/internal/inner --
package inner
type Exposed struct{ Size int }
func Unseen() {}
-- m --
package m
import "m/internal/inner"
const Limit, Share = 4, 0.5
type Kind string
const Hot Kind = "hot"
var ErrFull error
type Shape = inner.Exposed
type Box[T comparable] struct{ Item T }
func (b *Box[T]) Put(item T) {}
type base struct{ Name string }
type Pool struct {
	base
	Max int
	hidden int
}
func (Pool) Grow(by int, notes ...string) {}
type Source interface{ Next() Pool }
-- m/extra --
package extra
func Do() {}
`

func api(t *testing.T, archive string) check {
	m := madeUp(t, archive)
	return func(dir string) error {
		m.dir = dir
		return m.CheckAPI()
	}
}

func TestWhatCouldBreakAProgramIsNamed(t *testing.T) {
	for _, c := range []struct{ old, with, named string }{
		{"var ErrFull error", "", "ErrFull: removed"},
		{"= 4, 0.5", "= 4, 0.25", "Share: value changed"},
		{`"hot"`, `"warm"`, "Hot: value changed"},
		{"Max int", "Max int64", "Pool.Max: changed from int to int64"},
		{"Name string", "", "Pool.Name: removed"},
		{"hidden int", "hidden []int", "Pool: old is comparable, new is not"},
		{"(Pool) Grow", "(*Pool) Grow", "Pool.Grow: removed"},
		{"by int, ", "", "Pool.Grow: changed"},
		{"Put(item T)", "Put()", "(*Box[T]).Put: changed"},
		{"Next() Pool", "Next() Pool; Close()", "Source.Close: added"},
		{"Size int", "", "./internal/inner.Exposed.Size: removed"},
		{"func Do() {}", "", "package m/extra: removed"},
	} {
		assertBreaks(t, api(t, library), api(t, edited(t, library, c.old, c.with)), c.named)
	}
}

func TestANewNameMustBeRecorded(t *testing.T) {
	assertAdds(t, api(t, library), api(t, edited(t, library, "Max int", "Max, Min int")), "Pool.Min: added")
	assertAdds(t, api(t, library), api(t, library+"-- m/more --\npackage more\nvar V int\n"), "package m/more: added")
}

func TestWhatNoProgramCanSeeIsFreeToChange(t *testing.T) {
	dir := recorded(t, api(t, library))
	for old, with := range map[string]string{"hidden int": "other string", "by int": "n int", "func Unseen() {}": ""} {
		assert.NoError(t, api(t, edited(t, library, old, with))(dir), old)
	}
}
