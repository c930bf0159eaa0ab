package cli_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github/schedules"
	"github.com/pitcrew/pitcrew/internal/schedules/resttest"
)

const day = 24 * time.Hour

func TestScheduleIsCreatedMergedListedFiredAndSweptWhenItExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, resttest.Options{RunTakes: time.Minute})
		const create = "create report -R acme/app --profile linux-small --owner @acme/data --expires 2000-01-03 --risk-tier low --run ./report.sh"
		cron := []string{"--cron", "17 3 * * *", "--timezone", "Europe/Paris"}

		assert.Contains(t, w.exits(0, create+" --dry-run", cron...).out, "+++ b/.github/workflows/report.yml\n")
		assert.Zero(t, w.github.Stats().Writes)
		assert.Contains(t, w.exits(0, create, cron...).out, "Opened pull request #1 ")
		assert.Contains(t, w.exits(0, create, cron...).out, "Pull request #1 already has this change.")
		assert.Contains(t, w.exits(0, create+" --dry-run", cron...).out, "+name: report\n")
		assert.Equal(t, "No schedule was found in acme/app.\n", w.exits(0, "list acme/app").out)

		require.NoError(t, w.app.Merge(1))
		assert.Regexp(t, `\nacme/app report.yml +active +2000-01-01 02:17 UTC +- +acme/data +2000-01-03 +.*03:17.*Europe/Paris`, w.exits(0, "list acme").out)
		assert.Contains(t, w.exits(0, "fire report -R acme/app --wait").out, ": success ")
		assert.Len(t, w.app.Runs("report.yml"), 1)
		assert.Equal(t, "Checked 1 schedule: nothing to change.\n", w.exits(0, "sweep acme/app").out)

		time.Sleep(3 * day)
		assert.Contains(t, w.exits(0, "list acme/app --expired").out, "2000-01-03 (expired)")
		writes := w.github.Stats().Writes
		assert.Contains(t, w.exits(0, "sweep acme/app").out, "would disable it")
		assert.Equal(t, writes, w.github.Stats().Writes)
		assert.Contains(t, w.exits(0, "sweep acme/app --apply").out, "disabled it")
		assert.Equal(t, "disabled_manually", w.app.State("report.yml"))
		assert.Contains(t, w.exits(0, "sweep acme/app --apply --delete-expired").out, "proposed its deletion")
	})
}

func TestStepsKeepTheirOrderAndTheirOwnInputs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, resttest.Options{})
		got := decode[schedules.Proposal](w, "create sync -R acme/app --profile linux --dry-run --permission issues=write --run first,one --secret KEY=DEPLOY_KEY"+
			" --uses acme/second@v1 --with list=a,b=c --run third --oidc aws --aws-role arn:aws:iam::123456789012:role/sync --aws-region eu-west-1", "--cron", "7 1 * * *")
		assert.Regexp(t, `(?s)issues: write.*role/sync.*first,one.*second@v1.*list: "?a,b=c.*third`, got.Diff)
		assert.Regexp(t, `(?s)KEY: \S+ secrets.DEPLOY_KEY .*second@v1`, got.Diff)
	})
}

func TestEditAndDeleteOnlyPropose(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, resttest.Options{})
		w.push("nightly.yml", nightly)
		diff := w.exits(0, "edit nightly -R acme/app --dry-run --tag a,b", "--cron", "0 4 * * *")
		assert.Contains(t, diff.out, "\n+    - cron: \"0 4 * * *\"\n")
		assert.Contains(t, diff.out, "\n+# tags: a, b\n")
		assert.Contains(t, diff.err, "[round-minute]")
		assert.Contains(t, w.exits(0, "edit nightly -R acme/app --risk-tier low").out, "Nothing to change")
		w.exits(1, "edit nightly -R acme/app", "--cron", "* * * * *")
		w.exits(0, "delete "+resttest.URL+"/acme/app/blob/main/.github/workflows/nightly.yml")
		text, _ := w.app.File("", resttest.Dir+"nightly.yml")
		assert.Equal(t, nightly, text)
		assert.Len(t, w.app.Pulls(), 1)
	})
}

