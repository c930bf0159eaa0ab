package workflow_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/schedules/workflow"
)

const nightly = "on:\n  schedule:\n    - cron: '7 3 * * *'\n"

// savings are the ways in which editors save one text.
var savings = map[string]func(string) string{
	"LF":               func(s string) string { return s },
	"CRLF and BOM":     func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") },
	"no final newline": func(s string) string { return strings.TrimSuffix(s, "\n") },
}

func parse(t *testing.T, text string) *workflow.File {
	t.Helper()
	f, err := workflow.Parse([]byte(text))
	require.NoError(t, err, text)
	return f
}

func TestFindsEntriesInEveryShape(t *testing.T) {
	for text, want := range map[string]string{
		nightly: "3:7 3 * * *||false",
		"\"on\":\n  workflow_dispatch:\n  schedule:\n  - cron: 00 04 * * TUE # note\n":             "4:00 04 * * TUE||true",
		"on:\n  schedule: [cron: \" 9 2 * * *\"]\n":                                                "2: 9 2 * * *||false",
		"on:\n  schedule:\n    # - cron: 1 1 * * *\n    - {timezone: Asia/Tokyo, cron: 2 2 * * *}": "4:2 2 * * *|Asia/Tokyo|false",
		"---\nenv: {A: &a 5 5 * * *}\non:\n  schedule:\n    - cron: *a\n    - cron: 6 6 * * *\n":   "5:5 5 * * *||6:6 6 * * *||false",
		"on: [push, workflow_dispatch]\n":                                                          "true",
		"on: workflow_dispatch\n---\n":                                                             "true",
	} {
		for name, save := range savings {
			f := parse(t, save(text))
			var got strings.Builder
			for _, e := range f.Entries {
				fmt.Fprintf(&got, "%d:%s|%s|", e.Line, e.Cron, e.Timezone)
			}
			assert.Equal(t, want, fmt.Sprint(got.String(), f.Dispatch), "%s: %s", name, text)
			assert.Empty(t, f.Problems)
		}
	}
}

func TestBadEntryHidesNoOther(t *testing.T) {
	f := parse(t, nightly+`    - cron: '0 0 * * 7'
    - timezone: Asia/Tokyo
    - cron: '1 1 * * *'
      timezone: Mars/Olympus
    - cron: '2 2 * * *'
      timezone: Asia/Tokyo
      when: later
    - 3 3 * * *
`)
	var got []string
	for _, p := range f.Problems {
		got = append(got, fmt.Sprint(p.Line, " ", p.Key))
	}
	assert.Equal(t, []string{"4 cron", "5 timezone", "7 timezone", "10 schedule", "11 cron"}, got)

	noon := time.Date(2027, 1, 5, 12, 0, 0, 0, time.UTC)
	next, _ := f.Next(noon)
	assert.Equal(t, "2027-01-06T02:02:00+09:00", next.Format(time.RFC3339))
}

func TestUnreadableFileGivesItsLine(t *testing.T) {
	bomb := "on: push\na0: &a0 [x, x]\n"
	for i := range 60 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for text, want := range map[string]string{
		"# nothing\n":                                             "line 1: the file is empty",
		"\n- a\n":                                                 "line 2: a workflow is a map",
		"name: a\n":                                               "line 1: the workflow has no \"on\" key",
		nightly + "    - cron: */5 * * * *\n":                     "line 4: invalid YAML: a cron that starts with * needs quotes",
		nightly + "jobs:\n\ta: b\n":                               "line 5: invalid YAML: the line is indented with a tab",
		nightly + "  push:\n x: y\nz: 1\n":                        "line 5: invalid YAML",
		nightly + "name: 'a\njobs:\n":                             "line 4: invalid YAML",
		nightly + "name: *gone\njobs:\n":                          "line 4: invalid YAML: unknown anchor",
		nightly + "name: \x01\njobs:\n":                           "line 4: invalid YAML: control characters",
		nightly + "name: caf\xe9\n":                               "line 4: the text is not plain UTF-8",
		nightly + "on: push\n":                                    `line 4: the key "on" is already on line 1`,
		nightly + "a: &a {b: c}\nd: {<<: *a}\n":                   "line 5: GitHub does not accept merge keys",
		nightly + "---\non: push\n":                               "line 5: a second YAML document",
		nightly + "a: &a [*a]\n":                                  "line 4: values nest more than 100 deep",
		"\xff\xfeo\x00n\x00":                                      "line 1: the file is in UTF-16",
		nightly + strings.Repeat("    - cron: 1 1 * * *\n", 1000): "line 1003: the schedule has 1001 entries",

		bomb:                                    "too large once its aliases are written out",
		strings.Repeat("#", workflow.MaxSize+1): "the limit is 1048576",
	} {
		_, err := workflow.Parse([]byte(text))
		require.ErrorContains(t, err, want)
		var located *workflow.Error
		assert.ErrorAs(t, err, &located)
	}
}

