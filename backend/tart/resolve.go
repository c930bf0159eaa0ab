package tart

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/profile"
)

const (
	// macOSGuests is how many a Mac runs at once, by Apple's licence and its framework.
	macOSGuests  = 2
	exampleImage = "ghcr.io/cirruslabs/macos-tahoe-base:latest"
)

// Resolve pulls the spec's image if it is remote and need be, and pins it as a
// copy-on-write clone. For a macOS image it tells admission that each worker
// takes one of the host's two macos_vms.
func (b *Backend) Resolve(ctx context.Context, req backend.ResolveRequest) (backend.Resolved, error) {
	list, unconfinable := b.allowList(req.Spec)
	if err := errors.Join(checkImageName(req.Spec.Image), checkResources(req.Spec.Resources), b.checkHost(), unconfinable); err != nil {
		return backend.Resolved{}, err
	}
	if err := b.tart.checkVersion(ctx); err != nil {
		return backend.Resolved{}, err
	}
	image, warnings, err := b.pinImage(ctx, req)
	if err != nil {
		return backend.Resolved{}, err
	}
	s := b.settings
	if s.DiskGB > 0 && s.DiskGB < image.Hardware.DiskGB {
		return backend.Resolved{}, fmt.Errorf("tart.disk is %dGB, but the disk of %s has at least %dGB and can only grow: raise it, or leave it out",
			s.DiskGB, req.Spec.Image, image.Hardware.DiskGB)
	}
	if cpus := req.Spec.Resources.CPUs; cpus > float64(runtime.NumCPU()) {
		warnings = append(warnings, fmt.Sprintf("resources.cpus is %v, but this host has only %d: Tart may refuse to start such a VM", cpus, runtime.NumCPU()))
	}
	_, unopened := s.withAllowList(ctx, list, req.Scope)
	parts := []string{image.Content, fmt.Sprintf("%d %q %q %t", s.DiskGB, s.RunnerDir, s.Shares, s.Softnet)}
	if s.Softnet || !list.Everything {
		parts = append(parts, fmt.Sprintf("allow %q", list.Strings()))
	}
	if exports := b.exports.Reveal(); exports != "" {
		parts = append(parts, exports)
	}
	resolved := backend.Resolved{
		Image:       image.Name,
		Fingerprint: digest(parts...),
		Warnings:    slices.Concat(warnings, unopened, s.ageWarnings(image, time.Now())),
	}
	if image.Hardware.macOS() {
		resolved.Needs = profile.Quantities{profile.MacOSVMs: 1}
		resolved.Limits = profile.Quantities{profile.MacOSVMs: macOSGuests}
	}
	return resolved, nil
}

func checkImageName(name string) error {
	switch {
	case name == "":
		return errors.New("image is not set, and Tart has no default: name a local VM, or an image such as " + exampleImage)
	case name[0] == '-' || name == "." || name == "..":
		return fmt.Errorf("image is %q: name a local VM, or an image such as %s", name, exampleImage)
	}
	return nil
}

func checkResources(r profile.Resources) error {
	switch {
	case r.CPUs != math.Trunc(r.CPUs):
		return fmt.Errorf("resources.cpus is %v, but a VM needs a whole number of CPUs: use %v, and set admission.cost to charge the budget less", r.CPUs, math.Ceil(r.CPUs))
	case r.Memory > 0 && r.Memory < mebibyte:
		return fmt.Errorf("resources.memory is %d bytes: give it a unit, such as 8GiB", r.Memory)
	}
	return nil
}

// checkHost finds the faults on this host that would make every boot fail.
func (b *Backend) checkHost() error {
	s := b.settings
	var problems []error
	if s.Softnet && !b.tart.hasSoftnet() {
		problems = append(problems, errors.New("tart.softnet is set, but softnet is not installed: install it, and let it run as root"))
	}
	for _, share := range s.Shares {
		path := validShare.FindStringSubmatch(share)[1]
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			problems = append(problems, fmt.Errorf("tart.shares names %s, which is not a folder on this host: make it, or correct the path", path))
		}
	}
	return errors.Join(problems...)
}

func digest(parts ...string) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}
