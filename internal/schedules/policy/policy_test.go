package policy_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/pitcrew/pitcrew/internal/schedules/policy"
	"github.com/pitcrew/pitcrew/internal/schedules/workflow"
)

var now = time.Date(2027, time.January, 10, 12, 0, 0, 0, time.UTC)

const tiered = `version: 1
tiers:
  low: [playbook]
  medium: [playbook, action]
  high: [playbook, action, shell]
actions: [acme/tidy@v1, acme-tools/*, ./.github/actions/*, "docker://alpine:3"]
high_risk_reviewers: ["@acme/security", robin]
playbooks:
  prune:
    run: |
      ./prune "$INPUT_DAYS"
    inputs:
      days: {pattern: "[0-9]+", default: 30}
`

func parse(t *testing.T, text string) *policy.Policy {
	t.Helper()
	p, err := policy.Parse([]byte(text))
	require.NoError(t, err)
	return p
}

// file is a workflow with the given comments and one job, in flow style.
func file(t *testing.T, comments, job string) *workflow.File {
	t.Helper()
	f, err := workflow.Parse([]byte(comments + "\non: {schedule: [cron: '7 4 * * *']}\njobs:\n  a: {" + job + "}\n"))
	require.NoError(t, err)
	return f
}

func codes(violations []policy.Violation) (all []string) {
	for _, v := range violations {
		all = append(all, v.Code)
	}
	return all
}

func TestEachJobNeedsItsTier(t *testing.T) {
	const prune = `shell: bash, run: "cd \"$GITHUB_WORKSPACE\"\n./prune \"$INPUT_DAYS\""`
	const low, medium, high, none = 0, 1, 2, 3
	p := parse(t, tiered)
	for job, least := range map[string]int{
		`steps: [{uses: actions/checkout@v5}]`:                                             low,
		`steps: [{` + prune + `, env: {INPUT_DAYS: 7}}]`:                                   low,
		`steps: [{uses: ACME/Tidy@v1}]`:                                                    medium,
		`steps: [{uses: acme-tools/kit/sub@main}]`:                                         medium,
		`steps: [{uses: ./.github/actions/tidy}]`:                                          medium,
		`steps: [{uses: "docker://alpine:3"}]`:                                             medium,
		`uses: acme-tools/kit/.github/workflows/a.yml@v2`:                                  medium,
		`steps: [{run: make}]`:                                                             high,
		`steps: [{name: Playbook prune, run: make}]`:                                       high,
		`steps: [{` + prune + `}]`:                                                         high,
		`steps: [{` + prune + `, env: {INPUT_DAYS: 7x}}]`:                                  high,
		`steps: [{` + prune + `, env: {INPUT_DAYS: "${{ vars.D }}"}}]`:                     high,
		`env: {OTHER: x}, steps: [{` + prune + `, env: {INPUT_DAYS: 7}}]`:                  high,
		`steps: [{` + strings.Replace(prune, "bash", "sh", 1) + `, env: {INPUT_DAYS: 7}}]`: high,
		`env: "${{ fromJSON(vars.E) }}", steps: [{uses: acme/tidy@v1}]`:                    high,
		`steps: [{` + prune + `, env: "${{ fromJSON(vars.E) }}"}]`:                         high,
		`steps: [{uses: acme/tidy@v1, env: {NODE_OPTIONS: x}}]`:                            high,
		`steps: [{uses: "docker://alpine:3", with: {args: id}}]`:                           high,
		`container: alpine, steps: [{uses: acme/tidy@v1}]`:                                 high,
		`services: {db: {image: db}}, steps: [{uses: acme/tidy@v1}]`:                       high,
		`services: "${{ fromJSON(vars.S) }}", steps: [{uses: acme/tidy@v1}]`:               high,
		`steps: [{uses: acme/tidy@v2}]`:                                                    none,
		`steps: [{uses: acme/tidy-more@v1}]`:                                               none,
		`steps: [{uses: actions/checkout@v5, with: {ref: other}}]`:                         none,
		`steps: [{uses: actions/checkout@v5, with: "${{ fromJSON(vars.W) }}"}]`:            none,
		`steps: [{uses: ./.github/actions/../../other}]`:                                   none,
		`steps: [{uses: ./other}]`:                                                         none,
		`steps: [{uses: "docker://busybox"}]`:                                              none,
		`uses: ./.github/workflows/other.yml`:                                              none,
	} {
		for rank, tier := range []string{"low", "medium", "high"} {
			found := p.Check(file(t, "# risk-tier: "+tier, job), now)
			assert.Equal(t, rank >= least, len(found) == 0, "%s at %s: %v", job, tier, found)
		}
	}
}

