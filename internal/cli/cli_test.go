package cli

import (
	"testing"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryCommandCanBeRun(t *testing.T) {
	leaves := newParser(new(commands), Process{}).Model.Leaves(false)
	require.NotEmpty(t, leaves)
	for _, leaf := range leaves {
		switch leaf.Target.Addr().Interface().(type) {
		case interface{ Run(*invocation) error }, interface{ Run(*kong.Context) error }:
		default:
			assert.Fail(t, "it has no Run method that Main can call", leaf.Path())
		}
	}
}
