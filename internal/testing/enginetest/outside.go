package enginetest

import (
	"os"

	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/testing/enginetest/dockerd"
	"github.com/pitcrew/pitcrew/internal/testing/standin"
)

// Outside connects the engine to hosts with these addresses, which last as long as the test.
func (e *Engine) Outside(addresses ...string) *dockerd.Outside {
	e.tb.Helper()
	outside, err := e.NewOutside(addresses...)
	require.NoError(e.tb, err)
	e.tb.Cleanup(outside.Close)
	return outside
}

// FirewallImage loads an image with the machine's nft, and returns its tag. Without nft it skips the test, or fails it under CI=true.
func (e *Engine) FirewallImage() string {
	e.tb.Helper()
	opts, err := standin.Firewall()
	if err != nil && os.Getenv("CI") != "true" {
		e.tb.Skipf("skipped: %v", err)
	}
	require.NoError(e.tb, err)
	return e.Image(opts)
}
