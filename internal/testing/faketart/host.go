package faketart

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/renameio/v2"
)

// HostVariable names the environment variable that tells [Main] its [Host].
const HostVariable = "FAKETART_HOST"

// Host is the folder that stands for one Mac and the registries it can reach. Every Tart home on it shares its
// settings and its two macOS slots.
type Host string

// Fault is a way in which Tart or its host goes wrong. A fault of booting counts from the next "tart run".
type Fault string

// The faults. All are off at first.
const (
	DeleteSaysRunning Fault = "delete-says-running" // delete calls a running VM running (exit 1), not missing (exit 2)
	StaleSocket       Fault = "stale-socket"        // exec fails on a boot that found an old control.sock
	LeakedSlots       Fault = "leaked-slots"        // both macOS slots are taken, with nothing running
	FailedRestore     Fault = "failed-restore"      // run cannot restore a saved state
	FailedSuspend     Fault = "failed-suspend"      // run cannot save its state, and exits
	LockedKeychain    Fault = "locked-keychain"     // run cannot start a VM
	LockedCredentials Fault = "locked-credentials"  // registry calls fail unless TART_REGISTRY_PASSWORD is set
	NeverBoots        Fault = "never-boots"         // the VM runs, with no agent and no address
	NoAddress         Fault = "no-address"          // the guest gets no DHCP lease
	Crash             Fault = "crash"               // the VM crashes while it boots, and run exits 0
	IgnoredStop       Fault = "ignored-stop"        // run ignores SIGINT, so that stop has to kill it
	ExecOutlivesDrop  Fault = "exec-outlives-drop"  // the agent does not notice that an exec call was dropped
	FailedList        Fault = "failed-list"         // list exits 1
	FailedPrune       Fault = "failed-prune"        // clone exits 1 after it has made the VM
	GarbageNoise      Fault = "garbage-noise"       // commands complain about garbage collection on stderr
	RegistryDown      Fault = "registry-down"       // registry calls meet a network error
	AuthFailed        Fault = "auth-failed"         // the registry refuses the credentials
)

// Settings say how the stand-in behaves. Each call reads them once, as it starts.
type Settings struct {
	Version   string // what --version prints; it also selects the behaviour of older releases
	Faults    map[Fault]bool
	BootTime  time.Duration // from the start of run until the agent answers, or run reports that it cannot start
	SaveTime  time.Duration // how long a VM stays running after suspend
	StallTime time.Duration // how long exec waits before it reports that there is no agent
	PullTime  time.Duration // how long a download takes
}

// before reports whether the version is older than release. A source build is newer than any.
func (s Settings) before(release ...int) bool {
	var version []int
	for part := range strings.SplitSeq(s.Version, ".") {
		n, err := strconv.Atoi(part)
		if err != nil {
			return false
		}
		version = append(version, n)
	}
	return slices.Compare(version, release) < 0
}

// Create fills an empty host folder.
func (h Host) Create(s Settings) error {
	for _, dir := range []string{"running", "alive", "leases", "images"} {
		if err := os.MkdirAll(h.path(dir), 0o755); err != nil {
			return err
		}
	}
	return errors.Join(writeJSON(h.path("settings.json"), s), h.installTools(MacOS), h.installTools(Linux))
}

// Configure changes the settings for later calls.
func (h Host) Configure(change func(*Settings)) error {
	lock, err := lockFolder(string(h))
	if err != nil {
		return err
	}
	defer lock.Close()
	s, err := h.settings()
	if err != nil {
		return err
	}
	change(&s)
	return writeJSON(h.path("settings.json"), s)
}

// Calls returns the arguments of every call so far, oldest first, without the program's name.
func (h Host) Calls() ([][]string, error) { return readLog[[]string](h.path("calls.log")) }

// PeakMacOS returns the most macOS VMs that ever showed as running at once. It counts those that were then refused
// a slot, so a result above two shows a caller that ignored the limit.
func (h Host) PeakMacOS() (int, error) {
	counts, err := readLog[int](h.path("running.log"))
	return slices.Max(append(counts, 0)), err
}

func (h Host) settings() (Settings, error) {
	s, err := readJSON[Settings](h.path("settings.json"))
	if s.Faults == nil {
		s.Faults = map[Fault]bool{}
	}
	return s, err
}

func (h Host) path(parts ...string) string { return filepath.Join(string(h), filepath.Join(parts...)) }

func readJSON[T any](path string) (value T, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return value, err
	}
	err = json.Unmarshal(data, &value)
	return value, err
}

func writeJSON[T any](path string, value T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return renameio.WriteFile(path, data, 0o644)
}

func appendLog[T any](path string, entry T) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(f).Encode(entry), f.Close())
}

func readLog[T any](path string) ([]T, error) {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var entries []T
	// The last line may still be on its way.
	for line := range bytes.Lines(data[:bytes.LastIndexByte(data, '\n')+1]) {
		var entry T
		if err := json.Unmarshal(line, &entry); err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}
	return entries, nil
}
