package githubtest

import (
	"cmp"
	"errors"
	"net/http"
	"time"

	"github.com/pitcrew/pitcrew/internal/timing"
)

// A Call is a request that the server is about to answer.
type Call struct {
	Op Op
	// Scope is in lower case, and empty if the call does not tell.
	Scope string
	// ScaleSet is the name of the existing set that the call is about, if any.
	ScaleSet string
	// Request is for reading. Its body is spent.
	Request *http.Request
}

// A Fault spoils one call. The zero value lets it through.
type Fault struct {
	// Delay holds the call back before anything else happens to it.
	Delay time.Duration
	// Hang never answers: the call lasts until the client gives up.
	Hang bool
	// Status, unless zero, is the answer, with Header and Body, and the call
	// has no effect. A Status of 200 alone gives an empty body.
	Status int
	Header http.Header
	Body   string
	// DropReply lets the call take effect and then cuts the connection.
	DropReply bool
}

var errDropped = errors.New("githubtest: connection cut before the reply")

// Intercept has f decide the fate of every call, in place of any earlier f.
// Nil removes it. f runs concurrently, and may use the server. The runners'
// own channel never passes through it.
func (s *Server) Intercept(f func(Call) Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.callFault = f
}

// Calls counts the calls of one kind that have arrived, spoiled or not.
func (s *Server) Calls(op Op) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls[op]
}

func (s *Server) intercept(rt route, r *request) (reply, error) {
	ctx := r.Context()
	fault := s.faultFor(rt.op, r)
	if !timing.Sleep(ctx, s.opts.Latency+fault.Delay) {
		return reply{}, ctx.Err()
	}
	switch {
	case fault.Hang:
		<-ctx.Done()
		return reply{}, ctx.Err()
	case fault.Status != 0:
		rep := reply{status: fault.Status, header: http.Header{}, body: []byte(fault.Body)}
		for name, values := range fault.Header {
			rep.header[http.CanonicalHeaderKey(name)] = values
		}
		return rep, nil
	}
	rep := s.handle(rt, r)
	if fault.DropReply {
		return reply{}, errDropped
	}
	return rep, ctx.Err()
}

func (s *Server) faultFor(op Op, r *request) Fault {
	call := Call{Op: op, Scope: r.scopeName(), Request: r.Request}
	s.mu.Lock()
	s.calls[op]++
	if set := s.setByID(cmp.Or(r.id("set"), r.claims.Set)); set != nil {
		call.ScaleSet = set.name
	}
	decide := s.callFault
	s.mu.Unlock()
	if decide == nil {
		return Fault{}
	}
	return decide(call)
}

func (s *Server) handle(rt route, r *request) reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	return rt.handle(s, r)
}
