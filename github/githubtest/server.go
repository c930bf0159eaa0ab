package githubtest

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net/http"
	"sync"
	"time"
)

// Options shape a [Server]. The zero value behaves like github.com.
type Options struct {
	// Acquire offers each job as JobAvailable and assigns it only once it is
	// acquired, as Enterprise Server does. Its messages have no jobId.
	Acquire bool
	// DropExtraLabels keeps a new set's name as its only label, as Enterprise
	// Server does before 3.21.
	DropExtraLabels bool
	// BOM starts every JSON answer of the Actions service with a byte order
	// mark. The answer to [OpSignIn] always has one.
	BOM bool
	// NoStranding lets a job that was queued at capacity 0 arrive when the
	// capacity rises. Otherwise it waits for another job with its labels.
	NoStranding bool
	// LateJobStarted keeps JobStarted from waking an open poll.
	LateJobStarted bool
	// Enterprises lists each enterprise's organizations. An enterprise that
	// is absent holds them all.
	Enterprises map[string][]string
	// Users lists the owners that are personal accounts. Any other is an organization.
	// A browser is signed in as the first.
	Users []string
	// RunnerURL is where [RunRunner] finds the server. Empty means the scheme
	// and host at which the runner was registered.
	RunnerURL string

	// Latency delays every call, but not the runners' own channel.
	Latency time.Duration
	// PollHold is how long an empty poll is held. Zero means 50 seconds.
	PollHold time.Duration
	// SessionLapse is how long an unused message session lasts. Zero means 90 seconds.
	SessionLapse time.Duration
	// AssignmentLapse is how long an assigned job waits for a runner before it
	// is assigned again. The fourth lapse cancels it. Zero means five minutes.
	AssignmentLapse time.Duration
	// AdminTokenTTL is an admin token's life. Zero means 15 minutes.
	AdminTokenTTL time.Duration
	// QueueTokenTTL is a queue token's life. Zero means 50 minutes.
	QueueTokenTTL time.Duration
	// LostJobDelay is how long a runner that died under a job still counts as
	// busy. GitHub takes about ten minutes. Zero means no time at all.
	LostJobDelay time.Duration
	// SignedURLTTL is the life of a blob's signed URL, and of a cache
	// reservation that is not finalized. Zero means one hour.
	SignedURLTTL time.Duration
}

// A Server simulates GitHub. It is safe for concurrent use, and needs no closing.
type Server struct {
	opts   Options
	secret []byte // signs the server's own tokens
	token  string

	blobTraffic, archiveTraffic meter

	// mu guards the rest, and every scope, set, session, runner and job.
	mu           sync.Mutex
	lastID       int64
	grants       map[string]Grant // by personal access token
	apps         []App
	repositories map[string]Visibility
	listed       []Repository // oldest first
	files        map[branch]map[string][]byte
	scopes       map[string]*scope
	sets         []*scaleSet // by rising id
	runners      map[int64]*runner
	heldJobs     map[string]*Job // by the key of a runner that is still connected
	lanes        map[laneKey]*jobQueue
	stranded     map[string][]*Job // by laneKey.labels
	epochs       map[tokenKind]int // a token of an earlier epoch has expired
	calls        map[Op]int
	blankQueue   bool
	callFault    func(Call) Fault
	runnerFault  func(Runner) RunnerFault

	jobsWithToken map[int64]bool           // the running jobs that have a runtime token, by id
	caches        map[string][]*cacheEntry // by repository, oldest first
	artifacts     []*artifact              // oldest first
	blobs         map[string]*blob         // by path
	archives      map[commit][]byte
	manifestCodes map[string]manifestCode
}

// New returns a GitHub with no scale sets, runners or jobs. Under
// testing/synctest, call it inside the bubble.
func New(opts Options) *Server {
	opts.PollHold = cmp.Or(opts.PollHold, 50*time.Second)
	opts.SessionLapse = cmp.Or(opts.SessionLapse, 90*time.Second)
	opts.AssignmentLapse = cmp.Or(opts.AssignmentLapse, 5*time.Minute)
	opts.AdminTokenTTL = cmp.Or(opts.AdminTokenTTL, 15*time.Minute)
	opts.QueueTokenTTL = cmp.Or(opts.QueueTokenTTL, 50*time.Minute)
	opts.SignedURLTTL = cmp.Or(opts.SignedURLTTL, time.Hour)
	s := &Server{
		opts:         opts,
		secret:       []byte(rand.Text()),
		grants:       map[string]Grant{},
		repositories: map[string]Visibility{},
		files:        map[branch]map[string][]byte{},
		scopes:       map[string]*scope{},
		runners:      map[int64]*runner{},
		heldJobs:     map[string]*Job{},
		lanes:        map[laneKey]*jobQueue{},
		stranded:     map[string][]*Job{},
		epochs:       map[tokenKind]int{},
		calls:        map[Op]int{},
		lastID:       defaultGroupID,

		jobsWithToken: map[int64]bool{},
		caches:        map[string][]*cacheEntry{},
		blobs:         map[string]*blob{},
		archives:      map[commit][]byte{},
		manifestCodes: map[string]manifestCode{},
	}
	s.token = s.AddToken(Grant{})
	return s
}

// Client returns a client whose every request goes to s, with no socket.
func (s *Server) Client() *http.Client { return &http.Client{Transport: s} }

// Token returns a personal access token that may do anything at any scope.
func (s *Server) Token() string { return s.token }

func (s *Server) nextID() int64 {
	s.lastID++
	return s.lastID
}

func uuid(id int64) string { return fmt.Sprintf("0b5e7c52-0000-4000-8000-%012x", id) }

// An alarm runs one function later, under the server's lock. Unlike a bare
// timer, it is sure not to run once it has been stopped or set again.
type alarm struct{ timer *time.Timer }

func (a *alarm) set(s *Server, d time.Duration, f func()) {
	a.stop()
	var t *time.Timer
	t = time.AfterFunc(d, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if a.timer == t {
			a.timer = nil
			f()
		}
	})
	a.timer = t
}

func (a *alarm) stop() {
	if a.timer != nil {
		a.timer.Stop()
		a.timer = nil
	}
}
