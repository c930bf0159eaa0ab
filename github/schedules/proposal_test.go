package schedules_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github/schedules"
	"github.com/pitcrew/pitcrew/internal/schedules/policy"
	"github.com/pitcrew/pitcrew/internal/schedules/resttest"
	"github.com/pitcrew/pitcrew/profile"
)

const shopRepo = "acme/shop"

// A shop is a repository on a simulated GitHub. Its clock starts at midnight on 1 January 2000.
type shop struct {
	*resttest.Repo
	t      *testing.T
	server *resttest.Server
}

func inShop(t *testing.T, files map[string]string, test func(*testing.T, shop)) {
	synctest.Test(t, func(t *testing.T) {
		server := resttest.New(resttest.Options{RunAppears: time.Minute, Latency: time.Millisecond})
		s := shop{server.AddRepo(shopRepo, resttest.RepoOptions{DefaultBranch: "trunk"}), t, server}
		s.Push(resttest.Commit{Files: map[string]string{"README.md": "shop"}})
		s.Push(resttest.Commit{Files: files})
		test(t, s)
	})
}

// client is a new one each time, as another process would have.
func (s shop) client() *schedules.Client {
	c, err := schedules.New(schedules.Options{URL: resttest.URL, Token: profile.NewSecret(resttest.Token), HTTPClient: s.server.Client()})
	require.NoError(s.t, err)
	return c
}

func (s shop) create(name string, tweaks ...func(*schedules.CreateRequest)) (schedules.Proposal, error) {
	req := schedules.CreateRequest{
		Repository: shopRepo, Workflow: name, Cron: "17 4 * * *", Profile: "linux-small",
		Steps: []schedules.Step{{Run: "make report"}}, Owner: "acme/data", Expires: "2000-02-01", RiskTier: "low",
	}
	for _, tweak := range tweaks {
		tweak(&req)
	}
	return s.client().Create(s.t.Context(), req)
}

func (s shop) edit(req schedules.EditRequest) (schedules.Proposal, error) {
	req.Repository, req.Workflow = shopRepo, "nightly"
	return s.client().Edit(s.t.Context(), req)
}

func (s shop) text(branch, file string) string {
	text, _ := s.File(branch, resttest.Dir+file)
	return text
}

// failWrite fails the nth write from now, before or after it takes effect.
func (s shop) failWrite(n int, takesEffect bool) {
	s.server.Intercept(func(r *http.Request, next http.Handler) http.Handler {
		if r.Method == http.MethodGet || r.URL.Path == "/graphql" {
			return next
		}
		if n--; n != 0 {
			return next
		}
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if takesEffect {
				next.ServeHTTP(httptest.NewRecorder(), r)
			}
			w.WriteHeader(http.StatusBadGateway)
		})
	})
}

// dailyFile is due at 04:17, with the given comments.
func dailyFile(comments ...string) string {
	var head string
	for _, c := range comments {
		head += "# " + c + "\n"
	}
	return head + `on:
  schedule:
    - cron: '17 4 * * *'  # quiet
  workflow_dispatch:
permissions: {}
jobs:
  report:
    runs-on: linux-small
    steps:
      - run: make report
`
}

func nightlyFile(comments ...string) map[string]string {
	return map[string]string{resttest.Dir + "nightly.yml": dailyFile(comments...)}
}

func policyFile(rules string) map[string]string {
	return map[string]string{policy.Path: "version: 1\n" + rules}
}

