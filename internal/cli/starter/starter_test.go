package starter

import (
	"testing"

	"github.com/docker/go-units"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/pitcrew/pitcrew/internal/daemon/config"
)

func TestWorkersFitTheBudgetAndTheBudgetTheHost(t *testing.T) {
	for _, c := range []struct {
		host           Size
		backend        config.Backend
		budget, worker string
		workers        int64
	}{
		{Size{16, 64 * units.GiB}, config.OnDocker, "{cpus: 15, memory: 57GiB}", "{cpus: 2, memory: 4GiB}", 7},
		{Size{1, 900 * units.MiB}, config.OnDocker, "{cpus: 1, memory: 768MiB}", "{cpus: 1, memory: 768MiB}", 1},
		{Size{24, 192 * units.GiB}, config.OnTart, "{cpus: 22, memory: 172GiB}", "{cpus: 4, memory: 8GiB}", 2},
		{Size{8, 16 * units.GiB}, config.OnTart, "{cpus: 8, memory: 14GiB}", "{cpus: 4, memory: 8GiB}", 1},
	} {
		budget, worker, workers := share(c.host, c.backend)
		assert.Equal(t, c.budget, budget.String())
		assert.Equal(t, c.worker, worker.String())
		assert.Equal(t, c.workers, workers)
	}
}

func TestTextStaysText(t *testing.T) {
	for _, text := range []string{"null", "No", "007", "1e3", "a: b", "a #b", "*a", "[a]", `"a\`, "a\nb: c", "é\u2028", "--x", "http://[::1]:80/a"} {
		var file struct {
			Instance any
			Profiles map[string]struct{ Labels []any }
		}
		require.NoError(t, yaml.Unmarshal([]byte(Config{Instance: text, Profile: "p", Labels: []string{text}}.YAML()), &file))
		assert.Equal(t, text, file.Instance)
		assert.Equal(t, []any{text}, file.Profiles["p"].Labels)
	}
}

func TestTheSidecarGetsAQuarterOfAWorkersMemory(t *testing.T) {
	for host, want := range map[Size]string{
		{16, 64 * units.GiB}: "{memory: 1GiB}",
		{1, 900 * units.MiB}: "{memory: 192MiB}",
		{}:                   "{memory: 512MiB}",
	} {
		text := Config{Backend: config.OnDocker, Host: host, DockerInJobs: true}.YAML()
		assert.Contains(t, text, "\n        resources: "+want+" ")
	}
}
