package draft_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/pitcrew/pitcrew/internal/schedules/cron"
	"github.com/pitcrew/pitcrew/internal/schedules/draft"
	"github.com/pitcrew/pitcrew/internal/schedules/lint"
	"github.com/pitcrew/pitcrew/internal/schedules/policy"
	"github.com/pitcrew/pitcrew/internal/schedules/workflow"
)

var now = time.Date(2027, time.January, 10, 12, 0, 0, 0, time.UTC)

func rules(t *testing.T) *policy.Policy {
	t.Helper()
	p, err := policy.Parse([]byte(`version: 1
tiers: {low: [playbook], medium: [playbook, action], high: [playbook, action, shell]}
actions: ["*"]
playbooks:
  note:
    run: printf %s "$INPUT_TEXT"
    env: {GH_TOKEN: "${{ github.token }}"}
    permissions: {issues: write}
    inputs:
      text:
      keep-days: {pattern: "[0-9]+", default: 30}
`))
	require.NoError(t, err)
	return p
}

func spec(steps ...draft.Step) draft.Spec {
	return draft.Spec{
		Name: "nightly", Cron: "0 4 * * *", Profile: "linux-small", Steps: steps,
		Metadata: workflow.Metadata{Owner: "acme/platform", RiskTier: "high", Expires: time.Date(2027, time.April, 1, 0, 0, 0, 0, time.UTC)},
	}
}

func write(t *testing.T, s draft.Spec) []byte {
	t.Helper()
	file, err := draft.Workflow(s, rules(t))
	require.NoError(t, err)
	return file
}

func note(text string) draft.Step {
	return draft.Step{Playbook: "note", Inputs: map[string]string{"text": text}}
}

func TestNewWorkflowHasEverySafeguard(t *testing.T) {
	s := spec(note("hello"))
	s.Timezone, s.AWS = "Europe/Paris", &draft.AWS{Role: "arn:aws:iam::111122223333:role/nightly", Region: "eu-west-3"}
	want, err := os.ReadFile("testdata/nightly.yml")
	require.NoError(t, err)
	assert.Equal(t, string(want), string(write(t, s)))
}

// texts are awkward strings, alone and in seeded mixtures.
func texts() []string {
	parts := []string{
		"${{ secrets.KEY }}", "${{", "}}", "${{ '", "' }}", "${{ 'a' }}", "$", "{", "{0}", "'", "''", `"`, `\`, "$(id)", "`id`",
		"\n", "a\n", "\n\n", "\r", "\t", " ", ": ", " #", "\n# owner: other\n", "\n# catch-up: true\n", "\n---\n", "- ", "*a", "&a", "!", "|", "%",
		"true", "null", "~", "on", "1e3", "0o7", ".inf", "é", "🏁", "\u0085", "\u2028", "\u00a0", "\x1b[2J", "word",
	}
	all, random := append([]string(nil), parts...), rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var text strings.Builder
		for range 2 + random.IntN(5) {
			text.WriteString(parts[random.IntN(len(parts))])
		}
		all = append(all, text.String())
	}
	return all
}

// everywhere puts a text in each place that takes one.
func everywhere(text string) draft.Spec {
	inputs := map[string]string{"TEXT": text}
	s := spec(note(text), draft.Step{Name: "a" + text, Uses: "acme/tidy@v1", Inputs: inputs}, draft.Step{Run: "echo " + text, Inputs: inputs})
	s.Title = "a" + text
	return s
}

var stringExpression = regexp.MustCompile(`^\s*'((?:[^']|'')*)'\s*\}\}`)

// evaluate expands a value by GitHub's rules, in one pass. Any expression but a string literal fails the test.
func evaluate(t *testing.T, value any) string {
	t.Helper()
	rest, ok := value.(string)
	require.True(t, ok, "%v is no string", value)
	var result strings.Builder
	for {
		before, after, found := strings.Cut(rest, "${{")
		result.WriteString(before)
		if !found {
			return result.String()
		}
		match := stringExpression.FindStringSubmatch(after)
		require.NotNil(t, match, "%q holds a live expression", value)
		result.WriteString(strings.ReplaceAll(match[1], "''", "'"))
		rest = after[len(match[0]):]
	}
}

