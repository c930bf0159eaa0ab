package tart_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/tart"
	"github.com/pitcrew/pitcrew/internal/testing/faketart"
	"github.com/pitcrew/pitcrew/profile"
)

func saying(word string) faketart.Image {
	return faketart.Image{OS: faketart.Linux, Files: map[string]string{"actions-runner/run.sh": "#!/bin/sh\necho " + word + "\n"}}
}

func TestATagMovesOnlyAtARefreshAndAPinnedImageNever(t *testing.T) {
	t.Parallel()
	m := newMac(t, saying("old"))
	var progress []string
	old, err := m.open().Resolve(t.Context(), backend.ResolveRequest{
		Owner: owner, Spec: complete(profile.Spec{}), Progress: func(line string) { progress = append(progress, line) },
	})
	require.NoError(t, err)
	assert.Contains(t, progress, image+": 100%")
	req := m.request("w", profile.Spec{})

	m.Publish(image, saying("new"))
	assert.Equal(t, old, m.resolved(profile.Spec{}, false))
	fresh := m.resolved(profile.Spec{}, true)
	assert.NotEqual(t, old.Fingerprint, fresh.Fingerprint)
	assert.Equal(t, fresh, m.resolved(profile.Spec{}, false))

	require.NoError(t, os.RemoveAll(filepath.Join(m.Home, "cache")), "as when Tart evicts it")
	require.NoError(t, m.open().Prepare(t.Context(), req))
	m.launch(req, "config")
	assert.Equal(t, []string{"old"}, m.output())
}

func TestAnImageIsFoundByDigestAndWithNoTag(t *testing.T) {
	t.Parallel()
	m := newMac(t, saying("old"))
	digest := m.Publish(image, saying("new"))
	byDigest := m.resolved(profile.Spec{Image: "registry.example/acme/guest@" + digest}, true)
	assert.Equal(t, byDigest.Fingerprint, m.resolved(profile.Spec{Image: "registry.example/acme/guest"}, true).Fingerprint)
}

func TestARegistryThatFailsIsAWarningIfThereIsACopy(t *testing.T) {
	t.Parallel()
	m := newMac(t, saying("old"))
	first := m.resolved(profile.Spec{}, true)
	m.Break(faketart.RegistryDown)
	for _, want := range []string{"using the cached copy", "using the last copy"} {
		again := m.resolved(profile.Spec{}, true)
		assert.Equal(t, first.Image, again.Image)
		require.Len(t, again.Warnings, 1)
		assert.Contains(t, again.Warnings[0], want)
		require.NoError(t, os.RemoveAll(filepath.Join(m.Home, "cache")))
	}
}

func TestALocalVMIsPinnedAndNeverChanged(t *testing.T) {
	t.Parallel()
	m := newMac(t, faketart.Image{})
	spec := profile.Spec{Image: "golden"}
	m.CreateVM("golden", saying("old"))
	req := m.request("w", spec)
	m.CreateVM("golden", saying("new"))
	require.NoError(t, os.WriteFile(filepath.Join(m.Home, "vms", "golden", "disk.img"), []byte("written"), 0o600))
	assert.NotEqual(t, req.Image, m.resolved(spec, true).Image)

	require.NoError(t, m.open().Prepare(t.Context(), req))
	m.launch(req, "config")
	vm, _ := m.vm("w")
	_, err := m.resolve(profile.Spec{Image: vm}, false)
	require.ErrorContains(t, err, "is running, but only a stopped VM can be used as an image")
	assert.Equal(t, []string{"old"}, m.output())
	m.clear()
	assert.Equal(t, map[string]string{"golden": "stopped"}, m.vms())
}

func TestPruneSparesWhatIsKeptOrIsAnothers(t *testing.T) {
	t.Parallel()
	m := newMac(t, saying("old"))
	old := m.request("w", profile.Spec{})
	other := m.resolved(profile.Spec{Name: "other"}, false)
	m.Publish(image, saying("new"))
	kept := m.resolved(profile.Spec{}, true)

	require.NoError(t, m.open().Prune(t.Context(), backend.PruneRequest{Owner: "someone-else"}))
	require.NoError(t, m.open().Prune(t.Context(), backend.PruneRequest{Owner: owner, Profile: "builds", Keep: []string{kept.Image}}))
	assert.Equal(t, []string{"", "stopped", "stopped"}, []string{m.state(old.Image), m.state(other.Image), m.state(kept.Image)})
	require.ErrorIs(t, m.open().Prepare(t.Context(), old), backend.ErrImageGone)
}

