package backendtest_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/backendtest"
)

// Intercept makes the backend fail as a real one might.
func ExampleMemory() {
	memory := backendtest.NewMemory(backendtest.MemoryOptions{
		Intercept: func(_ context.Context, call backendtest.Call) error {
			if call.Method == "Prepare" {
				return backend.ErrNoRoom
			}
			return nil
		},
	})
	defer memory.Close()

	err := memory.Prepare(context.Background(), backend.Request{Name: "linux-1", Owner: "example"})
	fmt.Println(errors.Is(err, backend.ErrNoRoom), len(memory.Workers()))
	// Output: true 0
}

// Give the function a name such as TestContract, and open your own backend in it.
func ExampleRun() {
	_ = func(t *testing.T) {
		memory := backendtest.NewMemory(backendtest.MemoryOptions{Hook: backendtest.Interpret})
		t.Cleanup(memory.Close)
		backendtest.Run(t, backendtest.Subject{
			Open:  func(*testing.T) backend.Backend { return memory },
			Image: "example",
		})
	}
}
