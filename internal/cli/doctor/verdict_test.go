package doctor

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/github/access"
	"github.com/pitcrew/pitcrew/internal/github/scaleset"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

var noon = time.Date(2026, 6, 1, 12, 0, 0, 0, time.UTC)

func TestLabelsAreReadAsTheyArePasted(t *testing.T) {
	for _, text := range []string{
		"self-hosted,linux", " [ self-hosted , linux, ] ", `["self-hosted", 'linux']`, "\uFEFF[“self-hosted”, linux, Linux]",
		"runs-on: {labels: [self-hosted, linux]}", "    runs-on: [self-hosted, linux] # big, slow", "runs-on:\r\n  labels:\r\n    - self-hosted\r\n    - linux\r\n",
	} {
		labels, err := ParseLabels(text)
		require.NoError(t, err, text)
		assert.Equal(t, []string{"self-hosted", "linux"}, labels, text)
	}
	for text, cause := range map[string]string{"[]": "no label", "${{ matrix.os }}": "expression", "runs-on:\n  group: big": "group", "runs-on: {group: big, labels: [a]}": "group"} {
		_, err := ParseLabels(text)
		assert.ErrorContains(t, err, cause)
	}
}

func TestASlowAnswerIsNoSkew(t *testing.T) {
	for _, date := range []time.Time{noon, noon.Add(10 * time.Minute)} {
		assert.Equal(t, OK, judgeClock(&scaleset.Stamp{Date: date, Sent: noon, Received: noon.Add(10 * time.Minute)}, true).Verdict)
	}
}

func TestARunnerIsJudgedByItsVersionOrElseItsImagesAge(t *testing.T) {
	old := noon.AddDate(0, 0, -31)
	for _, c := range []struct {
		image   backend.ImageSurvey
		current string
		want    Verdict
	}{
		{backend.ImageSurvey{Runner: "2.330.0", Created: old}, "2.330.0", OK},
		{backend.ImageSurvey{Runner: "2.329.1", Created: noon}, "2.330.0", Warning},
		{backend.ImageSurvey{Runner: "2.330.0", Created: old}, "", Warning},
		{backend.ImageSurvey{Created: noon}, "2.330.0", OK},
		{backend.ImageSurvey{}, "2.330.0", Unknown},
	} {
		assert.Equal(t, c.want, judgeAge(c.image, c.current, noon).Verdict, "%+v", c)
	}
}

func TestADiskNearItsFloorWarnsAndAnUnmeasuredOneDoesNotPass(t *testing.T) {
	for free, want := range map[result[int64]]Verdict{{value: 9}: Fault, {value: 10}: Warning, {value: 20}: OK, {err: errTimedOut}: Unknown} {
		assert.Equal(t, want, judgeDisk(&free, 10).Verdict, "%v", free)
	}
}

func TestANetworkFileSystemHoldsNoLocks(t *testing.T) {
	assert.Equal(t, Fault, judgeFolder(LockDir, "admission.lock_dir", folderFacts{exists: true, networked: true}).Verdict)
}

func TestABudgetMaySpanBackendsOnlyIfTheyAreSeparateMachines(t *testing.T) {
	four := locationFacts{size: profile.Quantities{profile.CPUs: 4}}
	for cpus, want := range map[float64]Verdict{4: OK, 8: Warning, 9: Fault} {
		s := Setup{Budget: profile.Quantities{profile.CPUs: cpus}}
		assert.Equal(t, want, judgeBudget(s, []locationFacts{four, four})[0].Verdict, cpus)
		assert.Equal(t, Skipped, judgeBudget(s, []locationFacts{four, {}})[0].Verdict)
		assert.Equal(t, Unknown, judgeBudget(s, []locationFacts{{profiles: []profileFacts{{Profile: Profile{Backend: hung{}}}}}})[0].Verdict)
	}
}

