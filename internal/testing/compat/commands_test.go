package compat

import (
	"reflect"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/require"
)

// goCommand returns the lines of a program whose one command has a field for each tag.
func goCommand(t *testing.T, kind reflect.Type, tags ...string) check {
	t.Helper()
	var fields []reflect.StructField
	for i, tag := range tags {
		fields = append(fields, reflect.StructField{Name: string(rune('A' + i)), Type: kind, Tag: reflect.StructTag(tag)})
	}
	grammar := reflect.StructOf([]reflect.StructField{{Name: "Go", Type: reflect.StructOf(fields), Tag: `cmd:""`}})
	parser, err := kong.New(reflect.New(grammar).Interface(), kong.Name("p"))
	require.NoError(t, err)
	return listing(Commands(parser.Model)...)
}

func TestWhatCouldBreakACommandLineIsNamed(t *testing.T) {
	text := reflect.TypeFor[string]()
	for _, c := range []struct{ before, after, named string }{
		{`name:"pace"`, `name:"speed"`, "p go --pace: text"},
		{`short:"x"`, ``, "p go --a: also as -x"},
		{`env:"PACE"`, ``, "p go --a: also as $PACE"},
		{`enum:"x,y" default:"x"`, `enum:"x" default:"x"`, `p go --a: may be "y"`},
		{`default:"x"`, `default:"y"`, `p go --a: text, default "x"`},
		{``, `default:"y"`, "p go --a: text"},
		{``, `required:""`, "p go: requires nothing"},
		{`arg:"" optional:""`, `arg:""`, "p go: requires nothing"},
	} {
		assertBreaks(t, goCommand(t, text, c.before), goCommand(t, text, c.after), c.named)
	}
	assertBreaks(t, goCommand(t, text, ``), goCommand(t, reflect.TypeFor[int](), ``), "p go --a: text")
	assertBreaks(t, goCommand(t, text, ``), goCommand(t, text, ``, `required:""`), "p go: requires nothing")
	assertAdds(t, goCommand(t, text, ``), goCommand(t, text, ``, ``), "p go --b: text")
}
