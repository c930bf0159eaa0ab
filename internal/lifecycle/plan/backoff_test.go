package plan

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestBackoffDoublesUpToItsCapWithJitter(t *testing.T) {
	now := time.Unix(1e9, 0)
	var a, b Backoff
	for i := range 100 {
		a.Fail("a", maxStartWait, now)
		b.Fail("b", maxStartWait, now)
		full := min(time.Second<<min(i, 10), maxStartWait)
		assert.WithinRange(t, a.Until, now.Add(full*3/4), now.Add(full))
	}
	assert.NotEqual(t, a.Until, b.Until)
}
