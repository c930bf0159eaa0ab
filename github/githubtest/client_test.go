package githubtest_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github/githubtest"
)

const (
	api    = "https://api.github.com"
	bom    = "\xEF\xBB\xBF"
	sets   = "/_apis/runtime/runnerscalesets"
	agents = "/_apis/distributedtask/pools/0/agents"
)

// A client speaks the bare protocol, with no retries or refreshes.
type client struct {
	testing.TB
	*githubtest.Server
	http *http.Client
	api  string
}

func newClient(tb testing.TB, opts githubtest.Options) client {
	tb.Helper()
	s := githubtest.New(opts)
	return client{tb, s, s.Client(), api}
}

// simulate runs a test against a new server, on a fake clock.
func simulate(t *testing.T, opts githubtest.Options, test func(client)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(newClient(t, opts)) })
}

// An answer has every field that any reply has.
type answer struct {
	code   int
	raw    string
	header http.Header
	err    error

	ID, MessageID                                       int64
	Token, URL, TypeName, Visibility, Body              string
	SessionID, MessageQueueURL, MessageQueueAccessToken string
	EncodedJITConfig                                    string
	Count                                               int
	Runner                                              struct{ ID int64 }
	Statistics                                          map[string]int
}

type event struct {
	MessageType, JobID, RunnerName, Result string
	RunnerRequestID                        int64
}

func (a answer) events() (events []event) {
	_ = json.Unmarshal([]byte(a.Body), &events) // an empty body has none
	return events
}

func (a answer) kinds() (kinds []string) {
	for _, e := range a.events() {
		kinds = append(kinds, e.MessageType)
	}
	return kinds
}

func (a answer) assigned() int { return a.Statistics["totalAssignedJobs"] }

func (c client) request(ctx context.Context, method, target, auth, body string) *http.Request {
	req, err := http.NewRequestWithContext(ctx, method, target, strings.NewReader(body))
	require.NoError(c, err)
	req.Header.Set("Authorization", auth)
	return req
}

func (c client) send(req *http.Request) answer {
	res, err := c.http.Do(req)
	if err != nil {
		return answer{err: err}
	}
	defer res.Body.Close()
	raw, err := io.ReadAll(res.Body)
	a := answer{code: res.StatusCode, raw: string(raw), header: res.Header, err: err}
	if strings.Contains(res.Header.Get("Content-Type"), "json") {
		require.NoError(c, json.Unmarshal(bytes.TrimPrefix(raw, []byte(bom)), &a))
	}
	return a
}

func (c client) do(method, target, auth, body string) answer {
	return c.send(c.request(c.Context(), method, target, auth, body))
}

func (c client) want(code int, a answer) answer {
	c.Helper()
	require.NoError(c, a.err)
	require.Equal(c, code, a.code, a.raw)
	return a
}

func (c client) refused(code int, exception string, a answer) {
	c.Helper()
	require.Contains(c, c.want(code, a).TypeName, exception)
}

func (c client) registrationToken(path, token string) answer {
	return c.do("POST", c.api+path+"/actions/runners/registration-token", "Bearer "+token, "")
}

// A service is a client that has signed in to one scope.
type service struct {
	client
	signedIn answer
}

func (c client) signIn(scope string) service {
	path := "/orgs/" + scope
	if strings.HasPrefix(scope, "enterprises/") {
		path = "/" + scope
	} else if strings.Contains(scope, "/") {
		path = "/repos/" + scope
	}
	token := c.want(201, c.registrationToken(path, c.Token())).Token
	body := `{"runner_event":"register","url":"https://github.com/` + scope + `"}`
	return service{c, c.want(200, c.do("POST", c.api+"/actions/runner-registration", "RemoteAuth "+token, body))}
}

// extend adds a path and a query to a URL that may have both.
func (c client) extend(base, more string) string {
	u, err := url.Parse(base)
	require.NoError(c, err)
	path, query, _ := strings.Cut(more, "?")
	u.Path = strings.TrimSuffix(u.Path, "/") + path
	u.RawQuery = strings.Trim(u.RawQuery+"&"+query, "&")
	return u.String()
}

