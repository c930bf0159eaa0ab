package plan

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/backend"
)

func TestTheJobThatTookTheLastOfTheMemoryIsBlamed(t *testing.T) {
	const mib, total = 1 << 20, 16_000
	// What two jobs with no limit and all other programs use, in MiB.
	type look struct{ a, b, outside int64 }
	for name, tc := range map[string]struct {
		looks []look
		want  string
	}{
		"there is room still":               {[]look{{100, 100, 1000}, {8000, 6000, 1000}}, ""},
		"the larger of two that grew":       {[]look{{100, 100, 1000}, {8000, 6600, 1000}}, "a"},
		"the larger, with no earlier look":  {[]look{{6600, 8000, 1000}}, "b"},
		"a leak beside a large, steady job": {[]look{{6500, 100, 1000}, {8000, 100, 1000}, {8000, 6600, 1000}}, "b"},
		"a small job beside one with all":   {[]look{{6500, 0, 1000}, {13_500, 0, 1000}, {13_500, 1100, 1000}}, "a"},
		"another program grew":              {[]look{{6800, 100, 1000}, {7800, 100, 7700}}, ""},
		"other programs use more":           {[]look{{100, 100, 7000}, {6000, 2600, 7000}}, ""},
	} {
		a, b := &Worker{Name: "a"}, &Worker{Name: "b"}
		var watch MemoryWatch
		var blamed string
		for i, l := range tc.looks {
			reading := func(w *Worker, used int64) MemoryReading {
				free := total - l.a - l.b - l.outside
				return MemoryReading{Worker: w, Use: backend.MemoryUse{Worker: used * mib, Free: free * mib, Total: total * mib}}
			}
			verdict := watch.Check([]MemoryReading{reading(a, l.a), reading(b, l.b)}, time.Unix(1000+60*int64(i), 0))
			if verdict != nil {
				blamed = verdict.Worker.Name
			}
		}
		assert.Equal(t, tc.want, blamed, name)
	}
}
