package peers

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/daemon/guard"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

const token = "made-up-token-of-a-peer"

func statusOf(instance string) lifecycle.Status {
	started := time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)
	return lifecycle.Status{Time: started, Started: started, Owner: "owner-" + instance, Instance: instance, Pools: []lifecycle.PoolStatus{}}
}

func answering(s lifecycle.Status) StatusFunc {
	return func(context.Context) (lifecycle.Status, error) { return s, nil }
}

func peerAt(t *testing.T, handler http.Handler) Peer {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return Peer{URL: server.URL, Token: profile.NewSecret(token)}
}

func servingPeer(t *testing.T, api API) Peer {
	return peerAt(t, guard.Handler("127.0.0.1:0", profile.NewSecret(token), api.Routes()))
}

func saying(code int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(code)
		_, _ = io.WriteString(w, body)
	}
}

func names(hosts []Host) (all []string) {
	for _, h := range hosts {
		all = append(all, h.Name)
	}
	return all
}

func TestAPeerThatGivesNoStatusIsUnknownWithTheCause(t *testing.T) {
	var redirected atomic.Bool
	target := peerAt(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { redirected.Store(true) }))
	good := servingPeer(t, API{Status: answering(statusOf("good"))})
	untrusted := httptest.NewTLSServer(saying(http.StatusOK, "{}"))
	defer untrusted.Close()
	notHTTP := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		conn, _, err := http.NewResponseController(w).Hijack()
		if assert.NoError(t, err) {
			fmt.Fprintln(conn, token)
			assert.NoError(t, conn.Close())
		}
	})
	const head = `{"time":"2026-03-01T09:00:00Z","owner":"o","pools":[`

	for name, c := range map[string]struct {
		peer Peer
		want string
	}{
		"wrong token":     {Peer{URL: good.URL, Token: profile.NewSecret("another-made-up-token")}, "refused the token"},
		"redirect":        {peerAt(t, http.RedirectHandler(target.URL, http.StatusTemporaryRedirect)), "redirect"},
		"older release":   {peerAt(t, http.NotFoundHandler()), "upgrade PitCrew"},
		"broken proxy":    {peerAt(t, saying(http.StatusBadGateway, token)), "HTTP status 502"},
		"a web page":      {peerAt(t, saying(http.StatusOK, "<html>"+token)), "not from PitCrew"},
		"other JSON":      {peerAt(t, saying(http.StatusOK, `{"ok":true}`)), "not from PitCrew"},
		"null":            {peerAt(t, saying(http.StatusOK, `null`)), "not from PitCrew"},
		"an empty pool":   {peerAt(t, saying(http.StatusOK, head+`{}]}`)), "not from PitCrew"},
		"too many bytes":  {peerAt(t, saying(http.StatusOK, strings.Repeat(" ", maxAnswer+1))), "too large"},
		"too many values": {peerAt(t, saying(http.StatusOK, head+strings.Repeat("{},", maxValues)+`{}]}`)), "too large"},
		"not HTTP":        {peerAt(t, notHTTP), "without a whole HTTP answer"},
		"no TLS":          {Peer{URL: strings.Replace(good.URL, "http", "https", 1), Token: good.Token}, "does not use TLS"},
		"TLS":             {Peer{URL: strings.Replace(untrusted.URL, "https", "http", 1), Token: good.Token}, "write its address with https://"},
		"unknown signer":  {Peer{URL: untrusted.URL, Token: good.Token}, "certificate"},
	} {
		hosts := Group{Peers: []Peer{c.peer, good}}.Hosts(t.Context(), answering(statusOf("here")))
		require.Equal(t, []string{"here", c.peer.address(), "good"}, names(hosts), name)
		assert.Nil(t, hosts[1].Status, name)
		assert.Contains(t, hosts[1].Problem, c.want, name)
		assert.NotContains(t, hosts[1].Problem, token, name)
	}
	assert.False(t, redirected.Load())
}

func TestATokenInAnAnswerIsMasked(t *testing.T) {
	status := statusOf("echo")
	status.Warnings = []string{"you sent " + token}
	got, err := getStatus(t.Context(), servingPeer(t, API{Status: answering(status)}))
	require.NoError(t, err)
	assert.Equal(t, []string{"you sent [secret]"}, got.Warnings)
}

func TestSilentPeersShareOneTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		answers := askAll(t.Context(), Group{Peers: []Peer{{URL: "a"}, {URL: "b"}, {URL: "quick"}}}, func(ctx context.Context, p Peer) (string, error) {
			if p.URL == "quick" {
				return "here", ctx.Err()
			}
			<-ctx.Done()
			return "", connectionCause(ctx.Err())
		})
		assert.Equal(t, Timeout, time.Since(began))
		require.ErrorIs(t, answers[1].err, errTimeout)
		assert.NoError(t, answers[2].err)
	})
}

