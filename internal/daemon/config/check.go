package config

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"
	"time"
)

// checkEvidence records the faults that lie between the keys of listen and alerts.
func (d *Document) checkEvidence() {
	if d.ListenTokenEnv != "" && d.ListenTokenFile != "" {
		d.Refuse("listen_token_file", "is set beside listen_token_env: keep one")
	}
	if d.Alerts.URLEnv != "" && d.Alerts.URLFile != "" {
		d.Refuse("alerts.url_file", "is set beside url_env: keep one")
	}
	if !d.Webhook().Named() && !reflect.ValueOf(d.Alerts).IsZero() {
		d.require("alerts", "has no webhook: name the variable that holds its URL with url_env, or the file with url_file")
	}
}

// checkProfile records the faults that lie between a profile's keys.
func (d *Document) checkProfile(key string, p Profile) {
	d.checkBackend(key, p)
	if cmp.Or(p.Backend, OnDocker) == OnDocker && p.Image != "" && p.Build.isSet() {
		d.Refuse(key+".build", "is set beside image: remove one, as the Dockerfile's FROM line names its base")
	}
	// A window whose match was refused must not pass for the one with no match.
	for i := range p.Schedule {
		if d.Faulty(item(key+".schedule", i, len(p.Schedule))) {
			p.Schedule[i].Match.Day = List[Days]{{time.Monday}}
		}
	}
}

// checkBackend records the keys that a profile's backend would ignore, or cannot do without.
func (d *Document) checkBackend(key string, p Profile) {
	if d.Faulty(key + ".backend") {
		return
	}
	kind := cmp.Or(p.Backend, OnDocker)
	only := func(name string, set bool, remedy string, backends ...Backend) {
		if set && !slices.Contains(backends, kind) {
			d.Refuse(key+"."+name, fmt.Sprintf("needs backend: %s, and this profile's backend is %s: %s", backends[0], kind, remedy))
		}
	}
	const either = "remove it, or change the backend"
	only("build", p.Build.isSet(), "name what to run with image", OnDocker)
	only("packages", len(p.Packages) > 0, "install them in the image", OnDocker)
	only("env", len(p.Env) > 0, "export the variables in prerun or in the image", OnDocker, OnSwarm)
	only("verify", len(p.Verify) > 0, "run the commands in preinstall", OnDocker)
	only("caches", len(p.Caches) > 0, either, OnDocker)
	only("docker_in_jobs", p.DockerInJobs, either, OnDocker)
	only("resources.disk", p.Resources.Disk != 0, whyNoDiskLimit(kind), OnDocker)
	section := func(owner Backend, keys reflect.Value) {
		for field, value := range keys.Fields() {
			only(string(owner)+"."+field.Tag.Get("yaml"), !value.IsZero(), either, owner)
		}
	}
	section(OnDocker, reflect.ValueOf(p.Docker))
	section(OnSwarm, reflect.ValueOf(p.Swarm))
	section(OnTart, reflect.ValueOf(p.Tart))
	if kind != OnTart {
		return
	}
	if p.Image == "" && !p.Build.isSet() {
		d.require(key+".image", "is missing, and Tart has no default: name one such as ghcr.io/cirruslabs/macos-tahoe-base:latest")
	}
	if cpus := p.Resources.CPUs; cpus != math.Trunc(cpus) {
		d.Refuse(key+".resources.cpus", fmt.Sprintf("is %v, and a VM has whole CPUs: write %v", cpus, math.Ceil(cpus)))
	}
}

// whyNoDiskLimit says why a backend other than Docker cannot enforce resources.disk, and the way out.
func whyNoDiskLimit(kind Backend) string {
	if kind == OnTart {
		return "a VM can write as much as its own disk holds, so set tart.disk instead"
	}
	return "Swarm does not report what a task has written, so remove it"
}
