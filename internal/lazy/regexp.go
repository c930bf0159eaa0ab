// Package lazy puts off work that a package would otherwise do as the program starts.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp returns a function that compiles a pattern at its first call, and panics if it is invalid.
// A compiled pattern holds up to 100 KiB, and most are never used in a manager's life.
func Regexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
