package plan

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestOnlyTheLargestCauseOfAFullDiskIsBlamed(t *testing.T) {
	const mib = 1 << 20
	for name, tc := range map[string]struct {
		// The free space before and after, and what two jobs wrote meanwhile, in MiB.
		before, after, a, b int64
		want                string
	}{
		"one job":                           {10_000, 500, 9000, 500, "a"},
		"the larger of two":                 {10_000, 500, 4500, 5000, "b"},
		"something else took more":          {10_000, 500, 3000, 3000, ""},
		"there is room still":               {10_000, 1500, 8500, 0, ""},
		"a sparse file":                     {10_000, 500, 100_000, 0, ""},
		"a sparse file beside the real one": {10_000, 500, 100_000, 9000, "b"},
		"the disk was full already":         {500, 450, 50, 0, ""},
	} {
		start := time.Unix(1000, 0)
		a, b := &Worker{Name: "a", Created: start, Revision: &Revision{}}, &Worker{Name: "b", Created: start, Revision: &Revision{}}
		d := DiskWatch{Reserve: DiskReserve(DefaultMinFreeDisk)}
		d.Saw(tc.before*mib, true, start)
		now := start.Add(time.Minute)
		d.Saw(tc.after*mib, false, now)

		var blamed string
		if v := d.Surveyed(map[*Worker]int64{a: tc.a * mib, b: tc.b * mib}, now); v != nil {
			blamed = v.Worker.Name
		}
		assert.Equal(t, tc.want, blamed, name)
	}
}
