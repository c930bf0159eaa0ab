package workflow

import (
	"fmt"
	"strings"
	"time"

	"github.com/docker/go-units"
)

// A figure is a measurement beside its target.
type figure struct {
	name, value, target string
	met                 bool
	// basis is what the value was worked out from.
	basis string
}

func (m measurements) figures() []figure {
	first, second := m.with.first, m.with.second
	share := 100 * float64(second.downloaded) / float64(first.downloaded)
	mirrored, plain := second.buildStep(restoreStep), m.without.second.buildStep(restoreStep)
	speedUp := plain.Seconds() / mirrored.Seconds()
	growth := float64(m.extraMemory) / units.MiB
	return []figure{
		{
			name: "Bytes from GitHub, second run against first", value: fmt.Sprintf("%.3f%%", share),
			target: "under 1%", met: share < 1, basis: fmt.Sprintf("%d against %d bytes", second.downloaded, first.downloaded),
		},
		slowdown("A restore, against a static file server", m.mirrorRestore, m.staticRestore, 1.15),
		{
			name: "The second run's restore, against no mirror", value: fmt.Sprintf("%.1f× faster", speedUp),
			target: "at least 10× faster", met: speedUp >= 10, basis: against(mirrored, plain),
		},
		slowdown("The first run, against no mirror", first.duration, m.without.first.duration, 1.05),
		slowdown("The first run's restore, against no mirror", first.buildStep(restoreStep), m.without.first.buildStep(restoreStep), 1.05),
		slowdown("A save, against no mirror", first.buildStep(saveStep), m.without.first.buildStep(saveStep), 1.05),
		// Each job's own check with GitHub takes a byte more.
		{
			name: "Eight jobs that miss together", value: fmt.Sprintf("%.2f downloads", m.togetherDownloads),
			target: "one download", met: m.togetherDownloads >= 1 && m.togetherDownloads < 1.005, basis: "bytes sent, over the entry's size",
		},
		{
			name: "The manager's memory, over that at rest", value: fmt.Sprintf("%.1f MiB", growth),
			target: "under 64 MiB", met: growth < 64, basis: "its peak, less its size before the first job",
		},
	}
}

func slowdown(name string, took, baseline time.Duration, limit float64) figure {
	ratio := took.Seconds() / baseline.Seconds()
	return figure{
		name: name, value: fmt.Sprintf("%.3f×", ratio),
		target: fmt.Sprintf("at most %.2f×", limit), met: ratio <= limit, basis: against(took, baseline),
	}
}

func against(took, baseline time.Duration) string {
	return fmt.Sprintf("%.2f against %.2f s", took.Seconds(), baseline.Seconds())
}

// missedTargets fails unless every figure meets its target.
func missedTargets(figures []figure) error {
	var missed []string
	for _, f := range figures {
		if !f.met {
			missed = append(missed, fmt.Sprintf("%s: %s, and the target is %s", f.name, f.value, f.target))
		}
	}
	if len(missed) == 0 {
		return nil
	}
	return fmt.Errorf("not every target is met:\n%s", strings.Join(missed, "\n"))
}
