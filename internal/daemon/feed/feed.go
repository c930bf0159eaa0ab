// Package feed fetches the parts of a config that come from GitHub, and keeps the last good text of each.
package feed

import (
	"context"
	"sync"
	"time"

	"github.com/pitcrew/pitcrew/internal/daemon/config"
)

// How often a running daemon fetches each kind of feed.
const (
	FileInterval  = 30 * time.Second
	OwnerInterval = time.Minute
)

// Timeout is how long a start or a reload waits for its feeds.
const Timeout = 30 * time.Second

// A Feed is a part of the config that comes from GitHub, as text: the file of
// profiles_from, or the URLs that an OWNER/* stands for.
type Feed struct {
	// ID is its key in a [Cache], and is stored.
	ID string
	// Name is for messages.
	Name string
	// Wildcard is the OWNER/*. It is empty for the file.
	Wildcard config.URL
	Interval time.Duration
	Fetch    func(context.Context) (string, error)
}

// A Result is the outcome of one fetch.
type Result struct {
	Feed
	Text string
	Err  error
}

func (f Feed) result(ctx context.Context) Result {
	text, err := f.Fetch(ctx)
	return Result{Feed: f, Text: text, Err: err}
}

// FetchAll fetches the feeds at the same time, within [Timeout]. The results are in the order of the feeds.
func FetchAll(ctx context.Context, feeds []Feed) []Result {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	results := make([]Result, len(feeds))
	var fetches sync.WaitGroup
	for i, f := range feeds {
		fetches.Go(func() { results[i] = f.result(ctx) })
	}
	fetches.Wait()
	return results
}

// Poll sends a result at every interval until ctx ends. With fetchNow, it also sends one at once.
func (f Feed) Poll(ctx context.Context, fetchNow bool, results chan<- Result) {
	ticker := time.NewTicker(f.Interval)
	defer ticker.Stop()
	for due := fetchNow; ctx.Err() == nil; due = true {
		if due {
			select {
			case results <- f.result(ctx):
			case <-ctx.Done():
			}
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
		}
	}
}
