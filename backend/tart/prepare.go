package tart

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/profile"
)

// Prepare clones and boots a VM, gives it a runner if it has none, and runs the preinstall hook.
func (b *Backend) Prepare(ctx context.Context, req backend.Request) error {
	list, err := b.allowList(req.Spec)
	if err != nil {
		return err
	}
	confined, _ := b.settings.withAllowList(ctx, list, req.Scope) // Resolve gives the warnings
	r, err := b.create(ctx, req, confined)
	if err != nil {
		return err
	}
	if err := b.boot(ctx, r); err != nil {
		return explainSoftnet(list, err)
	}
	if err := b.setUpGuest(ctx, r, req.Image); err != nil {
		return err
	}
	if err := b.runHook(ctx, r, "preinstall", req.Spec.Preinstall); err != nil {
		return err
	}
	return b.workers.changePhase(ctx, r.Name, backend.Preparing, backend.Prepared)
}

// create makes a worker's record, and then its VM.
func (b *Backend) create(ctx context.Context, req backend.Request, s workerSettings) (r record, err error) {
	if !validName.MatchString(req.Name) {
		return r, fmt.Errorf("%q is not a worker's name: use up to 64 letters, digits, dots, dashes and underscores, with no dot first", req.Name)
	}
	if err := checkResources(req.Spec.Resources); err != nil {
		return r, err
	}
	image, err := b.images.read(req.Image)
	if errors.Is(err, backend.ErrNotFound) {
		return r, fmt.Errorf("%s: %w", req.Spec.Image, backend.ErrImageGone)
	}
	if err != nil {
		return r, err
	}

	f := b.workers.folder(req.Name)
	unlock, err := f.createAndLock(ctx)
	if err != nil {
		return r, err
	}
	defer unlock()
	if f.hasRecord() {
		return r, fmt.Errorf("there is a worker named %s already", req.Name)
	}
	r = record{
		Name: req.Name, Owner: req.Owner, Profile: req.Spec.Name, Metadata: req.Metadata,
		Hardware: image.Hardware, Settings: s, StartTimeout: req.Spec.StartTimeout,
	}
	flags := r.resize(req.Spec.Resources)
	if err := r.create(f); err != nil {
		return r, err
	}
	return r, cloneStage.run(ctx, r.StartTimeout, func(ctx context.Context) error {
		err := b.tart.clone(ctx, image.VM, r)
		if failedWith(err, textMissing, textBroken) {
			return fmt.Errorf("%w: %w", backend.ErrImageGone, err)
		}
		if err != nil {
			return err
		}
		// Two VMs with one MAC cannot both run, and a new one later would void a saved state.
		_, err = b.tart.run(ctx, append([]string{"set", r.VM, "--random-mac"}, flags...)...)
		if failedWith(err, "at minimum") {
			return fmt.Errorf("the image needs more CPUs or memory: raise resources (%w)", err)
		}
		// Resolve cannot always tell: up to 2.32.1, Tart gives the size of an ASIF disk's file as its capacity.
		if failedWith(err, "should be larger than the current disk size") {
			return fmt.Errorf("tart.disk is less than the image's disk, which can only grow: raise it, or leave it out (%w)", err)
		}
		return err
	})
}

// resize changes a new record's hardware from its image's, and returns the flags of `tart set` that do the same.
func (r *record) resize(resources profile.Resources) (flags []string) {
	if resources.CPUs > 0 {
		r.Hardware.CPUs = int(resources.CPUs)
		flags = append(flags, "--cpu", strconv.Itoa(r.Hardware.CPUs))
	}
	if resources.Memory > 0 {
		flags = append(flags, "--memory", strconv.FormatInt(resources.Memory/mebibyte, 10))
	}
	if r.Settings.DiskGB > r.Hardware.DiskGB {
		r.Hardware.DiskGB = r.Settings.DiskGB
		flags = append(flags, "--disk-size", strconv.FormatInt(r.Settings.DiskGB, 10))
	}
	return flags
}

// setUpGuest prepares a booted guest for its hooks, and installs a runner if it has none.
func (b *Backend) setUpGuest(ctx context.Context, r record, image string) error {
	runner, err := b.tart.inGuest(ctx, r, nil, resetScript)
	if err != nil {
		return fmt.Errorf("set up the guest: %w", err)
	}
	presence, date, _ := strings.Cut(strings.TrimSpace(string(runner)), " ")
	if presence == "present" {
		b.noteRunnerDate(ctx, image, date)
		return nil
	}
	archive, err := b.releases.open(ctx, r.Hardware.platform())
	if err != nil {
		return fmt.Errorf("the image has no run.sh in %s, and fetching a runner failed; if it has one elsewhere, set tart.runner_dir: %w", r.Settings.RunnerDir, err)
	}
	defer archive.Close()
	if _, err := b.tart.inGuest(ctx, r, archive, `mkdir -p "$runner" && tar -xzf - -C "$runner"`); err != nil {
		return fmt.Errorf("unpack the runner into %s: %w", r.Settings.RunnerDir, err)
	}
	return nil
}
