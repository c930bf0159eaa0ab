package loop

import "time"

// firstCheck keeps the checks of a host out of the way of a job's start.
const firstCheck = time.Second

// A checkTimer schedules the checks of a host's disk or memory, one at a time.
// Each check ends by calling checkAfter or stop.
type checkTimer struct {
	active bool
	due    time.Time // zero while a check is in flight
	// serial counts the times that it has been set. Only the latest one fires.
	serial int
}

// checkWithin has check applied after at most a time, unless one is in flight.
func (l *Loop) checkWithin(t *checkTimer, wait time.Duration, check fact) {
	if !t.active || t.due.After(l.now.Add(wait)) {
		l.checkAfter(t, wait, check)
	}
}

// checkAfter has check applied after a time, in place of any that is scheduled.
func (l *Loop) checkAfter(t *checkTimer, wait time.Duration, check fact) {
	t.active = true
	t.due = l.now.Add(wait)
	t.serial++
	l.postAfter(wait, checkTimerFired{t, t.serial, check})
}

type checkTimerFired struct {
	timer  *checkTimer
	serial int
	check  fact
}

func (f checkTimerFired) apply(l *Loop) {
	if f.timer.serial == f.serial {
		f.timer.due = time.Time{}
		f.check.apply(l)
	}
}

func (t *checkTimer) stop() { t.active = false }
