package config

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/internal/backend/jobhook"
)

// checkListenAndAlerts records conflicts between the keys of listen and of alerts.
func (d *Document) checkListenAndAlerts() {
	if d.ListenTokenEnv != "" && d.ListenTokenFile != "" {
		d.Refuse("listen_token_file", "is set together with listen_token_env: keep one")
	}
	if d.Alerts.URLEnv != "" && d.Alerts.URLFile != "" {
		d.Refuse("alerts.url_file", "is set together with url_env: keep one")
	}
	if !d.Webhook().Named() && !reflect.ValueOf(d.Alerts).IsZero() {
		d.refuseMissing("alerts", "has no webhook: name the variable that holds its URL with url_env, or the file with url_file")
	}
}

// checkProfile records conflicts between a profile's keys.
func (d *Document) checkProfile(key string, p Profile) {
	d.checkBackendName(key+".backend", p.Backend)
	d.checkBackend(key, p)
	if !d.remote { // AddRemote checks those against the host's config
		d.checkMirror(key, p, d.Mirror)
	}
	if cmp.Or(p.Backend, OnDocker) == OnDocker && p.Image != "" && p.Build.isSet() {
		d.Refuse(key+".build", "is set together with image: remove one (with build, the Dockerfile's FROM line sets the base image)")
	}
	if p.JobStarted != "" && slices.ContainsFunc(p.Env, func(e Entry[Value]) bool { return e.Name == jobhook.Variable }) {
		d.Refuse(key+".env."+jobhook.Variable, "would replace job_started: remove it, and call its script from job_started")
	}
	// A window whose match was refused must not be mistaken for the default window, which has no match.
	for i := range p.Schedule {
		if d.HasFault(itemKey(key+".schedule", i, len(p.Schedule))) {
			p.Schedule[i].Match.Day = List[Days]{{time.Monday}}
		}
	}
}

// checkMirror refuses a profile that asks for a mirror which the host does not keep.
func (d *Document) checkMirror(key string, p Profile, host Mirror) {
	if p.Mirror == MirrorOn && !host.On && !d.HasFault("mirror") {
		d.Refuse(key+".mirror", "is on, but the host has no mirror: write mirror: on at the top level of the host's config, which turns it on for every profile")
	}
}

// checkBackend refuses keys that a profile's backend would ignore, and reports required keys that are missing.
func (d *Document) checkBackend(key string, p Profile) {
	if d.HasFault(key + ".backend") {
		return
	}
	kind := cmp.Or(p.Backend, OnDocker)
	needsBackend := func(name string, set bool, remedy string, backends ...Backend) {
		if set && !slices.Contains(backends, kind) {
			d.Refuse(key+"."+name, fmt.Sprintf("needs backend: %s, but this profile's backend is %s: %s", backends[0], kind, remedy))
		}
	}
	const removeOrChange = "remove it, or change the backend"
	needsBackend("build", p.Build.isSet(), "set image instead", OnDocker)
	needsBackend("packages", len(p.Packages) > 0, "install them in the image", OnDocker)
	needsBackend("env", len(p.Env) > 0, removeOrChange, OnDocker, OnSwarm, OnTart)
	needsBackend("verify", len(p.Verify) > 0, "run the commands in preinstall", OnDocker)
	needsBackend("caches", len(p.Caches) > 0, removeOrChange, OnDocker)
	needsBackend("docker_in_jobs", p.DockerInJobs, removeOrChange, OnDocker)
	if slices.Contains(BuiltInBackends(), kind) { // the manager asks a program's own
		needsBackend("resources.disk", p.Resources.Disk != 0, whyNoDiskLimit(kind), OnDocker)
	}
	checkSection := func(owner Backend, keys reflect.Value) {
		for field, value := range keys.Fields() {
			needsBackend(string(owner)+"."+field.Tag.Get("yaml"), !value.IsZero(), removeOrChange, owner)
		}
	}
	checkSection(OnDocker, reflect.ValueOf(p.Docker))
	checkSection(OnSwarm, reflect.ValueOf(p.Swarm))
	checkSection(OnTart, reflect.ValueOf(p.Tart))
	if kind != OnTart {
		return
	}
	if p.Image == "" && !p.Build.isSet() {
		d.refuseMissing(key+".image", "is missing, and Tart has no default: name one such as ghcr.io/cirruslabs/macos-tahoe-base:latest")
	}
	if cpus := p.Resources.CPUs; cpus != math.Trunc(cpus) {
		d.Refuse(key+".resources.cpus", fmt.Sprintf("is %v, but a VM needs a whole number of CPUs: write %v", cpus, math.Ceil(cpus)))
	}
}

// whyNoDiskLimit says why a backend other than Docker cannot enforce resources.disk, and the way out.
func whyNoDiskLimit(kind Backend) string {
	if kind == OnTart {
		return "a VM can write as much as its own disk holds, so set tart.disk instead"
	}
	return "Swarm does not report what a task has written, so remove it"
}