func TestInstalledSweeperRunsACommandLineThatWorks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, resttest.Options{})
		const install = "sweep acme/app --install --price-per-minute $0.008 --catch-up --profile linux --owner acme/ops"
		_, line, found := strings.Cut(w.exits(0, install).out, "run: pitcrew-schedules ")
		require.True(t, found)
		assert.Empty(t, w.app.Pulls())
		w.exits(0, install+" --apply")
		require.NoError(t, w.app.Merge(1))
		w.env["GITHUB_ACTIONS"], w.env["GITHUB_REPOSITORY"] = "true", "acme/app"
		w.github.Deny(resttest.ContentsWrite, resttest.WorkflowsWrite, resttest.PullsRead, resttest.PullsWrite, resttest.ChecksRead)
		line, _, _ = strings.Cut(line, "\n")
		line = strings.Replace(line, `"$PRICE_PER_MINUTE"`, "$0.008", 1) // as the job's shell would
		assert.Contains(t, line, "--price-per-minute")
		assert.Contains(t, w.exits(0, line).out, "Checked 1 schedule")
	})
}

func TestStatusShowsAMissedRunAndASweepThatCannotReportItFails(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, resttest.Options{})
		w.push("nightly.yml", nightly)
		id := w.app.AddRun(resttest.Run{Workflow: "nightly.yml", Created: time.Now().Add(3*time.Hour + 29*time.Minute), Takes: 90 * time.Second})
		time.Sleep(day + 6*time.Hour)

		for _, line := range []string{"status acme/app nightly", "status nightly -R acme/app", "status " + resttest.URL + "/acme/app/actions/workflows/nightly.yml"} {
			out := w.exits(0, line).out
			assert.Contains(t, out, "1 ran, 0 dropped, 1 overdue")
			assert.Regexp(t, fmt.Sprintf(`%d +2000-01-01 03:29 UTC +12m +1m30s +success`, id), out)
		}
		assert.Contains(t, w.exits(0, "status acme --grace 6h").out, "0 overdue")

		w.github.Deny(resttest.IssuesWrite)
		assert.Contains(t, w.exits(1, "sweep acme/app --apply").out, `could not open an issue`)
	})
}

func TestSweepCatchesUpAMissedRunOnceAndClosesItsIssue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, resttest.Options{})
		w.push("nightly.yml", "# catch-up: true\n"+nightly)
		time.Sleep(6 * time.Hour)
		assert.Contains(t, w.exits(0, "sweep acme --catch-up").out, "would fire the missed run")
		assert.Regexp(t, "opened an issue .*\n  fired the missed run ", w.exits(0, "sweep acme --catch-up --apply").out)
		time.Sleep(time.Minute)
		assert.Contains(t, w.exits(0, "sweep acme --catch-up --apply").out, "closed its issue")
		assert.Len(t, w.app.Runs("nightly.yml"), 1)
	})
}

// The rows are those of the manual's table of permissions.
func TestEachCommandNeedsOnlyItsStatedPermissions(t *testing.T) {
	proposing := []resttest.Permission{resttest.ContentsWrite, resttest.WorkflowsWrite, resttest.PullsRead, resttest.PullsWrite}
	for line, beyondReading := range map[string][]resttest.Permission{
		"list":                           nil,
		"status":                         nil,
		"pause nightly":                  {resttest.ActionsWrite},
		"fire nightly --wait":            {resttest.ActionsWrite},
		"edit nightly --tag a --dry-run": {resttest.PullsRead},
		"edit nightly --tag a":           proposing,
		"delete nightly":                 proposing,
		"sweep":                          {resttest.IssuesRead},
		"sweep --apply":                  {resttest.IssuesRead, resttest.IssuesWrite, resttest.ActionsWrite},
		"sweep --apply --delete-expired": append([]resttest.Permission{resttest.IssuesRead, resttest.IssuesWrite}, proposing...),
	} {
		synctest.Test(t, func(t *testing.T) {
			w := newWorld(t, resttest.Options{})
			w.env["GITHUB_REPOSITORY"] = "acme/app"
			w.push("nightly.yml", nightly)
			w.push("old.yml", strings.Replace(nightly, "never", "2000-01-01", 1))
			time.Sleep(2 * day)
			for _, p := range append(proposing, resttest.ActionsWrite, resttest.ChecksRead, resttest.IssuesRead, resttest.IssuesWrite) {
				if !slices.Contains(beyondReading, p) {
					w.github.Deny(p)
				}
			}
			w.exits(0, line)
		})
	}
}

