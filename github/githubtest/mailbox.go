package githubtest

import (
	"cmp"
	"math"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"
)

const (
	firstMessageID = 100000001
	maxBatch       = 50
)

// A mailbox is a set's message queue. It outlives sessions.
type mailbox struct {
	pending         []event    // not yet in an envelope
	delivered       []envelope // not yet acknowledged
	last            envelope
	sent            int64
	repeat          bool // deliver last again
	freshStatistics bool // deliver an envelope even with no events
	holds           int
	delay           time.Duration
	changed         chan struct{} // nil unless a poll has waited
}

type event struct {
	due  time.Time
	body object
}

type envelope struct {
	ID         int64  `json:"messageId"`
	Type       string `json:"messageType"`
	Statistics object `json:"statistics"`
	Body       string `json:"body"`
}

func (m *mailbox) wake() {
	if m.changed != nil {
		close(m.changed)
		m.changed = nil
	}
}

func (m *mailbox) nextChange() <-chan struct{} {
	if m.changed == nil {
		m.changed = make(chan struct{})
	}
	return m.changed
}

func (s *Server) post(set *scaleSet, body object) {
	m := &set.mail
	m.pending = append(m.pending, event{due: time.Now().Add(m.delay), body: body})
	switch {
	case m.delay > 0:
		new(alarm).set(s, m.delay, m.wake)
	case !s.opts.LateJobStarted || body["messageType"] != jobStarted:
		m.wake()
	}
}

// nextEnvelope returns what a poll from the cursor gets now.
func (set *scaleSet) nextEnvelope(cursor int64) (envelope, bool) {
	m := &set.mail
	if m.holds > 0 {
		return envelope{}, false
	}
	if m.repeat {
		m.repeat = false
		return m.last, true
	}
	if i := slices.IndexFunc(m.delivered, func(e envelope) bool { return e.ID > cursor }); i >= 0 {
		return m.delivered[i], true
	}
	batch := []object{}
	for len(m.pending) > 0 && len(batch) < maxBatch && !m.pending[0].due.After(time.Now()) {
		batch = append(batch, m.pending[0].body)
		m.pending[0] = event{}
		m.pending = m.pending[1:]
	}
	if len(batch) == 0 && !m.freshStatistics {
		return envelope{}, false
	}
	m.last = envelope{ID: firstMessageID + m.sent, Type: "RunnerScaleSetJobMessages", Statistics: set.statistics()}
	if len(batch) > 0 {
		m.last.Body = string(encode(batch))
	}
	m.sent++
	m.freshStatistics = false
	m.delivered = append(m.delivered, m.last)
	return m.last, m.last.ID > cursor
}

// poll lets go of the server's lock while it waits.
func (s *Server) poll(r *request, set *scaleSet) reply {
	capacity, err := strconv.Atoi(cmp.Or(r.Header.Get("X-ScaleSetMaxCapacity"), strconv.Itoa(math.MaxInt32)))
	if err != nil || capacity < 0 {
		return badRequest("X-ScaleSetMaxCapacity must be an integer, 0 or more.")
	}
	cursor, err := strconv.ParseInt(cmp.Or(r.URL.Query().Get("lastMessageId"), "0"), 10, 64)
	if err != nil {
		return badRequest("lastMessageId must be an integer.")
	}
	ses := set.session
	ses.polled = true
	ses.capacity = capacity
	ses.polls++
	s.keepSession(set)
	defer func() {
		ses.polls--
		if set.session == ses {
			s.keepSession(set)
		}
	}()
	s.fill(set)

	timeout := time.After(s.opts.PollHold)
	for {
		if e, ok := set.nextEnvelope(cursor); ok {
			return jsonReply(http.StatusOK, e)
		}
		if !s.await(r, set.mail.nextChange(), timeout) {
			return reply{status: http.StatusAccepted}
		}
		if open, refusal := s.sessionSet(r); open == nil {
			return refusal
		}
	}
}

// await reports whether changed came before the timeout and the request's end.
func (s *Server) await(r *request, changed <-chan struct{}, timeout <-chan time.Time) bool {
	s.mu.Unlock()
	defer s.mu.Lock()
	select {
	case <-changed:
		return r.Context().Err() == nil
	case <-timeout:
	case <-r.Context().Done():
	}
	return false
}

func (s *Server) acknowledge(r *request, set *scaleSet) reply {
	id := r.id("message")
	// Two messages can share an id once ids have restarted.
	if i := slices.IndexFunc(set.mail.delivered, func(e envelope) bool { return e.ID == id }); i >= 0 {
		set.mail.delivered = slices.Delete(set.mail.delivered, i, i+1)
	}
	return reply{status: http.StatusNoContent}
}

// Redeliver gives a set's latest message, if it has had one, to the next poll
// again, even if it was acknowledged and whatever the poll's cursor.
func (s *Server) Redeliver(name string) bool {
	return s.eachSet(name, func(set *scaleSet) {
		set.mail.repeat = set.mail.last.ID != 0
		set.mail.wake()
	})
}

// RestartMessageIDs numbers a set's messages from the start again, so that a
// poll with an old cursor does not see them.
func (s *Server) RestartMessageIDs(name string) bool {
	return s.eachSet(name, func(set *scaleSet) { set.mail.sent = 0 })
}

// HoldMessages has a set's polls come back empty until release is called.
// Its jobs are assigned and run meanwhile.
func (s *Server) HoldMessages(name string) (release func(), found bool) {
	var held []*mailbox
	found = s.eachSet(name, func(set *scaleSet) {
		set.mail.holds++
		held = append(held, &set.mail)
	})
	return sync.OnceFunc(func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, m := range held {
			m.holds--
			m.wake()
		}
	}), found
}

// DelayMessages makes a set's job events from now on arrive d late, in order.
func (s *Server) DelayMessages(name string, d time.Duration) bool {
	return s.eachSet(name, func(set *scaleSet) { set.mail.delay = d })
}

// An Event is a job message with no job behind it.
type Event struct {
	// Type is JobAssigned, JobStarted, JobCompleted, or any other text.
	Type string
	// Job is the job's number, so that events can share one. Zero means a new job.
	Job int64
	// Runner and Result may be empty.
	Runner string
	Result string
}

// PostEvent sends a set a stray event, which changes no state or statistic.
func (s *Server) PostEvent(name string, e Event) bool {
	return s.eachSet(name, func(set *scaleSet) {
		id := s.nextID()
		stray := &Job{id: cmp.Or(e.Job, id), spec: JobSpec{Repository: "stray/stray", Name: "stray", Labels: set.labels}}
		body := s.message(e.Type, stray)
		body["runnerName"], body["result"] = e.Runner, e.Result
		s.post(set, body)
	})
}
