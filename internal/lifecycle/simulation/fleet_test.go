package simulation

import (
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/profile"
)

var (
	names        = []string{"small", "medium", "large"}
	repositories = []string{"acme/app", "acme/site"}
	// The organization's pools compete with the repositories' for the same jobs.
	scopes = append(slices.Clone(repositories), "acme")
)

const brokenHook = "exit 1"

// fleet is a config, apart from what each process makes anew.
type fleet struct {
	budget   int // 0 means none
	scopes   int
	profiles []class
}

type class struct {
	name     string
	removed  bool
	capacity profile.Capacity

	cost, reserved int
	borrowable     bool
	image, label   string
	preinstall     string
}

func (w *world) drawFleet() fleet {
	f := fleet{budget: oneOf(w, 0, 6, 9), scopes: oneOf(w, 1, 1, 2)}
	if w.long {
		f.scopes = 1 + w.random.IntN(len(scopes))
	}
	for _, name := range names[:1+w.random.IntN(len(names))] {
		f.profiles = append(f.profiles, w.drawClass(name))
	}
	return f
}

// drawClass keeps reservations small enough for any budget.
func (w *world) drawClass(name string) class {
	c := class{
		name: name, cost: oneOf(w, 1, 1, 2), borrowable: w.chance(2), image: "runner", label: name + "-1",
		capacity:   profile.Capacity{Max: oneOf(w, 1, 3, 8), Hot: oneOf(w, 0, 0, 1, 2), Stopped: oneOf(w, 0, 0, 2)},
		preinstall: oneOf(w, "", "", "sleep 20"),
	}
	if c.cost == 1 && w.chance(3) {
		c.reserved = 1
	}
	return c
}

// changed returns the fleet as after an operator's edit.
func (w *world) changed(f fleet) fleet {
	f.profiles = slices.Clone(f.profiles)
	switch c := &f.profiles[w.random.IntN(len(f.profiles))]; w.random.IntN(7) {
	case 0:
		f.budget = oneOf(w, 0, 4, 6, 9)
	case 1:
		c.removed = !c.removed
	case 2:
		c.image = oneOf(w, "runner", "other")
	case 3:
		c.preinstall = oneOf(w, "", "sleep 5", brokenHook)
	case 4:
		c.label = c.name + oneOf(w, "-1", "-2")
	case 5:
		c.capacity.Max = oneOf(w, 0, 1, 3)
	default:
		*c = w.drawClass(c.name)
	}
	return f
}

// servingAll returns a fleet under which every job can run.
func (f fleet) servingAll() fleet {
	f.profiles = slices.Clone(f.profiles)
	for i := range f.profiles {
		c := &f.profiles[i]
		c.removed = false
		c.capacity.Max = max(1, c.capacity.Max)
		if c.preinstall == brokenHook {
			c.preinstall = ""
		}
	}
	return f
}

func (f fleet) class(name string) class {
	return f.profiles[slices.IndexFunc(f.profiles, func(c class) bool { return c.name == name })]
}

func (c class) profile() profile.Profile {
	return profile.Fixed(profile.Spec{
		Name: c.name, Labels: []string{c.label}, Image: c.image, Preinstall: profile.Hook{Script: c.preinstall},
		IdleTimeout: 10 * time.Second, StartTimeout: time.Minute, ImageRefresh: 10 * time.Minute,
		Admission: profile.Admission{Cost: profile.Quantities{profile.Units: float64(c.cost)}, Reserved: c.reserved, Borrowable: c.borrowable},
	}, c.capacity)
}

func (w *world) setFleet(f fleet) {
	w.note("config %+v", f)
	w.fleet = f
	w.host.mu.Lock()
	defer w.host.mu.Unlock()
	// No manager sees what becomes of a profile while it is out of the config.
	f.profiles = slices.Clone(f.profiles)
	for i, c := range f.profiles {
		if c.removed {
			f.profiles[i] = w.host.fleet.profiles[i]
		}
	}
	w.host.fleet = f
}
