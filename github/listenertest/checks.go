package listenertest

import (
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/testing/conformance"
	"github.com/pitcrew/pitcrew/internal/wrapper"
)

func urlIsStable(t *trial) {
	t.Rule("It is not empty, and is the same in every process.")
	url := func() string {
		scope := t.service.Scope()
		text, _ := conformance.Call(t.T, t.limit, "URL", func() (string, error) { return scope.URL(), nil })
		return text
	}
	first := url()
	assert.NotEmpty(t, first)
	assert.Equal(t, first, url())
}

func wrappersUnwrap(t *trial) {
	t.Rule("A scope that wraps another says so with a method Unwrap() Scope")
	assert.Empty(t, wrapper.MissingUnwrap(t.service.Scope()))
	t.Rule("The wrapper's method is Unwrap() Listener. A listener that wraps another needs it")
	assert.Empty(t, wrapper.MissingUnwrap(t.listener(linux)))
}

func listenAgain(t *trial) {
	t.Rule("Listen creates the scale set if need be, holds its message session, and reports until ctx ends.")
	l := t.listener(linux)
	first := t.listen(l, "", 1)
	t.Rule("ScaleSetID is 0 until the set is found.")
	require.NotZero(t, first.last().ScaleSetID)
	t.Rule("Unfamiliar reports that the set was there already")
	assert.False(t, first.last().Unfamiliar, "of a set that this Listen made")
	first.stop()

	t.Rule("It then closes the session, leaves the scale set, and returns nil. It may be called again.")
	second := t.listen(l, first.last().Saved, 1)
	assert.Equal(t, first.last().ScaleSetID, second.last().ScaleSetID)
}

func laterProcessListens(t *trial) {
	t.Rule("Assigned counts the set's jobs, waiting and running.")
	first := t.listen(t.listener(linux), "", 2)
	t.service.Queue(linux)
	first.awaitAssigned(1)
	first.stop()

	t.Rule("Scale sets, their jobs and their runners outlive the process.")
	second := t.listen(t.listener(linux), first.last().Saved, 2)
	assert.Equal(t, first.last().ScaleSetID, second.last().ScaleSetID)
	second.awaitAssigned(1)
	t.Rule("Unfamiliar reports that the set was there already, and that ListenRequest.Saved did not name it.")
	assert.False(t, second.last().Unfamiliar, "with the last Saved")
	second.stop()

	t.service.Queue(linux)
	t.Rule("It then closes the session")
	third := t.listen(t.listener(linux), "", 2)
	t.Rule("Unfamiliar reports that the set was there already, and that ListenRequest.Saved did not name it.")
	assert.True(t, third.last().Unfamiliar, "with no Saved")
	t.Rule("A job that is queued while nobody listens waits for the next Listen.")
	third.awaitAssigned(2)
}

func capacityLimitsJobs(t *trial) {
	t.Rule("raises a value below 1 to 1. The set is assigned jobs up to that number, and no more.")
	t.service.Queue(macos) // which is not this set's
	for range 4 {
		t.service.Queue(linux)
	}
	s := t.listen(t.listener(linux), "", 0)
	s.awaitAssigned(1)
	s.setCapacity(3)
	s.awaitAssigned(3)
	s.setCapacity(9)
	s.awaitAssigned(4)
}

