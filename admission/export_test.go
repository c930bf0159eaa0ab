package admission

import "context"

// HoldLedger calls during at the point of a Sync where the ledger is locked and read.
func HoldLedger(ctx context.Context, dir string, during func() error) error {
	_, err := lockDir(dir).update(ctx, func(*ledger) error { return during() })
	return err
}
