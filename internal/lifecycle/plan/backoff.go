package plan

import (
	"hash/fnv"
	"strconv"
	"time"
)

// The longest waits between tries.
const (
	maxCallWait  = 15 * time.Second // a call to GitHub or a backend
	maxStartWait = 30 * time.Second // starting a worker
	maxSlowWait  = 10 * time.Minute // work that no job waits for
)

// Backoff spaces out the tries at something that keeps failing. It never gives up.
type Backoff struct {
	Failures int
	// Until is when the next try is due.
	Until time.Time
}

// Fail notes a failure. The wait doubles from a second up to limit, less up to
// a quarter that depends on key.
func (b *Backoff) Fail(key string, limit time.Duration, now time.Time) {
	wait := min(time.Second<<min(b.Failures, 20), limit)
	b.Failures++
	b.Until = now.Add(wait - jitter(key+strconv.Itoa(b.Failures), wait/4))
}

// jitter returns a duration below span that is always the same for a key.
func jitter(key string, span time.Duration) time.Duration {
	h := fnv.New32a()
	h.Write([]byte(key))
	const steps = 1021 // a prime, so that every bit of the hash counts
	return span / steps * time.Duration(h.Sum32()%steps)
}
