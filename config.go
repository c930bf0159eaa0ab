package pitcrew

import (
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

// Config is all that a Manager does.
type Config struct {
	// Pools is what to serve. Pools whose profiles have one name share that
	// profile's Max, which the first of them gives, and its claim on the budget.
	Pools []Pool
	// StateDir holds the little that a listing of workers cannot tell. It is
	// required, is made if need be, and serves one manager at a time.
	StateDir string
	// Instance is added to each scale set's name, so that several hosts can
	// serve the same profiles. It may be empty.
	Instance string
	// Shutdown is what Run does when its context ends. Empty means Drain.
	Shutdown Shutdown

	// Budget is what all workers together may cost. Empty means none: each
	// profile is then held to its Max alone, and has no share of the host.
	Budget profile.Quantities
	// AutoBudget takes CPUs and memory, where Budget does not name them, from
	// the largest backend that is a [backend.Sizer], less a tenth for the host.
	AutoBudget bool
	// MinFreeDisk is the free space, in bytes, below which a backend that is a
	// [backend.DiskMeter] starts no worker. Zero means 2 GiB, and a negative
	// number no floor.
	MinFreeDisk int64
	// Admitter decides which pools may start workers. Nil means one in memory, for this manager alone.
	Admitter admission.Admitter

	// FormerBackends are searched for this installation's workers although no pool uses them.
	FormerBackends []backend.Backend
	// FormerScope returns a scope for a URL that no pool serves any more, so
	// that the runners left there can be deregistered. It must not block, and
	// may be nil or return nil: those workers are then left until they exit.
	FormerScope func(url string) github.Scope

	// Logger receives a line for each event. Nil means silence.
	Logger *slog.Logger
	// Observers are told of every event.
	Observers []lifecycle.Observer
	// Recorder is given every worker's output. Nil means that none is kept.
	Recorder lifecycle.Recorder
}

// A Pool is one profile served at one scope.
type Pool struct {
	Profile profile.Profile
	Backend backend.Backend
	Scope   github.Scope
	// HoldsSecrets says that its workers are given something that not every job
	// should have. [Config.Warnings] then names each label that it shares with
	// a pool that does not, and does so first.
	HoldsSecrets bool
}

// Shutdown is what becomes of workers when a manager stops.
type Shutdown string

// The ways to stop.
const (
	Drain     Shutdown = "drain"     // let jobs finish, and remove every worker
	Detach    Shutdown = "detach"    // leave workers running, for the next manager to adopt
	Terminate Shutdown = "terminate" // destroy every worker, and so fail its job
)

var validInstance = regexp.MustCompile(`^[A-Za-z0-9._-]{0,40}$`)

// Validate reports every fault in the config, joined by [errors.Join]. A fault
// in a profile is a [*profile.FieldError]. It does no I/O.
func (c Config) Validate() error {
	var faults []error
	if c.StateDir == "" {
		faults = append(faults, errors.New("state_dir is empty: name a folder that this manager alone uses"))
	}
	if !validInstance.MatchString(c.Instance) {
		faults = append(faults, fmt.Errorf("instance %q is not usable: use up to 40 letters, digits, dots, dashes and underscores", c.Instance))
	}
	if !slices.Contains([]Shutdown{"", Drain, Detach, Terminate}, c.Shutdown) {
		faults = append(faults, fmt.Errorf("shutdown %q is unknown: use drain, detach or terminate", c.Shutdown))
	}
	for _, b := range c.FormerBackends {
		if !comparableValue(b) {
			faults = append(faults, errors.New("a former backend is nil or cannot be compared: pass a pointer"))
		}
	}
	return errors.Join(slices.Concat(faults, c.poolFaults(), c.budgetFaults())...)
}

func (c Config) poolFaults() (faults []error) {
	specs := map[string]profile.Spec{}
	served := map[[2]string]bool{}
	said := map[string]bool{} // a profile's pools mostly share their faults
	add := func(err error) {
		if err != nil && !said[err.Error()] {
			said[err.Error()], faults = true, append(faults, err)
		}
	}
	for i, pool := range c.Pools {
		if pool.Profile == nil || !comparableValue(pool.Backend) || !comparableValue(pool.Scope) {
			faults = append(faults, fmt.Errorf("pool %d needs a Profile, and a Backend and a Scope that can be compared, such as pointers", i))
			continue
		}
		spec := pool.Profile.Spec()
		fault := func(field, problem string) {
			add(&profile.FieldError{Profile: spec.Name, Field: field, Problem: problem})
		}
		name := strings.ToLower(spec.Name)
		if first, seen := specs[name]; !seen {
			specs[name] = spec
		} else if !reflect.DeepEqual(first, spec) {
			fault("", "has the name of another profile, as GitHub ignores case: rename one")
		}
		add(profile.Validate(pool.Profile, time.Now()))
		if _, parks := backend.As[backend.Parker](pool.Backend); !parks && peak(pool.Profile).Stopped > 0 {
			fault("stopped", "is not possible on this backend, which cannot park workers"+unwrapHint(pool.Backend))
		}
		if _, meters := backend.As[backend.UsageMeter](pool.Backend); !meters && spec.Resources.Disk > 0 {
			fault("resources.disk", "is not possible on this backend, which cannot tell what a worker has written"+unwrapHint(pool.Backend))
		}
		if key := [2]string{spec.Name, pool.Scope.URL()}; served[key] {
			fault("", "is served twice at "+pool.Scope.URL())
		} else {
			served[key] = true
		}
	}
	return faults
}

// peak is the most of each tier that a profile asks for in the coming week.
func peak(p profile.Profile) (most profile.Capacity) {
	const week, maxChanges = 7 * 24 * time.Hour, 2000
	at := time.Now()
	end := at.Add(week)
	for range maxChanges {
		c := p.Capacity(at)
		most.Max, most.Hot, most.Stopped = max(most.Max, c.Max), max(most.Hot, c.Hot), max(most.Stopped, c.Stopped)
		if !c.Until.After(at) || c.Until.After(end) {
			break
		}
		at = c.Until
	}
	return most
}

// comparableValue reports whether v is not nil and can be the operand of ==.
func comparableValue[T comparable](v T) bool {
	value := reflect.ValueOf(v)
	return value.IsValid() && value.Comparable()
}
