package program_test

import (
	"io"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/cli/program"
)

type grammar struct {
	Format string `enum:"text,json" default:"text"`

	Add struct {
		Name string   `required:""`
		Tier string   `enum:"hot,cold," default:""`
		Kind string   `arg:"" enum:"small,large"`
		Rest []string `arg:"" optional:"" default:"."`
	} `cmd:""`
	Host struct {
		List   struct{} `cmd:""`
		Forget struct {
			Owner string `arg:""`
		} `cmd:""`
		Secret struct{} `cmd:"" hidden:""`
	} `cmd:""`
}

func parser(g *grammar, out io.Writer) *kong.Kong {
	return kong.Must(g, kong.Name("tool"), kong.Writers(out, out))
}

func TestARefusalSaysWhatToType(t *testing.T) {
	for typed, want := range map[string]string{
		"--format json":                   "missing a command: use add or host",
		"host":                            "missing a command: use list or forget",
		"host forget":                     "missing <owner>",
		"add":                             "missing --name=STRING, <kind>",
		"add --name a medium":             `<kind> is "medium": use small or large`,
		"add --name a small --tier warm":  `--tier is "warm": use hot or cold`,
		"add --name a small --format xml": `--format is "xml": use text or json`,
	} {
		_, _, err := program.Parse(parser(new(grammar), io.Discard), strings.Fields(typed))
		assert.EqualError(t, err, want, typed)
	}
}

func TestAnUnknownCommandIsCalledThat(t *testing.T) {
	var tool struct {
		grammar
		Cache struct {
			Show  struct{} `cmd:"" default:"withargs"`
			Clear struct{} `cmd:""`
		} `cmd:""`
	}
	for typed, want := range map[string]string{
		"hsot":               `unknown command "hsot": did you mean "host"?`,
		"--format json hsot": `unknown command "hsot": did you mean "host"?`,
		"help hsot":          `unknown command "hsot": did you mean "host"?`,
		"ad2x":               `unknown command "ad2x"`,
		"host lsit":          `unknown command "lsit": did you mean "list"?`,
		"host secrte":        `unknown command "secrte"`,
		"cache clezr":        `unknown command "clezr": did you mean "clear"?`,
		"cache show clezr":   "unexpected argument clezr",
		"host list all":      "unexpected argument all",
	} {
		_, _, err := program.Parse(kong.Must(&tool), strings.Fields(typed))
		assert.EqualError(t, err, want, typed)
	}
}

func TestARefusalPointsToTheHelpOfItsCommand(t *testing.T) {
	var tool struct {
		grammar
		Cache struct {
			Show struct{} `cmd:"" default:"withargs"`
		} `cmd:""`
	}
	for typed, want := range map[string]string{
		"hsot":            "tool",
		"--other":         "tool",
		"add":             "tool add",
		"add --other":     "tool add",
		"host":            "tool host",
		"host lsit":       "tool host",
		"host forget":     "tool host forget",
		"cache shwo":      "tool cache",
		"cache show more": "tool cache show",
	} {
		args := strings.Fields(typed)
		line, _, err := program.Parse(kong.Must(&tool), args)
		require.Error(t, err, typed)
		assert.Equal(t, "see `"+want+" --help`", program.SeeHelp("tool", line, args), typed)
	}
}

func TestHelpNeedsNoValidLine(t *testing.T) {
	for typed, want := range map[string]string{"": "tool <command>", "help add": "tool add --name", "add --tier warm -h": "tool add --name"} {
		var out strings.Builder
		_, helped, err := program.Parse(parser(new(grammar), &out), strings.Fields(typed))
		require.NoError(t, err)
		assert.True(t, helped, typed)
		assert.Contains(t, out.String(), "Usage: "+want, typed)
	}
}

func TestKongsOwnConstraintsAndErrorsApply(t *testing.T) {
	var tool struct {
		A, B  bool `xor:"letter"`
		Count int
	}
	for typed, want := range map[string]string{
		"--a --b":      "--a and --b can't be used together",
		"--count many": "--count: expected a valid 64 bit int",
		"--other":      "unknown flag --other",
	} {
		_, _, err := program.Parse(kong.Must(&tool), strings.Fields(typed))
		assert.ErrorContains(t, err, want, typed)
	}
}
