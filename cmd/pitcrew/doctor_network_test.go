package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/cli/doctor"
	"github.com/pitcrew/pitcrew/internal/testing/enginetest"
	"github.com/pitcrew/pitcrew/internal/testing/standin"
)

func TestDoctorChecksTheRulesAndSendsNothingOutside(t *testing.T) {
	engine := enginetest.New(t, enginetest.Options{Bridge: true})
	engine.Outside()
	nft := func(command string) string {
		output, err := engine.NetworkCommand("nft", command).CombinedOutput()
		require.NoError(t, err, "%s", output)
		return string(output)
	}
	image, firewall := engine.Image(withTools()), engine.FirewallImage()
	nft(`table ip watch { chain out { type filter hook postrouting priority 0; oifname "uplink" counter; }; }`)
	h := newHost(t, engine.Host)
	const config = "github: {url: %q}\nmin_free_disk: off\nprofiles: {small: {image: %q, allow: ['10.0.0.5:5432'], docker: {firewall_image: %q}}}"

	h.writeConfig(config, h.url, image, firewall)
	assert.Regexp(t, `unknown +network +small: no rules were loaded`, h.exits(0, "doctor", "--no-worker"))
	assert.NotContains(t, nft("list tables"), "pitcrew")
	h.doctor().blames().says(doctor.Network, doctor.OK, "small: jobs reach only the public internet and 10.0.0.5:5432")
	assert.Contains(t, nft("list table ip watch"), "packets 0 ")
	assert.Empty(t, h.containersAndVolumes(engine.API))
	assert.Equal(t, 1, strings.Count(nft("list tables"), "pitcrew"), "only the manager's stays")
	h.exits(0, "teardown", "--yes")
	assert.NotContains(t, nft("list tables")+engine.Docker("network", "ls"), "pitcrew")

	refusing := engine.Image(standin.Options{Files: map[string]string{"/usr/sbin/nft": "#!/bin/sh\necho Operation not permitted; exit 1"}})
	h.writeConfig(config, h.url, image, refusing)
	h.doctor().blames(doctor.Network).says(doctor.Network, doctor.Fault, "not permitted.* -> .*`allow: everything`").says(doctor.Worker, doctor.Skipped, "network")
}