func TestLeavingMetadataOutIsNoWayRound(t *testing.T) {
	for _, comments := range []string{"", "# risk-tier: trivial"} {
		found := parse(t, tiered).Check(file(t, comments, "steps: [run: make]"), now)
		assert.Equal(t, []string{"policy-metadata", "policy-step"}, codes(found))
	}
	capped := parse(t, "version: 1\nmax_schedules_per_owner: 2")
	assert.Equal(t, []string{"policy-metadata"}, codes(capped.Check(file(t, "", ""), now)))
	assert.Empty(t, capped.Check(file(t, "# owner: robin", ""), now))
}

func TestLoweredOrMissingTierIsStillReviewed(t *testing.T) {
	p, want := parse(t, tiered), []string{"acme/security", "robin"}
	low, high := file(t, "# risk-tier: low", ""), file(t, "# risk-tier: high", "")
	assert.Empty(t, p.Reviewers(nil, low))
	assert.Equal(t, want, p.Reviewers(high, low))
	assert.Equal(t, want, p.Reviewers(low, high))
	assert.Equal(t, want, p.Reviewers(nil, file(t, "", "")))
}

func TestLifetimeCountsWholeDays(t *testing.T) {
	p := parse(t, "version: 1\nmax_lifetime: 2 weeks")
	assert.Empty(t, p.Check(file(t, "# expires: 2027-01-24", ""), now))
	for _, comments := range []string{"# expires: 2027-01-25", "# expires: never", "# expires: soon", ""} {
		assert.Equal(t, []policy.Violation{{
			Code: "policy-lifetime", Line: 1, Message: "the policy's max_lifetime is 14d: set expires to 2027-01-24 or earlier",
		}}, p.Check(file(t, comments, ""), now), comments)
	}
}

func TestCapsRefuseAtTheirLimit(t *testing.T) {
	p := parse(t, "version: 1\nmax_schedules_per_owner: 2\nmax_pull_requests_per_hour: 2")
	require.NoError(t, p.CheckOwner("robin", 1))
	require.ErrorContains(t, p.CheckOwner("robin", 2), "max_schedules_per_owner is 2")
	ago := func(minutes time.Duration) time.Time { return now.Add(-minutes * time.Minute) }
	require.NoError(t, p.CheckRate([]time.Time{ago(60), ago(1)}, now))
	require.ErrorContains(t, p.CheckRate([]time.Time{ago(1), ago(50), ago(20)}, now), "try again at 12:40:00 UTC")
	require.ErrorContains(t, parse(t, "version: 1\nmax_pull_requests_per_hour: 0").CheckRate(nil, now), "nothing can be added or edited")
}

func TestNoFileMeansOnlyTheHourlyCap(t *testing.T) {
	p, err := policy.Parse(nil)
	require.NoError(t, err)
	assert.Empty(t, p.Check(file(t, "", "steps: [run: make, uses: any/thing@v1]"), now))
	require.NoError(t, p.CheckOwner("robin", 1000))
	var opened []time.Time
	for range 10 {
		require.NoError(t, p.CheckRate(opened, now))
		opened = append(opened, now)
	}
	require.Error(t, p.CheckRate(opened, now))
}

