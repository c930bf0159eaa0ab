package github_test

import (
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github"
	sim "github.com/pitcrew/pitcrew/github/githubtest"
)

var relabeled = github.ScaleSet{Name: "linux", Labels: []string{"linux", "gpu"}}

// restart serves set in place of whatever p served, as a new process would.
func (w world) restart(p *pool, set github.ScaleSet) *pool {
	p.stop()
	return w.listen(w.listener(set), 5, p.last().Saved)
}

func TestChangedLabelsDrainTheSetAndThenReplaceIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{})
		p := w.serve(5)
		job, old := w.queue(1)[0], p.last().ScaleSetID
		p = w.restart(p, relabeled)
		late := w.queue(1)[0]
		w.run(p, "pc-1")
		pass(time.Hour)
		assert.True(t, p.last().Draining)
		assert.Equal(t, 1, p.last().Assigned)
		assert.Equal(t, old, p.last().ScaleSetID)
		assert.Equal(t, sim.Running, job.State().Phase)
		assert.Equal(t, sim.Queued, late.State().Phase)

		job.Finish()
		pass(3 * time.Second)
		assert.False(t, p.last().Draining)
		assert.NotEqual(t, old, p.last().ScaleSetID)
		assert.Equal(t, relabeled.Labels, w.onlySet().Labels)
		assert.Equal(t, sim.Assigned, late.State().Phase)
		assert.Empty(t, p.faults())
	})
}

func TestPhantomDemandDelaysNewLabelsByTenMinutes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{})
		p := w.serve(5)
		w.SkewStatistics("linux", 3)
		p = w.restart(p, relabeled)
		pass(9 * time.Minute)
		assert.True(t, p.last().Draining)
		pass(time.Minute + 3*time.Second)
		assert.Equal(t, relabeled.Labels, w.onlySet().Labels)
	})
}

func TestDrainDoesNotTakeABadAnswerForAnEmptySet(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{})
		p := w.serve(5)
		w.queue(1)
		p = w.restart(p, relabeled)
		w.spoil(sim.OpRefreshSession, always, sim.Fault{Status: http.StatusOK, Body: `{"sessionId":"a","messageQueueAccessToken":"b"}`})
		pass(20 * time.Minute)
		assert.Equal(t, 1, p.last().Assigned)
		assert.Zero(t, w.Calls(sim.OpDeleteScaleSet))
	})
}

func TestOrderAndCaseOfLabelsAreNoChange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{})
		w.serve(1).stop()
		p := w.listen(w.listener(github.ScaleSet{Name: "linux", Labels: []string{"Self-Hosted", "LINUX"}}), 1, "")
		assert.True(t, p.last().Connected)
		assert.Zero(t, w.Calls(sim.OpDeleteScaleSet))
	})
}

func TestDroppedLabelsWarnAndDoNotReplaceTheSetAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{DropExtraLabels: true})
		p := w.restart(w.serve(5), linux)
		w.ForgetSessions()
		pass(time.Hour)
		require.Len(t, p.last().Warnings, 1)
		assert.Contains(t, p.last().Warnings[0], `"self-hosted"`)
		assert.Equal(t, 1, w.Calls(sim.OpCreateScaleSet))

		p = w.restart(w.restart(p, relabeled), relabeled)
		pass(time.Hour)
		assert.Contains(t, p.last().Warnings[0], `"gpu"`)
		assert.Equal(t, 2, w.Calls(sim.OpCreateScaleSet))
	})
}

func TestSelfUpdateIsChangedInPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{})
		p := w.serve(1)
		assert.False(t, w.onlySet().SelfUpdate)
		updating := linux
		updating.SelfUpdate = true
		w.spoil(sim.OpUpdateScaleSet, 1, sim.Fault{Status: http.StatusBadGateway})
		p = w.restart(p, updating)
		w.queue(1)
		assert.Equal(t, 1, p.last().Assigned)
		assert.Len(t, p.last().Warnings, 1)

		pass(3 * time.Minute)
		assert.True(t, w.onlySet().SelfUpdate)
		assert.Empty(t, p.last().Warnings)
		w.restart(p, updating)
		assert.Equal(t, 2, w.Calls(sim.OpUpdateScaleSet))
		assert.Equal(t, 1, w.Calls(sim.OpCreateScaleSet))
	})
}
