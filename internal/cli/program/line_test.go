package program_test

import (
	"io"
	"math/rand/v2"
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
		"--format json":                   "missing a command: add add or host",
		"host":                            "missing a command: add list or forget",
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

func TestHelpNeedsNoValidLine(t *testing.T) {
	for typed, want := range map[string]string{"": "tool <command>", "help add": "tool add --name", "add --tier warm -h": "tool add --name"} {
		var out strings.Builder
		_, helped, err := program.Parse(parser(new(grammar), &out), strings.Fields(typed))
		require.NoError(t, err)
		assert.True(t, helped, typed)
		assert.Contains(t, out.String(), "Usage: "+want, typed)
	}
}

func TestAGrammarCannotRelyOnAConstraintThatIsNotChecked(t *testing.T) {
	var exclusive struct {
		A, B bool `xor:"letter"`
	}
	assert.PanicsWithValue(t, "a has a constraint that only its command can check", func() {
		_, _, _ = program.Parse(kong.Must(&exclusive), []string{"--a"})
	})
}

func TestLinesAreReadAsKongReadsThem(t *testing.T) {
	starts := []string{"add", "add --name=a", "host", "--format=json"}
	words := strings.Fields("--name=b --format=json --format=xml --tier=hot --tier= --tier=warm small large list forget secret other")
	random, accepted := rand.New(rand.NewPCG(1, 2)), 0
	for range 1000 {
		args := strings.Fields(starts[random.IntN(len(starts))])
		for range random.IntN(4) {
			args = append(args, words[random.IntN(len(words))])
		}
		var ours, theirs grammar
		_, _, err := program.Parse(parser(&ours, io.Discard), args)
		_, refusal := parser(&theirs, io.Discard).Parse(args)
		require.Equal(t, refusal == nil, err == nil, "%q: %v, where kong says %v", args, err, refusal)
		if err == nil {
			accepted++
			require.Equal(t, theirs, ours, args)
		}
	}
	assert.Greater(t, accepted, 50)
}
