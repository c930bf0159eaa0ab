package githubtest

import (
	"cmp"
	"container/list"
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/pitcrew/pitcrew/internal/testing/standin/fakerunner"
)

// Runner is a registration as GitHub sees it at one moment.
type Runner struct {
	ID    int64
	Scope string // in lower case
	Name  string
	// ScaleSet and ScaleSetID are empty for a foreign runner. The set may be gone.
	ScaleSet   string
	ScaleSetID int64
	Online     bool
	Busy       bool
}

// Runners returns the registrations of every scope, oldest first.
func (s *Server) Runners() []Runner {
	s.mu.Lock()
	defer s.mu.Unlock()
	var all []Runner
	for _, id := range slices.Sorted(maps.Keys(s.runners)) {
		all = append(all, s.runners[id].snapshot())
	}
	return all
}

// AddForeignRunner registers an online runner that is in no scale set and
// takes no job. It reports whether the name was free.
func (s *Server) AddForeignRunner(scope, name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	rn := &runner{scope: s.scope(scope), name: name, online: true}
	return s.register(rn)
}

// DropRunner removes a registration as GitHub sometimes does unasked. If the
// runner is connected, it says so and exits. One that holds a job is spared.
func (s *Server) DropRunner(name string) bool {
	return s.eachRunner(name, func(rn *runner) bool { return s.dismiss(rn) })
}

// DropRunnerSilently is like DropRunner, but the runner listens on for ever.
func (s *Server) DropRunnerSilently(name string) bool {
	return s.eachRunner(name, func(rn *runner) bool {
		if rn.job == nil {
			s.unregister(rn)
		}
		return rn.job == nil
	})
}

// MarkOffline has GitHub show a connected runner as offline and give it no
// job. The runner does not notice.
func (s *Server) MarkOffline(name string) bool {
	return s.eachRunner(name, func(rn *runner) bool {
		was := rn.online
		rn.online = false
		rn.leaveIdle()
		return was
	})
}

// eachRunner applies f, under the lock, to the runners of that name in every scope.
func (s *Server) eachRunner(name string, f func(*runner) bool) (applied bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, sc := range s.scopes {
		if rn := sc.runners[strings.ToLower(name)]; rn != nil && f(rn) {
			applied = true
		}
	}
	return applied
}

type runner struct {
	id     int64
	scope  *scope
	set    *scaleSet // nil for a foreign runner
	name   string
	key    string // proves that a process holds its JIT config
	online bool
	fault  RunnerFault
	link   *link         // nil until its JIT config is used
	idle   *list.Element // in set.idle
	job    *Job
	next   alarm // what its fault does later
}

func (rn *runner) snapshot() Runner {
	r := Runner{ID: rn.id, Scope: rn.scope.name, Name: rn.name, Online: rn.online, Busy: rn.job != nil}
	if rn.set != nil {
		r.ScaleSet = rn.set.name
		r.ScaleSetID = rn.set.id
	}
	return r
}

type wireRunner struct {
	ID     int64  `json:"id"`
	Name   string `json:"name"`
	Set    int64  `json:"runnerScaleSetId,omitempty"`
	Status string `json:"status"`
	Busy   bool   `json:"busy"`
}

func (rn *runner) wire() wireRunner {
	r := rn.snapshot()
	w := wireRunner{ID: r.ID, Name: r.Name, Set: r.ScaleSetID, Status: "offline", Busy: r.Busy}
	if r.Online {
		w.Status = "online"
	}
	return w
}

func (rn *runner) leaveIdle() {
	if rn.idle != nil {
		rn.set.idle.Remove(rn.idle)
		rn.idle = nil
	}
}

func (s *Server) register(rn *runner) bool {
	name := strings.ToLower(rn.name)
	if rn.scope.runners[name] != nil {
		return false
	}
	rn.id = s.nextID()
	s.runners[rn.id] = rn
	rn.scope.runners[name] = rn
	if rn.set != nil {
		rn.set.registered++
	}
	return true
}

func (s *Server) unregister(rn *runner) {
	rn.next.stop()
	rn.leaveIdle()
	delete(s.runners, rn.id)
	delete(rn.scope.runners, strings.ToLower(rn.name))
	if rn.set != nil {
		rn.set.registered--
	}
}

// dismiss unregisters a runner and tells it, unless it holds a job.
func (s *Server) dismiss(rn *runner) bool {
	if rn.job != nil {
		return false
	}
	s.unregister(rn)
	if rn.link != nil && rn.fault != NeverConnect {
		rn.link.tell(fakerunner.Removed)
	}
	return true
}

func jobStillRunning(name string) reply {
	return exception(http.StatusBadRequest, "TaskAgentJobStillRunningException", name+" is still running a job.")
}

func (s *Server) registerRunner(r *request, set *scaleSet) reply {
	var in struct{ Name, WorkFolder string }
	if json.Unmarshal(r.body, &in) != nil || in.Name == "" || len(in.Name) > 64 {
		return badRequest("The body must have a name of 1 to 64 characters.")
	}
	rn := &runner{scope: set.scope, set: set, name: in.Name, key: rand.Text()}
	if !s.register(rn) {
		return exception(http.StatusConflict, "TaskAgentExistsException", "A runner named "+in.Name+" already exists.")
	}
	config := encodeJITConfig(rn, cmp.Or(s.opts.RunnerURL, r.origin), cmp.Or(in.WorkFolder, "_work"))
	return jsonReply(http.StatusOK, object{"runner": rn.wire(), "encodedJITConfig": config})
}

func (s *Server) listRunners(r *request, sc *scope) reply {
	var found []wireRunner
	if q := r.URL.Query(); !q.Has("agentName") {
		for _, rn := range sc.runners {
			found = append(found, rn.wire())
		}
		slices.SortFunc(found, func(a, b wireRunner) int { return cmp.Compare(a.ID, b.ID) })
	} else if rn := sc.runners[strings.ToLower(q.Get("agentName"))]; rn != nil {
		found = append(found, rn.wire())
	}
	return listReply(found)
}

func (s *Server) getRunner(rn *runner) reply { return jsonReply(http.StatusOK, rn.wire()) }

func (s *Server) removeRunner(rn *runner) reply {
	if !s.dismiss(rn) {
		return jobStillRunning(rn.name)
	}
	return reply{status: http.StatusNoContent}
}
