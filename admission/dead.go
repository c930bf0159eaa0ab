package admission

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
)

// DeadOwners returns the owners that have left leases in the ledger of a [FileLock]
// admitter and are not running, which [Forget] takes. Its error is why the ledger
// would refuse admission. It writes nothing, and makes no member wait.
func DeadOwners(dir string) (owners []string, err error) {
	d := lockDir(dir)
	if lock, err := os.Open(d.path(lockFile)); err == nil {
		lock.Close()
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w: add this user to the group of the folder and its files", err)
	}
	_, l, err := d.read()
	if err != nil {
		return nil, err
	}
	for _, e := range l.Members {
		if slices.ContainsFunc(e.Pools, func(p Pool) bool { return len(p.Leases) > 0 }) && !d.alive(e.Owner) {
			owners = append(owners, e.Owner)
		}
	}
	return owners, nil
}
