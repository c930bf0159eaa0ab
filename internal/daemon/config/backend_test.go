package config

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
)

const served = "github: {url: git.test/acme}\n"

func TestTartsPathsAreReadAsAnyOther(t *testing.T) {
	d, dir := load(t, served+`profiles: {a: {backend: Tart, image: mac, tart: {home: ~/vms, shares: ["cache:~/cache:ro", tools, "/srv:ro"]}}}`)
	assert.Equal(t, OnTart, d.Profiles[0].Value.Backend)
	assert.Equal(t, Tart{Home: "/home/ada/vms", Shares: List[Share]{"cache:/home/ada/cache:ro", Share(filepath.Join(dir, "tools")), "/srv:ro"}},
		d.Profiles[0].Value.Tart)
}

func TestAKeyOfTheWrongBackendIsRefusedWithTheCause(t *testing.T) {
	for keys, want := range map[string]string{
		"tart: {softnet: true}":                                   "a.tart.softnet needs backend: tart, but this profile's backend is docker",
		"backend: tart, image: m, docker: {pids: 9}":              "a.docker.pids needs backend: docker, but this profile's backend is tart",
		"backend: tart, build: f.yml":                             "a.build needs backend: docker",
		"backend: tart, image: m, verify: go version":             "a.verify needs backend: docker",
		"backend: swarm, caches: tools":                           "a.caches needs backend: docker, but this profile's backend is swarm",
		"backend: swarm, docker_in_jobs: true":                    "a.docker_in_jobs needs backend: docker",
		"backend: swarm, docker: {dns: 10.0.0.2}":                 "a.docker.dns needs backend: docker",
		"swarm: {network: ci}":                                    "a.swarm.network needs backend: swarm",
		"backend: tart":                                           "a.image is missing, and Tart has no default",
		"backend: tarte, tart: {softnet: true}":                   "use docker, swarm or tart",
		"backend: tart, image: m, resources: {cpus: 1.5}":         "a VM needs a whole number of CPUs: write 2",
		"backend: tart, image: m, tart: {shares: '/host:/guest'}": "write [NAME:]PATH[:ro]",
		"backend: tart, image: m, tart: {shares: 'a:/b:rw'}":      "write [NAME:]PATH[:ro]",
	} {
		faults := faultsOf(t, served+"profiles: {a: {"+keys+"}}")
		assert.Contains(t, faults, want)
		assert.NotContains(t, faults, "\n")
	}
}

func TestTheDiskFloorIsASizeOrOff(t *testing.T) {
	for text, want := range map[string]Floor{"": 0, "10GB": 10 << 30, "off": -1, "Off": -1, "false": -1, "0": -1} {
		d, _ := load(t, served+"profiles: {a: }\nmin_free_disk: "+text)
		assert.Equal(t, want, d.MinFreeDisk, text)
	}
	for _, text := range []string{"10", "10%", "on", "-1"} {
		assert.Regexp(t, "min_free_disk is .*, or off$", faultsOf(t, served+"profiles: {a: }\nmin_free_disk: "+text))
	}
}
