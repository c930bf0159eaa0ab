package githubtest

import (
	"cmp"
	"container/list"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// ScaleSet is a scale set as GitHub sees it at one moment.
type ScaleSet struct {
	ID          int64
	Scope       string // in lower case
	Name        string
	RunnerGroup string
	Labels      []string
	SelfUpdate  bool
	// Session reports whether a message session is held.
	Session bool
	// Capacity is what that session's last poll advertised, and 0 without one.
	Capacity int
	// Assigned counts its jobs, waiting and running, with no skew.
	Assigned int
	// Unacknowledged counts the messages delivered and not yet deleted.
	Unacknowledged int
}

// ScaleSets returns the sets of every scope, oldest first.
func (s *Server) ScaleSets() []ScaleSet {
	s.mu.Lock()
	defer s.mu.Unlock()
	var all []ScaleSet
	for _, set := range s.sets {
		all = append(all, ScaleSet{
			ID: set.id, Scope: set.scope.name, Name: set.name, RunnerGroup: set.group.name,
			Labels: slices.Clone(set.labels), SelfUpdate: set.selfUpdate,
			Session: set.session != nil, Capacity: set.capacity(), Assigned: set.assigned(),
			Unacknowledged: len(set.mail.delivered),
		})
	}
	return all
}

// DeleteScaleSet makes a set vanish. Its waiting jobs are queued again and its
// running ones go on. Its idle runners stay registered, and get no job.
func (s *Server) DeleteScaleSet(name string) bool { return s.eachSet(name, s.dropSet) }

// SkewStatistics adds delta to the assigned jobs that a set reports from now
// on, and sends the new figure, which is never below zero. A positive delta is
// phantom demand, math.MinInt hides all demand, and 0 restores the truth.
func (s *Server) SkewStatistics(name string, delta int) bool {
	return s.eachSet(name, func(set *scaleSet) {
		set.skew = delta
		set.mail.freshStatistics = true
		set.mail.wake()
	})
}

// eachSet applies f, under the lock, to the sets of that name in every scope.
func (s *Server) eachSet(name string, f func(*scaleSet)) (found bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, set := range slices.Clone(s.sets) {
		if strings.EqualFold(set.name, name) {
			f(set)
			found = true
		}
	}
	return found
}

type scaleSet struct {
	id         int64
	scope      *scope
	group      *group
	name       string
	labels     []string
	selfUpdate bool
	created    time.Time
	session    *session
	mail       mailbox
	skew       int

	offered    jobQueue // announced as JobAvailable
	waiting    jobQueue // assigned, with no runner yet
	running    int
	registered int
	idle       list.List // of *runner, longest idle first
}

func (set *scaleSet) assigned() int { return len(set.waiting) + set.running }

func (set *scaleSet) capacity() int {
	if set.session == nil {
		return 0
	}
	return set.session.capacity
}

func (set *scaleSet) room() int { return set.capacity() - set.assigned() - len(set.offered) }

func (set *scaleSet) statistics() object {
	return object{
		"totalAvailableJobs": len(set.offered), "totalAcquiredJobs": 0,
		"totalAssignedJobs": max(0, set.assigned()+set.skew), "totalRunningJobs": set.running,
		"totalRegisteredRunners": set.registered, "totalBusyRunners": set.running, "totalIdleRunners": set.idle.Len(),
	}
}

func (set *scaleSet) wire() object {
	var labels []object
	for _, name := range set.labels {
		labels = append(labels, object{"type": "system", "name": name})
	}
	return object{
		"id": set.id, "name": set.name, "runnerGroupId": set.group.id, "runnerGroupName": set.group.name,
		"labels": labels, "runnerSetting": object{"ephemeral": true, "disableUpdate": !set.selfUpdate},
		"createdOn": set.created, "enabled": true, "statistics": set.statistics(),
	}
}

// setRequest is the body of a create or an update.
type setRequest struct {
	Name          string
	RunnerGroupID int64
	Labels        []struct{ Name string }
	RunnerSetting struct{ DisableUpdate *bool }
}

func setNotFound() reply {
	return exception(http.StatusNotFound, "RunnerScaleSetNotFoundException", "No runner scale set has that id.")
}

func (s *Server) setByID(id int64) *scaleSet {
	i, ok := slices.BinarySearchFunc(s.sets, id, func(set *scaleSet, id int64) int { return cmp.Compare(set.id, id) })
	if !ok {
		return nil
	}
	return s.sets[i]
}

func (s *Server) listSets(r *request, sc *scope) reply {
	q := r.URL.Query()
	candidates := s.sets
	if q.Has("name") {
		candidates = sc.sets[strings.ToLower(q.Get("name"))]
	}
	var found []object
	for _, set := range candidates {
		if set.scope == sc && (!q.Has("runnerGroupId") || q.Get("runnerGroupId") == strconv.FormatInt(set.group.id, 10)) {
			found = append(found, set.wire())
		}
	}
	return listReply(found)
}

func (s *Server) getSet(_ *request, set *scaleSet) reply { return jsonReply(http.StatusOK, set.wire()) }

func (s *Server) createSet(r *request, sc *scope) reply {
	var in setRequest
	if json.Unmarshal(r.body, &in) != nil || in.Name == "" {
		return badRequest("The body must be a scale set with a name.")
	}
	set := &scaleSet{id: s.nextID(), scope: sc, group: sc.groups[defaultGroupID], selfUpdate: true, created: time.Now().UTC()}
	for _, label := range in.Labels {
		if label.Name == "" || len(label.Name) > 255 {
			return badRequest("A label must have 1 to 255 characters.")
		}
		set.labels = append(set.labels, label.Name)
	}
	if len(set.labels) == 0 || s.opts.DropExtraLabels {
		set.labels = []string{in.Name}
	}
	rep := s.configure(set, in)
	if rep.status == http.StatusOK {
		s.sets = append(s.sets, set)
	}
	return rep
}

func (s *Server) updateSet(r *request, set *scaleSet) reply {
	var in setRequest
	if json.Unmarshal(r.body, &in) != nil {
		return badRequest("The body must be a scale set.")
	}
	defer s.fill(set) // another group may admit other jobs
	return s.configure(set, in)
}

// configure applies all that an update can change, which labels are not.
func (s *Server) configure(set *scaleSet, in setRequest) reply {
	name := cmp.Or(in.Name, set.name)
	g := set.scope.groups[cmp.Or(in.RunnerGroupID, set.group.id)]
	if g == nil {
		return exception(http.StatusNotFound, "RunnerGroupNotFoundException", "No runner group has that id.")
	}
	for _, other := range set.scope.sets[strings.ToLower(name)] {
		if other != set && other.group == g {
			return exception(http.StatusBadRequest, "RunnerScaleSetExistsException", "The runner scale set "+name+" already exists.")
		}
	}
	set.scope.removeSet(set)
	set.name = name
	set.scope.addSet(set)
	set.group = g
	if disable := in.RunnerSetting.DisableUpdate; disable != nil {
		set.selfUpdate = !*disable
	}
	return jsonReply(http.StatusOK, set.wire())
}

func (s *Server) deleteSet(_ *request, set *scaleSet) reply {
	if set.running > 0 {
		return jobStillRunning(set.name)
	}
	s.dropSet(set)
	return reply{status: http.StatusNoContent}
}

func (s *Server) dropSet(set *scaleSet) {
	s.sets = slices.DeleteFunc(s.sets, func(other *scaleSet) bool { return other == set })
	set.scope.removeSet(set)
	s.endSession(set)
	for _, j := range slices.Clone(set.waiting) {
		s.requeue(j)
	}
}
