package spelling_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/internal/text/spelling"
)

func TestOnlyANearNameIsOffered(t *testing.T) {
	names := []string{"hot", "max", "url", "env", "idle_timeout", "linux-small", "Android"}
	for typed, want := range map[string]string{
		"ulr": "url", "MAX": "max", "environment": "env", "idleTimeout": "idle_timeout", "small": "linux-small", "amdroid": "Android",
		"foo": "", "min": "", "a": "", "": "", "linux-large": "", "windows": "",
	} {
		assert.Equal(t, want, spelling.Nearest(typed, names), typed)
	}
}
