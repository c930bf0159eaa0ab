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

func TestPrivateRepositoryMayUseItsOwnRunners(t *testing.T) {
	assert.Empty(t, check(strings.Replace(clean, "ubuntu-latest", "self-hosted", 1), false))
}

func TestWorkflowWithNoScheduleIsLeftAlone(t *testing.T) {
	assert.Empty(t, check("on: push\npermissions: write-all\njobs: {a: {runs-on: self-hosted}}", true))
}
