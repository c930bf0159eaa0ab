package scaleset

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestASavedSessionOfVersion1IsReadAndANewerOneIgnored(t *testing.T) {
	const stored = "v=1&labels=0123abcd&session=a-b&set=7"
	want := Saved{Set: 7, Session: "a-b", Labels: "0123abcd"}
	assert.Equal(t, want, ParseSaved(stored))
	assert.Equal(t, stored, want.String())
	assert.Zero(t, ParseSaved("v=2&session=a-b&set=7"))
}
