package lazy_test

import (
	"bytes"
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/lazy"
)

func TestAPatternIsCompiledOnceAndNotBeforeItIsUsed(t *testing.T) {
	digits, broken := lazy.Regexp(`\d+`), lazy.Regexp(`(`)
	first := digits()
	assert.Equal(t, "42", first.FindString("a42"))
	assert.Same(t, first, digits())
	assert.Panics(t, func() { broken() })
}

// A mistake in a pattern would otherwise wait for the input that needs it.
func TestEveryPatternOfTheModuleIsAConstantThatCompiles(t *testing.T) {
	positions, checked := token.NewFileSet(), 0
	for dir, files := range callers(t, positions) {
		// Constants are worked out in spite of all that is missing from these few files.
		info := types.Info{Types: map[ast.Expr]types.TypeAndValue{}}
		_, _ = (&types.Config{Error: func(error) {}}).Check(dir, positions, files, &info)
		for _, file := range files {
			for n := range ast.Preorder(file) {
				call, ok := n.(*ast.CallExpr)
				if !ok || types.ExprString(call.Fun) != "lazy.Regexp" {
					continue
				}
				pattern, at := info.Types[call.Args[0]].Value, positions.Position(call.Pos())
				require.NotNil(t, pattern, "%s: the pattern is not a constant", at)
				_, err := regexp.Compile(constant.StringVal(pattern))
				require.NoError(t, err, at)
				checked++
			}
		}
	}
	assert.NotZero(t, checked)
}

// callers returns the module's files that call lazy.Regexp, by folder.
func callers(t *testing.T, positions *token.FileSet) map[string][]*ast.File {
	t.Helper()
	found := map[string][]*ast.File{}
	require.NoError(t, filepath.WalkDir("../..", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == "lazy" || entry.Name() == "testdata" || entry.Name() == ".git" && entry.IsDir():
			return fs.SkipDir
		case filepath.Ext(path) != ".go":
			return nil
		}
		source, err := os.ReadFile(path)
		if err != nil || !bytes.Contains(source, []byte("lazy.Regexp")) {
			return err
		}
		file, err := parser.ParseFile(positions, path, source, parser.SkipObjectResolution)
		found[filepath.Dir(path)] = append(found[filepath.Dir(path)], file)
		return err
	}))
	return found
}
