package lifecycle_test

import (
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/lifecycle"
)

func TestCausesListsEveryCause(t *testing.T) {
	source, err := os.ReadFile("worker.go")
	require.NoError(t, err)
	var declared []lifecycle.Cause
	for _, match := range regexp.MustCompile(`\bCause = "(\w+)"`).FindAllSubmatch(source, -1) {
		declared = append(declared, lifecycle.Cause(match[1]))
	}
	assert.ElementsMatch(t, declared, lifecycle.Causes())
}