func TestCreateGoesThroughOnePullRequest(t *testing.T) {
	inShop(t, nil, func(t *testing.T, s shop) {
		dry, err := s.create("nightly", func(r *schedules.CreateRequest) { r.DryRun = true })
		require.NoError(t, err)
		require.Equal(t, schedules.OutcomeDryRun, dry.Outcome)
		require.Contains(t, dry.Diff, "+# owner: acme/data\n")
		require.Zero(t, s.server.Stats().Writes)

		p, err := s.create("nightly")
		require.NoError(t, err)
		require.Equal(t, schedules.OutcomeOpened, p.Outcome)
		require.Equal(t, dry.Diff, p.Diff)
		require.Empty(t, s.text("", "nightly.yml"))

		writes := s.server.Stats().Writes
		again, err := s.create("nightly")
		require.NoError(t, err)
		require.Equal(t, schedules.OutcomeAlreadyOpen, again.Outcome)
		require.Equal(t, p.URL, again.URL)

		require.NoError(t, s.Merge(p.PullRequest))
		again, err = s.create("nightly")
		require.NoError(t, err)
		require.Equal(t, schedules.OutcomeUnchanged, again.Outcome)
		for _, name := range []string{"nightly", "nightly.yaml", "Nightly"} {
			_, err = s.create(name, func(r *schedules.CreateRequest) { r.Cron = "18 5 * * *" })
			require.ErrorIs(t, err, schedules.ErrConflict, name)
		}
		require.Equal(t, writes, s.server.Stats().Writes)
	})
}

func TestRepeatAfterAnyFailedWriteEndsInOnePullRequest(t *testing.T) {
	for write := 1; write <= 4; write++ { // branch, commit, pull request, reviewers
		for _, lostReply := range []bool{false, true} {
			t.Run(fmt.Sprint(write, lostReply), func(t *testing.T) {
				inShop(t, policyFile("high_risk_reviewers: [sam, robin, acme/security]\nmax_pull_requests_per_hour: 1"), func(t *testing.T, s shop) {
					high := func(r *schedules.CreateRequest) { r.RiskTier = "high" }
					s.failWrite(write, lostReply)
					if _, err := s.create("nightly", high); !lostReply {
						require.ErrorContains(t, err, "502")
					}
					s.Push(resttest.Commit{Files: map[string]string{"README.md": "moved on"}})
					p, err := s.create("nightly", high)
					require.NoError(t, err)
					require.Len(t, s.Pulls(), 1)
					require.Len(t, s.Branches(), 2)
					require.Equal(t, []string{"sam"}, s.Pulls()[0].Reviewers)
					require.Equal(t, []string{"security"}, s.Pulls()[0].Teams)

					s.Review(p.PullRequest, "sam")
					_, err = s.create("nightly", high)
					require.NoError(t, err)
					require.Empty(t, s.Pulls()[0].Reviewers, "one who has reviewed is not asked again")
					require.NoError(t, s.Merge(p.PullRequest))
					require.Contains(t, s.text("", "nightly.yml"), "make report")
				})
			})
		}
	}
}

func TestTwinRequestsShareAPullRequest(t *testing.T) {
	inShop(t, nil, func(t *testing.T, s shop) {
		var wg sync.WaitGroup
		for range 4 {
			wg.Go(func() {
				_, err := s.create("nightly")
				assert.NoError(t, err)
			})
		}
		wg.Wait()
		require.Len(t, s.Pulls(), 1)
	})
}

func TestLeftoverBranchesAreLeftAlone(t *testing.T) {
	for name, end := range map[string]func(shop){
		"closed": func(s shop) { _, _ = s.create("nightly"); s.ClosePull(1) },
		"merged and reverted": func(s shop) {
			_, _ = s.create("nightly")
			require.NoError(s.t, s.Merge(1))
			s.Push(resttest.Commit{Remove: []string{resttest.Dir + "nightly.yml"}})
		},
		"never proposed": func(s shop) { s.failWrite(3, false); _, _ = s.create("nightly") },
	} {
		t.Run(name, func(t *testing.T) {
			inShop(t, nil, func(t *testing.T, s shop) {
				end(s)
				old, before := s.Branches()[0], len(s.Pulls())
				s.Push(resttest.Commit{Branch: old, Files: map[string]string{resttest.Dir + "notes.txt": "mine"}})
				for range 2 {
					p, err := s.create("nightly")
					require.NoError(t, err)
					require.Equal(t, old+".2", p.Branch)
					require.Empty(t, s.text(p.Branch, "notes.txt"))
				}
				require.Len(t, s.Pulls(), before+1)
				require.Equal(t, "mine", s.text(old, "notes.txt"))
			})
		})
	}
}