func TestEachManagerIsShownOnce(t *testing.T) {
	from := func(address string, s lifecycle.Status) statusAnswer {
		return statusAnswer{peer: Peer{URL: "http://" + address}, value: s}
	}
	a, b, down := statusOf("a"), statusOf("b"), errors.New("down")
	clone := a
	clone.Started = a.Started.Add(time.Millisecond)
	for name, c := range map[string]struct {
		here   statusAnswer
		others []statusAnswer
		want   []string
	}{
		"this host behind a proxy": {statusAnswer{value: a}, []statusAnswer{from("b:1", b), from("proxy", a)}, []string{"a", "b"}},
		"a peer at two addresses":  {statusAnswer{value: a}, []statusAnswer{from("b:1", b), from("b:2", b)}, []string{"a", "b"}},
		"this host while it is down": {
			statusAnswer{err: down}, []statusAnswer{{own: true, err: down}, from("b:1", b)}, []string{"here", "b"},
		},
		"this host with its socket out of reach": {statusAnswer{err: down}, []statusAnswer{{own: true, value: a}}, []string{"a"}},
		"a copy of this host's disk":             {statusAnswer{value: a}, []statusAnswer{from("copy:1", clone)}, []string{"a", "a (copy:1)"}},
		"a peer with no instance":                {statusAnswer{value: a}, []statusAnswer{from("c:1", statusOf(""))}, []string{"a", "c:1"}},
	} {
		assert.Equal(t, c.want, names(joinHosts("here", c.here, c.others)), name)
	}
	hosts := joinHosts("here", statusAnswer{value: a}, []statusAnswer{from("copy:1", clone)})
	assert.Contains(t, strings.Join(hosts[1].Status.Warnings, ""), "same instance")
}

func TestThisHostIsKnownByItsAddress(t *testing.T) {
	for _, c := range []struct {
		listen, peer string
		want         bool
	}{
		{":8484", "http://127.0.1.1:8484", true},
		{"0.0.0.0:8484", "http://localhost:8484", true},
		{"192.0.2.7:80", "http://192.0.2.7", true},
		{":8484", "http://127.0.0.1:8485", false},
		{":8484", "http://203.0.113.9:8484", false},
		{"127.0.0.1:8484", "http://127.0.0.2:8484", false},
		{"", "http://127.0.0.1:8484", false},
		{"off", "http://127.0.0.1:8484", false},
	} {
		assert.Equal(t, c.want, isOwnAddress(t.Context(), c.listen, c.peer), "%+v", c)
	}
}

func TestAPageDoesNotWaitForAPeerThatFallsSilent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var silent atomic.Bool
		var calls atomic.Int32
		poller := Poller{ask: func(ctx context.Context, _ Group, p Peer) statusAnswer {
			calls.Add(1)
			if silent.Load() {
				<-ctx.Done()
				return statusAnswer{peer: p, err: errTimeout}
			}
			return statusAnswer{peer: p, value: statusOf("b")}
		}}
		look := func() Host {
			began := time.Now()
			hosts := poller.Hosts(t.Context(), Group{Peers: []Peer{{URL: "http://b:1"}}}, answering(statusOf("a")))
			assert.LessOrEqual(t, time.Since(began), pageWait)
			return hosts[1]
		}
		assert.NotNil(t, look().Status)

		silent.Store(true)
		assert.NotNil(t, look().Status, "the last answer stands in")
		assert.NotNil(t, look().Status)
		assert.EqualValues(t, 2, calls.Load(), "pages share a call")
		time.Sleep(Timeout)
		assert.Equal(t, errTimeout.Error(), look().Problem)

		silent.Store(false)
		time.Sleep(Timeout)
		assert.NotNil(t, look().Status)

		silent.Store(true)
		time.Sleep(time.Hour)
		assert.Equal(t, errNoAnswerYet.Error(), look().Problem, "an old answer does not stand in")
		time.Sleep(Timeout)
	})
}

func TestTheAPISaysWhyItHasNoAnswer(t *testing.T) {
	stopping := func(context.Context) (lifecycle.Status, error) {
		return lifecycle.Status{}, errors.New("it has stopped")
	}
	for path, want := range map[string]string{statusPath: "503 the manager does not answer: it has stopped", jobsPath: "501 this manager keeps no history"} {
		answer := httptest.NewRecorder()
		API{Status: stopping}.Routes().ServeHTTP(answer, httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, http.NoBody))
		var body failure
		require.NoError(t, json.Unmarshal(answer.Body.Bytes(), &body))
		assert.Equal(t, want, fmt.Sprint(answer.Code, " ", body.Error))
	}
}