func TestReadsJobsAndInputs(t *testing.T) {
	f := parse(t, `name: Tidy
on:
  workflow_dispatch:
    inputs:
      depth: {type: choice, required: true, default: 1, options: [1, 2]}
permissions: read-all
defaults: {run: {shell: bash}}
jobs:
  tidy:
    if: github.event.schedule != '7 3 * * *'
    runs-on: {group: lab, labels: ['${{ matrix.os }}']}
    strategy: {matrix: {os: [small], include: [os: [self-hosted]]}}
    permissions: {issues: write}
    container: tools:1
    steps:
      - uses: acme/tidy@v1
        with: {depth: 2}
      - run: make
`)
	assert.Equal(t, "Tidy", f.Name)
	assert.Equal(t, []workflow.Input{{Name: "depth", Type: "choice", Default: "1", Required: true, HasDefault: true, Options: []string{"1", "2"}}}, f.Inputs)
	assert.Equal(t, &workflow.Permissions{Line: 6, All: "read-all"}, f.Permissions)
	assert.Equal(t, []workflow.Value{{Text: "7 3 * * *", Line: 10}}, f.Comparisons)
	assert.Equal(t, []workflow.Job{{
		ID: "tidy", Line: 9, If: workflow.Value{Text: "github.event.schedule != '7 3 * * *'", Line: 10},
		RunsOn: []workflow.Value{{Text: "small", Line: 12}, {Text: "self-hosted", Line: 12}}, RunnerGroup: workflow.Value{Text: "lab", Line: 11},
		Permissions: &workflow.Permissions{Line: 13, Scopes: []workflow.Pair{{Key: "issues", Value: "write", Line: 13}}},
		Images:      []workflow.Value{{Text: "tools:1", Line: 14}}, Shell: workflow.Value{Text: "bash", Line: 7},
		Steps: []workflow.Step{
			{Line: 16, Uses: workflow.Value{Text: "acme/tidy@v1", Line: 16}, With: []workflow.Pair{{Key: "depth", Value: "2", Line: 17}}},
			{Line: 18, Run: workflow.Value{Text: "make", Line: 18}},
		},
	}}, f.Jobs)
}

// longFile has a line of its own after some steps, and ten more below that.
func longFile(steps int, line string) []byte {
	const step = "      - run: make\n"
	return []byte(nightly + "jobs:\n  a:\n    steps:\n" + strings.Repeat(step, steps) + line + "\n" + strings.Repeat(step, 10))
}

var syntaxFaults = []string{"     - run: make", "      - run: 'make", "      - run: *gone", "      - run: a: b", "\t- run: make"}

func TestFindingAFaultsLineTakesOnlyAFewParses(t *testing.T) {
	work := func(data []byte) float64 { return testing.AllocsPerRun(1, func() { _, _ = workflow.Parse(data) }) }
	sound := work(longFile(1000, ""))
	for _, fault := range syntaxFaults {
		_, err := workflow.Parse(longFile(1000, fault))
		require.ErrorContains(t, err, "line 1007: invalid YAML", fault)
		assert.Less(t, work(longFile(1000, fault)), 6*sound, fault)
	}
}

func BenchmarkFaultAtTheEndOfTheLargestFile(b *testing.B) {
	data := longFile(58000, syntaxFaults[0])
	for b.Loop() {
		_, err := workflow.Parse(data)
		require.ErrorContains(b, err, "line 58007")
	}
}
