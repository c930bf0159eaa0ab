package docker

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/network"
	"github.com/docker/docker/client"
	"github.com/docker/docker/pkg/stdcopy"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
)

// A firewallEngine has one network, and keeps the state of firewalls' containers.
type firewallEngine struct {
	network    network.Summary
	containers []*fakeFirewall
	created    int
	// unfiltered makes each new container exit, as firewall.sh does on a host that does not filter bridges.
	unfiltered bool
	// failOnce is the method and path of a call that gets an error the next time.
	failOnce string
}

type fakeFirewall struct {
	firewallContainer
	name string
}

func (e *firewallEngine) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	path := strings.SplitN(r.URL.Path, "/", 3)[2] // after the API's version
	var err error
	switch call := r.Method + " " + path; call {
	case e.failOnce:
		e.failOnce = ""
		w.WriteHeader(http.StatusInternalServerError)
	case "GET networks":
		err = json.NewEncoder(w).Encode([]network.Summary{e.network})
	case "GET containers/json":
		var all []container.Summary
		for _, c := range e.containers {
			all = append(all, container.Summary{ID: c.id, Names: []string{"/" + c.name}})
		}
		err = json.NewEncoder(w).Encode(all)
	case "POST containers/create":
		var config container.Config
		err = json.NewDecoder(r.Body).Decode(&config)
		e.created++
		id := fmt.Sprint("new", e.created)
		made := firewallContainer{id: id, rules: config.Labels[rulesLabel], status: container.StateCreated}
		e.containers = append(e.containers, &fakeFirewall{made, r.URL.Query().Get("name")})
		fmt.Fprintf(w, `{"Id": %q}`, id)
	default:
		err = e.serveContainer(w, r, strings.TrimPrefix(path, "containers/"))
	}
	return w.Result(), err
}

func (e *firewallEngine) serveContainer(w http.ResponseWriter, r *http.Request, path string) error {
	ref, verb, _ := strings.Cut(path, "/")
	i := slices.IndexFunc(e.containers, func(c *fakeFirewall) bool { return c.id == ref || c.name == ref })
	if i < 0 {
		w.WriteHeader(http.StatusNotFound)
		return nil
	}
	switch c := e.containers[i]; verb {
	case "":
		e.containers = slices.Delete(e.containers, i, i+1)
	case "pause":
		c.status = container.StatePaused
	case "unpause":
		c.status = container.StateRunning
	case "rename":
		c.name = r.URL.Query().Get("name")
	case "start":
		c.status = container.StateRunning
		c.started = time.Now()
		if e.unfiltered {
			c.status = container.StateExited
		}
	case "logs":
		line := confinedMark
		if c.status == container.StateExited {
			line = "the host does not filter bridges"
		}
		fmt.Fprintln(stdcopy.NewStdWriter(w, stdcopy.Stdout), line)
	case "json":
		state := &container.State{Status: c.status, StartedAt: c.started.Format(time.RFC3339Nano)}
		return json.NewEncoder(w).Encode(container.InspectResponse{
			ContainerJSONBase: &container.ContainerJSONBase{ID: c.id, Image: "nft", State: state},
			Config:            &container.Config{Labels: map[string]string{firewallLabel: "owner", rulesLabel: c.rules}},
		})
	}
	return nil
}

// states lists each container's id and state.
func (e *firewallEngine) states() (all []string) {
	for _, c := range e.containers {
		all = append(all, c.id+" "+c.status)
	}
	return all
}

// dueForReplacement returns a firewall whose container, named "old", has run for two hours.
func dueForReplacement(t *testing.T) (*firewall, *firewallEngine) {
	t.Helper()
	fake := &firewallEngine{network: workersNetwork()}
	api, err := client.NewClientWithOpts(client.WithHTTPClient(&http.Client{Transport: fake}))
	require.NoError(t, err)
	f := (&engine{api: api}).firewallOf("owner")
	all, err := f.engine.listNetworks(t.Context(), "owner")
	require.NoError(t, err)
	f.wanted[poolID{}] = all.own[0].bridge
	f.loaded = "old"
	old := firewallContainer{id: "old", rules: f.rules(t.Context(), all).digest(), status: container.StateRunning, started: time.Now().Add(-2 * time.Hour)}
	fake.containers = []*fakeFirewall{{old, firewallName("owner")}}
	return f, fake
}

func TestNoWorkerStartsOnceTheHostHasStoppedFilteringBridges(t *testing.T) {
	f, fake := dueForReplacement(t)
	start := func() error {
		_, err := f.ensureNetwork(t.Context(), policy{}, "nft", f.checksBegun.Load())
		return err
	}
	fake.unfiltered = true
	require.ErrorContains(t, f.maintain(t.Context(), time.Now()), "does not filter bridges")
	require.ErrorContains(t, start(), "does not filter bridges")
	assert.Equal(t, []string{"old running"}, fake.states(), "it still guards the workers that run")

	fake.unfiltered = false
	require.NoError(t, start())
}

func TestAnEngineErrorInAReplacementKeepsTheOldFirewallAndStopsNoWorker(t *testing.T) {
	f, fake := dueForReplacement(t)
	fake.failOnce = "POST containers/old/rename"
	require.Error(t, f.maintain(t.Context(), time.Now()))
	assert.Equal(t, []string{"old running"}, fake.states())
	_, err := (&Backend{engine: f.engine}).confinedNetwork(t.Context(), backend.ResolveRequest{Owner: "owner"})
	assert.NoError(t, err)
}

func TestUpkeepRemovesWhatAReplacementLeftBehind(t *testing.T) {
	f, fake := dueForReplacement(t)
	fake.failOnce = "DELETE containers/old"
	now := time.Now()
	require.NoError(t, f.maintain(t.Context(), now), "the new rules are in force")
	require.NoError(t, f.maintain(t.Context(), now.Add(time.Second)))
	assert.Equal(t, []string{"old paused", "new1 running"}, fake.states(), "another process may be in the middle of a replacement")

	require.NoError(t, f.maintain(t.Context(), now.Add(2*firewallTimeout)))
	assert.Equal(t, []string{"new1 running"}, fake.states())
}
