// Package resttest simulates the parts of GitHub's API that package schedules uses.
//
// It keeps state, refuses what GitHub refuses, pages every list and enforces the
// rate limits. It knows GraphQL queries by name, and does not check them against
// the schema. It has no scheduler: a test, or the demo, adds the runs.
//
// The command links it for its demo, so it must import no test library.
package resttest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"time"

	"github.com/pitcrew/pitcrew/internal/timing"
)

const (
	// URL is an address to give a client whose transport is a [Server].
	URL = "https://github.test"
	// Token is the only token that a server accepts.
	Token = "test-token"
	// Login is the token's user.
	Login = "robin"
)

// Options say how a server differs from a quick github.com.
type Options struct {
	// Latency is how long each request takes.
	Latency time.Duration
	// HourlyLimit is the primary rate limit, of REST and of GraphQL each. Zero means 5,000.
	HourlyLimit int
	// AppToken makes the token an App's or a job's, which has no user.
	AppToken bool
	// NoRunDetails makes a dispatch answer 204, as older servers do.
	NoRunDetails bool
	// RunAppears is how long a dispatched run stays out of sight.
	RunAppears time.Duration
	// RunTakes is how long a dispatched or repeated run takes to end in Conclusion.
	RunTakes time.Duration
	// Conclusion is how such runs end. Empty means "success".
	Conclusion string
}

// A Server is a simulated GitHub, as an [http.Handler] and an [http.RoundTripper].
// Its exported methods, and those of [Repo], take its one lock. Handlers run under it.
type Server struct {
	opts Options
	mux  *http.ServeMux

	mu        sync.Mutex
	repos     map[string]*Repo // by lower-case name
	lastID    int64
	denied    map[Permission]bool
	intercept func(*http.Request, http.Handler) http.Handler
	meter     meter
}

// New returns a server with no repositories.
func New(o Options) *Server {
	s := &Server{opts: o, mux: http.NewServeMux(), repos: map[string]*Repo{}, denied: map[Permission]bool{}, meter: newMeter(o.HourlyLimit)}
	for _, rt := range s.routes() {
		s.mux.HandleFunc(rt.pattern, func(w http.ResponseWriter, r *http.Request) { s.serve(w, r, rt) })
	}
	s.mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { notFound().write(w) })
	return s
}

// Client returns an HTTP client that reaches only s.
func (s *Server) Client() *http.Client { return &http.Client{Transport: s} }

// Deny takes permissions from the token, which starts with all.
func (s *Server) Deny(permissions ...Permission) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range permissions {
		s.denied[p] = true
	}
}

// Intercept lets f choose the handler of each later request: next, or one that makes a fault.
func (s *Server) Intercept(f func(r *http.Request, next http.Handler) http.Handler) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.intercept = f
}

// ServeHTTP answers at github.com's paths and at Enterprise Server's.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	r = r.Clone(r.Context())
	for _, prefix := range []string{"/api/v3", "/api"} {
		r.URL.Path = strings.TrimPrefix(r.URL.Path, prefix)
		r.URL.RawPath = strings.TrimPrefix(r.URL.RawPath, prefix)
	}
	s.mu.Lock()
	intercept := s.intercept
	s.mu.Unlock()
	var h http.Handler = s.mux
	if intercept != nil {
		h = intercept(r, h)
	}
	h.ServeHTTP(w, r)
}

// RoundTrip answers a request for any host, in the caller's goroutine.
func (s *Server) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Body != nil {
		defer r.Body.Close()
	}
	rec := httptest.NewRecorder()
	s.ServeHTTP(rec, r)
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	res := rec.Result()
	res.Request = r
	return res, nil
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request, rt route) {
	req := &request{Request: r}
	if r.Body != nil {
		req.body, _ = io.ReadAll(r.Body) // a short body fails to decode
	}
	s.mu.Lock()
	refused, limited := s.meter.enter(rt, w.Header())
	s.mu.Unlock()

	arrived := timing.Sleep(r.Context(), s.opts.Latency)

	s.mu.Lock()
	s.meter.leave(rt)
	rep := refused
	if arrived && !limited {
		rep = s.answer(req, rt)
	}
	s.mu.Unlock()
	if arrived {
		rep.write(w)
	}
}

func (s *Server) answer(r *request, rt route) reply {
	if r.Header.Get("Authorization") != "Bearer "+Token {
		return refuse(http.StatusUnauthorized, "Bad credentials")
	}
	if owner := r.PathValue("owner"); owner != "" {
		r.repo = s.repo(owner + "/" + r.PathValue("repo"))
		if r.repo == nil {
			return notFound()
		}
		if s.denied[rt.need] || r.repo.opts.Forbidden {
			return refuse(http.StatusForbidden, notAccessible)
		}
		if r.repo.opts.Archived && rt.writes() {
			return refuse(http.StatusForbidden, "Repository was archived so is read-only.")
		}
	}
	return rt.handle(r)
}

func (s *Server) repo(name string) *Repo { return s.repos[strings.ToLower(name)] }

// newID returns a number that nothing else on the server has.
func (s *Server) newID() int64 {
	s.lastID++
	return s.lastID
}
