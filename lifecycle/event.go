package lifecycle

import (
	"time"

	"github.com/pitcrew/pitcrew/github"
)

// An Observer is told what happens. Each has a goroutine and a bounded queue of
// its own, so a slow one delays nothing, and misses events instead. At
// shutdown it has five seconds to take what is queued.
type Observer interface {
	Observe(Event)
}

// ObserverFunc makes a function an Observer.
type ObserverFunc func(Event)

// Observe calls f.
func (f ObserverFunc) Observe(e Event) { f(e) }

// An Event is something that happened. Its kind says which fields are set.
// Observers share it, and must not change what it points to.
type Event struct {
	Time time.Time
	Kind EventKind
	// Profile and Scope name the pool. They are empty if the event is about the whole manager.
	Profile, Scope string
	Worker         WorkerStatus
	Job            github.Job
	Health         Health
	Message        string
	// MayHaveQueued is set on a JobAssigned that came as soon as the pool had room for it.
	// The job may have waited on GitHub before, so a wait that counts from now is a lower bound.
	MayHaveQueued bool
	// Missed counts the events before this one that did not fit in the observer's queue.
	Missed int
}

// EventKind tells events apart. There will be more kinds.
type EventKind string

// The kinds of event.
const (
	PoolChanged   EventKind = "pool_changed"   // Health
	WorkerChanged EventKind = "worker_changed" // Worker, in its new state
	WorkerEnded   EventKind = "worker_ended"   // Worker, which has been destroyed
	JobAssigned   EventKind = "job_assigned"   // Job. GitHub may repeat or omit any job event
	JobStarted    EventKind = "job_started"    // Job
	JobCompleted  EventKind = "job_completed"  // Job
	Notice        EventKind = "notice"         // Message, such as the progress of a pull
	Warning       EventKind = "warning"        // Message
)
