package profile

import "time"

// A Profile is a service class. Its methods must answer at once, as a manager
// calls them from the loop that serves every pool. They must be safe for
// concurrent use, as a daemon's console and reloads call them too.
type Profile interface {
	// Spec describes the profile's workers. A manager reads it when it is
	// given the profile, and not again.
	Spec() Spec
	// Capacity says how many workers the profile may have, and should keep
	// warm, at a time.
	Capacity(at time.Time) Capacity
}

// A Notifier is a Profile whose capacity can change at a time that it cannot
// give as Until, such as one that follows outside data. A profile that wraps a
// Notifier stays one if it has a method Unwrap() Profile.
type Notifier interface {
	Profile
	// Changed returns the same channel at every call. Each value received from it
	// makes the manager call Capacity again. A new Spec needs Manager.Apply.
	//
	// Give the channel a buffer of one, and send without blocking after each
	// change: the manager receives only while the profile is in its config.
	// Closing the channel counts as one last change. One channel serves any
	// number of pools, but only one manager.
	Changed() <-chan struct{}
}

// Capacity is the size of a profile for a stretch of time.
type Capacity struct {
	// Max limits the workers that hold a lease, across all scopes. Zero pauses the profile.
	Max int
	// Hot is how many registered, idle workers to keep on top of demand, at each scope.
	Hot int
	// Stopped is how many prepared, parked workers to keep at each scope.
	Stopped int
	// Window names this stretch of time in status. It may be empty.
	Window string
	// Until is when to ask again. Zero means never, unless the profile is a [Notifier].
	Until time.Time
}

// Fixed returns a profile whose capacity never changes.
func Fixed(spec Spec, capacity Capacity) Profile { return fixed{spec, capacity} }

type fixed struct {
	spec     Spec
	capacity Capacity
}

func (f fixed) Spec() Spec                  { return f.spec }
func (f fixed) Capacity(time.Time) Capacity { return f.capacity }
