package compat

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A check holds a made-up surface to the records of the module in dir.
type check func(dir string) error

// recorded returns a module's folder, with the record of a surface.
func recorded(t *testing.T, surface check) (dir string) {
	t.Helper()
	dir = t.TempDir()
	require.NoError(t, os.MkdirAll(filepath.Join(dir, "internal", "testing", "compat", "records"), 0o700))
	t.Setenv(recordVariable, "")
	require.ErrorContains(t, surface(dir), "lacks what is new")
	t.Setenv(recordVariable, recordAdditions)
	require.NoError(t, surface(dir))
	t.Setenv(recordVariable, "")
	require.NoError(t, surface(dir))
	return dir
}

// assertBreaks asserts that a change is named, and fails until it is recorded as a break.
func assertBreaks(t *testing.T, before, after check, named string) {
	t.Helper()
	dir := recorded(t, before)
	for _, record := range []string{recordAdditions, ""} {
		t.Setenv(recordVariable, record)
		err := after(dir)
		require.ErrorContains(t, err, "removed or changed", named)
		require.ErrorContains(t, err, "\n  - "+named)
	}
	require.NoError(t, before(dir))

	t.Setenv(recordVariable, recordAll)
	require.NoError(t, after(dir))
	t.Setenv(recordVariable, "")
	assert.NoError(t, after(dir))
}

// assertAdds asserts that a change is named, and fails only until it is recorded.
func assertAdds(t *testing.T, before, after check, named string) {
	t.Helper()
	dir := recorded(t, before)
	err := after(dir)
	require.ErrorContains(t, err, ".ci/compat record", named)
	require.ErrorContains(t, err, "\n  + "+named)
	t.Setenv(recordVariable, recordAdditions)
	require.NoError(t, after(dir))
	t.Setenv(recordVariable, "")
	assert.NoError(t, after(dir))
}

func listing(lines ...string) check {
	return func(dir string) error { return (&Module{dir: dir}).Check("made-up", lines) }
}

func TestALostLineIsABreakAndANewOneAnAddition(t *testing.T) {
	assertBreaks(t, listing("a", "b"), listing("a", "c"), "b")
	assertAdds(t, listing("a", "b"), listing("c", "b", "a"), "c")
}

func TestARecordIsSortedWithEachLineOnce(t *testing.T) {
	text, err := os.ReadFile(filepath.Join(recorded(t, listing("b", "a", "b")), "internal/testing/compat/records/made-up.txt"))
	require.NoError(t, err)
	assert.Equal(t, "a\nb\n", string(text))
}

func TestASurfaceThatComesOutEmptyIsAFault(t *testing.T) {
	assert.ErrorContains(t, listing()(t.TempDir()), "nothing was found")
}
