package compat

import (
	"reflect"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type listCommand struct{ JSON bool }

// printing is the source that stands for this package. A ' is a backquote.
const printing = `
package cli
func writeJSON[T any](T) {}
func show[T any](result T) { writeJSON(result) }
type listCommand struct{}
func (c listCommand) Run() { c.print() }
func (listCommand) print() { show([]row{}) }
func other() { writeJSON(1) }
type state string
const idle, busy state = "idle", "busy"
type place struct{ Line int 'json:"line"' }
type row struct {
	place
	State state 'json:"state"'
	Cost *float64 'json:"cost"'
	Below map[string]row 'json:"below,omitempty"'
	Left int 'json:"-"'
	hidden int
}
`

func outputsOf(t *testing.T, source string) ([]string, error) {
	parser, err := kong.New(&struct {
		List  listCommand `cmd:""`
		Plain struct{}    `cmd:""`
	}{}, kong.Name("p"))
	require.NoError(t, err)
	return madeUp(t, "-- "+reflect.TypeFor[listCommand]().PkgPath()+" --"+strings.ReplaceAll(source, "'", "`")).Outputs(parser.Model)
}

func TestOutputIsWhatTheCommandHandsToThePrinter(t *testing.T) {
	lines, err := outputsOf(t, printing)
	require.NoError(t, err)
	assert.ElementsMatch(t, []string{
		"p list: array", "p list []: object", "p list [].line: integer", "p list [].cost: number, or null",
		"p list [].state: string", `p list [].state: may be "idle"`, `p list [].state: may be "busy"`,
		"p list [].below: object, or absent", "p list [].below.*: the same as what holds it",
	}, lines)
}

func TestAStreamedListIsRecordedAsAnArray(t *testing.T) {
	whole, err := outputsOf(t, printing)
	require.NoError(t, err)
	streamed, err := outputsOf(t, edited(t, printing, "show([]row{})", "writeJSONList(row{})")+"func writeJSONList[T any](T) {}\n")
	require.NoError(t, err)
	assert.Equal(t, whole, streamed)
}

func TestWhatCouldBreakAReaderOfJSONIsNamed(t *testing.T) {
	before, err := outputsOf(t, printing)
	require.NoError(t, err)
	for _, c := range []struct{ old, with, named string }{
		{`"line"`, `"line,omitempty"`, "p list [].line: integer"},
		{"Line int", "Line string", "p list [].line: integer"},
		{`"busy"`, `"working"`, `p list [].state: may be "busy"`},
		{"[]row{}", "row{}", "p list: array"},
	} {
		after, err := outputsOf(t, edited(t, printing, c.old, c.with))
		require.NoError(t, err)
		assertBreaks(t, listing(before...), listing(after...), c.named)
	}
}

func TestOutputThatCannotBeRecordedIsAFault(t *testing.T) {
	_, err := outputsOf(t, edited(t, printing, "c.print()", ""))
	require.ErrorContains(t, err, "p list has --json, and its Run never reaches writeJSON")
	_, err = outputsOf(t, edited(t, printing, "*float64", "any"))
	require.ErrorContains(t, err, "p list [].cost is a")
	_, err = outputsOf(t, printing+"func (row) MarshalJSON() {}\n")
	require.ErrorContains(t, err, "cannot be told from its type")
}
