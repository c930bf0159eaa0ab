package simulation

import (
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/github/githubtest"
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
		w.breakGitHub, w.upsetGitHub, w.upsetGitHub, w.breakHost, w.breakRunners, w.upsetWorker,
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
		w.jobs = append(w.jobs, w.github.Queue(spec))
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
		w.must(w.manager.Pause(w.t.Context(), name))
	} else {
		w.must(w.manager.Resume(w.t.Context(), ""))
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
		// Its length is no draw, so that the seeds that are kept play the same script.
		if drain := time.Duration(w.seed%4) * 20 * time.Second; drain > 0 {
			w.note("after draining for %v", drain)
			w.manager.stop()
			w.pass(drain)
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
		w.must(os.RemoveAll(w.stateDir))
	}
}

func (w *world) heal() {
	w.note("heal")
	w.github.Intercept(nil)
	w.github.InterceptRunners(nil)
	w.github.BlankQueueURL(false)
	w.host.strike("", "")
	for _, name := range names {
		w.github.SkewStatistics(name, 0)
		w.github.DelayMessages(name, 0)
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
	w.github.Intercept(func(call githubtest.Call) githubtest.Fault {
		if op == "" || call.Op == op {
			return fault
		}
		return githubtest.Fault{}
	})
}

func (w *world) upsetGitHub() {
	set := oneOf(w, w.fleet.profiles...).name
	type upset struct {
		name string
		do   func()
	}
	u := oneOf(w,
		upset{"expire admin tokens", w.github.ExpireAdminTokens},
		upset{"expire queue tokens", w.github.ExpireQueueTokens},
		upset{"forget sessions", w.github.ForgetSessions},
		upset{"blank queue URLs", func() { w.github.BlankQueueURL(true) }},
		upset{"delete the set", func() { w.github.DeleteScaleSet(set) }},
		upset{"redeliver", func() { w.github.Redeliver(set) }},
		upset{"restart message ids", func() {
			if !w.acquires { // only the back end that assigns directly has been seen to
				w.github.RestartMessageIDs(set)
			}
		}},
		upset{"delay messages", func() { w.github.DelayMessages(set, 40*time.Second) }},
		upset{"count phantoms", func() { w.github.SkewStatistics(set, 3) }},
		upset{"name a stranger", func() { w.github.PostEvent(set, githubtest.Event{Type: "JobCompleted", Runner: "nobody"}) }},
	)
	w.note("GitHub: %s (%s)", u.name, set)
	u.do()
}

func (w *world) breakHost() {
	fault := oneOf(w, refuse, refuse, hang, loseReply, beFull)
	method := oneOf(w, "", "", "Resolve", "Prepare", "Launch", "Park", "Unpark", "Wait", "Output", "List", "Destroy")
	w.note("the host's %q will %s", method, fault)
	w.host.strike(fault, method)
}

func (w *world) breakRunners() {
	faults := []githubtest.RunnerFault{githubtest.Crash, githubtest.Outdated, githubtest.NeverConnect, githubtest.CrashInJob, githubtest.HangAfterJob}
	if !slices.Contains(kept, w.seed) { // a longer list would change the script of a seed that is kept
		faults = append(faults, githubtest.SkipJob, githubtest.JobGone, githubtest.UpdateFails, githubtest.OutdatedSlowly)
	}
	fault := oneOf(w, faults...)
	w.note("runners will %s", fault)
	w.github.InterceptRunners(func(r githubtest.Runner) githubtest.RunnerFault {
		if fault == githubtest.CrashInJob {
			w.doomed.Store(r.Name, true)
		}
		return fault
	})
}

func (w *world) upsetWorker() {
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
		w.github.DropRunner(name)
	case "drop silently":
		w.github.DropRunnerSilently(name)
	case "mark offline":
		w.github.MarkOffline(name)
	case "retag":
		w.host.Retag("runner")
	case "prune":
		w.host.RemoveImage("runner")
	}
}
