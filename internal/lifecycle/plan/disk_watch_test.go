package plan

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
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
		d.NoteFree(tc.before*mib, true, start)
		now := start.Add(time.Minute)
		d.NoteFree(tc.after*mib, false, now)

		var blamed string
		if v := d.Measured(map[*Worker]backend.DiskUse{a: {Written: tc.a * mib}, b: {Written: tc.b * mib}}, now); v != nil {
			blamed = v.Worker.Name
		}
		assert.Equal(t, tc.want, blamed, name)
	}
}

func TestOnlyWritesToTheFullerOfTwoDisksCount(t *testing.T) {
	const gib = 1 << 30
	for name, tc := range map[string]struct {
		// What the job had written with 10 GiB free, and with half of one.
		before, after backend.DiskUse
		blamed        bool
	}{
		"to the full one":  {backend.DiskUse{Disk: "a"}, backend.DiskUse{Disk: "a", Written: 9 * gib}, true},
		"to both":          {backend.DiskUse{Disk: "a"}, backend.DiskUse{Disk: "a", Written: 59 * gib, Elsewhere: 50 * gib}, true},
		"to the roomy one": {backend.DiskUse{Disk: "a"}, backend.DiskUse{Disk: "a", Written: 9 * gib, Elsewhere: 9 * gib}, false},
		"earlier, to the one that something else then filled": {
			backend.DiskUse{Disk: "a", Written: 9 * gib, Elsewhere: 9 * gib}, backend.DiskUse{Disk: "b", Written: 9 * gib}, false,
		},
	} {
		now := time.Unix(1000, 0)
		w := &Worker{Created: now, Revision: &Revision{}}
		d := DiskWatch{Reserve: DiskReserve(DefaultMinFreeDisk)}
		d.NoteFree(10*gib, false, now)
		assert.Nil(t, d.Measured(map[*Worker]backend.DiskUse{w: tc.before}, now), name)
		now = now.Add(time.Minute)
		d.NoteFree(gib/2, false, now)
		assert.Equal(t, tc.blamed, d.Measured(map[*Worker]backend.DiskUse{w: tc.after}, now) != nil, name)
	}
}

// A remote engine's disk cannot be read until an image is there, so the first reading can come as a job writes.
func TestAFirstReadingThatComesLateBlamesNoSmallerJob(t *testing.T) {
	const mib = 1 << 20
	start := time.Unix(1000, 0)
	filler := &Worker{Name: "filler", Created: start, Revision: &Revision{}}
	neighbour := &Worker{Name: "neighbour", Created: start, Revision: &Revision{}}
	d := DiskWatch{Reserve: DiskReserve(DefaultMinFreeDisk)}
	d.NoteFree(1500*mib, false, start.Add(5*time.Second))
	now := start.Add(10 * time.Second)
	d.NoteFree(500*mib, false, now)

	verdict := d.Measured(map[*Worker]backend.DiskUse{filler: {Written: 8000 * mib}, neighbour: {Written: 900 * mib}}, now)
	require.NotNil(t, verdict)
	assert.Equal(t, "filler", verdict.Worker.Name)
}
