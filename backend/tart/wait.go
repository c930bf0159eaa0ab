package tart

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/pitcrew/pitcrew/backend"
)

const (
	// maxOutput is how much of a worker's output the host keeps. A job's own log is not part of it.
	maxOutput = 256 << 20
	maxChunk  = maxStdout / 2
	// followTimeout ends a call to a guest that hangs. The script gives up sooner.
	followTimeout = 45 * time.Second
	// killed is the exit status of a runner that left none.
	killed = 137
)

// Wait follows a worker until its runner has ended, copies the last of its
// output to the host, and stops its VM. Nothing else stops a VM whose runner
// has ended, so one that ended while no process waited is finished here too.
func (b *Backend) Wait(ctx context.Context, name string) (backend.Exit, error) {
	for {
		r, err := b.workers.read(name)
		if err != nil {
			return backend.Exit{}, err
		}
		if r.End != nil {
			return backend.Exit{Code: r.End.Code}, b.tart.stop(ctx, r)
		}
		have, err := r.outputSize()
		if err != nil {
			return backend.Exit{}, err
		}
		if err := b.follow(ctx, r, have); err != nil {
			return backend.Exit{}, err
		}
	}
}

// follow waits a while for more output or for the worker's exit, and stores what it gets. have is the bytes of
// output that the caller has. Any number of callers may follow at once, as each writes the same bytes to the same
// place.
func (b *Backend) follow(ctx context.Context, r record, have int64) error {
	if r.Phase == backend.Parked {
		return fmt.Errorf("%s is parked, not launched", r.Name)
	}
	want := min(maxChunk, maxOutput-have)
	call, cancel := context.WithTimeout(ctx, followTimeout)
	defer cancel()
	answer, err := b.tart.inGuest(call, r, nil, followScript, strconv.FormatInt(have, 10), strconv.FormatInt(want, 10))
	if err != nil {
		return b.handleNoAnswer(ctx, r, err)
	}
	status, chunk, _ := bytes.Cut(answer, []byte("\n"))
	chunk = chunk[:min(int64(len(chunk)), want)]
	if err := r.store(have, chunk); err != nil {
		return r.orNotFound(err)
	}
	stillRunning := string(status) == "-"
	moreToCopy := want > 0 && int64(len(chunk)) == want
	if stillRunning || moreToCopy {
		return nil
	}
	code, err := strconv.ParseUint(string(status), 10, 8)
	if err != nil {
		return b.handleNoAnswer(ctx, r, fmt.Errorf("it gave the status %.20q", status))
	}
	end := exitRecord{Code: int(code)}
	if want == 0 {
		end.Loss = fmt.Sprintf("only the first %d MiB of output are kept", maxOutput>>20)
	}
	return b.recordExit(ctx, r.Name, end)
}

// handleNoAnswer deals with a guest that did not answer. The worker has ended only if its VM has stopped.
func (b *Backend) handleNoAnswer(ctx context.Context, r record, cause error) error {
	// A VM that is going down drops its calls a moment before its process ends.
	for deadline := time.Now().Add(time.Second); time.Now().Before(deadline); {
		if err := pause(ctx); err != nil {
			return err
		}
		active, err := b.tart.active(ctx, r)
		if err != nil {
			return err
		}
		if !active {
			return b.recordExit(ctx, r.Name, exitRecord{Code: killed, Loss: "the VM stopped before its runner was seen to end: " + r.runError().Error()})
		}
	}
	if now, err := b.workers.read(r.Name); err != nil || now.End != nil {
		return err
	}
	return fmt.Errorf("the VM %s is running, but its guest does not answer: %w", r.VM, cause)
}

// recordExit records how a worker ended, unless that is already recorded.
func (b *Backend) recordExit(ctx context.Context, name string, end exitRecord) error {
	return b.workers.locked(ctx, name, func(r record) (err error) {
		if r.End != nil {
			return nil
		}
		end.Size, err = r.outputSize()
		if err != nil {
			return err
		}
		r.End = &end
		return r.save()
	})
}

func (r record) outputSize() (int64, error) {
	info, err := os.Stat(r.folder.file(outputFile))
	if err != nil {
		return 0, r.orNotFound(err)
	}
	return info.Size(), nil
}

// store puts a chunk of the guest's output at its place in the host's copy.
func (r record) store(offset int64, chunk []byte) error {
	if len(chunk) == 0 {
		return nil
	}
	times, err := os.OpenFile(r.folder.file(timesFile), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	defer times.Close()
	if _, err := fmt.Fprintln(times, offset+int64(len(chunk)), time.Now().UnixNano()); err != nil {
		return err
	}
	output, err := os.OpenFile(r.folder.file(outputFile), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer output.Close()
	_, err = output.WriteAt(chunk, offset)
	return err
}
