package githubtest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
)

type session struct {
	id       string
	owner    string
	polled   bool // so that capacity has been advertised
	capacity int
	polls    int // open now
	lapse    alarm
}

// ForgetSessions loses every message session: its polls get 401, and
// refreshing it gets 404.
func (s *Server) ForgetSessions() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, set := range s.sets {
		s.endSession(set)
	}
}

// BlankQueueURL says whether sessions are created and refreshed with an empty
// messageQueueUrl. Such a session holds its set like any other.
func (s *Server) BlankQueueURL(blank bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.blankQueue = blank
}

func (set *scaleSet) hasSession(id string) bool { return set.session != nil && set.session.id == id }

func (s *Server) createSession(r *request, set *scaleSet) reply {
	var in struct{ OwnerName string }
	if json.Unmarshal(r.body, &in) != nil || in.OwnerName == "" {
		return badRequest("The body must have an ownerName.")
	}
	if set.session != nil {
		return exception(http.StatusConflict, "RunnerScaleSetSessionConflictException",
			"The actions runner scaleset "+set.name+" already has an active session.")
	}
	set.session = &session{id: uuid(s.nextID()), owner: in.OwnerName}
	return s.sessionReply(r, set)
}

func (s *Server) refreshSession(r *request, set *scaleSet) reply {
	if !set.hasSession(r.params["session"]) {
		return exception(http.StatusNotFound, "RunnerAdminException", "The session was not found.")
	}
	return s.sessionReply(r, set)
}

func (s *Server) deleteSession(r *request, set *scaleSet) reply {
	if !set.hasSession(r.params["session"]) {
		return exception(http.StatusBadRequest, "RunnerScaleSetSessionExpiredException", "The session has expired.")
	}
	s.endSession(set)
	return reply{status: http.StatusNoContent}
}

func (s *Server) sessionReply(r *request, set *scaleSet) reply {
	s.keepSession(set)
	queue := r.origin + brokerQueue
	switch {
	case s.blankQueue:
		queue = ""
	case s.opts.Acquire:
		queue = fmt.Sprintf("%s%s%s/%d/messages?sessionId=%s", r.origin, pipelinesService, setsPath, set.id, set.session.id)
	}
	wire := set.wire()
	wire["status"] = "online"
	if r.Method == http.MethodPatch {
		wire["status"] = 1 // GitHub changes the field's type on a refresh
	}
	token := s.sign(claims{Kind: queueToken, Scope: set.scope.name, Set: set.id, Session: set.session.id}, s.opts.QueueTokenTTL)
	return jsonReply(http.StatusOK, object{
		"sessionId": set.session.id, "ownerName": set.session.owner, "runnerScaleSet": wire,
		"messageQueueUrl": queue, "messageQueueAccessToken": token, "statistics": set.statistics(),
	})
}

// keepSession starts the session's lapse afresh. None runs during a poll.
func (s *Server) keepSession(set *scaleSet) {
	set.session.lapse.stop()
	if set.session.polls == 0 {
		set.session.lapse.set(s, s.opts.SessionLapse, func() { s.endSession(set) })
	}
}

// endSession leaves the set its assigned jobs and messages, and withdraws its offers.
func (s *Server) endSession(set *scaleSet) {
	if set.session == nil {
		return
	}
	set.session.lapse.stop()
	set.session = nil
	set.mail.wake()
	for _, j := range slices.Clone(set.offered) {
		s.requeue(j)
	}
}

// sessionSet returns the set that the request's queue token opens, or else the refusal.
func (s *Server) sessionSet(r *request) (*scaleSet, reply) {
	unauthorized := reply{status: http.StatusUnauthorized}
	if !r.hasScheme("Bearer") || !s.valid(r.claims, queueToken) {
		return nil, unauthorized
	}
	set := s.setByID(r.claims.Set)
	switch {
	case set == nil:
		return nil, setNotFound()
	case !set.hasSession(r.claims.Session), s.opts.Acquire && r.id("set") != set.id:
		return nil, unauthorized
	case s.opts.Acquire && r.Method != http.MethodPost && r.URL.Query().Get("sessionId") != set.session.id:
		return nil, badRequest("The queue URL's own query is missing.")
	}
	return set, reply{}
}
