package config

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestADiskLimitIsForDockerAndForTheWholeWorker(t *testing.T) {
	d, _ := load(t, served+"profiles: {a: {resources: {disk: 20GiB}}}")
	assert.EqualValues(t, 20<<30, d.Profiles[0].Value.Resources.Limits().Disk)

	for keys, want := range map[string]string{
		"backend: tart, image: vm, resources: {disk: 20GiB}": "set tart.disk instead",
		"backend: swarm, resources: {disk: 20GiB}":           "Swarm does not report what a task has written",
		"docker: {sidecar: {resources: {disk: 20GiB}}}":      "docker.sidecar.resources.disk",
	} {
		assert.Contains(t, faultsOf(t, served+"profiles: {a: {"+keys+"}}"), want)
	}
}
