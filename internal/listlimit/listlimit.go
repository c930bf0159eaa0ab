// Package listlimit holds the most entries that each list or map of a config may have,
// for the config's reader and the library's own validation to agree on.
package listlimit

import (
	"errors"
	"fmt"
	"maps"
	"slices"
)

// Default is the limit of every list that has none of its own.
const Default = 1000

// The limits that differ from [Default].
const (
	Allow      = 256
	Labels     = 99 // GitHub takes 100, and the profile's name is the first
	Peers      = 64
	Pools      = 10_000
	Quantities = 16
	Windows    = 100
)

// Problem says that a list is too long. It continues a sentence whose subject is the list.
func Problem(length, limit int) string {
	return fmt.Sprintf("has %d entries, and the limit is %d", length, limit)
}

// Check takes the lengths of lists by their keys, and joins an error for each that is above [Default].
func Check(lengths map[string]int) error {
	var faults []error
	for _, key := range slices.Sorted(maps.Keys(lengths)) {
		if lengths[key] > Default {
			faults = append(faults, fmt.Errorf("%s %s", key, Problem(lengths[key], Default)))
		}
	}
	return errors.Join(faults...)
}
