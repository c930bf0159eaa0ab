package workflow

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/testing/enginetest/dockerd"
)

const (
	buildJob = "build"

	goCache    = "/home/runner/.cache/go-build"
	goCacheKey = "go-build"
)

// jobs returns the reference workflow. GitHub has `container:` for a whole job only, so there are two.
// It saves Go's build cache under goKey.
func jobs(tools toolkit, repo *repository, goKey string) []githubtest.JobSpec {
	build := newJob(buildJob, repo)
	build.Steps = buildSteps(tools, repo, goKey)
	build.Services = postgres("5432:5432")

	container := newJob("container", repo)
	container.Steps = containerSteps()
	container.Services = postgres()
	container.Container = &githubtest.Container{Image: containerImage}
	return []githubtest.JobSpec{build, container}
}

func newJob(name string, repo *repository) githubtest.JobSpec {
	return githubtest.JobSpec{
		Repository: repositoryName,
		Labels:     []string{"self-hosted", "linux"},
		Name:       name,
		SHA:        repo.commit,
		Secrets:    []string{repo.token},
		Env:        map[string]string{"PGUSER": "postgres", "PGPASSWORD": "bench", "BASE": containerImage, "BUILDKIT": buildkitImage},
		// The official cache action speaks version 2 only if the server has a name of this kind. Nothing dials it.
		Endpoints: githubtest.Endpoints{ServerURL: "http://github.localhost", APIURL: githubURL + "/api/v3", ResultsURL: githubURL + "/"},
	}
}

func postgres(ports ...string) map[string]githubtest.Container {
	return map[string]githubtest.Container{"postgres": {
		Image:   postgresImage,
		Env:     map[string]string{"POSTGRES_PASSWORD": "bench"},
		Ports:   ports,
		Options: []string{"--health-cmd", "pg_isready --host localhost", "--health-interval", "1s", "--health-retries", "60"},
	}}
}

func buildSteps(tools toolkit, repo *repository, goKey string) []githubtest.Step {
	cached := map[string]string{"path": goCache, "key": goKey, "fail-on-cache-miss": "true"}
	return []githubtest.Step{
		{Name: "Check out", Uses: tools.checkout, With: map[string]string{
			"repository": repositoryName, "token": repo.token, "github-server-url": githubURL,
			"fetch-depth": "1", "persist-credentials": "true", "set-safe-directory": "true",
		}},
		// The engine's host answers every other container there.
		{Name: "Fail to reach the host", Run: `
			status=0
			curl --silent --max-time 10 http://` + dockerd.UplinkAddress + `/ || status=$?
			test $status = 7`},
		{Name: "Set up Go", Uses: ownAction("setup-go"), With: map[string]string{"url": filesURL + "/go.tar.gz"}},
		// The test is built only for the race detector, and with no test `go test` succeeds too.
		{Name: "go test -race", Run: `
			set -o pipefail
			go test -race -v . | tee test.log
			grep -q '^--- PASS: TestAdd' test.log`},
		{Name: "Save the cache", Uses: tools.saveCache, With: cached},
		{Name: "Delete the cached folder", Run: `
			find ` + goCache + ` -type f -exec sha256sum {} + >"$RUNNER_TEMP/sums"
			rm -r ` + goCache},
		{Name: "Restore the cache", Uses: tools.restoreCache, With: cached},
		{Name: "go build, from the cache", Run: `
			sha256sum --check --quiet "$RUNNER_TEMP/sums"
			go build -race -o answer .`},
		{Name: "pip install", Run: `
			cd "$RUNNER_TEMP" && mkdir -p greet-1.data/scripts greet-1.dist-info
			printf '#!python\nprint("hello")\n' >greet-1.data/scripts/greet && chmod +x greet-1.data/scripts/greet
			printf 'Metadata-Version: 2.1\nName: greet\nVersion: 1\n' >greet-1.dist-info/METADATA
			printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\n' >greet-1.dist-info/WHEEL
			touch greet-1.dist-info/RECORD
			zip -qr greet-1-py3-none-any.whl greet-1.data greet-1.dist-info
			pip install --no-index greet-1-py3-none-any.whl
			test "$(greet)" = hello`},
		{Name: "docker build", Run: `
			docker build --build-arg BASE --tag answer:daemon .
			test "$(docker run --rm answer:daemon)" = 42`},
		{Name: "docker buildx, in a container", Run: `
			docker buildx create --name builder --driver docker-container --driver-opt "image=$BUILDKIT" --bootstrap
			docker buildx build --builder builder --build-arg BASE --tag answer:builder --load .
			test "$(docker run --rm answer:builder)" = 42`},
		{Name: "Install psql with sudo", Run: `
			sudo apt-get update
			sudo apt-get install --yes postgresql-client`},
		{Name: "Query PostgreSQL on localhost", Run: `test "$(psql --host localhost -Atc 'select 6 * 7')" = 42`},
		upload(payloadFile),
	}
}

func containerSteps() []githubtest.Step {
	return []githubtest.Step{
		{Name: "Query PostgreSQL by its name", Run: `
			test -e ` + containerMarker + `
			psql --host postgres -Atc 'select 6 * 7' >answer.txt`},
		upload("answer.txt"),
	}
}

func upload(file string) githubtest.Step {
	return githubtest.Step{Name: "Upload an artifact", Uses: ownAction("upload-artifact"), With: map[string]string{"name": file, "path": file}}
}

// verdict fails unless the job succeeded, and so did each step that it was given.
func verdict(spec githubtest.JobSpec, phase githubtest.Phase, results []githubtest.StepResult) error {
	for _, result := range results {
		if result.Result != githubtest.Succeeded {
			return fmt.Errorf("job %s: the result of step %q is %s", spec.Name, result.Name, result.Result)
		}
	}
	if phase != githubtest.Succeeded {
		return fmt.Errorf("the result of job %s is %s", spec.Name, phase)
	}
	for _, step := range spec.Steps {
		ran := slices.ContainsFunc(results, func(result githubtest.StepResult) bool { return result.Name == step.Name })
		if !ran {
			return fmt.Errorf("job %s: step %q never ran", spec.Name, step.Name)
		}
	}
	return nil
}

// checkUploads fails unless the server holds what the jobs should have sent. A step's
// result does not show that: the official cache action succeeds when it cannot save.
func checkUploads(github *githubtest.Server, goKey string, payload []byte) error {
	var faults []error
	const zstdMagic = "\x28\xb5\x2f\xfd"
	if !bytes.HasPrefix(contentOf(github.CacheEntry(repositoryName, goKey)), []byte(zstdMagic)) {
		faults = append(faults, errors.New("the cache holds no zstd archive"))
	}
	for name, want := range map[string][]byte{payloadFile: payload, "answer.txt": []byte("42\n")} {
		got := contentOf(github.Artifact(repositoryName, name))
		if !bytes.Equal(got, want) {
			faults = append(faults, fmt.Errorf("the artifact %s has %d bytes that are not the expected %d", name, len(got), len(want)))
		}
	}
	return errors.Join(faults...)
}

func contentOf(file *io.SectionReader, found bool) []byte {
	if !found {
		return nil
	}
	content, _ := io.ReadAll(file) // it is in memory
	return content
}
