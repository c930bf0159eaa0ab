package config

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
)

// Backend is the name of a kind of backend. Empty means [OnDocker].
type Backend string

// The backends.
const (
	OnDocker Backend = "docker"
	OnTart   Backend = "tart"
	OnSwarm  Backend = "swarm"
)

func (b *Backend) parse(text string, _ Dirs) error {
	kind := Backend(strings.ToLower(text))
	if kind != OnDocker && kind != OnTart && kind != OnSwarm {
		return fmt.Errorf("is %s, which is not a backend: use docker, swarm or tart", quote(text))
	}
	*b = kind
	return nil
}

// Share is a folder of the host for a VM to see, as [NAME:]PATH[:ro] with an absolute PATH.
type Share string

func (s *Share) parse(text string, dirs Dirs) error {
	rest, readOnly := strings.CutSuffix(text, ":ro")
	parts := strings.Split(rest, ":")
	last := len(parts) - 1
	// Docker's HOST:GUEST would otherwise share the wrong folder.
	if last > 1 || parts[0] == "" || parts[last] == "" || last == 1 && strings.Contains(parts[0], "/") {
		return errors.New("is " + quote(text) + ": write [NAME:]PATH[:ro], where PATH is on the host, as in cache:~/cache:ro")
	}
	var path Path
	if err := path.parse(parts[last], dirs); err != nil {
		return err
	}
	if parts[last] = string(path); readOnly {
		parts = append(parts, "ro")
	}
	*s = Share(strings.Join(parts, ":"))
	return nil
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
