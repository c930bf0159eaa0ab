package simulation

import (
	"net/http"
	"os"
	"time"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/lifecycle/harness"
)

// act takes one random step.
func (w *world) act() {
	if w.manager == nil && w.chance(2) {
		w.start()
		return
	}
	oneOf(w,
		w.queue, w.queue, w.queue, w.queue, w.queue, w.cancel, w.heal, w.heal, w.heal,
		w.edit, w.edit, w.operate, w.restart, w.restart,
		w.breakGitHub, w.disturbGitHub, w.disturbGitHub, w.breakHost, w.breakRunners, w.disturbWorker,
	)()
}

func (w *world) queue() {
	spec := githubtest.JobSpec{
		Repository: repositories[w.random.IntN(min(w.fleet.scopes, len(repositories)))], Labels: []string{oneOf(w, w.fleet.profiles...).name},
		Duration: oneOf(w, 10*time.Millisecond, 2*time.Second, 30*time.Second, 3*time.Minute),
	}
	n := oneOf(w, 1, 1, 2, 5)
	if w.long && w.chance(4) {
		spec.Duration = oneOf(w, 25*time.Minute, 25*time.Minute, 25*time.Minute, time.Hour, 6*time.Hour)
	}
	w.note("queue %d of %+v", n, spec)
	for range n {
		w.jobs = append(w.jobs, w.GitHub.Queue(spec))
	}
}

func (w *world) cancel() {
	if len(w.jobs) > 0 {
		job := w.jobs[len(w.jobs)-1]
		w.note("cancel %+v", job.State())
		job.Cancel()
	}
}

func (w *world) edit() {
	w.setFleet(w.changed(w.fleet))
	if rotate := w.chance(4); rotate && w.manager != nil {
		w.note("rotate the credential")
		w.signIn()
	}
	w.reload()
}

func (w *world) operate() {
	name, pause := oneOf(w, w.fleet.profiles...).name, w.chance(2)
	if w.manager == nil || w.fleet.class(name).removed {
		return
	}
	w.note("pause %s: %v", name, pause)
	if pause {
		w.must(w.manager.Pause(w.T.Context(), name))
	} else {
		w.must(w.manager.Resume(w.T.Context(), ""))
	}
}

func (w *world) restart() {
	how := oneOf(w, "kill", "kill", "detach", "kill and lose the state", "reboot")
	if w.manager == nil {
		return
	}
	w.note("%s", how)
	switch how {
	case "detach":
		if drain := time.Duration(w.seed%4) * 20 * time.Second; drain > 0 {
			w.note("after draining for %v", drain)
			w.manager.Stop()
			harness.Pass(drain)
		}
		w.detach()
	case "kill":
		w.kill()
	case "reboot":
		w.kill()
		for _, worker := range w.host.Workers() {
			w.doomed.Store(worker.Name, true)
			w.host.Kill(worker.Name, backend.Exit{Code: 143})
		}
	default:
		w.kill()
		w.must(os.RemoveAll(w.StateDir))
	}
}

func (w *world) heal() {
	w.note("heal")
	w.GitHub.Intercept(nil)
	w.GitHub.InterceptRunners(nil)
	w.GitHub.BlankQueueURL(false)
	w.host.setFault("", "")
	for _, name := range names {
		w.GitHub.SkewStatistics(name, 0)
		w.GitHub.DelayMessages(name, 0)
	}
}

func (w *world) breakGitHub() {
	fault := oneOf(w,
		githubtest.Fault{Status: http.StatusInternalServerError}, githubtest.Fault{Hang: true}, githubtest.Fault{DropReply: true},
		githubtest.Fault{Delay: 2 * time.Second}, githubtest.Fault{Status: http.StatusUnauthorized},
		githubtest.Fault{Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"40"}}},
		githubtest.Fault{Status: http.StatusOK})
	op := oneOf(w, "", "", githubtest.OpPoll, githubtest.OpRegisterRunner, githubtest.OpRemoveRunner, githubtest.OpAcknowledge,
		githubtest.OpAcquireJobs, githubtest.OpCreateSession, githubtest.OpListRunners)
	w.note("GitHub answers %q with %+v", op, fault)
	if op == "" {
		w.FailGitHub(fault)
	} else {
		w.FailGitHub(fault, op)
	}
}

func (w *world) disturbGitHub() {
	set := oneOf(w, w.fleet.profiles...).name
	type disturbance struct {
		name string
		do   func()
	}
	u := oneOf(w,
		disturbance{"expire admin tokens", w.GitHub.ExpireAdminTokens},
		disturbance{"expire queue tokens", w.GitHub.ExpireQueueTokens},
		disturbance{"forget sessions", w.GitHub.ForgetSessions},
		disturbance{"blank queue URLs", func() { w.GitHub.BlankQueueURL(true) }},
		disturbance{"delete the set", func() { w.GitHub.DeleteScaleSet(set) }},
		disturbance{"redeliver", func() { w.GitHub.Redeliver(set) }},
		disturbance{"restart message ids", func() {
			if !w.acquires { // only the back end that assigns directly has been seen to
				w.GitHub.RestartMessageIDs(set)
			}
		}},
		disturbance{"delay messages", func() { w.GitHub.DelayMessages(set, 40*time.Second) }},
		disturbance{"count phantoms", func() { w.GitHub.SkewStatistics(set, 3) }},
		disturbance{"name a stranger", func() { w.GitHub.PostEvent(set, githubtest.Event{Type: "JobCompleted", Runner: "nobody"}) }},
	)
	w.note("GitHub: %s (%s)", u.name, set)
	u.do()
}

func (w *world) breakHost() {
	fault := oneOf(w, refuse, refuse, hang, loseReply, beFull)
	method := oneOf(w, "", "", "Resolve", "Prepare", "Launch", "Park", "Unpark", "Wait", "Output", "List", "Destroy")
	w.note("the host's %q will %s", method, fault)
	w.host.setFault(fault, method)
}

func (w *world) breakRunners() {
	fault := oneOf(w,
		githubtest.Crash, githubtest.Outdated, githubtest.NeverConnect, githubtest.CrashInJob, githubtest.HangAfterJob,
		githubtest.SkipJob, githubtest.JobGone, githubtest.UpdateFails, githubtest.OutdatedSlowly)
	w.note("runners will %s", fault)
	w.GitHub.InterceptRunners(func(r githubtest.Runner) githubtest.RunnerFault {
		if fault == githubtest.CrashInJob {
			w.doomed.Store(r.Name, true)
		}
		return fault
	})
}

func (w *world) disturbWorker() {
	how, pick := oneOf(w, "kill", "remove", "drop", "drop silently", "mark offline", "retag", "prune"), w.random.Int()
	workers := w.host.Workers()
	if len(workers) == 0 {
		return
	}
	name := workers[pick%len(workers)].Name
	w.note("%s %s", how, name)
	switch how {
	case "kill":
		w.doomed.Store(name, true)
		w.host.Kill(name, backend.Exit{Code: 137, OutOfMemory: true})
	case "remove":
		w.doomed.Store(name, true)
		w.host.Vanish(name)
	case "drop":
		w.GitHub.DropRunner(name)
	case "drop silently":
		w.GitHub.DropRunnerSilently(name)
	case "mark offline":
		w.GitHub.MarkOffline(name)
	case "retag":
		w.host.Retag("runner")
	case "prune":
		w.host.RemoveImage("runner")
	}
}
