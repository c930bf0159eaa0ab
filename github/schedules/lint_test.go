package schedules_test

import (
	"fmt"
	"log"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github/schedules"
)

func ExampleLint() {
	result, err := schedules.Lint(schedules.LintRequest{
		File: "nightly.yml",
		Content: []byte(`# owner: acme/platform
# expires: never
# risk-tier: low
on:
  schedule:
    - cron: "0 4 * * *"
permissions: {}
jobs:
  report:
    runs-on: linux-small
    steps:
      - run: make report
`),
		Policy: []byte("version: 1\nmax_lifetime: 90d\n"),
		Now:    time.Date(2027, time.January, 10, 0, 0, 0, 0, time.UTC),
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range result.Findings {
		fmt.Printf("%s:%d: %s %s\n", f.File, f.Line, f.Severity, f.Code)
	}
	// Output:
	// nightly.yml:2: error policy-lifetime
	// nightly.yml:6: warning round-minute
}

func TestLintRefusesABrokenPolicy(t *testing.T) {
	_, err := schedules.Lint(schedules.LintRequest{Content: []byte("on: push"), Policy: []byte("version: 1\ntier: low\n")})
	require.ErrorIs(t, err, schedules.ErrInvalid)
	require.ErrorContains(t, err, ".github/pitcrew-schedules.yml:2:")
}