func TestTextEvaluatesToItself(t *testing.T) {
	for _, text := range texts() {
		file := write(t, everywhere(text))
		var got struct {
			Name any
			Jobs map[string]struct {
				Steps []struct {
					Name, Run any
					Env, With map[string]any
				}
			}
		}
		require.NoError(t, yaml.Unmarshal(file, &got))
		steps := got.Jobs["run"].Steps
		require.Len(t, steps, 4)
		assert.Equal(t, "a"+text, evaluate(t, got.Name))
		assert.Equal(t, text, evaluate(t, steps[1].Env["INPUT_TEXT"]))
		assert.Equal(t, "a"+text, evaluate(t, steps[2].Name))
		assert.Equal(t, text, evaluate(t, steps[2].With["TEXT"]))
		assert.Equal(t, text, evaluate(t, steps[3].Env["TEXT"]))
		assert.Equal(t, "echo "+strings.ReplaceAll(text, "\r\n", "\n"), evaluate(t, steps[3].Run))
	}
}

func TestPlaybookGetsItsInputAsTextAtLowRisk(t *testing.T) {
	const text = "$(echo a) `echo b` \"; echo c; ' ${{ github.token }}\n*"
	s := spec(note(text))
	s.Metadata.RiskTier = "low"
	f, err := workflow.Parse(write(t, s))
	require.NoError(t, err)
	assert.Empty(t, rules(t).Check(f, now))

	step := f.Jobs[0].Steps[1]
	shell := exec.CommandContext(t.Context(), "bash", "-ec", step.Run.Text)
	shell.Env = []string{"GITHUB_WORKSPACE=" + t.TempDir()}
	for _, pair := range step.Env {
		if strings.HasPrefix(pair.Key, "INPUT_") {
			shell.Env = append(shell.Env, pair.Key+"="+evaluate(t, pair.Value))
		}
	}
	out, err := shell.Output()
	require.NoError(t, err)
	assert.Equal(t, text, string(out))
}

// generated is one workflow of each shape, and one for each awkward text.
func generated(t *testing.T) (files [][]byte) {
	t.Helper()
	clouds := spec(draft.Step{Run: "make\nmake test\n", Secrets: map[string]string{"TOKEN": "DEPLOY_TOKEN"}}, draft.Step{Uses: "docker://alpine:3"})
	clouds.Cron, clouds.Timezone, clouds.Permissions = "*/5 * * * mon-fri", "UTC", map[string]string{"contents": "write"}
	clouds.AWS, clouds.GCP, clouds.Azure = &draft.AWS{Role: "r", Region: "x"}, &draft.GCP{Provider: "p"}, &draft.Azure{ClientID: "1", TenantID: "2"}
	files = append(files, write(t, clouds))
	clouds.Cron, clouds.Timezone, clouds.GCP.ServiceAccount, clouds.Azure.SubscriptionID = " 30  */24 * * *", "Asia/Tokyo", "a", "3"
	sweeper, err := draft.Sweeper(draft.SweeperSpec{Profile: "linux-small", Metadata: workflow.Metadata{Owner: "robin"}, CatchUp: true, PricePerMinute: "$0.01"})
	require.NoError(t, err)
	assert.Contains(t, string(sweeper), `run: pitcrew-schedules sweep --apply --catch-up --price-per-minute "$PRICE_PER_MINUTE"`)
	files = append(files, write(t, clouds), sweeper)
	for _, text := range texts() {
		files = append(files, write(t, everywhere(text)))
	}
	return files
}

func TestGeneratedWorkflowsPassOurLint(t *testing.T) {
	p := rules(t)
	for _, file := range generated(t) {
		assert.Empty(t, lint.Check(lint.Input{Content: file, Policy: p, Now: now}), "%s", file)
	}
}