func TestEditChangesOnlyItsBytesAndLosesNobodysWork(t *testing.T) {
	file := "\ufeff" + strings.ReplaceAll(dailyFile("owner: sam"), "\n", "\r\n")
	inShop(t, map[string]string{resttest.Dir + "nightly.yml": file}, func(t *testing.T, s shop) {
		p, err := s.edit(schedules.EditRequest{Cron: "0 5 * * *"})
		require.NoError(t, err)
		require.Equal(t, strings.Replace(file, "17 4", "0 5", 1), s.text(p.Branch, "nightly.yml"))
		require.Equal(t, file, s.text("", "nightly.yml"))
		require.Contains(t, fmt.Sprint(p.Findings), "round-minute")

		s.Push(resttest.Commit{Branch: p.Branch, Files: nightlyFile("a reviewer's fix")})
		writes := s.server.Stats().Writes
		_, err = s.edit(schedules.EditRequest{Cron: "0 5 * * *"})
		require.NoError(t, err)
		_, err = s.edit(schedules.EditRequest{Owner: "kim"})
		require.ErrorIs(t, err, schedules.ErrConflict)
		require.ErrorContains(t, err, p.URL)
		_, err = s.client().Delete(t.Context(), schedules.DeleteRequest{Repository: shopRepo, Workflow: "nightly"})
		require.ErrorIs(t, err, schedules.ErrConflict)
		for _, bad := range []schedules.EditRequest{{}, {Unset: []string{"jobs"}}, {Owner: "kim", Unset: []string{"owner"}}, {Cron: "soon"}} {
			_, err = s.edit(bad)
			require.ErrorIs(t, err, schedules.ErrInvalid, "%+v", bad)
		}
		require.Equal(t, writes, s.server.Stats().Writes)
	})
}

func TestDeleteWarnsOfOtherTriggersAndNeedsNoPolicy(t *testing.T) {
	const name = "100% #1?.yml"
	inShop(t, map[string]string{
		resttest.Dir + name:     strings.Replace(dailyFile(), "workflow_dispatch", "push", 1),
		resttest.Dir + "ci.yml": "on: push\n", policy.Path: "broken",
	}, func(t *testing.T, s shop) {
		_, err := s.client().Delete(t.Context(), schedules.DeleteRequest{Repository: shopRepo, Workflow: "ci"})
		require.ErrorIs(t, err, schedules.ErrInvalid)
		p, err := s.client().Delete(t.Context(), schedules.DeleteRequest{Repository: shopRepo, Workflow: name})
		require.NoError(t, err)
		require.Equal(t, "other-triggers", p.Findings[0].Code)
		require.NotEmpty(t, s.text("", name))
		require.NoError(t, s.Merge(p.PullRequest))
		require.Empty(t, s.text("", name))
	})
}

func TestPolicyRefusesCreateAndEdit(t *testing.T) {
	for rules, want := range map[string]string{
		"tiers: {low: [playbook], medium: [playbook], high: [playbook, shell]}": "policy-step",
		"max_lifetime: 7d": "policy-lifetime",
		"surprise: true":   policy.Path,
	} {
		inShop(t, policyFile(rules), func(t *testing.T, s shop) {
			s.Push(resttest.Commit{Files: nightlyFile("risk-tier: high", "expires: 2000-01-03")})
			_, createErr := s.create("other")
			_, editErr := s.edit(schedules.EditRequest{RiskTier: "low", Expires: "2000-03-01"})
			for _, err := range []error{createErr, editErr} {
				require.ErrorIs(t, err, schedules.ErrRefused)
				require.ErrorContains(t, err, want)
			}
			require.Zero(t, s.server.Stats().Writes)
		})
	}
}

