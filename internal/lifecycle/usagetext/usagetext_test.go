package usagetext_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/internal/lifecycle/usagetext"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

func TestNeitherUnknownNorLittleReadsAsNone(t *testing.T) {
	for want, hours := range map[string]history.Hours{
		"0.00": {}, "?": {Missing: 1}, "<0.01": {AtLeast: 1.0 / 3600}, "0.00+": {AtLeast: 3e-7, Missing: 1},
		"0.01": {AtLeast: 0.01}, "12.50+": {AtLeast: 12.5, Missing: 1},
	} {
		assert.Equal(t, want, usagetext.Hours(hours))
	}
	for want, sum := range map[string]history.UsageSum{"0": {Jobs: 1}, "?": {Jobs: 1, NoResult: 1}, "0+": {Jobs: 2, NoResult: 1}} {
		assert.Equal(t, want, usagetext.Failed(sum))
	}
}

func TestWaitsThatMayHaveBeenLongerAreMarkedAndExplained(t *testing.T) {
	sum := history.UsageSum{Jobs: 2, Waits: history.Percentiles{Count: 2, P50: time.Second, P95: time.Minute, Max: time.Hour, LowerBounds: 1}}
	assert.Equal(t, []string{"2", "0", "0.00", "0.00", "1s+", "1m0s+", "1h0m0s+"}, usagetext.Figures(sum, time.Duration.String))
	assert.Equal(t, []string{"Waits: 1 job may have waited longer, on GitHub."}, usagetext.Caveats(sum))
}
