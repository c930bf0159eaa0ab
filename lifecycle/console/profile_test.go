package console

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/lifecycle/history"
)

func TestTrafficStartsAtTheFirstHourOnRecord(t *testing.T) {
	now := time.Date(2030, 1, 8, 0, 0, 0, 0, time.UTC)
	var v profileView
	v.recall(history.Summary{Jobs: 3, Hours: []history.Hour{{Start: now.Add(-2 * time.Hour), Jobs: 2}, {Start: now, Jobs: 1}}}, now)
	assert.Equal(t, "M592,0.0 596,100.0 600,50.0 h0", v.Traffic.Curve)
}