func TestAFailingPoolIsAFaultUnlessAnotherCheckExplainsIt(t *testing.T) {
	var m managerFacts
	m.status.value.Pools = []lifecycle.PoolStatus{{Profile: "small", Health: lifecycle.Health{Condition: lifecycle.Failing, Reason: lifecycle.ReasonImage, Detail: "no build"}}}
	assert.Equal(t, Fault, judgeManager(m, nil, []Finding{{Check: Disk, Verdict: Fault}}, noon)[0].Verdict)
	assert.Equal(t, OK, judgeManager(m, nil, []Finding{{Check: Image, Verdict: Fault}}, noon)[0].Verdict)
	for subject, want := range map[string]Verdict{"small": OK, "large": Fault} {
		assert.Equal(t, want, judgeManager(m, nil, withSubject(subject, Finding{Check: Image, Verdict: Fault}), noon)[0].Verdict, subject)
	}
}

func TestJobsThatAdmissionWithholdsAreAWarning(t *testing.T) {
	pool := lifecycle.PoolStatus{Health: lifecycle.Health{Condition: lifecycle.Withheld, Detail: "next in line"}, Waiting: new(0)}
	assert.Empty(t, judgePool(pool, nil, noon))
	pool.Waiting = new(2)
	found := judgePool(pool, nil, noon)
	require.Len(t, found, 1)
	assert.Equal(t, Warning, found[0].Verdict)
	assert.Contains(t, found[0].Detail, "next in line")
}

func TestAFullPoolIsAWarningThoughNoJobIsKnownToWait(t *testing.T) {
	pool := lifecycle.PoolStatus{Health: lifecycle.Health{Condition: lifecycle.Ready}, Waiting: new(0), FullSince: noon.Add(-time.Hour)}
	found := judgePool(pool, nil, noon)
	require.Len(t, found, 1)
	assert.Equal(t, Warning, found[0].Verdict)
	assert.Contains(t, found[0].Detail, "full for 1h0m0s, so more jobs may be waiting on GitHub")
}

func TestAPoolThatHasHandedJobsBackIsNotSaidToHoldItsSession(t *testing.T) {
	pool := lifecycle.PoolStatus{Health: lifecycle.Health{Condition: lifecycle.Withheld}, HandedBack: true}
	found := judgeSession(nil, sessionFacts{holder: result[sessionHolder]{value: holderOf(pool)}})
	assert.Equal(t, OK, found.Verdict)
	assert.Contains(t, found.Detail, "has closed the message session")
	pool.Advertised = 1
	assert.Equal(t, heldByManager, holderOf(pool))
}

func TestAStateFileThatWouldStopAManagerIsAFault(t *testing.T) {
	dir := t.TempDir()
	for text, want := range map[string]Verdict{`{"version": 99}`: Fault, `{"version": 1, "owner": "a"}`: OK, "{": OK} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, "state.json"), []byte(text), 0o600))
		assert.Equal(t, want, checkStateDir(dir)[0].Verdict, text)
	}
}

// hung is a backend that never answers.
type hung struct{}

func (hung) Survey(ctx context.Context, _ profile.Spec) backend.Survey {
	<-ctx.Done()
	return backend.Survey{Down: ctx.Err()}
}

func (hung) Size(context.Context) (profile.Quantities, error) { return nil, errors.ErrUnsupported }

func TestChecksThatHangCostOneDeadlineTogether(t *testing.T) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		github := githubtest.New(githubtest.Options{})
		github.Intercept(func(githubtest.Call) githubtest.Fault { return githubtest.Fault{Hang: true} })
		at, err := access.ParseLocation("https://github.example/acme")
		require.NoError(t, err)
		client, err := access.NewClient(at, access.Options{Token: profile.NewSecret(github.Token()), HTTPClient: github.Client()})
		require.NoError(t, err)

		start := time.Now()
		var faults []Check
		for _, f := range Run(t.Context(), Setup{
			StateDir: dir, Sites: []Site{{URL: at.String(), Client: client}},
			Profiles: []Profile{{Profile: profile.Fixed(profile.Spec{Name: "small"}, profile.Capacity{Max: 1}), Backend: hung{}}},
		}) {
			if f.Verdict == Fault {
				faults = append(faults, f.Check)
			}
		}
		assert.Equal(t, []Check{Connection, Backend}, faults)
		assert.Equal(t, stepTimeout, time.Since(start))
	})
}
