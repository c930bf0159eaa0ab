package feed

import (
	"errors"
	"fmt"
	"strings"

	"github.com/pitcrew/pitcrew/internal/text/redact"
)

// A Problem is why a feed's latest text is not in force. The zero value is none.
type Problem struct {
	// FetchErr is why the feed cannot be fetched.
	FetchErr error
	// Invalid holds the faults of the text that was last fetched.
	Invalid error
}

// Problems holds each feed's problem, by its ID.
type Problems map[string]Problem

// Uncached returns the problems of the feeds that have no entry in the cache, or nil.
func (p Problems) Uncached(feeds []Feed, cache Cache) error {
	var errs []error
	for _, f := range feeds {
		if cache.Has(f) {
			continue
		}
		if err := p[f.ID].FetchErr; err != nil {
			errs = append(errs, fmt.Errorf("%s cannot be fetched: %w", f.Name, err))
		}
		errs = append(errs, p[f.ID].Invalid)
	}
	return errors.Join(errs...)
}

// Warnings describes the problems, in the order of the feeds.
func (p Problems) Warnings(feeds []Feed, cache Cache) []string {
	const maxFaults = 10
	var all []string
	for _, f := range feeds {
		meanwhile := "nothing from it is used"
		if cache.Has(f) {
			meanwhile = "its last good copy stays in use"
		}
		if err := p[f.ID].FetchErr; err != nil {
			all = append(all, redact.Secrets(fmt.Sprintf("%s cannot be fetched, so %s: %v", f.Name, meanwhile, err)))
		}
		if err := p[f.ID].Invalid; err != nil {
			faults := redact.Lines(err)
			if more := len(faults) - maxFaults; more > 0 {
				faults = append(faults[:maxFaults], fmt.Sprintf("and %d more", more))
			}
			all = append(all, fmt.Sprintf("%s is refused, so %s: %s", f.Name, meanwhile, strings.Join(faults, "; ")))
		}
	}
	return all
}
