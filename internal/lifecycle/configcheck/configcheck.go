// Package configcheck finds what is wrong or unwise in a manager's pools and budget. It does no I/O.
package configcheck

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/listlimit"
	"github.com/pitcrew/pitcrew/profile"
)

// Config is the part of the root package's Config that is checked here. That one documents the fields.
type Config struct {
	Pools          []Pool
	Budget         profile.Quantities
	AutoBudget     bool
	FormerBackends []backend.Backend
}

// Pool has the fields of the root package's Pool.
type Pool struct {
	Profile      profile.Profile
	Backend      backend.Backend
	Scope        github.Scope
	HoldsSecrets bool
}

// Faults lists what makes the config invalid. It may hold nils, which [errors.Join] drops.
func (c Config) Faults() []error {
	if len(c.Pools) > listlimit.Pools {
		return []error{fmt.Errorf("there are %d pools, and the limit is %d: serve fewer profiles at fewer scopes", len(c.Pools), listlimit.Pools)}
	}
	var faults []error
	for _, b := range c.FormerBackends {
		if !comparableValue(b) {
			faults = append(faults, errors.New("a former backend is nil or cannot be compared: pass a pointer"))
		}
	}
	return slices.Concat(faults, c.poolFaults(), c.budgetFaults())
}

// Warnings lists what is valid and may not be meant. The config must be valid.
func (c Config) Warnings() []string {
	return slices.Concat(overlapWarnings(c.Pools), c.profileWarnings(), c.budgetWarnings(), c.wrapperWarnings())
}
