package config

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestHistoryIsOnOffOrLimited(t *testing.T) {
	for text, want := range map[string]History{
		"": {}, "on": {}, "Off": {Off: true}, "false": {Off: true},
		"{max_age: 90d, max_size: 1GiB}":              {Limits: Retention{MaxAge: Age(90 * wholeDay), MaxSize: 1 << 30}},
		"{max_age: 2 days}":                           {Limits: Retention{MaxAge: Age(48 * time.Hour)}},
		"{max_age: 1h30m, max_worker_output: 512KiB}": {Limits: Retention{MaxAge: Age(90 * time.Minute), MaxWorkerOutput: 512 << 10}},
	} {
		d, _ := load(t, clean+"history: "+text)
		assert.Equal(t, want, d.History, text)
	}
}

func TestFaultsInEvidenceKeysNameTheWayOut(t *testing.T) {
	for text, want := range map[string]string{
		"history: 30d":                               "history must be off, or a mapping",
		"history: {max_age: 30}":                     "such as 30d",
		"history: {max_age: 0d}":                     "above zero",
		"history: {max_age: 999999999d}":             "within 100 years",
		"alerts: {format: slack}":                    "alerts has no webhook",
		"alerts: {url_env: A, url_file: a}":          "keep one",
		"alerts: {url_env: A, format: teams}":        "use json or slack",
		"alerts: {url_env: A, on: [disk_full]}":      "choose from",
		"alerts: {url_env: A, on: []}":               "alerts.on is empty",
		"alerts: {url: https://a.test/hunter2}":      "did you mean url_env",
		"alerts: {url_env: https://a.test/hunter2}":  "without a $ or the value",
		"alerts: {url_file: https://a.test/hunter2}": "put it in a file",
		"listen_token_env: A\nlisten_token_file: a":  "keep one",
	} {
		faults := faultsOf(t, clean+text)
		assert.Contains(t, faults, want)
		assert.NotRegexp(t, "hunter2|\n", faults)
	}
}

func TestARepositoryHasNoSayOverEvidence(t *testing.T) {
	for _, text := range []string{"history: off", "listen: off", "listen_token_env: A", "listen_token_file: a", "alerts: {url_env: A}"} {
		d, _ := load(t, clean)
		d.AddRemote("remote.yml", "profiles: {}\n"+text)
		assert.ErrorContains(t, d.Err(), localOnlyProblem, text)
	}
}

func TestTheMaskedConfigShowsKeysAndNoSecret(t *testing.T) {
	d, _ := load(t, `
github: {url: git.test/acme, allow_public: false}
history: {max_age: 1d}
min_free_disk: off
admission: {budget: {cpus: 4}}
profiles:
  a:
    max: 0
    resources: {memory: 1GiB}
    schedule: {match: {day: mon-tue, time: 8:00-19:30}, hot: 1}
    prerun: login hunter2
    env: {A: hunter2, B: {env: PASS}, C: {file: /c}}
    docker:
      proxy: {http: "http://ada:hunter2@/x@proxy.test:3128", https: "ada:hunter2@proxy.test"}
      sidecar: {daemon_json: {proxies: {http-proxy: hunter2}}}
  b:
`)
	assert.YAMLEq(t, `
github: [{url: [https://git.test/acme], allow_public: false}]
history: {max_age: 24h0m0s}
min_free_disk: off
admission: {budget: 4 cpus}
profiles:
  a:
    max: 0
    resources: {memory: 1GiB}
    schedule: [{match: {day: [[Monday, Tuesday]], time: "08:00-19:30"}, hot: 1}]
    prerun: "[secret]"
    env: {A: "[secret]", B: {env: PASS}, C: {file: /c}}
    docker:
      proxy: {http: "http://[secret]@proxy.test:3128", https: "[secret]@proxy.test"}
      sidecar: {daemon_json: "[secret]"}
  b: {}
`, d.Masked())
}
