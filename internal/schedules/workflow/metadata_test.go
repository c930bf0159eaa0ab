package workflow_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/schedules/workflow"
)

func TestMetadataIsReadAsPeopleTypeIt(t *testing.T) {
	for want, comments := range map[string][]string{
		"owner: mona":                   {"#owner:mona", "#  Owner : @mona  ", `## OWNER = "@mona"`, "# owner: @mona (on call)", "# - owner: mona # ask first", "# @owner: mona", "#\u00a0owner:\u00a0mona"},
		"owner: mona, acme/data":        {"# owners: @mona @acme/data", "# owner: [mona, '@acme/data']", "# Owners: mona and @acme/data"},
		"owner: Zoë Ng <z@example.com>": {"# owner: Zoë Ng <z@example.com>"},
		"expires: 2027-03-31": {
			"# expires: 2027-03-31", "# Expiry: 2027/3/31", "# expires on: 31 March 2027", "# expires_at: Mar 31st, 2027", "# expires: 20270331",
			"# expires: 31.03.2027", "# expires: 03/31/2027", "# Expiration date: '31-MAR-2027'", "# expires: 31st of March 2027 (audit)",
		},
		"expires: 2027-08-01":           {"# expires: August 1st 2027"},
		"expires: 2027-03-31T10:00:00Z": {"# expires: 2027-03-31T12:00:00+02:00", "# expires: 2027-03-31 10:00 UTC"},
		"expires: never":                {"# expires: Never", "# expires: none"},
		"risk-tier: high":               {"# risk_tier: HIGH", "# Risk tier: High", "# riskTier: high", "# risk: high"},
		"tags: a, team:b":               {"# tags: a,team:b,", "# Tags: [a, 'team:b']", "# tags: #a #team:b a"},
		"cost-budget: 5 USD/month":      {"# cost-budget: $5/month", "# Cost budget: 5 usd per month", "# budget: USD 5.00 / mo", "# cost_budget: 5$ monthly"},
		"cost-budget: 1200.5 EUR/month": {"# cost-budget: €1,200.50 a month", "# cost-budget: 1200,5 € per month"},
		"cost-budget: 30 min/run":       {"# cost-budget: 30 min per run", "# cost-budget: 30m/run", "# cost-budget: 0.5 hours each run", "# cost-budget: 1800s/run"},
		"cost-budget: 120 min/run":      {"# cost-budget: 2h/run", "# cost-budget: 1h 60m per run"},
		"catch-up: true":                {"# catch-up: true", "# Catchup: yes"},
	} {
		for _, comment := range append(comments, "# "+want) {
			for _, save := range savings {
				f := parse(t, save(comment+"\n"+nightly))
				assert.Equal(t, "# "+want+"\n", f.Metadata.Comments(), comment)
				assert.Empty(t, f.Problems, comment)
			}
		}
	}
}

func TestUnreadableMetadataLosesNothingElse(t *testing.T) {
	for comment, want := range map[string]string{
		"# expires: 03/04/2027":        "either way round",
		"# expires: 2027-02-30":        "a date that exists",
		"# expires: soon":              "a date that exists",
		"# owner:":                     "name a person",
		"# owner: TODO":                "name a person",
		"# owner: ${{ github.actor }}": "name a person",
		"# owner: a\u202eb":            "U+202E (right-to-left override): delete it",
		"# risk-tier: spicy":           "low, medium or high",
		"# cost-budget: $5":            "per run or per month",
		"# cost-budget: 5/month":       "minutes or money",
		"# cost-budget: -5 min/run":    "above zero",
		"# cost-budget: $5k/month":     "minutes or money",
		"# catch-up: maybe":            "true or false",
		"# tags: other":                "already given on line 1",
	} {
		f := parse(t, "# tags: kept\n"+comment+"\n"+nightly)
		require.Len(t, f.Problems, 1, comment)
		assert.Equal(t, 2, f.Problems[0].Line)
		assert.Contains(t, f.Problems[0].Message, want)
		assert.Equal(t, "# tags: kept\n", f.Metadata.Comments())
		assert.Len(t, f.Entries, 1)
	}
}

func TestOnlyCommentsAreMetadata(t *testing.T) {
	f := parse(t, `# Risk: this may be slow
#  push:
#    tags: [v1]
name: "a # owner: quoted"
run-name: |
  # expires: 2020-01-01
on:
  push:
    # tags: [v2]
  schedule:
    # owner: mona
    - cron: '7 3 * * *' # risk-tier: low
jobs:
  a:
    steps:
      - run: |
          # owner: script
          true # tags: script
      - with:
          # owner: acme
#          tags: latest
# catch-up: true
`)
	assert.Empty(t, f.Problems)
	assert.Equal(t, map[string]int{"owner": 11, "risk-tier": 12, "catch-up": 22}, f.Metadata.Lines)
}

func TestEditLeavesARemarkAsItIs(t *testing.T) {
	const remarks = "# Tags: stable and the commit\n# Owner: see the wiki\n"
	assert.Empty(t, parse(t, remarks+nightly).Metadata.Lines)
	edited, err := workflow.Edit([]byte(remarks+nightly), workflow.Change{Metadata: map[string]string{"tags": "images"}})
	require.NoError(t, err)
	assert.Equal(t, "# tags: images\n"+remarks+nightly, string(edited))
}

func TestScheduleLastsThroughItsLastDay(t *testing.T) {
	m := parse(t, "# expires: 2027-03-31\n"+nightly).Metadata
	midnight := time.Date(2027, 4, 1, 0, 0, 0, 0, time.UTC)
	assert.False(t, m.Expired(midnight.Add(-time.Second)))
	assert.True(t, m.Expired(midnight))
	assert.False(t, parse(t, nightly).Metadata.Expired(midnight))
}

func TestCommaAfterALoneZeroIsADecimalPoint(t *testing.T) {
	for typed, want := range map[string]string{
		"0,008 EUR/run": "0.008 EUR/run", "€0,0125 per run": "0.0125 EUR/run", "10,000 min/month": "10000 min/month", "1,000,000 JPY/month": "1000000 JPY/month",
	} {
		var m workflow.Metadata
		require.NoError(t, m.Set(workflow.KeyCostBudget, typed))
		assert.Equal(t, want, m.Text(workflow.KeyCostBudget))
	}
}
