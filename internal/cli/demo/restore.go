package demo

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/docker/go-units"

	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/daemon/unixsocket"
	"github.com/pitcrew/pitcrew/internal/mirror"
	"github.com/pitcrew/pitcrew/internal/mirror/scripts"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// A restorer restores a cache for jobs, through a real mirror. The demo's workers have no node to run
// the cache action or the relay, so it plays both, on each worker's own socket.
type restorer struct {
	env    *environment
	mirror *mirror.Mirror
	// site is the address of the simulator's cache service.
	site string
	// onUse is told of each use of the mirror. Nil means nobody is. Set it before the first job.
	onUse func(profile string, use lifecycle.MirrorUse)
	// missed has the name of each worker whose restore is coming from GitHub.
	missed  sync.Map
	running sync.WaitGroup

	mu      sync.Mutex
	waiting []restoringJob
	faults  error
}

type restoringJob struct {
	*githubtest.Job
	// finishes means that the restore is all that the job does.
	finishes bool
}

// newRestorer puts a cache on GitHub, and opens an empty mirror.
func newRestorer(ctx context.Context, env *environment, site string) (*restorer, error) {
	r := &restorer{env: env, site: site}
	elsewhere := cacheClient{http: env.github.Client(), url: site, header: r.signIn()}
	if err := elsewhere.save(context.WithoutCancel(ctx)); err != nil {
		return nil, fmt.Errorf("save a cache on the simulated GitHub: %w", err)
	}
	var err error
	r.mirror, err = mirror.Open(mirror.Options{
		Dir: mirror.Dir(env.stateDir), MaxSize: config.DefaultMirrorSize,
		Transport: newSlowLink(env.github.Client().Transport), OnUse: r.count, Logger: env.logger,
	})
	return r, err
}

func (r *restorer) signIn() http.Header {
	return http.Header{"Authorization": {"Bearer " + r.env.github.RuntimeToken(githubtest.RuntimeGrant{Repository: repository})}}
}

func (r *restorer) count(use mirror.Use) {
	if use.Misses > 0 {
		r.missed.Store(use.Worker, true)
	}
	r.env.history.AddMirrorUse(use.Worker, use.MirrorUse)
	if r.onUse != nil {
		r.onUse(use.Profile, use.MirrorUse)
	}
}

// queue queues a job that restores the cache once it has started.
func (r *restorer) queue(spec githubtest.JobSpec) *githubtest.Job {
	r.mu.Lock()
	defer r.mu.Unlock()
	job := r.env.github.Queue(spec)
	r.waiting = slices.DeleteFunc(r.waiting, func(j restoringJob) bool { return ended(j.Job) })
	r.waiting = append(r.waiting, restoringJob{Job: job, finishes: len(spec.Steps) == 0})
	return job
}

// observe begins the restore of a job that has started.
func (r *restorer) observe(e lifecycle.Event) {
	r.mirror.Observe(e)
	if e.Kind != lifecycle.WorkerChanged || e.Worker.State != lifecycle.Busy {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	i := slices.IndexFunc(r.waiting, func(j restoringJob) bool { return j.State().Runner == e.Worker.Name })
	if i < 0 {
		return
	}
	job := r.waiting[i]
	r.waiting = slices.Delete(r.waiting, i, i+1)
	r.running.Go(func() { r.run(job, e) })
}

func (r *restorer) run(job restoringJob, start lifecycle.Event) {
	if job.finishes {
		defer job.Finish()
	}
	worker := start.Worker.Name
	began := time.Now()
	err := r.restore(worker)
	_, missed := r.missed.LoadAndDelete(worker)
	source := "the mirror"
	if missed {
		source = fmt.Sprintf("GitHub at %d Mbit/s", linkMbits)
	}
	switch {
	case err == nil:
		detail := fmt.Sprintf("%s in %.2fs, from %s", units.BytesSize(cacheSize), time.Since(began).Seconds(), source)
		r.env.printer.row(time.Now(), line{start.Profile, "restored", start.Worker.Job.Name, detail})
	case !ended(job.Job): // a job that ends takes its socket with it
		r.mu.Lock()
		defer r.mu.Unlock()
		r.faults = errors.Join(r.faults, fmt.Errorf("restore the cache on %s: %w", worker, err))
	}
}

// restore goes on after Ctrl-C, as running jobs finish.
func (r *restorer) restore(worker string) error {
	ctx, cancel := context.WithTimeout(context.Background(), stepTimeout)
	defer cancel()
	socket := filepath.Join(mirror.WorkersDir(mirror.Dir(r.env.stateDir)), worker, scripts.SocketDir, scripts.Socket)
	transport := &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) { return unixsocket.Dial(ctx, socket) }}
	defer transport.CloseIdleConnections()

	const relay = "http://relay.invalid" // never looked up: each request goes to the socket
	header := r.signIn()
	header.Set("Pitcrew-Results", r.site)
	header.Set("Pitcrew-Relay", relay)
	return cacheClient{http: &http.Client{Transport: transport}, url: relay, header: header}.restore(ctx)
}

// close reports the restores that failed. Call it once no manager runs.
func (r *restorer) close(context.Context) error {
	r.running.Wait()
	r.mirror.Close()
	return r.faults
}
