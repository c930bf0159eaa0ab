package demo

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/docker/go-units"
)

// steps passes a runner's lines on, and does some work while they say that a
// job runs, so that there is output to read and use to measure.
type steps struct {
	out  io.Writer
	stop func()
}

func (s *steps) Write(line []byte) (int, error) {
	s.stop()
	n, err := s.out.Write(line)
	if bytes.Contains(line, []byte("Running job: ")) {
		ctx, cancel := context.WithCancel(context.Background())
		var working sync.WaitGroup
		working.Go(func() { work(ctx, s.out) })
		s.stop = func() {
			cancel()
			working.Wait()
		}
	}
	return n, err
}

func work(ctx context.Context, out io.Writer) {
	for step := 1; await(ctx, time.After(time.Second/2)) == nil; step++ {
		size := 1 + rand.N(min(step, 16))
		sum := sha256.Sum256(bytes.Repeat([]byte{byte(step)}, size*units.MiB))
		fmt.Fprintf(out, "step %d: hashed %d MiB to %x\n", step, size, sum[:6])
	}
}