func TestAPinnedImageThatWasDeletedIsGoneUntilResolvedAgain(t *testing.T) {
	t.Parallel()
	m := newMac(t, saying("old"))
	req := m.request("w", profile.Spec{})
	vm, _ := m.vm(req.Image)
	require.NoError(t, m.Command("delete", vm).Run())
	require.ErrorIs(t, m.open().Prepare(t.Context(), req), backend.ErrImageGone)
	m.prepared("next", profile.Spec{})
}

func TestResolveRefusesWithTheRemedy(t *testing.T) {
	t.Parallel()
	for want, spoil := range map[string]func(*mac, *profile.Spec){
		"resources.cpus is 1.5, but a VM needs a whole number of CPUs: use 2": func(_ *mac, s *profile.Spec) { s.Resources.CPUs = 1.5 },
		"resources.memory is 8 bytes: give it a unit":                         func(_ *mac, s *profile.Spec) { s.Resources.Memory = 8 },
		"image is not set":                   func(_ *mac, s *profile.Spec) { s.Image = "" },
		`image is "--help"`:                  func(_ *mac, s *profile.Spec) { s.Image = "--help" },
		"there is no VM named golden":        func(_ *mac, s *profile.Spec) { s.Image = "golden" },
		"check the name":                     func(_ *mac, s *profile.Spec) { s.Image = "registry.example/acme/other" },
		"sign in with `tart login`":          func(m *mac, _ *profile.Spec) { m.Break(faketart.AuthFailed) },
		"the keychain is locked":             func(m *mac, _ *profile.Spec) { m.Break(faketart.LockedCredentials) },
		"needs 2.30.6 or later":              func(m *mac, _ *profile.Spec) { m.SetVersion("2.9.0") },
		"correct tart.path":                  func(m *mac, _ *profile.Spec) { m.options.Path += "-missing" },
		"tart.disk is 20GB, but the disk of": func(m *mac, _ *profile.Spec) { m.options.Disk = 20e9 },
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			m, spec := newMac(t, faketart.Image{}), complete(profile.Spec{})
			spoil(m, &spec)
			_, err := m.open().Resolve(t.Context(), backend.ResolveRequest{Owner: owner, Spec: spec})
			require.ErrorContains(t, err, want)
		})
	}
}

func TestEachOptionThatShapesAWorkerChangesTheFingerprintAndTheKey(t *testing.T) {
	t.Parallel()
	m := newMac(t, faketart.Image{})
	m.SetVersion("SNAPSHOT")
	fingerprints, keys := map[string]bool{}, map[string]bool{}
	for _, change := range []func(){
		func() {}, func() {},
		func() { m.options.Disk = 80e9 },
		func() { m.options.RunnerDir = "runner" },
		func() { m.options.Shares = []string{t.TempDir()} },
	} {
		change()
		fingerprints[m.resolved(profile.Spec{}, false).Fingerprint], keys[m.options.Key()] = true, true
	}
	assert.Len(t, fingerprints, 4)
	assert.Len(t, keys, 4)
}

func TestNewNamesEveryBadOptionAndTouchesNothing(t *testing.T) {
	t.Parallel()
	_, err := tart.New(tart.Options{Path: "tart", Home: "vms", Disk: 100, RunnerDir: "~ci/runner", Shares: []string{"cache"}, ReleaseURL: "latest"})
	for _, key := range []string{"tart.path", "tart.home", "tart.disk", "tart.runner_dir", "tart.shares", "ReleaseURL"} {
		require.ErrorContains(t, err, key+" is ")
	}

	home := filepath.Join(t.TempDir(), "not", "yet")
	b, err := tart.New(tart.Options{Path: "/no/tart", Home: home, Shares: []string{"a:/a b", "b:/a:ro"}})
	require.NoError(t, err)
	free, err := b.FreeDisk(t.Context())
	require.NoError(t, err)
	assert.Positive(t, free)
	size, err := b.Size(t.Context())
	require.NoError(t, err)
	assert.GreaterOrEqual(t, size[profile.CPUs], 1.0)
	assert.Greater(t, size[profile.Memory], float64(1<<28))
	assert.NoDirExists(t, home)
}

