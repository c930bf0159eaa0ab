package statedir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// ErrTaken means that a directory was deleted, and another manager has made it again and holds it.
var ErrTaken = errors.New("another manager has started there")

// Intact reports whether the directory's lock and state file are in place. If not, [Dir.Save]
// makes them again. Any goroutine may call it.
func (d *Dir) Intact() bool { return d.lock.Intact() && !d.stateMissing() }

func (d *Dir) stateMissing() bool {
	_, err := os.Stat(filepath.Join(d.path, stateFile))
	return errors.Is(err, fs.ErrNotExist)
}

// Losses tells of each time that [Dir.Save] has found something deleted, and of [ErrTaken].
func (d *Dir) Losses() <-chan error { return d.losses }

// ensureLocked makes sure that this process still holds the directory.
func (d *Dir) ensureLocked() error {
	if d.taken != nil {
		return d.taken
	}
	renewed, err := d.lock.Renew()
	switch {
	case errors.Is(err, ErrInUse):
		d.taken = fmt.Errorf("state directory %s was deleted, and %w: this one has stopped, and left its workers for that one to adopt", d.path, ErrTaken)
		d.reportLoss(d.taken)
		return d.taken
	case err != nil:
		return err
	case renewed || (d.written && d.stateMissing()):
		d.written = false
		d.reportLoss(fmt.Errorf("the state in %s was deleted while the manager ran, and is being saved again", d.path))
	}
	return nil
}

// reportLoss replaces any loss that has not been received yet.
func (d *Dir) reportLoss(loss error) {
	select {
	case <-d.losses: //nolint:errcheck // the new loss takes its place
	default:
	}
	d.losses <- loss
}
