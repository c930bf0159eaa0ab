package dockerhost

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAnOutputTailQuotesAnErrorAndNotItsStack(t *testing.T) {
	var tail OutputTail
	assert.Empty(t, tail.String())
	tail.Add("[RUNNER 2026-01-02 03:04:05Z ERR  Listener] System.IO.IOException: No space left")
	for range 20 {
		tail.Add("[RUNNER 2026-01-02 03:04:05Z ERR  Listener]    at System.IO.File.Open(String path)")
	}
	assert.Equal(t, `; its last output was "System.IO.IOException: No space left"`, tail.String())
}
