// Package workflow runs the reference workflow as a new user would: "pitcrew init", "pitcrew run" and two jobs.
// The config is the one that init wrote, with the images and the simulated GitHub's certificate added.
// The engine is a private Docker 26 or later, with the containerd image store, a bridge and a real registry.
// It needs Linux, root, git and all that .ci/debian builds. The figures are in docs/explanation/performance.md.
//
// # The reference workflow
//
// Both jobs start in a cold worker, with PostgreSQL as a service in its rootless daemon. The job "build":
//
//   - checks out a private repository, and checks that it cannot reach the host;
//   - sets up Go, and runs "go test -race" with cgo from an empty build cache;
//   - saves, deletes and restores that cache, and builds the program;
//   - runs "pip install", "docker build", and "docker buildx" with the container driver;
//   - installs psql with apt-get, queries the service, and uploads an artifact.
//
// The job "container" runs in a container, queries the service by its name, and uploads the answer.
//
// [Run] passes only if every step succeeded, the server holds a zstd archive and the right bytes of both
// artifacts, no start failed, and no container was privileged.
//
// # The second run
//
// [SecondRun] needs about 15 GiB of disk. GitHub holds a cache of 512 MiB of random bytes from the start. The workflow runs
// twice with the mirror off, and twice with it on and empty. Each run restores the cache and checks every byte, and
// a first run also saves it under a new key. A job is queued once the last worker is gone and the disk is synced.
// All of this is repeated for each of the benchmark's runs, and each figure is its own median.
//
//   - Bytes from GitHub are those of caches and actions' archives, whether sent to jobs or to the mirror.
//   - A restore is compared with the same action reading from [net/http.ServeFile], with no link and no TLS.
//     Each side is the median of five, each in a new worker.
//   - The eight jobs that miss together wait for each other, and then restore an entry that only GitHub holds.
//   - The manager's memory is its peak resident size, less its size before the first job.
//
// # The start
//
// [Start] times jobs that do nothing, from queued to running, in new workers and then in stopped ones. It compares
// the config that init wrote with a plain one, which has no confinement, sidecar or mirror. A run's figure is the
// median of five jobs, each queued once the pool is at rest. GitHub answers at once, so no work hides behind a registration.
//
// # What is simulated
//
//   - GitHub, with its cache and artifact services. Calls use TLS, and GitHub runs on the same CPUs as the jobs.
//   - The link, in the second run only. All connections share a token bucket for each direction. With no packet loss
//     or slow start, one connection fills it, and parallel ranges gain nothing.
//   - The runner is a stand-in, in an image that is laid out like the official one.
//   - The registry, apt's repository and the toolchain are local and never cross the link. Layers are not compressed.
//   - BuildKit is compiled without optimisation, so its step takes longer.
//   - The actions are small scripts. To use the official run.sh, actions/checkout and actions/cache, set
//     PITCREW_BENCH_CHECKOUTS to a folder with checkouts of them, named runner, checkout and cache.
package workflow
