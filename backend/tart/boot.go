package tart

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew/backend"
)

// A bootStage is one step in starting a VM.
type bootStage struct {
	name string
	// fifths is how much of the profile's start timeout it may take.
	fifths time.Duration
	// likelyCause explains a timeout.
	likelyCause string
}

const keychainRemedy = "turn on automatic login for this user, or run `security unlock-keychain login.keychain`"

var (
	cloneStage = bootStage{"clone", 2, "another tart process may have locked the Tart home, or its disk may not support file cloning (APFS does)"}
	startStage = bootStage{"start", 1, "another tart process may have locked the Tart home, or the login keychain may be locked: " + keychainRemedy}
	agentStage = bootStage{"guest agent", 3, "the image may not have the Tart guest agent (vanilla images do not), or may not log in automatically; " +
		"if it only boots slowly, raise start_timeout"}
	addressStage = bootStage{"address", 1, "the host's DHCP leases may be used up, which happens after about 253 VMs in a day: " +
		"set tart.softnet, or shorten bootpd's DHCPLeaseTimeSecs"}
)

// run runs a step under the stage's deadline, and names the stage in its error.
func (s bootStage) run(ctx context.Context, startTimeout time.Duration, step func(context.Context) error) error {
	began := time.Now()
	ctx, cancel := context.WithTimeout(ctx, startTimeout*s.fifths/5)
	defer cancel()
	err := step(ctx)
	switch {
	case err == nil:
		return nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return fmt.Errorf("boot stage %q was not done after %v: %s (%w)", s.name, time.Since(began).Round(100*time.Millisecond), s.likelyCause, err)
	case ctx.Err() != nil:
		return fmt.Errorf("boot stage %q: %w", s.name, context.Cause(ctx))
	default:
		return fmt.Errorf("boot stage %q: %w", s.name, err)
	}
}

// boot starts or resumes a worker's VM, and waits until it is usable.
func (b *Backend) boot(ctx context.Context, r record) error {
	ctx, ended := context.WithCancelCause(ctx)
	defer ended(nil)
	err := b.workers.locked(ctx, r.Name, func(r record) error { return b.tart.start(ctx, r, ended) })
	if err != nil {
		return err
	}
	steps := []struct {
		bootStage
		check func(context.Context, string) error
	}{
		{startStage, b.tart.checkRunning},
		{agentStage, b.tart.checkAgent},
		{addressStage, b.tart.checkAddress},
	}
	for _, step := range steps {
		err := step.run(ctx, r.StartTimeout, func(ctx context.Context) error {
			return retry(ctx, func() error { return step.check(ctx, r.VM) })
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// retry calls check until it passes, or else returns its last answer before ctx ended.
func retry(ctx context.Context, check func() error) error {
	var last error
	err := pollUntil(ctx, func() (bool, error) {
		err := check()
		if ctx.Err() == nil {
			last = err
		}
		return err == nil, nil
	})
	return cmp.Or(last, err)
}

// explainBootFailure explains a `tart run` that ended while its VM was booting.
func explainBootFailure(err error) error {
	switch {
	case failedWith(err, "exceeds the system limit", "maximum supported number of active virtual machines"):
		return fmt.Errorf("%w: a Mac runs two macOS VMs at most, counting those of other users and programs; "+
			"if fewer are running, reboot the Mac to get the lost slot back (%w)", backend.ErrNoRoom, err)
	case failedWith(err, "SecKeyCreateRandomKey", "Failed to generate keypair", "Interaction is not allowed"):
		return fmt.Errorf("the login keychain is locked or missing: %s (%w)", keychainRemedy, err)
	default:
		return fmt.Errorf("the VM stopped: %w", err)
	}
}

func (p program) checkRunning(ctx context.Context, vm string) error {
	states, err := p.states(ctx)
	if err == nil && states[vm] != running {
		return errors.New("the VM is not running")
	}
	return err
}

func (p program) checkAgent(ctx context.Context, vm string) error {
	_, err := p.run(ctx, "exec", vm, "true")
	return err
}

// checkAddress makes sure that the runner will have a network. Nothing dials
// the address, so PitCrew needs no Local Network permission.
func (p program) checkAddress(ctx context.Context, vm string) error {
	out, err := p.run(ctx, "ip", vm)
	if err != nil {
		// The host's leases do not show a guest that names itself by other than its MAC.
		out, _ = p.run(ctx, "ip", vm, "--resolver", "agent")
		if len(out) == 0 {
			return err
		}
	}
	if address, err := netip.ParseAddr(strings.TrimSpace(string(out))); err != nil || address.IsLinkLocalUnicast() {
		return fmt.Errorf("the guest's address is %.40q", strings.TrimSpace(string(out)))
	}
	return nil
}
