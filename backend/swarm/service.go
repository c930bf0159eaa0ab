package swarm

import (
	"crypto/sha256"
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"
	"github.com/docker/docker/api/types/swarm"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/backend/dockerhost"
)

// format is the version of the labels, the objects' names and the script's marks.
const format = "1"

const (
	secretFile = "/run/secrets/pitcrew" //nolint:gosec // a path
	maxPIDs    = 8192
	// stopGrace is how long a runner has to cancel its job and report that.
	stopGrace = 30 * time.Second
	// never is the delay before a failed task's replacement starts. If restarts
	// were off, each new leader would find the job one task short, and run it
	// again with the same secret. A replacement that waits fills that place.
	never = 100 * 365 * 24 * time.Hour
)

var notInNames = regexp.MustCompile(`[^A-Za-z0-9]+`)

// objectName is the name of a worker's service and of its secret. Swarm allows
// fewer names than a worker may have, so a hash keeps them apart.
func objectName(worker string) string {
	readable := fmt.Sprintf("pitcrew-%.42s", notInNames.ReplaceAllString(worker, "-"))
	return fmt.Sprintf("%s-%.6x", strings.TrimRight(readable, "-"), sha256.Sum256([]byte(worker)))
}

func annotationsOf(req backend.Request) swarm.Annotations {
	return swarm.Annotations{Name: objectName(req.Name), Labels: dockerhost.WorkerLabels(format, req)}
}

// workerOf reads a service's or a secret's annotations, and reports whether they are a worker's.
func workerOf(a swarm.Annotations, created time.Time, phase backend.Phase) (backend.Worker, bool) {
	w := backend.Worker{Name: a.Labels[dockerhost.WorkerLabel], Phase: phase, Created: created, Metadata: dockerhost.Metadata(a.Labels)}
	return w, a.Name == objectName(w.Name)
}

// service describes a worker's job.
func (s workerSettings) service(req backend.Request, secretID string) swarm.ServiceSpec {
	nanoCPUs := int64(math.Round(req.Spec.Resources.CPUs * 1e9))
	memory := req.Spec.Resources.Memory
	spec := swarm.ServiceSpec{
		Annotations: annotationsOf(req),
		Mode:        completions(1),
		TaskTemplate: swarm.TaskSpec{
			ContainerSpec: &swarm.ContainerSpec{
				Image:   req.Image,
				Command: []string{"/bin/sh", secretFile},
				Args:    s.runnerDirs,
				Secrets: []*swarm.SecretReference{{
					SecretID: secretID, SecretName: objectName(req.Name),
					// The manager node does not know the image's user.
					File: &swarm.SecretReferenceFileTarget{Name: secretFile, UID: "0", GID: "0", Mode: 0o444},
				}},
				// The script could pass a signal on only to a runner in the background, where it would ignore SIGINT.
				Init:            new(true),
				Env:             []string{"TINI_KILL_PROCESS_GROUP=1"},
				StopSignal:      "SIGTERM",
				StopGracePeriod: new(stopGrace),
				// Swarm would kill a worker that fails the check of the image's own command.
				Healthcheck: &container.HealthConfig{Test: []string{"NONE"}},
				Mounts:      sharedMemory(memory),
				OomScoreAdj: int64(dockerhost.OOMScoreAdj(memory)),
			},
			Resources: &swarm.ResourceRequirements{
				Reservations: &swarm.Resources{NanoCPUs: nanoCPUs, MemoryBytes: memory},
				Limits:       &swarm.Limit{NanoCPUs: nanoCPUs, MemoryBytes: memory, Pids: maxPIDs},
			},
			Placement:     &swarm.Placement{Constraints: s.placement.texts()},
			RestartPolicy: &swarm.RestartPolicy{Condition: swarm.RestartPolicyConditionOnFailure, Delay: new(never)},
			// A node's default driver may be unreadable or lossy. Following loses lines when a file rotates, so that is rare.
			LogDriver: &swarm.Driver{Name: "json-file", Options: map[string]string{"mode": "blocking", "max-size": "64m", "max-file": "2"}},
		},
	}
	if s.network != "" {
		spec.TaskTemplate.Networks = []swarm.NetworkAttachmentConfig{{Target: s.network}}
	}
	return spec
}

// sharedMemory sizes /dev/shm with a mount, as services have no setting for that.
func sharedMemory(memory int64) []mount.Mount {
	size := dockerhost.ShmSize(memory)
	if size == dockerhost.DockersShmSize {
		return nil
	}
	return []mount.Mount{{Type: mount.TypeTmpfs, Target: "/dev/shm", TmpfsOptions: &mount.TmpfsOptions{SizeBytes: size, Mode: 0o1777}}}
}

func completions(n uint64) swarm.ServiceMode {
	return swarm.ServiceMode{ReplicatedJob: &swarm.ReplicatedJob{MaxConcurrent: &n, TotalCompletions: &n}}
}

// cancelled reports whether Destroy has begun on a service.
func cancelled(service swarm.Service) bool {
	job := service.Spec.Mode.ReplicatedJob
	return job != nil && job.TotalCompletions != nil && *job.TotalCompletions == 0
}
