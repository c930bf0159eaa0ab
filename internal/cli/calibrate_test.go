package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/cli/calibrate"
	"github.com/pitcrew/pitcrew/internal/daemon/feed"
	"github.com/pitcrew/pitcrew/internal/testing/historyfill"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
	"github.com/pitcrew/pitcrew/profile"
)

type steadyUse struct{}

func (steadyUse) Sample(context.Context, string) (backend.Sample, error) {
	return backend.Sample{Memory: 600 << 20, Span: 5 * time.Second, CPUs: 0.6}, nil
}

// steadyHistory returns a state directory in which profile small has just enough measured jobs, and one too short.
func steadyHistory(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		store, err := history.Open(dir, history.Options{})
		require.NoError(t, err)
		var jobs errgroup.Group
		for n := range calibrate.MinJobs + 1 {
			jobs.Go(func() error {
				w := lifecycle.WorkerStatus{Name: fmt.Sprint("w", n), JobStarted: time.Now(), Resources: profile.Quantities{"cpus": 2, "memory": 4 << 30}}
				err := store.Record(t.Context(), lifecycle.Recording{
					Profile: "small", Worker: w.Name, Sampler: steadyUse{},
					Lines: func(string) iter.Seq[backend.Line] {
						return func(func(backend.Line) bool) { time.Sleep(time.Duration(min(n, 1)) * 6 * time.Second) }
					},
				})
				store.Observe(lifecycle.Event{Time: time.Now(), Kind: lifecycle.WorkerEnded, Profile: "small", Worker: w})
				return err
			})
		}
		require.NoError(t, jobs.Wait())
		require.NoError(t, store.Close())
	})
	return dir
}

func runOffline(tb testing.TB, status int, args ...string) string {
	tb.Helper()
	var out strings.Builder
	require.Equal(tb, status, Main(args, Process{Stdout: &out, Stderr: &out, Getenv: func(string) string { return "" }}), out.String())
	return out.String()
}

func TestCalibratesOutputPatchesTheConfigAsItWasSaved(t *testing.T) {
	state := steadyHistory(t)
	head := fmt.Sprintf("github: {url: https://github.example/acme}\nstate_dir: %q\nadmission: {budget: auto}\n", state)
	for name, c := range map[string][2]string{
		"block": {
			"profiles:\n  small:\n    resources:\n      cpus: 2 # two\n      memory: '4g'\n  other: {resources: {cpus: 1, memory: 1g}}\n",
			"profiles:\n  small:\n    resources:\n      cpus: 0.75 # two\n      memory: '768MiB'\n  other: {resources: {cpus: 1, memory: 1g}}\n",
		},
		"costs, and no last line end": {
			"profiles:\n  small:\n    resources: {cpus: 2}\n    admission: {cost: {cpus: 2, memory: 1g}}",
			"profiles:\n  small:\n    resources: {cpus: 0.75, memory: 768MiB}\n    admission: {cost: {cpus: 0.75, memory: 1g}}",
		},
		"merge key": {
			"x-base: &base\n  resources: {cpus: 2, memory: 4GiB}\nprofiles:\n  small: {<<: *base}\n  other: *base\n",
			"x-base: &base\n  resources: {cpus: 2, memory: 4GiB}\nprofiles:\n  small: {<<: *base, resources: {cpus: 0.75, memory: 768MiB}}\n  other: *base\n",
		},
	} {
		for form, save := range map[string]func(string) string{
			"plain":    func(s string) string { return head + s },
			"BOM CRLF": func(s string) string { return "\ufeff" + strings.ReplaceAll(head+s, "\n", "\r\n") },
		} {
			for _, tool := range [][]string{{"git", "apply"}, {"patch", "-p1"}} {
				t.Run(name+"/"+form+"/"+tool[0], func(t *testing.T) {
					if _, err := exec.LookPath(tool[0]); err != nil {
						t.Skip("skipped:", err)
					}
					file := filepath.Join(t.TempDir(), "my pitcrew.yml")
					require.NoError(t, os.WriteFile(file, []byte(save(c[0])), 0o600))
					apply := exec.CommandContext(t.Context(), tool[0], tool[1])
					apply.Dir, apply.Stdin = filepath.Dir(file), strings.NewReader(runOffline(t, 0, "calibrate", "-c", file))
					apply.Env = []string{"GIT_CEILING_DIRECTORIES=" + filepath.Dir(apply.Dir)}
					out, err := apply.CombinedOutput()
					require.NoError(t, err, "%s", out)

					patched, err := os.ReadFile(file)
					require.NoError(t, err)
					assert.Equal(t, save(c[1]), string(patched))
					runOffline(t, 0, "validate", file)
					assert.Contains(t, runOffline(t, 0, "calibrate", "-c", file), "No changes to suggest")
				})
			}
		}
	}
}

