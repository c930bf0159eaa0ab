package timing

import (
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestRetryAfterIsSecondsOrADateByTheServersClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in := func(d time.Duration) string { return time.Now().Add(d).UTC().Format(http.TimeFormat) }
		for _, c := range []struct {
			retryAfter, date string
			wait             time.Duration
			asked            bool
		}{
			{"90", "", 90 * time.Second, true},
			{in(time.Minute), "", time.Minute, true},
			{in(time.Hour + time.Minute), in(time.Hour), time.Minute, true},
			{in(-time.Minute), "", 0, true},
			{"", in(0), 0, false},
			{"soon", "", 0, false},
		} {
			wait, asked := RetryAfter(http.Header{"Retry-After": {c.retryAfter}, "Date": {c.date}})
			assert.Equal(t, c.wait, wait, c)
			assert.Equal(t, c.asked, asked, c)
		}
	})
}
