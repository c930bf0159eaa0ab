package tart

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestACursorOfFormat1IsRead(t *testing.T) {
	got, err := parseCursor("1:4096")
	require.NoError(t, err)
	assert.Equal(t, int64(4096), got)
}

func TestAForeignCursorIsRefused(t *testing.T) {
	for _, text := range []string{"7", "2:7", "1:7x", "1:-7"} {
		_, err := parseCursor(text)
		assert.ErrorContains(t, err, "is not a cursor")
	}
}
