// Package plural words a count of things.
package plural

import "fmt"

// Of returns a number with its noun, as in "1 job" and "2 jobs".
func Of[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
