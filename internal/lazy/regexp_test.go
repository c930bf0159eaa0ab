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
func TestEveryLiteralPatternOfTheModuleCompiles(t *testing.T) {
	files, checked := token.NewFileSet(), 0
	check := func(n ast.Node) bool {
		if call, ok := n.(*ast.CallExpr); ok && types.ExprString(call.Fun) == "lazy.Regexp" {
			if pattern, err := types.Eval(files, nil, token.NoPos, types.ExprString(call.Args[0])); err == nil {
				_, err = regexp.Compile(constant.StringVal(pattern.Value))
				assert.NoError(t, err, files.Position(call.Pos()))
				checked++
			}
		}
		return true
	}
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
		file, err := parser.ParseFile(files, path, source, parser.SkipObjectResolution)
		if err == nil {
			ast.Inspect(file, check)
		}
		return err
	}))
	assert.NotZero(t, checked)
}