func TestOnlyALoneShareMayLackAName(t *testing.T) {
	t.Parallel()
	for _, share := range []string{"/a", "/a:ro"} {
		_, err := tart.New(tart.Options{Home: "/vms", Shares: []string{share}})
		require.NoError(t, err)
		_, err = tart.New(tart.Options{Home: "/vms", Shares: []string{"b:/b", share}})
		require.ErrorContains(t, err, `tart.shares is "`+share+`": Tart needs a name`)
	}
}

func TestAnOldRunnerIsAWarningOnceAWorkerHasSeenIt(t *testing.T) {
	t.Parallel()
	for _, system := range []faketart.OS{faketart.MacOS, faketart.Linux} {
		old := guest(system)
		old.FileDate = time.Date(2024, 3, 4, 12, 0, 0, 0, time.UTC)
		m := newMac(t, old)
		first := m.resolved(profile.Spec{}, false)
		m.prepared("old", profile.Spec{})
		for _, refresh := range []bool{false, true} {
			again := m.resolved(profile.Spec{}, refresh)
			assert.Equal(t, first.Fingerprint, again.Fingerprint)
			require.Len(t, again.Warnings, 1)
			assert.Contains(t, again.Warnings[0], "the runner in the image "+image+" is dated 2024-03-04")
		}
		m.options.RunnerDir = "current"
		assert.Empty(t, m.resolved(profile.Spec{}, false).Warnings)

		m.options.RunnerDir = ""
		m.Publish(image, guest(system))
		m.resolved(profile.Spec{}, true)
		m.prepared("new", profile.Spec{})
		assert.Empty(t, m.resolved(profile.Spec{}, true).Warnings)
	}
}

func TestAStackedVMCanBeAnImageAndItsChangesAreSeen(t *testing.T) {
	t.Parallel()
	m := newMac(t, faketart.Image{})
	m.SetVersion("SNAPSHOT")
	stacked := saying("stacked")
	stacked.Disk = faketart.Stacked
	m.CreateVM("golden", stacked)
	spec := profile.Spec{Image: "golden"}
	req := m.prepared("w", spec)
	m.launch(req, "config")
	assert.Equal(t, []string{"stacked"}, m.output())

	assert.Equal(t, req.Image, m.resolved(spec, true).Image)
	require.NoError(t, os.WriteFile(filepath.Join(m.Home, "vms", "golden", "overlay.asif"), []byte("written"), 0o600))
	assert.NotEqual(t, req.Image, m.resolved(spec, true).Image)
}

func TestAHalfDeletedImageIsPinnedAgainInEveryVersionsWords(t *testing.T) {
	t.Parallel()
	for _, version := range []string{"2.35.0", "SNAPSHOT"} {
		m := newMac(t, saying("old"))
		m.SetVersion(version)
		req := m.request("w", profile.Spec{})
		vm, _ := m.vm(req.Image)
		require.NoError(t, os.Remove(filepath.Join(m.Home, "vms", vm, "nvram.bin")))
		require.ErrorIs(t, m.open().Prepare(t.Context(), req), backend.ErrImageGone, version)
		m.prepared("next", profile.Spec{})
	}
}

func TestADiskSmallerThanAnASIFImagesIsRefusedWithTheRemedy(t *testing.T) {
	t.Parallel()
	content := saying("old")
	content.Disk = faketart.ASIF
	m := newMac(t, content)
	m.options.Disk = 40e9 // between the file's size and its capacity
	m.SetVersion("2.32.1")
	require.ErrorContains(t, m.open().Prepare(t.Context(), m.request("w", profile.Spec{})), "tart.disk is less than the image's disk, which can only grow: raise it")
	m.options.Disk = 50e9
	m.prepared("same", profile.Spec{})
}
