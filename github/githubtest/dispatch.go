package githubtest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew/internal/testing/standin/fakerunner"
)

const (
	maxReassignments = 3
	maxQueueTime     = 24 * time.Hour
)

// A jobQueue holds jobs, oldest first.
type jobQueue []*Job

func (q *jobQueue) find(id int64) (int, bool) {
	return slices.BinarySearchFunc(*q, id, func(j *Job, id int64) int { return cmp.Compare(j.id, id) })
}

func (q *jobQueue) add(j *Job) {
	i, _ := q.find(j.id)
	*q = slices.Insert(*q, i, j)
}

func (q *jobQueue) remove(j *Job) {
	switch i, ok := q.find(j.id); {
	case ok && i == 0: // the usual case, which must not move the rest
		(*q)[0] = nil
		*q = (*q)[1:]
	case ok:
		*q = slices.Delete(*q, i, i+1)
	}
}

// A laneKey groups the queued jobs that the same sets can take, so that
// finding work costs by the kind of job and not by the job.
type laneKey struct{ repository, labels string }

func laneOf(spec JobSpec) laneKey {
	labels := strings.Split(strings.ToLower(strings.Join(spec.Labels, "\n")), "\n")
	slices.Sort(labels)
	return laneKey{strings.ToLower(spec.Repository), strings.Join(labels, "\n")}
}

func (s *Server) serves(set *scaleSet, j *Job) bool {
	for _, want := range j.spec.Labels {
		if !slices.ContainsFunc(set.labels, func(have string) bool { return strings.EqualFold(have, want) }) {
			return false
		}
	}
	return s.reaches(j.lane.repository, set)
}

func (s *Server) markQueued(j *Job) {
	j.state.Phase = Queued
	j.state.ScaleSet = ""
	j.state.AssignedAt = time.Time{}
	j.next.set(s, time.Until(j.state.QueuedAt.Add(maxQueueTime)), func() { s.end(j, Canceled) })
}

// admit takes in a new job. One that is not stranded frees those with its labels that are.
func (s *Server) admit(j *Job) {
	labels := j.lane.labels
	if s.strands(j) {
		s.stranded[labels] = append(s.stranded[labels], j)
		return
	}
	freed := s.stranded[labels]
	delete(s.stranded, labels)
	for _, old := range freed {
		if old.state.Phase == Queued {
			s.place(old)
		}
	}
	s.place(j)
}

// strands reports whether the sets that poll for the job all advertise 0.
func (s *Server) strands(j *Job) (stranded bool) {
	for _, set := range s.sets {
		if set.session != nil && set.session.polled && s.serves(set, j) {
			if set.capacity() > 0 || s.opts.NoStranding {
				return false
			}
			stranded = true
		}
	}
	return stranded
}

// place gives a queued job to the set with the most room, or leaves it in its lane.
func (s *Server) place(j *Job) {
	var best *scaleSet
	most := 0
	for _, set := range s.sets {
		if set.room() > most && s.serves(set, j) {
			best = set
			most = set.room()
		}
	}
	if best != nil {
		s.give(best, j)
		return
	}
	if s.lanes[j.lane] == nil {
		s.lanes[j.lane] = new(jobQueue)
	}
	s.lanes[j.lane].add(j)
}

func (s *Server) leaveLane(j *Job) {
	if lane := s.lanes[j.lane]; lane != nil {
		lane.remove(j)
		if len(*lane) == 0 {
			delete(s.lanes, j.lane)
		}
	}
}

// fill gives a set the oldest queued jobs that it serves, up to its capacity.
func (s *Server) fill(set *scaleSet) {
	for set.room() > 0 {
		var oldest *Job
		for _, lane := range s.lanes {
			if j := (*lane)[0]; (oldest == nil || j.id < oldest.id) && s.serves(set, j) {
				oldest = j
			}
		}
		if oldest == nil {
			return
		}
		s.leaveLane(oldest)
		s.give(set, oldest)
	}
}

func (s *Server) fillAll() {
	for _, set := range s.sets {
		s.fill(set)
	}
}

func (s *Server) give(set *scaleSet, j *Job) {
	j.set = set
	if s.opts.Acquire {
		set.offered.add(j)
		s.post(set, s.message(jobAvailable, j))
		return
	}
	s.assign(j)
}

func (s *Server) assign(j *Job) {
	set := j.set
	set.offered.remove(j)
	set.waiting.add(j)
	j.state.Phase = Assigned
	j.state.ScaleSet = set.name
	j.state.AssignedAt = time.Now()
	j.next.set(s, s.opts.AssignmentLapse, func() { s.lapse(j) })
	s.post(set, s.message(jobAssigned, j))
	s.pair(set)
}

func (s *Server) lapse(j *Job) {
	j.state.Lapses++
	if j.state.Lapses > maxReassignments {
		s.end(j, Canceled)
		return
	}
	set := j.set
	s.postCompleted(j, Canceled)
	s.requeue(j)
	s.fill(set)
}

// requeue takes back a job that has not started.
func (s *Server) requeue(j *Job) {
	j.leaveSet()
	s.markQueued(j)
	s.place(j)
}

// pair starts a set's waiting jobs on its idle runners.
func (s *Server) pair(set *scaleSet) {
	for len(set.waiting) > 0 && set.idle.Len() > 0 {
		rn := set.idle.Front().Value.(*runner)
		rn.leaveIdle()
		switch {
		case rn.link.ctx.Err() != nil: // it has stopped, and is about to hang up
		case rn.fault == SkipJob:
			s.unregister(rn)
			rn.link.tell(fakerunner.JobSkipped)
			s.end(set.waiting[0], Canceled)
		default:
			s.start(set.waiting[0], rn)
		}
	}
}

func (s *Server) acquireJobs(r *request, set *scaleSet) reply {
	var ids, won []int64
	if json.Unmarshal(r.body, &ids) != nil {
		return badRequest("The body must be an array of request ids.")
	}
	for _, id := range ids {
		if i, ok := set.offered.find(id); ok {
			s.assign(set.offered[i])
			won = append(won, id)
		}
	}
	return listReply(won)
}

func (s *Server) acquirableJobs(_ *request, set *scaleSet) reply {
	if len(set.offered) == 0 {
		return reply{status: http.StatusNoContent}
	}
	var offers []object
	for _, j := range set.offered {
		offers = append(offers, s.message(jobAvailable, j))
	}
	return listReply(offers)
}