func TestRunsAreControlledByIDOrURL(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, resttest.Options{RunTakes: time.Hour, Conclusion: "failure"})
		w.env["GITHUB_REPOSITORY"] = "acme/app"
		w.push("nightly.yml", nightly)
		assert.Contains(t, w.exits(0, "pause nightly").out, "is now paused.\nThis also applies to its other triggers: workflow_dispatch.")
		assert.Contains(t, w.exits(0, "pause nightly").out, "was already paused")
		assert.True(t, decode[schedules.ResumeResult](w, "resume nightly").Changed)

		run := decode[schedules.FireResult](w, "fire nightly").Run
		assert.Contains(t, w.exits(0, "cancel-run", run.URL).out, "is being cancelled")
		time.Sleep(time.Minute)
		assert.Contains(t, w.exits(0, "rerun", fmt.Sprint(run.ID)).out, "Started attempt 2 ")

		assert.Contains(t, w.exits(1, "fire nightly --wait").out, ": failure ")
		late := w.exits(1, "fire nightly --wait --timeout 10m")
		assert.Contains(t, late.out, "Fired acme/app nightly.yml")
		assert.Contains(t, late.err, "--timeout 10m has passed")
	})
}

func TestWhatCannotBeReadHidesNothingElse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, resttest.Options{})
		w.push("nightly.yml", nightly)
		w.push("broken.yml", "on:\n  schedule:\n    - cron: */5 * * * *\n")
		got := w.exits(0, "list acme")
		assert.Contains(t, got.out, "nightly.yml")
		assert.Contains(t, got.err, "acme/app broken.yml:3: ")

		w.push("daily.yml", strings.Replace(nightly, "17 3 * * *", "@daily", 1))
		assert.Regexp(t, `daily.yml +active .*acme/data .*no cron can be read`, w.exits(0, "list acme").out)
		status := w.exits(0, "status acme/app daily").out
		assert.Contains(t, status, "none of its crons can be read")
		assert.NotContains(t, status, "0 due")

		w.github.AddRepo("acme/vault", resttest.RepoOptions{Forbidden: true})
		got = w.exits(1, "list acme")
		assert.Contains(t, got.out, "nightly.yml")
		assert.Contains(t, got.err, "acme/vault: ")
	})
}

func TestStrangersTextSteersNeitherTerminalNorRunner(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, resttest.Options{})
		w.env["GITHUB_ACTIONS"], w.env["GITHUB_REPOSITORY"] = "true", "acme/app"
		const file = "::error::a##[error]b\u202e.yml"
		w.push(file, "name: \"\\e[2J\\n::error::x\\u009b2J\"\n"+nightly+"      - run: |\n          ::add-mask::x\n          #\u200b#[group]\n")
		for _, line := range []string{"list", "list --json", "status", "delete --dry-run " + file, "delete --dry-run --json " + file} {
			out := w.exits(0, line).out
			assert.Contains(t, out, "[error]b")
			assert.NotRegexp(t, "(?m)^\\s*::|#\u200b?#\\[|[\x1b\u009b\u202e]", out)
		}
		assert.Equal(t, file, decode[schedules.ListResult](w, "list").Schedules[0].Workflow, "JSON loses nothing")
	})
}

func TestPastedURLDoesNotChooseWhereTheTokenGoes(t *testing.T) {
	w := newWorld(t, resttest.Options{})
	delete(w.env, "GITHUB_SERVER_URL")
	for _, line := range []string{"list " + resttest.URL + "/acme/app", "pause other.test/acme/app/actions/workflows/a.yml", "mcp --allow other.test/acme"} {
		assert.Contains(t, w.exits(2, line).err, "--server")
	}
	assert.Zero(t, w.github.Stats().Requests)
	w.exits(0, "list "+resttest.URL+"/acme/app --server "+resttest.URL)
}

func TestEditTellsOfAComparisonThatItMovesOrKeeps(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, resttest.Options{})
		w.push("nightly.yml", nightly+"        if: github.event.schedule == '17 3 * * *'\n")
		const edit = "edit nightly -R acme/app --dry-run"
		assert.Contains(t, w.exits(0, edit, "--cron", "9 4 * * *").err, "[moved-comparison]")
		kept := w.exits(0, edit+" --keep-comparisons", "--cron", "9 4 * * *")
		assert.Equal(t, 1, strings.Count(kept.out, "9 4 * * *"))
		assert.Contains(t, kept.err, "[unmatched-comparison]")
	})
}

