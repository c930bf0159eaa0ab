package dockerhost

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestABadImageNameIsRefusedWithAnExample(t *testing.T) {
	const example = "ghcr.io/actions/actions-runner:latest"
	_, err := ParseImage(example, example)
	require.NoError(t, err)
	_, err = ParseImage("My Image", example)
	require.ErrorContains(t, err, "is not an image's name")
	require.ErrorContains(t, err, example)
}
