// Package console serves read-only pages about a running manager and its history.
package console

import (
	"context"
	"net/http"
	"time"

	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

// Options say where a console gets what it shows. Each function is called on
// every request that needs it, from many goroutines, and none may be nil.
type Options struct {
	// Status returns the manager's state.
	Status func(context.Context) (lifecycle.Status, error)
	// Explain puts a pool into the words of pitcrew explain.
	Explain func(lifecycle.PoolStatus) Explanation
	// Profiles returns the profiles in force.
	Profiles func() []Profile
	// Config returns the config in force, with its secrets already masked.
	Config func() string

	// Listen and Token are as for Guard.
	Listen string
	Token  profile.Secret
}

// A Profile is a profile with what the config adds to it.
type Profile struct {
	profile.Profile
	// Location is the time zone of its week. Nil means the host's.
	Location *time.Location
	// HourlyCost is the price of an idle worker-hour. Zero means that it has none.
	HourlyCost float64
}

// An Explanation words a pool's codes. Any field may be empty.
type Explanation struct {
	// Guarantee is what the profile can count on, and on what terms.
	Guarantee string
	// Until says what ends the pool's wait.
	Until string
}

// New returns the console, behind Guard. It is to be served at the root of its address.
func New(o Options) http.Handler {
	return Guard(o.Listen, o.Token, http.NewServeMux())
}
