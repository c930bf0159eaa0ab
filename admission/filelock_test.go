package admission_test

import (
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/profile"
)

// claim is the state of one profile of cost 1, under a budget of 4.
func claim(working, jobs int) admission.State {
	return admission.State{
		Budget:   units(4),
		Policies: []admission.Policy{{Profile: "build", Cost: units(1), Max: 10}},
		Pools:    []admission.Pool{{Profile: "build", Jobs: jobs, Leases: []admission.Leases{{Cost: units(1), Working: working}}}},
	}
}

// starts releases what a member holds, and asks for the whole budget.
func starts(tb testing.TB, member admission.Member) int {
	tb.Helper()
	return decide(tb, member, claim(0, 4)).Grants[0].Start
}

func writeLedger(tb testing.TB, dir string, content []byte) (path string) {
	tb.Helper()
	path = filepath.Join(dir, "ledger.json")
	require.NoError(tb, os.WriteFile(path, content, 0o600))
	return path
}

func formatOne(tb testing.TB) []byte {
	tb.Helper()
	content, err := os.ReadFile("testdata/ledger-format-1.json")
	require.NoError(tb, err)
	return content
}

func TestLedgerOfFormatOneOpens(t *testing.T) {
	dir := t.TempDir()
	path := writeLedger(t, dir, formatOne(t))
	member := join(t, admission.FileLock(dir), "reader")
	decision := decide(t, member, admission.State{Budget: profile.Quantities{profile.CPUs: 14}})
	assert.Equal(t, []admission.Holder{
		{Profile: "build", Amount: 8, Owner: "first", Absent: true},
		{Profile: "lint", Amount: 1.5, Owner: "first", Absent: true},
		{Profile: "mac", Amount: 4, Owner: "second", Absent: true},
	}, decision.Budget[0].Holders)

	require.NoError(t, member.Close())
	rewritten, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.JSONEq(t, string(formatOne(t)), string(rewritten), "every field survives")
}

func TestUnusableLedgerRefusesAdmissionAndIsLeftAlone(t *testing.T) {
	const damaged, newer = "is damaged: delete it", "has format 2, and this PitCrew reads up to 1: upgrade this one"
	for content, remedy := range map[string]string{
		``:                               damaged,
		`{}`:                             damaged,
		`{"version":1,"members":[{"ow`:   damaged,
		`{"version":1,"members":[null]}`: damaged,
		`{"version":1,"members":[{"owner":"a"},{"owner":"a"}]}`:                     damaged,
		`{"version":1,"members":[{"owner":"a","pools":[{}]}]}`:                      damaged,
		`{"version":1,"members":[{"owner":"a","pools":[{"jobs":-1}],"turns":[0]}]}`: damaged,
		`{"version":2,"members":[]}`:                                                newer,
		`{"members":{"of":"another shape"},"version":2}`:                            newer,
	} {
		dir := t.TempDir()
		path := writeLedger(t, dir, []byte(content))
		member := join(t, admission.FileLock(dir), "one")
		_, err := member.Sync(t.Context(), claim(0, 1))
		require.ErrorContains(t, err, path+" "+remedy, content)
		require.ErrorContains(t, admission.Forget(t.Context(), dir, "a"), remedy)
		kept, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, content, string(kept))

		require.NoError(t, os.Remove(path))
		assert.Equal(t, 4, starts(t, member))
	}
}

func TestStateThatOthersCouldNotReadStaysOutOfTheLedger(t *testing.T) {
	member, state := join(t, admission.FileLock(t.TempDir()), "one"), claim(0, 1)
	state.Budget = units(-1)
	_, err := member.Sync(t.Context(), state)
	require.ErrorContains(t, err, "units is -1")
	assert.Equal(t, 4, starts(t, member))
}

func TestForgetReleasesTheLeasesOfAStoppedOwner(t *testing.T) {
	dir := t.TempDir()
	one, two := join(t, admission.FileLock(dir), "one"), join(t, admission.FileLock(dir), "two")
	decide(t, one, claim(3, 0))
	require.ErrorContains(t, admission.Forget(t.Context(), dir, "one"), "is running")
	require.NoError(t, one.Close())
	assert.Equal(t, 1, starts(t, two))

	require.NoError(t, admission.Forget(t.Context(), dir, "one"))
	assert.Equal(t, 4, starts(t, two))
	assert.NoFileExists(t, filepath.Join(dir, "one.owner"))
	require.ErrorContains(t, admission.Forget(t.Context(), dir, "one"), "has no owner one")
	require.ErrorContains(t, admission.Forget(t.Context(), dir, "a/b"), "is not an owner's id")
}

func TestUnchangedStateWritesNothing(t *testing.T) {
	dir := t.TempDir()
	member := join(t, admission.FileLock(dir), "one")
	file := func() os.FileInfo {
		decide(t, member, claim(4, 1))
		info, err := os.Stat(filepath.Join(dir, "ledger.json"))
		require.NoError(t, err)
		return info
	}
	first := file()
	assert.True(t, os.SameFile(first, file()))
}

func TestQuietMemberIsNotTakenForStuck(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		admitter := admission.FileLock(t.TempDir())
		quiet := join(t, admitter, "quiet")
		decide(t, quiet, claim(1, 0))
		for later, waiting := time.After(time.Minute), true; waiting; {
			select {
			case <-quiet.Changed():
				decide(t, quiet, claim(1, 0))
			case <-later:
				waiting = false
			}
		}
		assert.Empty(t, decide(t, join(t, admitter, "newcomer"), claim(0, 0)).Warnings)
	})
}

func TestOwnerThatNeverReturnsToAnEmptiedFolderIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		one, two := join(t, admission.FileLock(dir), "one"), join(t, admission.FileLock(dir), "two")
		decide(t, one, claim(3, 0))
		require.Equal(t, 1, starts(t, two))
		require.NoError(t, os.RemoveAll(dir))
		emptied := time.Now()
		for starts(t, two) == 0 {
			<-two.Changed()
		}
		assert.InDelta(t, 35, time.Since(emptied).Seconds(), 5.1)
	})
}
