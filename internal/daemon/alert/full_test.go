package alert

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/lifecycle"
)

func fullSince(p lifecycle.PoolStatus, minute int) lifecycle.PoolStatus {
	p.FullSince = epoch.Add(time.Duration(minute) * time.Minute)
	return p
}

func TestTheTimeThatAPoolIsFullCountsAsWithheld(t *testing.T) {
	ready := pool(lifecycle.Ready, "", 0)
	room, full := seeing(ready), seeing(fullSince(ready, 0))
	const fires = "15 firing linux: full for too long, so jobs may be waiting on GitHub"
	for name, c := range map[string]struct {
		phases []phase
		want   []string
	}{
		"no job is known to wait":       {[]phase{{20, full, nil}, {2, room, nil}}, []string{fires, "20 resolved linux: jobs are no longer withheld"}},
		"a look falls between two jobs": {[]phase{{9, full, nil}, {1, room, nil}, {9, full, nil}}, []string{fires}},
		"it had room in between":        {[]phase{{9, full, nil}, {1, room, nil}, {9, seeing(fullSince(ready, 10)), nil}}, nil},
		"another scope has room":        {[]phase{{20, seeing(ready, fullSince(ready, 0)), nil}}, []string{fires}},
		"it is failing":                 {[]phase{{20, seeing(fullSince(pool(lifecycle.Failing, lifecycle.ReasonBackend, 1), 0)), nil}}, nil},
	} {
		assert.Equal(t, c.want, play([]Kind{JobsWithheld}, c.phases...), name)
	}
}

func TestAWithheldAlertGivesItsCountAsALowerBound(t *testing.T) {
	p := fullSince(pool(lifecycle.Withheld, admission.AtMax, 3), -20)
	p.HandedBack = true
	v := seeing(p)
	v.now = epoch
	told := newWatch([]Kind{JobsWithheld}, 15*time.Minute).decide(v)
	require.Len(t, told, 1)
	assert.Equal(t, "linux: jobs have been withheld too long", told[0].title())
	assert.Equal(t, p.FullSince, told[0].since)
	assert.Equal(t, []string{"acme: 3+ waiting: why; full for 20m0s, so its jobs wait on GitHub and keep their place in line"}, told[0].details)
}