func (s service) serviceURL(path string) string {
	return s.extend(s.extend(s.signedIn.URL, path), "?api-version=6.0-preview")
}

func (s service) call(method, path, body string) answer {
	return s.do(method, s.serviceURL(path), "Bearer "+s.signedIn.Token, body)
}

// A scaleSet is a set with a message session.
type scaleSet struct {
	service
	path    string
	session answer
}

// serve makes a set with the labels name and "linux", and opens its session.
func (s service) serve(name string) *scaleSet {
	body := `{"name":"` + name + `","RunnerSetting":{"disableUpdate":true},"labels":[{"name":"` + name + `"},{"name":"linux"}]}`
	set := &scaleSet{service: s, path: fmt.Sprint(sets, "/", s.want(200, s.call("POST", sets, body)).ID)}
	set.session = s.want(200, set.open())
	return set
}

func (c client) pool() *scaleSet { return c.signIn("acme").serve("pool") }

func (c client) job() *githubtest.Job {
	return c.Queue(githubtest.JobSpec{Repository: "acme/app", Labels: []string{"Linux"}})
}

func (s *scaleSet) open() answer { return s.call("POST", s.path+"/sessions", `{"ownerName":"host"}`) }

func (s *scaleSet) onSession(method string) answer {
	return s.call(method, s.path+"/sessions/"+s.session.SessionID, "")
}

func (s *scaleSet) queueAuth() string { return "Bearer " + s.session.MessageQueueAccessToken }

func (s *scaleSet) pollFrom(ctx context.Context, cursor int64, capacity int) answer {
	req := s.request(ctx, "GET", s.extend(s.session.MessageQueueURL, fmt.Sprint("?lastMessageId=", cursor)), s.queueAuth(), "")
	req.Header.Set("X-ScaleSetMaxCapacity", strconv.Itoa(capacity))
	return s.send(req)
}

func (s *scaleSet) poll(capacity int) answer { return s.pollFrom(s.Context(), 0, capacity) }

// openPoll leaves a poll waiting.
func (s *scaleSet) openPoll() <-chan answer {
	result := make(chan answer, 1)
	go func() { result <- s.poll(1) }()
	synctest.Wait()
	return result
}

// receive polls for a message and acknowledges it.
func (s *scaleSet) receive(capacity int) answer {
	s.Helper()
	a := s.want(200, s.poll(capacity))
	s.want(204, s.do("DELETE", s.extend(s.session.MessageQueueURL, fmt.Sprint("/", a.MessageID)), s.queueAuth(), ""))
	return a
}

func (s *scaleSet) register(name string) answer {
	return s.call("POST", s.path+"/generatejitconfig", `{"name":"`+name+`","workFolder":""}`)
}

// A process is a stand-in runner at work.
type process struct {
	path, config string
	stop         context.CancelFunc
	exit         chan int

	mu  sync.Mutex
	out strings.Builder
}

func (p *process) Write(b []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.out.Write(b)
}

func (p *process) output() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.out.String()
}

func (s *scaleSet) launch(name string) *process {
	a := s.want(200, s.register(name))
	ctx, stop := context.WithCancel(s.Context())
	p := &process{path: fmt.Sprint(agents, "/", a.Runner.ID), config: a.EncodedJITConfig, stop: stop, exit: make(chan int, 1)}
	go func() {
		defer stop()
		p.exit <- githubtest.RunRunner(ctx, s.http, p.config, p)
	}()
	return p
}

// start launches a runner and lets it settle.
func (s *scaleSet) start(name string) *process {
	defer synctest.Wait()
	return s.launch(name)
}

// busy returns a job and the runner that is running it, with no message pending.
func (s *scaleSet) busy() (*githubtest.Job, *process) {
	job, p := s.job(), s.start("r1")
	s.receive(1)
	synctest.Wait()
	require.Equal(s, githubtest.Running, job.State().Phase)
	return job, p
}
