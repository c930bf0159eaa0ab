package backend_test

import (
	"context"
	"fmt"
	"log"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/backendtest"
	"github.com/pitcrew/pitcrew/profile"
)

// These are the calls that a manager makes in a worker's life.
func Example() {
	ctx := context.Background()
	memory := backendtest.NewMemory(backendtest.MemoryOptions{})
	defer memory.Close()
	var b backend.Backend = memory

	spec := profile.Spec{Name: "linux"}.WithDefaults()
	resolved, err := b.Resolve(ctx, backend.ResolveRequest{Owner: "example", Spec: spec})
	if err != nil {
		log.Panic(err)
	}
	req := backend.Request{Name: "linux-1", Owner: "example", Spec: spec, Image: resolved.Image}
	if err := b.Prepare(ctx, req); err != nil {
		log.Panic(err)
	}
	// This backend plays a script in place of a JIT config from GitHub.
	if err := b.Launch(ctx, req, profile.NewSecret("echo hello; exit 3")); err != nil {
		log.Panic(err)
	}
	for line, err := range b.Output(ctx, backend.OutputRequest{Name: req.Name}) {
		if err != nil {
			log.Panic(err)
		}
		fmt.Println(line.Text)
	}
	exit, err := b.Wait(ctx, req.Name)
	if err != nil {
		log.Panic(err)
	}
	fmt.Println("exit status", exit.Code)
	if err := b.Destroy(ctx, req.Name); err != nil {
		log.Panic(err)
	}
	// Output:
	// hello
	// exit status 3
}