func TestOwnersCapCountsOpenPullRequests(t *testing.T) {
	inShop(t, policyFile("max_schedules_per_owner: 2"), func(t *testing.T, s shop) {
		s.Push(resttest.Commit{Files: nightlyFile("owner: @Acme/Data")})
		second, err := s.create("second")
		require.NoError(t, err)
		_, err = s.create("third")
		require.ErrorIs(t, err, schedules.ErrRefused)
		_, err = s.edit(schedules.EditRequest{Cron: "19 4 * * *"})
		require.NoError(t, err, "an edit adds no schedule")
		s.ClosePull(second.PullRequest)
		_, err = s.create("third")
		require.NoError(t, err)
	})
}

func TestHourlyCapCountsClosedPullRequestsButNoStrangers(t *testing.T) {
	inShop(t, policyFile("max_pull_requests_per_hour: 1"), func(t *testing.T, s shop) {
		p, err := s.create("first")
		require.NoError(t, err)
		s.ClosePull(p.PullRequest)
		time.Sleep(30 * time.Minute)
		for range 120 {
			s.AddPull(resttest.Pull{Branch: p.Branch, Fork: "stranger/shop", Author: "stranger"})
		}
		_, err = s.create("first")
		require.ErrorIs(t, err, schedules.ErrRefused)
		time.Sleep(31 * time.Minute)
		p, err = s.create("first")
		require.NoError(t, err)
		require.Equal(t, schedules.OutcomeOpened, p.Outcome)
	})
}

func TestMissingWorkflowScopeIsExplained(t *testing.T) {
	inShop(t, nil, func(t *testing.T, s shop) {
		s.server.Deny(resttest.WorkflowsWrite)
		_, err := s.create("nightly")
		require.ErrorIs(t, err, schedules.ErrPermission)
		require.ErrorContains(t, err, "workflow scope")
	})
}

func TestUserTextStaysTextInAProposal(t *testing.T) {
	const name = "Fixes #1 @all GH-2 `x`.yml"
	inShop(t, map[string]string{resttest.Dir + name: dailyFile()}, func(t *testing.T, s shop) {
		p, err := s.client().Delete(t.Context(), schedules.DeleteRequest{
			Repository: shopRepo, Workflow: name, Reason: "``\n\ncloses #3 @kim <!-- x -->" + strings.Repeat("y", 70000),
		})
		require.NoError(t, err)
		require.Regexp(t, `^pitcrew-schedules/[a-z0-9_-]+/[a-z0-9-]+$`, p.Branch)
		require.Equal(t, "Delete the schedule fixes-1-all-gh_2-x", s.Message(p.Branch))
		require.Equal(t, s.Message(p.Branch), s.Pulls()[0].Title)
		require.Regexp(t, "^Delete `` .github/workflows/Fixes #1 @all GH-2 `x`.yml ``.\n\nReason: ``` `` +closes #3 @kim <! -- x -->y+… ```\n", s.Pulls()[0].Body)
	})
}

func TestInstallSweeperProposesItsWorkflowOnce(t *testing.T) {
	inShop(t, nil, func(t *testing.T, s shop) {
		for range 2 {
			p, err := s.client().InstallSweeper(t.Context(), schedules.InstallSweeperRequest{
				Repository: shopRepo, Profile: "linux-small", Owner: "sam", CatchUp: true, PricePerMinute: "0.008 USD",
			})
			require.NoError(t, err)
			require.Contains(t, s.text(p.Branch, "pitcrew-sweep.yml"), "sweep --apply --catch-up --price-per-minute")
		}
		require.Len(t, s.Pulls(), 1)
	})
}

func TestCallsMadeTogetherKeepToTheCap(t *testing.T) {
	inShop(t, policyFile("max_pull_requests_per_hour: 2"), func(t *testing.T, s shop) {
		client := s.client()
		var wg sync.WaitGroup
		for i := range 6 {
			wg.Go(func() {
				_, _ = client.Create(t.Context(), schedules.CreateRequest{
					Repository: shopRepo, Workflow: fmt.Sprint("job", i), Cron: "17 4 * * *", Profile: "linux", Steps: []schedules.Step{{Run: "make"}},
				})
			})
		}
		wg.Wait()
		require.Len(t, s.Pulls(), 2)
	})
}

