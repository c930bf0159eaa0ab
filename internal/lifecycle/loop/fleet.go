package loop

import (
	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/profile"
)

// Fleet is what a loop serves. The root package's Config documents the fields.
type Fleet struct {
	Pools       []PoolConfig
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

// PoolConfig is one profile at one scope, as a fleet asks for it.
type PoolConfig struct {
	Profile profile.Profile
	// Spec is the profile's, with its defaults.
	Spec    profile.Spec
	Backend backend.Backend
	Scope   github.Scope
}
