package lint_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/schedules/lint"
	"github.com/pitcrew/pitcrew/internal/schedules/policy"
)

const clean = `# owner: robin
# expires: 2027-03-31
# risk-tier: low
on:
  schedule:
    - {cron: "7 4 * * *"}
permissions: {contents: read}
jobs:
  a:
    runs-on: ubuntu-latest
    steps:
      - {run: make}
`

var now = time.Date(2027, time.January, 10, 12, 0, 0, 0, time.UTC)

func check(text string, public bool) []lint.Finding {
	return lint.Check(lint.Input{Name: "nightly.yml", Content: []byte(text), Policy: policy.Default(), Public: public, Now: now})
}

func TestEachRuleFindsItsFaultAndNoOther(t *testing.T) {
	const cron, grant, runner, step = `"7 4 * * *"`, "{contents: read}", "ubuntu-latest", "run: make"
	const secret = `"${{ secrets.KEY }}"`
	for _, c := range []struct{ old, new, want string }{
		{"# owner: robin", "", "1 warning missing-metadata"},
		{"low", "trivial", "3 error invalid-metadata"},
		{"2027-03-31", "2027-01-09", "2 error expired"},
		{"2027-03-31", "2027-01-10", ""},
		{"2027-03-31", "never", ""},
		{runner, "a: b", "10 error unreadable"},
		{cron, `"@daily"`, "6 error invalid-cron"},
		{cron, `"7 4 * * 7"`, "6 error invalid-cron"},
		{cron, `" 7 */24 * * *"`, ""},
		{cron, cron + ", timezone: Mars/Base", "6 error invalid-timezone"},
		{cron, `"7 4 31 4 *"`, "6 error never-fires"},
		{cron, `"7 4 29 2 *"`, ""},
		{cron, `"*/7 * * * *"`, "6 error too-frequent"},
		{cron, `"1,58 4 * * *"`, ""},
		{cron, `"2/5 * * * *"`, ""},
		{cron, cron + "}\n    - {cron: 9 4 1 6 *", "7 warning too-frequent"},
		{cron, cron + "}\n    - {cron: 3 13 * * *, timezone: Asia/Tokyo", "7 warning too-frequent"},
		{cron, cron + "}\n    - {cron: 9 4 * * *, timezone: Asia/Tokyo", ""},
		{cron, cron + "}\n    - {cron: 12 4 * * *", ""},
		{cron, cron + "}\n    - {cron: 7 4 * * TUE", ""},
		{cron, "7 4 * * MON}\n    - {cron: 9 4 * * TUE", ""},
		{runner, runner + "\n    if: github.event.schedule == '7 4 * * *'", ""},
		{runner, runner + "\n    if: github.event.schedule != ''", ""},
		{runner, runner + "\n    if: github.event.schedule == '07 4 * * *'", "11 warning unmatched-comparison"},
		{"permissions:", "  workflow_call:\nrun-name: ${{ github.event.schedule == '1 1 * * *' }}\npermissions:", ""},
		{cron, `"0 4 * * *"`, "6 warning round-minute"},
		{cron, `"15,45 4 * * *"`, "6 warning round-minute"},
		{cron, `"7 2 * * *", timezone: Europe/Paris`, "6 warning daylight-saving"},
		{cron, `"7 1 * * *", timezone: America/New_York`, "6 warning daylight-saving"},
		{cron, `"7 2 * * MON", timezone: Europe/Paris`, ""},
		{cron, `"7 * * * *", timezone: Europe/Paris`, ""},
		{cron, `"7 2 * * *", timezone: Asia/Tokyo`, ""},
		{cron, `"7 4 1-7 * MON"`, "6 warning either-day"},
		{cron, `"7 4 1-31 * MON"`, "6 warning either-day"},
		{cron, `"7 4 */1 * MON"`, ""},
		{cron, `"7/45 * * * *"`, "6 warning uneven-step"},
		{cron, `"7 */5 * * *"`, "6 warning uneven-step"},
		{cron, `"7 */48 * * *"`, "6 warning uneven-step"},
		{cron, `"7 4 */14 * *"`, "6 warning uneven-step"},
		{cron, `"7 4 1 */5 *"`, "6 warning uneven-step"},
		{cron, `"7 4 * * */2"`, "6 warning uneven-step"},
		{cron, `"7 8-18/5 1-31/2 */3 *"`, ""},
		{cron, `"7 4 * */3 *"`, "6 warning wildcard-under-step"},
		{cron, `"7 * */2 * *"`, "6 warning uneven-step; 6 warning wildcard-under-step"},
		{cron, `"7 4 31 * *"`, "6 warning short-month"},
		{cron, `"7 4 29 * *"`, "6 warning short-month"},
		{cron, `"7 4 31 3,6,9,12 *"`, "6 warning short-month"},
		{cron, `"7 4 28-31 * *"`, ""},
		{cron, `"7 4 31 1,3 *"`, ""},
		{cron, cron + ", timezone: Etc/GMT+5", "6 warning reversed-offset"},
		{cron, cron + ", timezone: Etc/GMT+0", ""},
		{"on:\n  schedule:", "on:\n  push:\nschedule:", "7 error misplaced-cron"},
		{"on:\n", "on:\n  push:\n    schedule: [cron: 9 9 * * *]\n", "6 error misplaced-cron"},
		{"on:\n", "on:\n  cron: 9 9 * * *\n", "5 error misplaced-cron"},
		{"  schedule:", "  schedules:", "6 error misplaced-cron"},
		{"  schedule:", "  Schedule:", "6 error misplaced-cron"},
		{"  schedule:", "  - schedule:", "6 error misplaced-cron"},
		{"  schedule:", "  workflow_dispatch:\n   inputs:\n    schedule:", "8 error misplaced-cron"},
		{runner, runner + "\n    schedule: 9 9 * * *", "11 error misplaced-cron"},
		{runner, runner + "\n    strategy: {matrix: {include: [cron: 9 9 * * *]}}", ""},
		{"on:\n", "on:\n  workflow_dispatch: {inputs: {cron: {default: 9 9 * * *}}}\n", ""},
		{"  a:", "  cron:", ""},
		{step, step + ", env: {cron: 9 9 * * *}, with: {schedule: 9 9 * * *}", ""},
		{"on:", "# Tags: stable, weekly-<n>, and the commit\non:", ""},
		{"on:", "# tags: the release's, and no other\non:", ""},
		{"on:", "# Tags: v*\non:", ""},
		{"on:", "# tags: v*\non:", "4 error invalid-metadata"},
		{"on:", "# Owner: see CODEOWNERS\n# Owners:\non:", ""},
		{"on:", "# owner: must be the role that made the bucket\non:", ""},
		{"on:", "# expires: after an hour, so it is renewed\non:", ""},
		{"on:", "# Catch up: the next run does what was missed\non:", ""},
		{"2027-03-31", "end of the year", "2 error invalid-metadata"},
		{"expires: 2027-03-31", "Expires: 31 Marhc 2027", "2 error invalid-metadata"},
		{"expires: 2027-03-31", "Expires: artifacts go after a week", "1 warning missing-metadata"},
		{"risk-tier:", "risk\u2011tier\uff1a", ""},
		{runner, "“" + runner + "”", "10 error pasted-character; 10 warning self-hosted-public"},
		{runner, runner + "\n    if: github.ref == ‘main’", "11 error pasted-character"},
		{runner, runner + "\n    if: github.actor == 'd’Arc'\n    name: It’s “late” – 5\u00a0km", ""},
		{step, "run: make –j4", "12 warning pasted-character"},
		{step, "run: make\u00a0all", "12 warning pasted-character"},
		{step, "run: note 'a\u00a0–b' it’s – so; echo “done”", ""},
		{grant, "{vulnerability-alerts: read, code-quality: read, copilot-requests: none}", ""},
		{grant, "{content: read}", "7 warning unknown-permission"},
		{runner, runner + "\n    permissions: {vulnerability-alerts: write}", "11 warning unknown-permission"},
		{runner, "[self-hosted, linux]", "10 warning self-hosted-public"},
		{runner, "ubuntu-small", "10 warning self-hosted-public"},
		{runner, "{group: builders}", "10 warning self-hosted-public"},
		{runner, "${{ matrix.os }}\n    strategy: {matrix: {os: [macos-15-intel, windows-11-arm]}}", ""},
		{runner, "${{ vars.RUNNER }}", ""},
		{grant, "write-all", "7 warning standing-write"},
		{grant, "{contents: write}", "7 warning standing-write"},
		{grant, "{id-token: write}", ""},
		{runner, runner + "\n    permissions: write-all", "11 warning standing-write"},
		{runner, runner + "\n    permissions: {contents: write}", ""},
		{"permissions: " + grant, "", "5 warning default-permissions"},
		{step, step + ", env: {AWS_SECRET_ACCESS_KEY: " + secret + "}", "12 warning stored-cloud-key"},
		{step, step + ", env: {AWS_SECRET_ACCESS_KEY: " + secret + ", AWS_ENDPOINT_URL: store.example}", ""},
		{step, step + ", env: {AWS_SECRET_ACCESS_KEY: dummy}", ""},
		{step, "uses: aws-actions/configure-aws-credentials@v6, with: {aws-secret-access-key: " + secret + "}", "12 warning stored-cloud-key"},
		{step, "uses: google-github-actions/auth@v3, with: {credentials_json: " + secret + "}", "12 warning stored-cloud-key"},
		{step, "uses: Azure/login@v3, with: {creds: " + secret + "}", "12 warning stored-cloud-key"},
		{step, "uses: azure/login@v3, with: {client-id: " + secret + "}", ""},
		{step, "uses: acme/tidy@v1, with: {creds: " + secret + "}", ""},
	} {
		text := strings.Replace(clean, c.old, c.new, 1)
		require.NotEqual(t, clean, text)
		found := check(text, true)
		var got []string
		for _, f := range found {
			got = append(got, fmt.Sprint(f.Line, " ", f.Severity, " ", f.Code))
		}
		assert.Equal(t, c.want, strings.Join(got, "; "), "%s: %v", c.new, found)
		assert.Equal(t, found, check("\ufeff"+strings.ReplaceAll(text, "\n", "\r\n"), true), c.new)
	}
}

