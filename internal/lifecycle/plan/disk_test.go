package plan_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
)

const gib = 1 << 30

func TestADiskStaysTightUpToTwiceItsFloor(t *testing.T) {
	for _, tc := range []struct {
		before plan.Disk
		free   int64
		want   plan.Disk
	}{
		{plan.Roomy, 10, plan.Roomy},
		{plan.Roomy, 9, plan.Low},
		{plan.Low, 10, plan.Tight},
		{plan.Tight, 19, plan.Tight},
		{plan.Tight, 20, plan.Roomy},
	} {
		assert.Equal(t, tc.want, tc.before.After(tc.free, 10), "%+v", tc)
	}
}

func TestJobsAreMeasuredWhenTheFreeSpaceHasHalvedOrIsShort(t *testing.T) {
	for free, due := range map[int64]bool{60 * gib: false, 49 * gib: true, gib / 2: true} {
		now := time.Unix(1e9, 0)
		job := &plan.Worker{Created: now, Revision: &plan.Revision{}}
		d := plan.DiskWatch{Reserve: gib}
		d.NoteFree(100*gib, true, now)
		now = now.Add(time.Hour)
		d.NoteFree(free, false, now)
		assert.Equal(t, due, d.MeasurementDue([]*plan.Worker{job}, now), free)
		d.BeginMeasurement()
		assert.False(t, d.MeasurementDue([]*plan.Worker{job}, now), free)
	}
}

func TestAJobIsMeasuredOnceItMayBeOverItsDiskLimit(t *testing.T) {
	now := time.Unix(1e9, 0)
	var d plan.DiskWatch
	d.NoteFree(100*gib, true, now)
	q := plan.NewQuota(10*gib, &d, now)
	d.NoteFree(95*gib, false, now)
	assert.False(t, q.Due(&d, now))
	assert.Equal(t, 5*time.Second, d.CheckInterval([]*plan.Quota{q}, 100*time.Millisecond))

	d.NoteFree(89*gib, false, now)
	assert.True(t, q.Due(&d, now))
	q.Begin(&d, now)
	assert.False(t, q.Due(&d, now))

	q.Relax(gib) // a tighter limit is only for later jobs
	assert.Nil(t, q.Measured(&plan.Worker{}, 10*gib, nil, now))
	assert.NotNil(t, q.Measured(&plan.Worker{}, 11*gib, nil, now))
}
