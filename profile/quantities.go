package profile

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/docker/go-units"

	"github.com/pitcrew/pitcrew/internal/listlimit"
)

// The quantities that PitCrew knows by name. An operator may make up others.
const (
	Units    = "units"     // a plain number
	CPUs     = "cpus"      // may be a fraction
	Memory   = "memory"    // in bytes
	MacOSVMs = "macos_vms" // macOS guests, of which a host runs two
)

const maxAmount = 1 << 50

var validQuantity = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_.-]{0,39}$`)

// Quantities holds named amounts: a budget, or a cost. Amounts count to a
// thousandth, and a missing name is zero in a cost and unlimited in a budget.
type Quantities map[string]float64

// String lists the amounts by name, such as "2 cpus, 4GiB memory".
func (q Quantities) String() string {
	parts := make([]string, 0, len(q))
	for _, name := range slices.Sorted(maps.Keys(q)) {
		amount := strconv.FormatFloat(q[name], 'f', -1, 64)
		switch {
		case name == Memory:
			amount = units.BytesSize(q[name])
		case q[name] == 1 && (name == Units || name == CPUs):
			name = strings.TrimSuffix(name, "s")
		}
		parts = append(parts, amount+" "+name)
	}
	return strings.Join(parts, ", ")
}

// Validate reports the first name or amount that is out of range.
func (q Quantities) Validate() error {
	if len(q) > listlimit.Quantities {
		return fmt.Errorf("it names %d quantities, and the limit is %d", len(q), listlimit.Quantities)
	}
	for _, name := range slices.Sorted(maps.Keys(q)) {
		if !validQuantity.MatchString(name) {
			return fmt.Errorf("%q is not a quantity's name: use up to 40 letters, digits, dots, dashes and underscores", name)
		}
		if !inRange(q[name]) {
			return fmt.Errorf("%s is %v, and must be 0 or between 0.001 and 2^50", name, q[name])
		}
	}
	return nil
}

func inRange(amount float64) bool { return amount == 0 || (amount >= 0.001 && amount <= maxAmount) }
