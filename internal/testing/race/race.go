// Package race lets a slow test stand aside under the race detector. A build
// tag would do that too, but hide the test from the linters.
package race

import "testing"

// Skip skips a test that the race detector would slow from seconds to minutes.
func Skip(t *testing.T) {
	t.Helper()
	if Enabled {
		t.Skip("too slow under the race detector: run it without")
	}
}
