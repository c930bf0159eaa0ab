// Package setup carries a checked config from the root package to package lifecycle.
package setup

import (
	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/profile"
)

// DefaultMinFreeDisk is what a config's MinFreeDisk of zero means.
const DefaultMinFreeDisk = 2 << 30

// ScaleSet returns the name of a profile's scale set.
func ScaleSet(profileName, instance string) string {
	if instance == "" {
		return profileName
	}
	return profileName + "-" + instance
}

// Fleet is what a loop serves. The root package's Config documents the fields.
type Fleet struct {
	Pools       []Pool
	StateDir    string
	Instance    string
	Budget      profile.Quantities
	AutoBudget  bool
	MinFreeDisk int64
	// Detach and Terminate are the shutdown mode. Neither means drain.
	Detach, Terminate bool
	FormerBackends    []backend.Backend
	FormerScope       func(url string) github.Scope
	Warnings          []string
}

// Pool is one profile at one scope.
type Pool struct {
	Profile profile.Profile
	// Spec is the profile's, with its defaults.
	Spec    profile.Spec
	Backend backend.Backend
	Scope   github.Scope
}