func TestGeneratedWorkflowsPassActionlint(t *testing.T) {
	if _, err := exec.LookPath("actionlint"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("actionlint is not on PATH")
	}
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "config"), []byte("self-hosted-runner: {labels: [linux-small]}"), 0o600))
	args := []string{"-config-file=config", "-shellcheck=", "-pyflakes="}
	for i, file := range generated(t) {
		name := fmt.Sprint(i, ".yml")
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), file, 0o600))
		args = append(args, name)
	}
	actionlint := exec.CommandContext(t.Context(), "actionlint", args...)
	actionlint.Dir = dir
	out, err := actionlint.CombinedOutput()
	require.NoError(t, err, "%s", out)
}

func TestRoundMinutesMoveByNameAndKeepTheirGaps(t *testing.T) {
	for _, minutes := range []string{"0", "30", "45", "0,30", "*/15", "*/5", "0,10,45", "*/7"} {
		before, err := cron.Parse(minutes + " 4 * * MON")
		require.NoError(t, err)
		seen := map[string]bool{}
		for i := range 40 {
			text := draft.Spread(before, fmt.Sprint("job", i))
			after, err := cron.Parse(text)
			require.NoError(t, err)
			assert.False(t, draft.Round(after), text)
			assert.True(t, strings.HasSuffix(text, " 4 * * MON"), text)
			require.Len(t, after.Minutes(), len(before.Minutes()))
			for m, minute := range after.Minutes() {
				assert.Equal(t, after.Minutes()[0]-before.Minutes()[0], minute-before.Minutes()[m], text)
			}
			seen[text] = true
		}
		assert.Greater(t, len(seen), 2, minutes)
	}
}

func TestChosenMinuteStays(t *testing.T) {
	s := spec(note(""))
	s.KeepMinute = true
	assert.Contains(t, string(write(t, s)), `"0 4 * * *"`)
	s.Cron, s.KeepMinute = "23 4 * * *", false
	assert.Contains(t, string(write(t, s)), `"23 4 * * *"`)
}

func TestBadSpecIsRefusedByName(t *testing.T) {
	step := func(step draft.Step) func(*draft.Spec) { return func(s *draft.Spec) { s.Steps[0] = step } }
	for want, change := range map[string]func(*draft.Spec){
		"cannot name a workflow":  func(s *draft.Spec) { s.Name = "../a" },
		"not a runner label":      func(s *draft.Spec) { s.Profile = "${{ vars.A }}" },
		"out of range":            func(s *draft.Spec) { s.TimeoutMinutes = -1 },
		"does not exist":          func(s *draft.Spec) { s.Cron = "7 4 30 2 *" },
		"leave 5 minutes":         func(s *draft.Spec) { s.Cron = "*/7 * * * *" },
		"Mars/Base":               func(s *draft.Spec) { s.Timezone = "Mars/Base" },
		"no steps":                func(s *draft.Spec) { s.Steps = nil },
		"aws-region":              func(s *draft.Spec) { s.AWS = &draft.AWS{Role: "r"} },
		"use read or write":       func(s *draft.Spec) { s.Permissions = map[string]string{"issues": "all"} },
		"fit in a comment":        func(s *draft.Spec) { s.Metadata.Owner = "a\nenv: {A: b}" },
		"is not text":             func(s *draft.Spec) { s.Title = "\xff" },
		"exactly one":             step(draft.Step{Run: "a", Uses: "a/b@v1"}),
		"is not an action":        step(draft.Step{Uses: "a/b"}),
		"is not registered":       step(draft.Step{Playbook: "other"}),
		"needs the input text":    step(draft.Step{Playbook: "note"}),
		`has no input "txt"`:      step(draft.Step{Playbook: "note", Inputs: map[string]string{"txt": ""}}),
		"must match":              step(draft.Step{Playbook: "note", Inputs: map[string]string{"text": "", "keep-days": "1\n"}}),
		"twice":                   step(draft.Step{Run: "a", Inputs: map[string]string{"a": "", "A": ""}}),
		"not a valid secret name": step(draft.Step{Run: "a", Secrets: map[string]string{"A": "b }}"}}),
		"GitHub's limit":          step(draft.Step{Run: "${{" + strings.Repeat("a", 21000)}),
	} {
		s := spec(note(""))
		change(&s)
		_, err := draft.Workflow(s, rules(t))
		assert.ErrorContains(t, err, want)
	}
}
