package resttest

import (
	"cmp"
	"maps"
	"net/http"
	"strconv"
	"time"
)

// Stats count what a server was asked.
type Stats struct {
	// Requests counts all that reached an endpoint, and Writes those that ask for a change.
	Requests, Writes int
	// ByEndpoint is keyed like "GET /repos/{owner}/{repo}/actions/runs".
	ByEndpoint map[string]int
	// MostAtOnce and MostWritesAtOnce are peaks.
	MostAtOnce, MostWritesAtOnce int
	// OverPrimary and OverSecondary count the requests that were refused for a rate limit.
	OverPrimary, OverSecondary int
}

// Stats returns the counts so far.
func (s *Server) Stats() Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	stats := s.meter.Stats
	stats.ByEndpoint = maps.Clone(stats.ByEndpoint)
	return stats
}

// A meter enforces GitHub's rate limits, but for that on CPU time. It takes an
// endpoint to be a route over all repositories, and every write to create content.
type meter struct {
	Stats
	hourly               int
	atOnce, writesAtOnce int
	quotas               map[string]*quota
	spent                map[string][]time.Time // an entry for each point
}

type quota struct {
	used  int
	reset time.Time
}

func newMeter(hourly int) meter {
	return meter{
		Stats: Stats{ByEndpoint: map[string]int{}}, hourly: cmp.Or(hourly, 5000),
		quotas: map[string]*quota{"core": {}, "graphql": {}}, spent: map[string][]time.Time{},
	}
}

// enter counts a request, sets the headers that tell of the limits, and refuses it if it passes one.
func (m *meter) enter(rt route, header http.Header) (refusal reply, limited bool) {
	m.Requests++
	m.ByEndpoint[rt.pattern]++
	m.atOnce++
	resource := "core"
	points := 1
	perMinute := 900
	if rt.writes() {
		m.Writes++
		m.writesAtOnce++
		points = 5
	} else if rt.pattern == graphQLPattern {
		resource = "graphql"
		perMinute = 2000
	}
	m.MostAtOnce = max(m.MostAtOnce, m.atOnce)
	m.MostWritesAtOnce = max(m.MostWritesAtOnce, m.writesAtOnce)

	now := time.Now()
	q := m.quotas[resource]
	if !now.Before(q.reset) {
		*q = quota{reset: now.Add(time.Hour).Truncate(time.Second)}
	}
	q.used++
	header.Set("Date", now.UTC().Format(http.TimeFormat))
	header.Set("X-Ratelimit-Remaining", strconv.Itoa(max(m.hourly-q.used, 0)))
	header.Set("X-Ratelimit-Reset", strconv.FormatInt(q.reset.Unix(), 10))
	if q.used > m.hourly {
		m.OverPrimary++
		if resource == "graphql" {
			return graphQLRefusal(nil, "RATE_LIMITED", "API rate limit exceeded"), true
		}
		return refuse(http.StatusForbidden, "API rate limit exceeded"), true
	}
	if m.atOnce > 100 || m.spend(rt.pattern, points, time.Minute) > perMinute ||
		(rt.writes() && (m.spend("writes a minute", 1, time.Minute) > 80 || m.spend("writes an hour", 1, time.Hour) > 500)) {
		m.OverSecondary++
		header.Set("Retry-After", "60")
		return refuse(http.StatusForbidden, "You have exceeded a secondary rate limit."), true
	}
	return reply{}, false
}

func (m *meter) leave(rt route) {
	m.atOnce--
	if rt.writes() {
		m.writesAtOnce--
	}
}

// spend returns the points of an account within the window that ends now, these included.
func (m *meter) spend(account string, points int, window time.Duration) int {
	spent := m.spent[account]
	for len(spent) > 0 && time.Since(spent[0]) >= window {
		spent = spent[1:]
	}
	for range points {
		spent = append(spent, time.Now())
	}
	m.spent[account] = spent
	return len(spent)
}
