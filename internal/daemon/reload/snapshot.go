package reload

import (
	"cmp"
	"slices"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/internal/daemon/assemble"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/daemon/instance"
	"github.com/pitcrew/pitcrew/internal/daemon/peers"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
)

// A Snapshot is the config in force, for any goroutine to read.
type Snapshot struct {
	Shutdown pitcrew.Shutdown
	File     config.File
	Group    peers.Group
	// MinFreeDisk is in bytes. Zero means no floor.
	MinFreeDisk int64
	// RootCAs holds the text of each scope's ca_file, by the scope's URL.
	RootCAs map[string][]byte
	// Warnings say what is not up to date, or not in effect.
	Warnings []string
}

func snapshotOf(s assemble.Setup, warnings []string) *Snapshot {
	return &Snapshot{
		Shutdown:    s.Shutdown,
		File:        s.Doc.File,
		Group:       s.Group,
		MinFreeDisk: max(cmp.Or(s.MinFreeDisk, plan.DefaultMinFreeDisk), 0),
		RootCAs:     s.RootCAs(),
		Warnings:    slices.Concat(warnings, instance.Warnings(s.Doc.Instance), s.MirrorWarnings()),
	}
}
