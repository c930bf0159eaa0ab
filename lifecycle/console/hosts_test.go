package console_test

import (
	"context"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/console"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

// withHosts returns a fleet that is shown beside other hosts.
func withHosts(t *testing.T, name string, others ...console.Host) *fleet {
	f := newFleet(t, "")
	f.showHosts(name, others...)
	return f
}

// showHosts names the fleet, and gives it the page of hosts.
func (f *fleet) showHosts(name string, others ...console.Host) {
	f.Name = func() string { return name }
	f.Hosts = func(context.Context) []console.Host {
		return append([]console.Host{{Name: name, Status: new(busyStatus(time.Now()))}}, others...)
	}
	f.Search = func(context.Context, string) (found console.Found, _ error) {
		for _, host := range others {
			if host.Status == nil {
				found.Unknown = append(found.Unknown, host)
				continue
			}
			job := history.Job{
				Job:     github.Job{ID: "a/b", Name: "archive on " + host.Name, Repository: "acme/mobile", Result: "failed"},
				Profile: "ios", State: history.JobEnded, Seen: time.Now(),
			}
			found.Jobs = append(found.Jobs, console.HostJob{Job: job, Host: host})
		}
		return found, nil
	}
}

func TestHostsAreShownTogetherAndAnUnknownOneIsNotZero(t *testing.T) {
	mac := busyStatus(time.Now())
	mac.Pools = mac.Pools[:1]
	mac.Warnings = []string{"the token expires in 9 days"}
	b := browse(t, withHosts(t, "build-01",
		console.Host{Name: "mac-mini", URL: "https://ci.example/mac", Status: &mac},
		console.Host{Name: "build-03:8484", URL: "http://build-03:8484", Problem: "it did not answer within 5s"},
	))
	b.inspect("hosts", "/hosts")
	assert.Equal(t, "Hosts · build-01 · PitCrew", eval[string](b, `document.title`))
	assert.Equal(t, []string{b.root + "/", "https://ci.example/mac/", "http://build-03:8484/"},
		eval[[]string](b, `[...document.querySelectorAll(".host h2 a")].map(a => a.getAttribute("href"))`))
	assert.Equal(t, "build-03:8484unknownIt did not answer within 5s.", eval[string](b, `document.querySelector(".host:last-child").textContent`))
	for _, total := range eval[[]string](b, `[...document.querySelectorAll(".tiles dd")].map(d => d.firstChild.textContent)`) {
		assert.Regexp(t, `^([1-9]\d*\+|\?)$`, total)
	}
	assert.Equal(t, "1", eval[string](b, `document.querySelector(".host td[data-label=starting]").textContent`))
	b.await(".tiles", "and 2+ starting")

	b.inspect("hosts-jobs", "/hosts/jobs?id=30000000006")
	b.await(".notice", "build-03:8484 could not be searched: it did not answer")
	assert.Equal(t, "https://ci.example/mac/jobs/a%2Fb", eval[string](b, `document.querySelector("a.name").href`))
}

func TestAHostsTextStaysText(t *testing.T) {
	long := hostile + strings.Repeat("x", 500)
	pool := lifecycle.PoolStatus{
		Profile: long, Scope: long, Health: lifecycle.Health{Condition: lifecycle.Condition(long), Detail: long}, Warnings: []string{long},
	}
	status := lifecycle.Status{Pools: []lifecycle.PoolStatus{pool}, Warnings: []string{long}}
	b := browse(t, withHosts(t, strings.Repeat("w", 40), console.Host{Name: hostile, URL: "http://other.example", Status: &status}))
	for name, path := range map[string]string{"hosts-awkward": "/hosts", "hosts-jobs-awkward": "/hosts/jobs?id=" + url.QueryEscape(hostile)} {
		b.inspect(name, path)
		b.await("main", "<script>alert(2)</script>")
		assert.Zero(t, eval[int](b, `document.querySelectorAll("main img, main script, main a[href^=javascript]").length`))
	}
}

func TestAConsoleIsNamedOnlyToThoseWhoAreSignedIn(t *testing.T) {
	f := withHosts(t, "build-01")
	b := browseSignedOut(t, f)
	b.open("/hosts")
	assert.NotContains(t, eval[string](b, `document.documentElement.outerHTML`), "build-01")
	b.open(f.Link())
	b.root = eval[string](b, `document.body.dataset.root`)
	for _, path := range []string{"/", "/config", "/no-such-page"} {
		b.open(path)
		b.await("header", "build-01")
	}
	b.complaints() // of the pages that were refused
	b.inspect("hosts-alone", "/hosts")
	b.inspect("hosts-no-jobs", "/hosts/jobs?id=7")
}
