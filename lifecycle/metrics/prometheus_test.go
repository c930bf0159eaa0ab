package metrics_test

import (
	"encoding/json"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const examples = "../../examples/monitoring/"

func command(t *testing.T, name string, args ...string) *exec.Cmd {
	t.Helper()
	if _, err := exec.LookPath(name); err != nil {
		require.NotEqual(t, "true", os.Getenv("CI"), "%s is not installed", name)
		t.Skipf("%s is not installed", name)
	}
	return exec.CommandContext(t.Context(), name, args...)
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func TestPromtoolAcceptsTheMetricsAndTheRules(t *testing.T) {
	for _, line := range []string{"check metrics", "check config prometheus.yml", "check rules rules.yml", "test rules rules_test.yml"} {
		cmd := command(t, "promtool", strings.Fields(line)...)
		cmd.Dir, cmd.Stdin = examples, strings.NewReader(scrape(t, serving(fleet())))
		out, err := cmd.CombinedOutput()
		assert.NoError(t, err, "promtool %s: %s", line, out)
	}
}

var metricName = regexp.MustCompile(`\bpitcrew_[a-z_]+`)

func TestExamplesAndDocsNameOnlyMetricsThatExist(t *testing.T) {
	served := metricName.FindAllString(scrape(t, serving(fleet())), -1)
	for _, path := range []string{examples + "rules.yml", examples + "rules_test.yml", examples + "dashboard.json", "../../docs/reference/monitoring.md"} {
		used := metricName.FindAllString(read(t, path), -1)
		require.NotEmpty(t, used, path)
		assert.Subset(t, served, used, path)
	}
}

func TestEveryMetricIsDocumented(t *testing.T) {
	docs := read(t, "../../docs/reference/monitoring.md")
	for _, match := range regexp.MustCompile(`# TYPE (pitcrew_\w+)`).FindAllStringSubmatch(scrape(t, serving(fleet())), -1) {
		assert.Contains(t, docs, "`"+match[1]+"`")
	}
}

// startPrometheus runs Prometheus on the example's config, with one target in the place of its own. It returns its URL.
func startPrometheus(t *testing.T, target string) string {
	t.Helper()
	dir := t.TempDir()
	config := strings.NewReplacer("127.0.0.1:8484", target, "15s", "1s").Replace(read(t, examples+"prometheus.yml"))
	require.Contains(t, config, `targets: ["`+target+`"]`)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "prometheus.yml"), []byte(config), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "rules.yml"), []byte(read(t, examples+"rules.yml")), 0o600))

	free, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, free.Close())
	cmd := command(t, "prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data", "--web.listen-address="+free.Addr().String(), "--log.level=warn")
	cmd.Dir, cmd.Stderr = dir, t.Output()
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // the end of the test's context kills it
	return "http://" + free.Addr().String()
}

// query returns the value of each series.
func query(t require.TestingT, prometheus, expr string) (values []string) {
	resp, err := http.PostForm(prometheus+"/api/v1/query", url.Values{"query": {expr}})
	require.NoError(t, err)
	defer resp.Body.Close()
	var answer struct {
		Status, Error string
		Data          struct {
			Result []struct{ Value [2]json.Number }
		}
	}
	require.NoError(t, json.NewDecoder(resp.Body).Decode(&answer))
	require.Equal(t, "success", answer.Status, "%s: %s", expr, answer.Error)
	for _, series := range answer.Data.Result {
		values = append(values, series.Value[1].String())
	}
	return values
}

func TestPrometheusScrapesAndAnswersTheDashboard(t *testing.T) {
	server := httptest.NewServer(handler(serving(fleet())))
	defer server.Close()
	prometheus := startPrometheus(t, server.Listener.Addr().String())

	require.EventuallyWithT(t, func(t *assert.CollectT) {
		assert.Equal(t, []string{"4"}, query(t, prometheus, "pitcrew_jobs_waiting"))
		assert.Equal(t, []string{"1"}, query(t, prometheus, `ALERTS{alertname="PitCrewProfileFailing",profile="mac"}`))
		assert.NotEmpty(t, query(t, prometheus, "rate(pitcrew_jobs_completed_total[1m])"))
	}, 2*time.Minute, 200*time.Millisecond)

	var dashboard struct {
		Panels []struct {
			Title   string
			Targets []struct{ Expr string }
		}
	}
	require.NoError(t, json.Unmarshal([]byte(read(t, examples+"dashboard.json")), &dashboard))
	require.NotEmpty(t, dashboard.Panels)
	// Without its filter, a panel that hides zeros has something to show too.
	fill := strings.NewReplacer("$instance", ".*", "$profile", ".*", "$__rate_interval", "1m", " > 0", "")
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			assert.NotEmpty(t, query(t, prometheus, "count("+fill.Replace(target.Expr)+")"), panel.Title)
		}
	}
}
