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

func TestTheClosestOfSeveralNearNamesIsOffered(t *testing.T) {
	names := []string{"image", "max", "max_idle_age", "image_refresh", "prerun", "prerun_timeout"}
	for typed, want := range map[string]string{
		"image_refesh": "image_refresh", "imgae": "image", "max_idle": "max_idle_age", "maximum": "max", "max:2": "max",
		"prerun_timuot": "prerun_timeout", "preruns": "prerun",
	} {
		assert.Equal(t, want, spelling.Nearest(typed, names), typed)
	}
}
