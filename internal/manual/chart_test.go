package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheChartIsCurrent(t *testing.T) {
	steps, err := stepsIn(read(t, chartSource))
	require.NoError(t, err)
	if drawChart(steps) != read(t, chartFile) {
		t.Errorf("%s is out of date: run `go generate ./internal/manual`", chartFile)
	}
}

func TestEachBarStartsWhereTheOneBeforeItEnds(t *testing.T) {
	steps, err := stepsIn(`Text

| Step | A | B | C | D |
|---|---|---|---|---|
| Fetch & unpack | 10 s | 10 s | 10 s | **2.5 s** |
| Save | 19 s | 5 s | | |
| **All** | 29 s | 15 s | 10 s | 2.5 s |

| Other | Table |
`)
	require.NoError(t, err)
	require.Equal(t, []step{{"Fetch & unpack", [4]float64{10, 10, 10, 2.5}}, {"Save", [4]float64{19, 5}}}, steps)

	svg := drawChart(steps)
	assert.Contains(t, svg, ">Fetch &amp; unpack<")
	assert.Contains(t, svg, `<rect x="240.0" y="58.0" width="100.0"`)
	assert.Contains(t, svg, `<rect x="340.0" y="86.0" width="190.0"`)
}