func jobIsReported(t *trial) {
	// reported names the rule that several steps check.
	reported := func() { t.Rule("Each job is reported as assigned, started and completed, under one ID.") }
	reported()
	l := t.listener(linux)
	s := t.listen(l, "", 1)
	finish := t.service.Queue(linux)
	assigned := s.awaitEvent(github.JobAssigned)
	require.NotEmpty(t, assigned.ID)

	t.Rule("Register makes a single-use runner. It works with or without Listen.")
	t.connect(t.register(l, "runner-1"))
	reported()
	started := s.awaitEvent(github.JobStarted)
	assert.Equal(t, assigned.ID, started.ID)
	t.Rule("The event of its start names its runner.")
	assert.Equal(t, "runner-1", started.Runner)
	t.Rule("Assigned counts the set's jobs, waiting and running.")
	assert.Equal(t, 1, s.last().Assigned)

	t.Rule("It returns ErrBusy if the runner holds a job")
	require.ErrorIs(t, t.deregister(l, "runner-1"), github.ErrBusy)
	require.ErrorIs(t, t.deregister(t.listener(macos), "runner-1"), github.ErrBusy)
	t.Rule("Offline is true only if GitHub says that the runner is not connected.")
	assert.False(t, t.awaitRunners(l, "runner-1")[0].Offline)

	reported()
	finish()
	assert.Equal(t, assigned.ID, s.awaitEvent(github.JobCompleted).ID)
	t.Rule("Assigned counts the set's jobs, waiting and running.")
	s.await("a report with no job Assigned", func(r github.Report) bool { return r.Assigned == 0 })
	t.Rule("A runner is gone once its job has ended.")
	t.awaitRunners(l)
}

func registerWithoutListen(t *trial) {
	t.Rule("Register makes a single-use runner. It works with or without Listen.")
	l := t.listener(linux)
	t.register(l, "runner-1")

	t.Rule("Asking again replaces a runner that has not connected.")
	registration := t.register(l, "runner-1")
	t.awaitRunners(l, "runner-1")
	t.connect(registration)
	s := t.listen(l, "", 1)
	t.service.Queue(linux)
	s.awaitEvent(github.JobStarted)

	t.Rule("ScaleSetID is the set that holds it.")
	assert.Equal(t, s.last().ScaleSetID, registration.ScaleSetID)
}

func runnersOfEverySet(t *trial) {
	t.Rule("Runners lists the scope's runners that were registered in any scale set")
	t.register(t.listener(linux), "here")
	t.register(t.listener(macos), "there")
	l := t.listener(linux)
	runners := t.awaitRunners(l, "here", "there")
	t.Rule("Elsewhere reports that it is not in this listener's scale set.")
	assert.False(t, runners[0].Elsewhere, "a runner of this set")
	assert.True(t, runners[1].Elsewhere, "a runner of another set")

	t.Rule("Deregister removes the scope's runner of that name, whichever scale set holds it.")
	require.NoError(t, t.deregister(l, "there"))
	t.awaitRunners(l, "here")
	t.Rule("and nil if there is no such runner.")
	require.NoError(t, t.deregister(l, "there"))
	require.NoError(t, t.deregister(l, "never-made"))
}

func outage(t *trial) {
	if t.service.SetDown == nil {
		t.Skip("the service has no outages")
	}
	t.Rule("Err is what keeps the listener from working now")
	s := t.listen(t.listener(linux), "", 1)
	t.service.SetDown(true)
	t.Cleanup(func() { t.service.SetDown(false) })
	s.await("a report with an Err", func(r github.Report) bool { return r.Err != nil })
	t.Rule("It stays true through an outage.")
	assert.True(t, s.last().Connected, "Report.Connected")

	t.Rule("It outlives every outage.")
	t.service.SetDown(false)
	t.service.Queue(linux)
	s.await("a report of the job, with no Err", func(r github.Report) bool { return r.Assigned == 1 && r.Err == nil })
}

func deleteSet(t *trial) {
	deleter, ok := github.ListenerAs[github.Deleter](t.listener(linux))
	if !ok {
		t.Skip("the listener is not a Deleter")
	}
	t.Rule("Delete removes the scale set. One that does not exist is no error.")
	t.listen(t.listener(linux), "", 1).stop()
	for range 2 {
		require.NoError(t, conformance.Do(t.T, t.limit, "Delete", func() error { return deleter.Delete(t.Context()) }))
	}
	assert.False(t, t.listen(t.listener(linux), "", 1).last().Unfamiliar, "the next Listen found the set still there")
}