func TestFilesReadAlikeHoweverTheyAreSaved(t *testing.T) {
	crlf := strings.ReplaceAll(tiered, "\n", "\r\n")
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	require.NoError(t, err)
	for _, text := range []string{crlf, "\ufeff" + crlf, "\ufeff# rules\n---\n" + tiered + "---\n", wide} {
		assert.Equal(t, parse(t, tiered), parse(t, text))
	}
}

func TestBrokenPolicyIsRefusedWithItsLine(t *testing.T) {
	const v, book = "version: 1\n", "version: 1\nplaybooks:\n  a:\n    run: x\n"
	for text, want := range map[string]string{
		"":                                                  "1: the policy is empty",
		"# nothing\n":                                       "1: the policy is empty",
		"[a]":                                               "1: the policy must be a map",
		"max_lifetime: 9d":                                  "1: the policy has no version",
		"later: x\nversion: 2":                              `2: version is "2"`,
		v + "max_lifetme: 9d":                               `2: the policy has the unknown key "max_lifetme"`,
		v + "version: 1":                                    `2: the policy has "version" twice`,
		v + "---\nmax_lifetime: 9d":                         "2: the policy has a second YAML document",
		v + "high_risk_reviewers: [@robin]":                 "2: the policy is not valid YAML",
		v + "high_risk_reviewers: [a b]":                    `2: a reviewer is "a b"`,
		v + "max_lifetime: 90":                              `2: max_lifetime is "90"`,
		v + "max_lifetime:":                                 "2: max_lifetime needs one value",
		v + "max_schedules_per_owner: 0":                    `2: max_schedules_per_owner is "0"`,
		v + "max_pull_requests_per_hour: 1.5":               `2: max_pull_requests_per_hour is "1.5"`,
		v + "actions: [a/b]":                                "2: actions restricts nothing",
		v + "actions: [tidy]":                               `2: an action is "tidy"`,
		v + "tiers:":                                        "2: tiers must be a map",
		v + "tiers: {low: [], high: []}":                    "2: tiers has no medium",
		v + "tiers: {low: [bash]}":                          `2: tiers.low has the step kind "bash"`,
		v + "tiers:\n low: shell\n medium: []":              "4: tiers.medium lacks shell",
		v + "playbooks: {a: {}}":                            "2: playbooks.a has no run",
		v + "playbooks: &p {a: *p}":                         `2: playbooks.a has the unknown key "a"`,
		v + "playbooks: {a: {run: '${{ x }}'}}":             "2: playbooks.a.run holds ${{",
		book + "    inputs: {b: {pattern: 'a)|(b'}}":        "5: playbooks.a.inputs.b.pattern",
		book + "    inputs: {b: {pattern: a, default: ab}}": "5: playbooks.a.inputs.b has a default",
		book + "    inputs: {a-b: {}, a_b: {}}":             "5: inputs a-b and a_b",
		book + "    env: {INPUT_A: x}":                      "5: playbooks.a.env sets INPUT_A",
		book + "    permissions: {isues: write}":            `5: playbooks.a.permissions: "isues" is not a permission`,
		v + strings.Repeat("#", 1<<18):                      "1: the policy is larger",
	} {
		p, err := policy.Parse([]byte(text))
		assert.Nil(t, p)
		assert.Contains(t, fmt.Sprint(err), policy.Path+":"+want)
	}
}

func FuzzParseGivesAPolicyOrALine(f *testing.F) {
	f.Add([]byte(tiered))
	f.Fuzz(func(t *testing.T, data []byte) {
		if p, err := policy.Parse(data); p == nil {
			var fault *policy.Error
			require.ErrorAs(t, err, &fault)
			assert.Positive(t, fault.Line)
		}
	})
}

func TestManualsExampleIsAPolicy(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/reference/schedules.md")
	require.NoError(t, err)
	_, section, _ := strings.Cut(string(manual), "## Policy\n")
	_, example, _ := strings.Cut(section, "```yaml\n")
	example, _, _ = strings.Cut(example, "```")
	_, err = parse(t, example).Playbook("prune-caches")
	require.NoError(t, err)
}
