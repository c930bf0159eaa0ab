package workflow

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/testing/measure"
)

// startsPerRun is how many jobs are timed under one manager, after one that is not.
const startsPerRun = 5

// plainConfig has no confinement, sidecar or mirror.
const plainConfig = `
github:
  url: ` + scopeURL + `
  ca_file: ` + caFile + `
profiles:
  pitcrew:
    labels: [self-hosted, linux]
    image: ` + runnerImage + `
    resources: {cpus: 2, memory: 4GiB}
    max: 1
    allow: everything
    docker:
      ca_file: ` + caFile + `
`

// startTimes are a job's times from queued to running: in a new worker, and in a stopped one.
type startTimes struct{ cold, stopped time.Duration }

// Start compares starts on the config that init writes with those on a plain one.
// It prints what the first adds beside each target, and fails unless both are met.
func Start(ctx context.Context, opts Options) error {
	var plain, written startTimes
	err := withBench(ctx, setup{Options: opts, timeLimit: time.Duration(opts.Runs) * 15 * time.Minute}, func(ctx context.Context, b *bench) error {
		config, err := os.ReadFile(b.manager.configFile())
		if err != nil {
			return err
		}
		// They do not take turns, as each change of config would remove the other's images.
		plain, err = b.medianStarts(ctx, "Plain", []byte(plainConfig), opts.Runs)
		if err != nil {
			return err
		}
		written, err = b.medianStarts(ctx, "As init writes it", config, opts.Runs)
		return err
	})
	if err != nil {
		return err
	}
	figures := startFigures(plain, written)
	report{opts.Out}.figures(figures)
	return missedTargets(figures)
}

func (b *bench) medianStarts(ctx context.Context, name string, config []byte, runs int) (startTimes, error) {
	var cold, stopped []time.Duration
	for range runs {
		times, err := b.timeStarts(ctx, name, config)
		if err != nil {
			return startTimes{}, err
		}
		cold = append(cold, times.cold)
		stopped = append(stopped, times.stopped)
	}
	return startTimes{measure.Median(cold), measure.Median(stopped)}, nil
}

// timeStarts measures a config, without and with a stopped worker.
func (b *bench) timeStarts(ctx context.Context, name string, config []byte) (startTimes, error) {
	timeWith := func(stopped int) (time.Duration, error) {
		changes := map[string]string{"profiles.pitcrew.stopped": strconv.Itoa(stopped)}
		if err := b.manager.rewrite(config, changes); err != nil {
			return 0, err
		}
		waits, err := b.timeWaits(ctx)
		if err != nil {
			return 0, err
		}
		b.report.progress(fmt.Sprintf("%s, with stopped: %d: %v", name, stopped, inMilliseconds(waits)))
		return measure.Median(waits), nil
	}
	cold, err := timeWith(0)
	if err != nil {
		return startTimes{}, err
	}
	stopped, err := timeWith(1)
	return startTimes{cold, stopped}, err
}

// timeWaits runs short jobs one at a time, under a new manager.
func (b *bench) timeWaits(ctx context.Context) (waits []time.Duration, err error) {
	job := newJob("start", b.repo)
	job.Steps = []githubtest.Step{{Name: "Do nothing", Run: "true"}}
	err = b.withManager(func() error {
		if err := b.awaitPool(ctx, hasImages); err != nil {
			return err
		}
		for range 1 + startsPerRun {
			ended, err := b.runAtOnce(ctx, job)
			if err != nil {
				return err
			}
			waits = append(waits, waitOf(ended[0].state))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return waits[1:], nil
}

func startFigures(plain, written startTimes) []figure {
	cold := written.cold - plain.cold
	stopped := written.stopped - plain.stopped
	return []figure{
		{
			name: "A cold start, over a plain one", value: fmt.Sprintf("%+.2f s", cold.Seconds()),
			target: "at most 2.5 s", met: cold <= 2500*time.Millisecond, basis: against(written.cold, plain.cold),
		},
		{
			name: "A stopped worker's start, over a plain one", value: fmt.Sprintf("%+.3f s", stopped.Seconds()),
			target: "0.0 s", met: stopped.Round(100*time.Millisecond) <= 0, basis: against(written.stopped, plain.stopped),
		},
	}
}
