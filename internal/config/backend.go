package config

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"
)

// Backend is the name of a kind of backend. Empty means [OnDocker].
type Backend string

// The backends.
const (
	OnDocker Backend = "docker"
	OnTart   Backend = "tart"
)

func (b *Backend) parse(text string, _ Dirs) error {
	kind := Backend(strings.ToLower(text))
	if kind != OnDocker && kind != OnTart {
		return fmt.Errorf("is %s, which is not a backend: use docker or tart", quote(text))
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
	if p.Backend != OnTart {
		if !reflect.ValueOf(p.Tart).IsZero() {
			d.Refuse(key+".tart", "is for Tart, and this profile's backend is docker: add backend: tart, or remove it")
		}
		return
	}
	if p.Docker != (Docker{}) {
		d.Refuse(key+".docker", "is for Docker, and this profile's backend is tart: remove one or the other")
	}
	if p.Build != (Build{}) {
		d.Refuse(key+".build", "is for Docker, and this profile's backend is tart: name a VM or an image with image")
	} else if p.Image == "" {
		d.require(key+".image", "is missing, and Tart has no default: name one such as ghcr.io/cirruslabs/macos-tahoe-base:latest")
	}
	if cpus := p.Resources.CPUs; cpus != math.Trunc(cpus) {
		d.Refuse(key+".resources.cpus", fmt.Sprintf("is %v, and a VM has whole CPUs: write %v", cpus, math.Ceil(cpus)))
	}
}
