package timing

import (
	"net/http"
	"strconv"
	"time"
)

// RetryAfter returns the wait that an answer's Retry-After asks for, in seconds or as a date, and whether it has one.
// A date is by the server's clock, so it counts from the answer's Date.
func RetryAfter(header http.Header) (wait time.Duration, asked bool) {
	text := header.Get("Retry-After")
	if seconds, err := strconv.ParseInt(text, 10, 32); err == nil {
		return max(time.Duration(seconds)*time.Second, 0), true
	}
	at, err := http.ParseTime(text)
	if err != nil {
		return 0, false
	}
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return max(at.Sub(now), 0), true
}
