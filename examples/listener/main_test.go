package main

import (
	"context"
	"io"
	"testing"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/github/listenertest"
)

func Example() {
	main()
	// Output:
	// building
	// deploying
}

func TestItKeepsTheListenerContract(t *testing.T) {
	listenertest.Run(t, listenertest.Subject{Open: func(*testing.T) listenertest.Service {
		q := newQueue()
		return listenertest.Service{
			Scope: func() github.Scope { return q },
			Queue: func(label string) func() {
				finished, finish := context.WithCancel(context.Background())
				q.add("build", label, func(ctx context.Context) {
					select {
					case <-finished.Done():
					case <-ctx.Done():
					}
				})
				return finish
			},
			Runner: func(ctx context.Context, jitConfig string) { q.runRunner(ctx, jitConfig, io.Discard) },
		}
	}})
}