func TestCalibrateAdvisesAManagerThatRunsOnFlags(t *testing.T) {
	state := steadyHistory(t)
	assert.Regexp(t, `(?s)small: 21 jobs.*peak memory +20 +600MiB +600MiB +600MiB +4GiB +4GiB\n  Not measured: 1 job.*cpus: 2 -> 0.75, from 20 jobs.*as --cpus and --memory`+
		`.*Budget: \?\n.*Make the changes above by hand.\n$`,
		runOffline(t, 0, "calibrate", "--state-dir", state))
	assert.Contains(t, runOffline(t, 0, "calibrate", "--state-dir", state, "--since", "1d"), "No job ended")
	assert.Contains(t, runOffline(t, 1, "calibrate", "--state-dir", state, "--since", "1d", "small"), `no job of profile "small" ended`)
	assert.Contains(t, runOffline(t, 2, "calibrate", "--state-dir", state, "smal"), `no profile "smal": the nearest is small`)
	assert.Contains(t, runOffline(t, 2, "calibrate", "--state-dir", state, "--since", "soon"), "write an age")
	assert.Contains(t, runOffline(t, 1, "calibrate", "--state-dir", t.TempDir()), "there is no history")

	var result calibration
	require.NoError(t, json.Unmarshal([]byte(runOffline(t, 0, "calibrate", "--state-dir", state, "Small", "--json")), &result))
	assert.Equal(t, new(float64(768<<20)), result.Profiles[0].Memory.Proposed)
	assert.Nil(t, result.Budget)
}

func TestWithNoFileAProfileIsChargedWhatItsLastJobWas(t *testing.T) {
	cost := profile.Quantities{profile.CPUs: 3}
	record := recordedUse{latest: map[string]history.Use{"small": {Cost: cost, Resources: profile.Quantities{profile.CPUs: 4}}}}
	found := record.Propose(calibrate.Config{Profiles: record.profiles()}).Profiles[0].CPUs
	assert.Equal(t, []*float64{new(4.0), new(3.0)}, []*float64{found.Limit, found.Charged})
}

func TestCalibrateLeavesAProfileOfARepositoryOutOfTheDiff(t *testing.T) {
	state, file := steadyHistory(t), filepath.Join(t.TempDir(), "pitcrew.yml")
	require.NoError(t, os.WriteFile(file, fmt.Appendf(nil,
		"github: {url: https://github.example/acme}\nstate_dir: %q\nprofiles_from: {repo: acme/ci, path: p.yml}\n", state), 0o600))
	assert.Contains(t, runOffline(t, 1, "calibrate", "-c", file), "profiles_from has not been fetched")
	require.NoError(t, feed.Cache{`https://github.example/acme/ci "p.yml" ""`: "profiles: {small: {resources: {cpus: 2}}}"}.Save(state))
	assert.Regexp(t, `cpus: 2 -> 0.75(?s:.*)Not in the diff: it comes from profiles_from`, runOffline(t, 0, "calibrate", "-c", file))
}

func BenchmarkCalibrate100000Jobs(b *testing.B) {
	state := b.TempDir()
	require.NoError(b, historyfill.Fill(b.Context(), state, 100_000))
	require.NoError(b, historyfill.Sample(b.Context(), state))
	for b.Loop() {
		require.Contains(b, runOffline(b, 0, "calibrate", "--state-dir", state), "100000 jobs")
	}
}
