package docker

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	cerrdefs "github.com/containerd/errdefs"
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
	api         *client.Client
	host        string
	pacer       pacer
	workers     workerTable
	disk        diskState
	allocations pendingAllocations
	caches      cacheIndex
	sources     dockerhost.Sources

	lastInfo        atomic.Pointer[engineInfo] // nil until the engine has answered
	lastCgroup      atomic.Pointer[cgroup]     // nil until a container's has been found on this machine
	infoCalls       sharedCalls[*engineInfo]
	pulls           sharedCalls[pinnedImage]
	dockerfileReads sharedCalls[buildInputs]
	builds          sharedCalls[string]
	commits         sharedCalls[workerImage]
	taggings        sharedCalls[struct{}]
	imageListings   sharedCalls[[]image.Summary]
	volumeListings  sharedCalls[[]*volume.Volume]
	verifications   sharedCalls[struct{}]
	mountChecks     sharedCalls[struct{}]

	id             string   // marks this process's scratch containers, as against those of one that crashed
	scratchCleaned sync.Map // the owners whose old scratch containers have been removed
	pendingTags    sync.Map // a set of *pendingTag
	layouts        sync.Map // each worker image's layout, by its id
	mountableDirs  sync.Map // the mirrors' folders that the engine has mounted
	safeMounts     sync.Map // the mountsKey of each check that passed when it was last made
	pruning        *semaphore.Weighted

	firewalls sync.Map // each owner's *firewall
	hasNft    sync.Map // whether an image has nft, by its id

	// trimming is held to measure or remove copies of caches. Mounting one that was just removed would create it
	// again.
	trimming *semaphore.Weighted
	// keeping is held to keep a worker's files, so that each copy is checked against the disk that the last one left.
	keeping *semaphore.Weighted
}

func newEngine(host string) (*engine, error) {
	api, host, err := dockerhost.NewClient(host, hostKey)
	if err != nil {
		return nil, err
	}
	return &engine{
		api: api, host: host, id: randomName(),
		pruning: semaphore.NewWeighted(1), trimming: semaphore.NewWeighted(1), keeping: semaphore.NewWeighted(1),
	}, nil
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

// withGrace returns a context that ends ten seconds after ctx. The engine finishes a create even if its caller has
// gone, so giving up at once could leave a container that appears after its clean-up.
func withGrace(ctx context.Context) (context.Context, context.CancelFunc) {
	return timing.Linger(ctx, 10*time.Second)
}

// explainImage is explain for a call that needs a pinned image.
func (e *engine) explainImage(action string, err error) error {
	if cerrdefs.IsNotFound(err) {
		err = fmt.Errorf("%w: %w", backend.ErrImageGone, err)
	}
	return e.explain(action, err)
}

func isGone(err error) bool { return errors.Is(err, backend.ErrNotFound) }
