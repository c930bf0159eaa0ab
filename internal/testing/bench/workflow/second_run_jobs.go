package workflow

import (
	"fmt"
	"slices"

	"github.com/pitcrew/pitcrew/github/githubtest"
)

// The large cache is a folder of random files, each of 1 MiB.
const (
	largeFolder = runnerDir + "/dependencies"
	largeDigest = "cat " + largeFolder + "/* | sha256sum"
	// GitHub holds it under these keys from the start. Neither is a prefix of another key.
	largeKey    = "dependencies"
	togetherKey = "together"

	fillStep    = "Make the large cache"
	restoreStep = "Restore the large cache"
	saveStep    = "Save the large cache"
)

// largeCache makes the jobs that use the large cache.
type largeCache struct {
	tools toolkit
	repo  *repository
	// digest is what largeDigest prints, once the job that fills GitHub has run.
	digest string
}

// fill saves the cache at GitHub, by the way that avoids the link. A job does it, so that the entries are in its client's own format.
func (c largeCache) fill(mebibytes int) githubtest.JobSpec {
	job := newJob("fill", c.repo)
	job.Endpoints.ResultsURL = filesURL + "/"
	job.Steps = []githubtest.Step{
		{Name: fillStep, Run: fmt.Sprintf(`
			mkdir %[1]s
			head --bytes %[2]dM /dev/urandom | split --bytes 1M - %[1]s/
			echo "digest=$(%[3]s)" >>"$GITHUB_OUTPUT"`, largeFolder, mebibytes, largeDigest)},
		c.save(largeKey),
		c.save(togetherKey),
	}
	return job
}

func (c largeCache) save(key string) githubtest.Step {
	return githubtest.Step{Name: saveStep, Uses: c.tools.saveCache, With: map[string]string{"path": largeFolder, "key": key}}
}

func (c largeCache) restore(key string) []githubtest.Step {
	return []githubtest.Step{
		{Name: restoreStep, Uses: c.tools.restoreCache, With: map[string]string{"path": largeFolder, "key": key, "fail-on-cache-miss": "true"}},
		{Name: "Check the large cache", Run: `test "$(` + largeDigest + `)" = "$DIGEST"`, Env: map[string]string{"DIGEST": c.digest}},
	}
}

// addTo has a build job restore the cache after its checkout, and save it at its end unless saveKey is empty.
func (c largeCache) addTo(build *githubtest.JobSpec, saveKey string) {
	build.Steps = slices.Insert(build.Steps, 1, c.restore(largeKey)...)
	if saveKey != "" {
		build.Steps = append(build.Steps, c.save(saveKey))
	}
}

// restoreOnly is a job that does nothing else.
func (c largeCache) restoreOnly(resultsURL string) githubtest.JobSpec {
	job := newJob("restore", c.repo)
	job.Endpoints.ResultsURL = resultsURL + "/"
	job.Steps = c.restore(largeKey)
	return job
}

// together is a job that waits for the others of its kind, and then restores an entry that no job has asked for.
func (c largeCache) together(barrierPath string) githubtest.JobSpec {
	job := newJob("together", c.repo)
	wait := githubtest.Step{Name: "Wait for the other jobs", Run: "curl --silent --show-error --fail --max-time 300 " + filesURL + barrierPath}
	job.Steps = append([]githubtest.Step{wait}, c.restore(togetherKey)...)
	return job
}
