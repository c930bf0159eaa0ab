package tart

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/pitcrew/pitcrew/internal/backend/runnerage"
)

// noteRunnerDate saves the date of an image's runner, which a guest has printed in Unix seconds. Only a booted
// guest shows the date, and Resolve has no lease to boot one.
func (b *Backend) noteRunnerDate(ctx context.Context, image, printed string) {
	seconds, err := strconv.ParseInt(printed, 10, 64)
	if err != nil {
		return
	}
	date := time.Unix(seconds, 0).UTC()
	// A warning is not worth failing a worker for, and the next worker tries again.
	_ = b.images.locked(ctx, image, func(r record) error {
		if r.RunnerDir == b.settings.RunnerDir && r.RunnerDate.Equal(date) {
			return nil
		}
		r.RunnerDir = b.settings.RunnerDir
		r.RunnerDate = date
		return r.save()
	})
}

// ageWarnings warns of an old runner. The text is the same every day, so that it is logged once.
func (s workerSettings) ageWarnings(image record, now time.Time) []string {
	if image.RunnerDir != s.RunnerDir || !runnerage.IsOld(image.RunnerDate, now) {
		return nil
	}
	return []string{fmt.Sprintf("the runner in the image %s is dated %s, more than 30 days ago: %s, so use a newer image, "+
		"or set tart.runner_dir to a new folder, where PitCrew installs the current runner",
		image.Source, image.RunnerDate.Format(time.DateOnly), runnerage.Rule)}
}
