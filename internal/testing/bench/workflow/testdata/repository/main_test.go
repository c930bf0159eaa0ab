//go:build race

package main

import (
	"sync"
	"testing"
)

func TestAddFromManyGoroutines(t *testing.T) {
	var group sync.WaitGroup
	for i := range 8 {
		group.Add(1)
		go func() {
			defer group.Done()
			if sum := add(i, i); sum != 2*i {
				t.Errorf("%d + %d gave %d", i, i, sum)
			}
		}()
	}
	group.Wait()
}