func TestPastedCharacterIsNamedAtItsLine(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"on:", "name:\u00a0Tidy\non:", "4 .*U.00A0 .no-break space.: type a plain space"},
		{"on:", "name: It’s late\n\u200bon:", "5 .*U.200B .zero width space.: delete it"},
		{"on:", "on\uff1a", "4 .*U.FF1A"},
		{"  schedule:", "\u00a0\u00a0schedule:", "5 .*U.00A0"},
		{"  schedule:", "  schedule\u2060:", "5 .*U.2060"},
		{"- {cron: \"7 4 * * *\"}", "- cron:\u00a0'7 4 * * *'", "6 .*U.00A0"},
		{"- {cron: \"7 4 * * *\"}", "– cron: '7 4 * * *'", "6 .*U.2013 .en dash.: type a plain -"},
		{`"7 4 * * *"`, "“7 4 * * *”", "6 .*U.201C"},
		{"7 4 * * *", "7\u202f4 * * *", "6 .*U.202F"},
		{"7 4 * * *", "7 4 * * 1–5", "6 .*U.2013"},
		{"7 4 * * *", "7 4 * * М", "6 .*U.041C .cyrillic"},
		{`* *"`, "* *\", timezone: Asia/Tokyo\u200e", "6 .*U.200E"},
		{"read}", "read}\u00a0", "7 .*U.00A0"},
		{"runs-on", "runs\u2011on", "10 .*U.2011"},
		{"{run: make}", "run:\u00a0make", "12 .*U.00A0"},
		{"2027-03-31", "2027\u201103\u201131", "2 .*U.2011"},
	} {
		text := strings.Replace(clean, c.old, c.new, 1)
		for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")} {
			var errors string
			for _, f := range check(saved, false) {
				if f.Severity == lint.Error {
					errors += fmt.Sprintln(f.Line, f.Message)
				}
			}
			assert.Regexp(t, "(?m)^"+c.want, errors, "%q", c.new)
		}
	}
}

func TestHarmlessCharacterIsNotBlamedForAnotherFault(t *testing.T) {
	found := check(strings.Replace(clean, "{run: make}", "run: |\n          \u00a0– it’s text\n      - run: “a”: b", 1), false)
	require.Len(t, found, 1)
	assert.Equal(t, 14, found[0].Line)
	assert.Contains(t, found[0].Message, "invalid YAML")
}

func TestPrivateRepositoryMayUseItsOwnRunners(t *testing.T) {
	assert.Empty(t, check(strings.Replace(clean, "ubuntu-latest", "self-hosted", 1), false))
}

func TestWorkflowWithNoScheduleIsLeftAlone(t *testing.T) {
	assert.Empty(t, check("on: push\npermissions: write-all\njobs: {a: {runs-on: self-hosted}}", true))
}
