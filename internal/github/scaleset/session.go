package scaleset

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/pitcrew/pitcrew/internal/github/memo"
)

const (
	opOpen    Op = "open the message session"
	opRefresh Op = "refresh the message session"
	opPoll    Op = "poll for jobs"
	opAck     Op = "acknowledge a message"
	opAcquire Op = "acquire jobs"
)

// A Session is the sole right to read a set's messages. It is safe for
// concurrent use. Its calls return ErrGone once GitHub has dropped it.
type Session struct {
	ID string

	client     *Client
	set        int64
	queue      atomic.Pointer[endpoint]
	refreshing memo.Value[*Statistics]
}

type sessionState struct {
	SessionID               string
	MessageQueueURL         string
	MessageQueueAccessToken string
	Statistics              *Statistics
}

func (s sessionState) complete() bool { return s.SessionID != "" }

func sessionPath(set int64, id string) string {
	return setPath(set) + "/sessions/" + url.PathEscape(id)
}

// OpenSession returns ErrTaken if the set has a session. GitHub at times opens
// one without a queue: it is returned beside the error, and must be closed.
// The statistics may be nil.
func (c *Client) OpenSession(ctx context.Context, set int64, owner string) (*Session, *Statistics, error) {
	state, err := decode[sessionState](c.service(ctx, serviceCall{
		op: opOpen, method: http.MethodPost, path: setPath(set) + "/sessions", body: map[string]string{"ownerName": owner},
	}))
	if err != nil {
		return nil, nil, err
	}
	s := &Session{ID: state.SessionID, client: c, set: set}
	queue, err := c.endpoint(opOpen, state.MessageQueueURL, state.MessageQueueAccessToken)
	s.queue.Store(&queue)
	return s, state.Statistics, err
}

// CloseSession ends a session, if it has not lapsed.
func (c *Client) CloseSession(ctx context.Context, set int64, id string) error {
	_, err := c.service(ctx, serviceCall{op: "close the message session", method: http.MethodDelete, path: sessionPath(set, id)})
	return unlessGone(err)
}

// HasSession reports whether a set's session is the one with that id, which then lasts as if it had been used.
func (c *Client) HasSession(ctx context.Context, set int64, id string) (bool, error) {
	_, err := decode[sessionState](c.service(ctx, serviceCall{op: opRefresh, method: http.MethodPatch, path: sessionPath(set, id)}))
	return err == nil, unlessGone(err)
}

// Refresh renews the queue's token and returns current statistics, which may be nil.
func (s *Session) Refresh(ctx context.Context) (*Statistics, error) {
	return s.refreshing.Get(ctx, func(ctx context.Context) (*Statistics, time.Duration, error) {
		state, err := decode[sessionState](s.client.service(ctx, serviceCall{
			op: opRefresh, method: http.MethodPatch, path: sessionPath(s.set, s.ID),
		}))
		if err != nil {
			return nil, 0, err
		}
		address := cmp.Or(state.MessageQueueURL, s.queue.Load().url.String())
		queue, err := s.client.endpoint(opRefresh, address, state.MessageQueueAccessToken)
		if err != nil {
			return nil, 0, err
		}
		s.queue.Store(&queue)
		return state.Statistics, 0, nil
	})
}

// Poll waits for the first message after the given id, and returns nil if none
// comes. Capacity is the total number of jobs that the set may hold.
func (s *Session) Poll(ctx context.Context, after int64, capacity int) (*Message, error) {
	a, err := s.withQueue(ctx, opPoll, func(to endpoint) (answer, error) {
		if after > 0 {
			u := *to.url // opaque, so its query is extended and not encoded anew
			if u.RawQuery != "" {
				u.RawQuery += "&"
			}
			u.RawQuery += "lastMessageId=" + strconv.FormatInt(after, 10)
			to.url = &u
		}
		return s.client.send(ctx, request{
			op: opPoll, gate: &s.client.queueGate, method: http.MethodGet, to: to, timeout: pollTimeout,
			header: http.Header{
				"Accept":                {"application/json; api-version=6.0-preview"},
				"X-ScaleSetMaxCapacity": {strconv.Itoa(capacity)},
			},
		})
	})
	if a.status == http.StatusAccepted {
		return nil, nil
	}
	e, err := decode[envelope](a, err)
	if err != nil {
		return nil, err
	}
	return e.open(), nil
}

// Acknowledge removes a message from the queue, if it is still there.
func (s *Session) Acknowledge(ctx context.Context, id int64) error {
	_, err := s.withQueue(ctx, opAck, func(to endpoint) (answer, error) {
		to.url = to.url.JoinPath(strconv.FormatInt(id, 10))
		return s.client.send(ctx, request{op: opAck, gate: &s.client.queueGate, method: http.MethodDelete, to: to})
	})
	return unlessGone(err)
}

// Acquire asks for jobs that were offered. Those won arrive as JobAssigned.
func (s *Session) Acquire(ctx context.Context, requests []int64) error {
	call := serviceCall{op: opAcquire, method: http.MethodPost, path: setPath(s.set) + "/acquirejobs", body: requests}
	_, err := decode[list[int64]](s.withQueue(ctx, opAcquire, func(queue endpoint) (answer, error) {
		admin, err := s.client.admin.Get(ctx, s.client.signIn)
		if err != nil {
			return answer{}, err
		}
		return s.client.send(ctx, call.request(endpoint{admin.url, queue.token}, &s.client.serviceGate))
	}))
	return err
}

// withQueue makes a call with the queue's token, and once more with a new one if it has expired.
func (s *Session) withQueue(ctx context.Context, op Op, call func(endpoint) (answer, error)) (answer, error) {
	queue := s.queue.Load()
	a, err := call(*queue)
	if !denied(err, op, http.StatusUnauthorized) {
		return a, err
	}
	if s.queue.Load() == queue {
		if _, err := s.Refresh(ctx); err != nil {
			return answer{}, err
		}
	}
	return call(*s.queue.Load())
}