func TestJobsTokenKeepsOneIssueThoughItHasNoUser(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, resttest.Options{AppToken: true})
		w.push("nightly.yml", nightly)
		time.Sleep(day)
		assert.Contains(t, w.exits(0, "sweep acme/app --apply").out, "opened an issue")
		assert.Contains(t, w.exits(0, "sweep acme/app --apply").out, "nothing to change")
	})
}

func TestTokenComesFromAFileOrEitherVariable(t *testing.T) {
	w := newWorld(t, resttest.Options{})
	w.env["GITHUB_TOKEN"] = ""
	assert.Contains(t, w.exits(2, "list acme/app").err, "export GITHUB_TOKEN or GH_TOKEN")
	w.exits(0, "list acme/app --token-file", write(t, t.TempDir(), "token", "\ufeff"+resttest.Token+"\r\n"))
	w.env["GH_TOKEN"] = resttest.Token
	w.exits(0, "list acme/app")
	w.env["GITHUB_TOKEN"] = "stale"
	assert.Contains(t, w.exits(1, "list acme/app").err, "does not accept the token")
}

func TestMisuseIsRefusedBeforeAnyCall(t *testing.T) {
	const secret = "ghp_0123456789abcdefghij"
	w := newWorld(t, resttest.Options{})
	for line, want := range map[string]string{
		"list acme --timeout=-1s":          "is negative",
		"lsit":                             `unknown command "lsit": did you mean "list"?`,
		"list":                             "--repo OWNER/NAME",
		"list acme/app/extra":              "write OWNER/NAME",
		"list acme/app -R acme/web":        "only one of them",
		"list https://other.test/acme/app": "a token works on only one server",
		"list acme/app --server http://other.test":                          "--server is not a server",
		"list acme/app --token " + secret:                                   "unknown flag --token",
		"list acme/app --token-file " + secret:                              "cannot be read",
		"list acme/app --state asleep":                                      "is not a state",
		"status acme/app --grace 30s":                                       "whole minutes",
		"pause nightly -R acme":                                             "OWNER/NAME",
		"pause acme/app " + secret:                                          "unexpected argument",
		"pause " + resttest.URL + "/acme/app":                               "does not point to a workflow",
		"rerun nightly -R acme/app":                                         "not a run",
		"sweep acme --apply --owner robin":                                  "do not filter a sweep",
		"sweep acme/app --install":                                          "needs --profile",
		"create x --cron c --profile p":                                     "no step",
		"create x --cron c --profile p --with a=b":                          "must follow",
		"edit x --cron 5 4 * * *":                                           "put quotes around",
		"mcp --allow " + resttest.URL + "/acme/app/actions/workflows/a.yml": "only a whole repository",
		"mcp --allow=":                                                      "--allow is empty",
		"mcp --allow acme/":                                                 "not a repository",
		"mcp --allow https://other.test/acme/app":                           "a token works on only one server",
	} {
		got := w.exits(2, line)
		assert.Contains(t, got.err, want, line)
		assert.NotContains(t, got.err, secret, line)
		assert.Empty(t, got.out, line)
	}
	assert.Zero(t, w.github.Stats().Requests)
}

func TestHelpAndVersionNeedNothing(t *testing.T) {
	w := newWorld(t, resttest.Options{})
	clear(w.env)
	assert.Contains(t, w.exits(0, "").out, "cancel-run")
	assert.Contains(t, w.exits(0, "help create").out, "--playbook")
	assert.Contains(t, w.exits(0, "version").out, "pitcrew-schedules ")
	assert.NotEmpty(t, decode[map[string]string](w, "version")["version"])
}

func TestFlagsWithFixedValuesComplete(t *testing.T) {
	w := newWorld(t, resttest.Options{})
	offered := func(line string) []string { return strings.Fields(w.exits(0, "__complete -- "+line, "").out)[1:] }
	for _, command := range []string{"list", "create", "edit"} {
		assert.Equal(t, []string{"low", "medium", "high"}, offered(command+" --risk-tier"))
	}
	assert.Equal(t, []string{"aws", "gcp", "azure"}, offered("create --oidc"))
	states := offered("list --state")
	assert.Subset(t, states, []string{"active", "paused", "disabled"})
	for _, state := range append(states, "Paused") {
		w.exits(0, "list acme/app --state "+state)
	}
}
