package docker

import (
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/api/types/volume"
	"github.com/docker/docker/client"
	"golang.org/x/sync/semaphore"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/backend/dockerhost"
	"github.com/pitcrew/pitcrew/internal/timing"
)

// queryTimeout bounds a short call whose caller may have no deadline.
const queryTimeout = 30 * time.Second

// hostKey is the setting that says where the engine is.
const hostKey = "docker.host"

// engine is what the backends on one connection share.
type engine struct {
	api     *client.Client
	host    string
	gate    gate
	workers roster
	meter   meter
	ledger  ledger
	shelf   shelf
	sources dockerhost.Sources

	abilities atomic.Pointer[abilities] // nil until the engine has answered
	probes    flights[*abilities]
	pulls     flights[pinned]
	reads     flights[buildInputs]
	builds    flights[string]
	commits   flights[workerImage]
	taggings  flights[struct{}]
	listings  flights[[]image.Summary]
	volumes   flights[[]*volume.Volume]
	checks    flights[struct{}]

	id      string   // tells this process's scratch containers from those of a crashed one
	swept   sync.Map // the owners who have none of the latter
	claims  sync.Map // the set of each *claim that is not yet in a tag
	layouts sync.Map // each worker image's layout, by its id
	pruning *semaphore.Weighted

	firewalls sync.Map // each owner's *firewall
	hasNft    sync.Map // whether an image has nft, by its id

	// trimming is held to measure or remove copies of caches. To mount one that has just gone would make it anew.
	trimming *semaphore.Weighted
}

// abilities is what an engine has, and which limits it enforces.
type abilities struct {
	version  types.Version
	hostname string
	cpus     int
	memory   int64
	runtimes []string

	limitsCPU    bool
	limitsMemory bool
	limitsSwap   bool
	limitsPIDs   bool

	runsLinux       bool
	hasAppArmor     bool
	hasCgroups      bool
	containerdStore bool

	dataRoot string
	rootDir  string // where its containers' files are. Empty if it does not tell
}

func newEngine(host string) (*engine, error) {
	api, host, err := dockerhost.NewClient(host, hostKey)
	if err != nil {
		return nil, err
	}
	return &engine{api: api, host: host, id: randomName(), pruning: semaphore.NewWeighted(1), trimming: semaphore.NewWeighted(1)}, nil
}

func randomName() string { return strings.ToLower(rand.Text()[:12]) }

// probe asks the engine for its abilities, which change when the VM that it runs in is resized.
func (e *engine) probe(ctx context.Context) (*abilities, error) {
	return e.probes.do(ctx, "", func() (*abilities, error) {
		// Callers with less patience than this one share the call.
		ctx, cancel := context.WithTimeout(ctx, queryTimeout)
		defer cancel()
		system, err := e.api.Info(ctx)
		if err != nil {
			return nil, e.explain("query the Docker engine", err)
		}
		version, err := e.version(ctx, system.ServerVersion)
		if err != nil {
			return nil, err
		}
		can := &abilities{
			version:         version,
			containerdStore: dockerhost.UsesContainerdStore(system),
			hasCgroups:      system.CgroupDriver != "none",
			cpus:            max(system.NCPU, 1),
			memory:          system.MemTotal,
			limitsCPU:       system.CPUCfsQuota,
			limitsMemory:    system.MemoryLimit,
			limitsSwap:      system.SwapLimit,
			limitsPIDs:      system.PidsLimit,
			runsLinux:       system.OSType == "linux",
			hasAppArmor:     slices.Contains(system.SecurityOptions, "name=apparmor"),
			hostname:        system.Name,
			runtimes:        slices.Sorted(maps.Keys(system.Runtimes)),
			dataRoot:        system.DockerRootDir,
		}
		// The containerd image store keeps them in containerd's folder, which may be on another disk.
		if !can.containerdStore {
			can.rootDir = system.DockerRootDir
		}
		e.gate.resize(can.cpus)
		e.abilities.Store(can)
		return can, nil
	})
}

// version says what the engine is, and refuses Podman. It asks again only when the engine's version number has changed.
func (e *engine) version(ctx context.Context, number string) (types.Version, error) {
	if last := e.abilities.Load(); last != nil && last.version.Version == number {
		return last.version, nil
	}
	version, err := e.api.ServerVersion(ctx)
	if err != nil {
		return version, e.explain("query the Docker engine", err)
	}
	if err := dockerhost.RefusePodman(version, e.host, hostKey); err != nil {
		e.abilities.Store(nil) // so that lastProbe refuses too
		return version, err
	}
	return version, nil
}

// lastProbe is probe without the call, if there has been one. It precedes every
// other call, as the client reads its API version unlocked while it negotiates it.
func (e *engine) lastProbe(ctx context.Context) (*abilities, error) {
	if can := e.abilities.Load(); can != nil {
		return can, nil
	}
	return e.probe(ctx)
}

// explain wraps an error from the client, and names the remedy if the engine was not reached.
func (e *engine) explain(action string, err error) error {
	return dockerhost.Explain(e.host, hostKey, action, err)
}

// explainWorker is explain for a call on a worker's container.
func (e *engine) explainWorker(verb, name string, err error) error {
	if cerrdefs.IsNotFound(err) {
		err = backend.ErrNotFound
	}
	return e.explain(verb+" "+name, err)
}

// linger returns a context that ends a while after ctx. The engine finishes a
// create whose caller has gone, so giving up at once would leave a container
// that appears after its clean-up.
func linger(ctx context.Context) (context.Context, context.CancelFunc) {
	return timing.Linger(ctx, 10*time.Second)
}