func TestAnotherSpellingOfAProposedNameOpensNoSecondPullRequest(t *testing.T) {
	inShop(t, nil, func(t *testing.T, s shop) {
		_, err := s.create("nightly")
		require.NoError(t, err)
		for _, name := range []string{"nightly.yaml", "Nightly"} {
			_, err = s.create(name)
			require.ErrorIs(t, err, schedules.ErrConflict, name)
		}
	})
}

// remarks returns a proposal's findings, but for those that every plain fixture has.
func remarks(p schedules.Proposal) (found []string) {
	for _, f := range p.Findings {
		if f.Code != "missing-metadata" {
			found = append(found, fmt.Sprint(f.Line, " ", f.Severity, " ", f.Code))
		}
	}
	return found
}

func TestEditSaysWhatBecomesOfComparisons(t *testing.T) {
	const equals, starts = "github.event.schedule == '17 4 * * *'", "startsWith(github.event.schedule, '17')"
	for _, c := range []struct {
		condition string
		keep      bool
		changes   int
		want      string
	}{
		{equals, false, 2, "8 notice moved-comparison"},
		{equals, true, 1, "8 warning unmatched-comparison"},
		{starts, true, 1, "8 warning unchecked-comparison"},
	} {
		file := strings.Replace(dailyFile(), "report:\n", "report:\n    if: "+c.condition+"\n", 1)
		inShop(t, map[string]string{resttest.Dir + "nightly.yml": file}, func(t *testing.T, s shop) {
			p, err := s.edit(schedules.EditRequest{Cron: "19 5 * * *", KeepComparisons: c.keep})
			require.NoError(t, err)
			require.Equal(t, strings.Replace(file, "17 4", "19 5", c.changes), s.text(p.Branch, "nightly.yml"))
			require.Equal(t, []string{c.want}, remarks(p))
			require.Regexp(t, "Line 8, .*`github.event.schedule ", s.Pulls()[0].Body)
		})
	}
}

func TestCreateSaysWhereItDepartsFromWhatWasTyped(t *testing.T) {
	inShop(t, nil, func(t *testing.T, s shop) {
		p, err := s.create("plain")
		require.NoError(t, err)
		require.Empty(t, p.Findings)
		p, err = s.create("nightly", func(r *schedules.CreateRequest) {
			r.Cron, r.Steps = "0 4 * * *", []schedules.Step{{Run: "make"}, {Run: "deploy ${{ secrets.KEY }}"}}
		})
		require.NoError(t, err)
		require.Equal(t, []string{"7 notice moved-minute", "24 notice literal-expression"}, remarks(p))
	})
}

func TestAFaultyFileCanBeMendedStepByStepButNotMadeWorse(t *testing.T) {
	file := strings.Replace(dailyFile("risk-tier: low"), "'17 4 * * *'", "'@daily'\n    - cron: '*/7 * * * *'", 1)
	inShop(t, map[string]string{resttest.Dir + "nightly.yml": file}, func(t *testing.T, s shop) {
		p, err := s.edit(schedules.EditRequest{Entry: 1, Cron: "17 4 * * *", Unset: []string{"risk_tier"}, DryRun: true})
		require.NoError(t, err)
		require.Equal(t, []string{"4 error too-frequent"}, remarks(p))
		for _, worse := range []schedules.EditRequest{{Entry: 2, Cron: "* * * * *"}, {AddEntry: true, Cron: "*/7 * * * *", Timezone: "Asia/Tokyo"}} {
			_, err = s.edit(worse)
			require.ErrorIs(t, err, schedules.ErrRefused)
		}
		s.Push(resttest.Commit{Files: policyFile("max_lifetime: 7d")})
		_, err = s.edit(schedules.EditRequest{Owner: "kim"})
		require.ErrorContains(t, err, "policy-lifetime", "an old breach of the policy is still one")
	})
}
