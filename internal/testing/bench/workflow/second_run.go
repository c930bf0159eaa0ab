package workflow

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/docker/go-units"

	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/testing/measure"
)

const (
	// trialVariable is for work on this benchmark. Its value, such as "16,1000", is the cache's size in MiB
	// and the link's speed in Mbit/s. A trial leaves out most of the workflow, and never passes.
	trialVariable = "PITCREW_BENCH_TRIAL"

	jobsTogether = 8
)

// A scale says how much work the comparison does.
type scale struct {
	mebibytes int // of the large cache
	link      link
	restores  int // of which the median counts
	trial     bool
}

func chooseScale(trial string) (scale, error) {
	s := scale{mebibytes: 512, link: link{megabits: 100, roundTrip: 30 * time.Millisecond}, restores: 5}
	if trial == "" {
		return s, nil
	}
	s.trial = true
	s.restores = 3
	_, err := fmt.Sscanf(trial, "%d,%d", &s.mebibytes, &s.link.megabits)
	if err != nil || s.mebibytes < 1 || s.link.megabits < 1 {
		return scale{}, fmt.Errorf("%s is %q: give MiB and Mbit/s, such as 16,1000", trialVariable, trial)
	}
	return s, nil
}

// A comparison is the work of [SecondRun].
type comparison struct {
	*bench

	scale scale
	cache largeCache
	// measured is what the run in hand has measured, and earlier what those before it did.
	measured measurements
	earlier  []measurements
}

// SecondRun runs the workflow with a large cache over a slow link, twice without the mirror and twice
// with it. It prints each figure's median beside its target, and fails unless all are met.
func SecondRun(ctx context.Context, opts Options) error {
	scale, err := chooseScale(os.Getenv(trialVariable))
	if err != nil {
		return err
	}
	c := &comparison{scale: scale}
	s := setup{Options: opts, link: scale.link, timeLimit: time.Duration(opts.Runs) * 45 * time.Minute}
	err = withBench(ctx, s, func(ctx context.Context, b *bench) error {
		c.bench = b
		c.cache = largeCache{tools: b.tools, repo: b.repo}
		return c.measure(ctx, opts.Runs)
	})
	if err != nil {
		return err
	}
	medians := medianMeasurements(c.earlier)
	fmt.Fprintf(opts.Out, "\nThe medians of %d runs:\n", opts.Runs)
	c.report.stepTimes(medians)
	figures := medians.figures()
	c.report.figures(figures)
	if scale.trial {
		return fmt.Errorf("a trial meets no target: unset %s", trialVariable)
	}
	return missedTargets(figures)
}

func (c *comparison) measure(ctx context.Context, runs int) error {
	fmt.Fprintf(c.report.out, "The large cache has %d MiB of random bytes. The link to GitHub carries %v.\n", c.scale.mebibytes, c.scale.link)
	fmt.Fprint(c.report.out, "Only GitHub's traffic crosses it: the API, results, blobs, archives and git. Images, packages and the toolchain do not.\n\n")
	if err := c.configure(); err != nil {
		return err
	}
	// A manager that has just built an image is not at rest, so others do the work that is measured.
	if err := c.withMirror(ctx, "off", c.fillGitHub); err != nil {
		return err
	}
	if err := c.withMirror(ctx, "on", func(context.Context) error { return nil }); err != nil {
		return err
	}
	for range runs {
		if err := c.measureOnce(ctx); err != nil {
			return err
		}
		c.report.stepTimes(c.measured)
		c.report.figures(c.measured.figures())
		c.earlier = append(c.earlier, c.measured)
	}
	return nil
}

func (c *comparison) measureOnce(ctx context.Context) error {
	if err := c.withMirror(ctx, "off", c.measureWithout); err != nil {
		return err
	}
	if _, err := output(c.manager.command("mirror", "clear")); err != nil {
		return err
	}
	return c.withMirror(ctx, "on", c.measureWith)
}

// configure makes room for the jobs that run together.
func (c *comparison) configure() error {
	if c.scale.trial {
		if err := c.manager.installOnly("zstd"); err != nil {
			return err
		}
	}
	return c.manager.set(map[string]string{
		"profiles.pitcrew.max":    strconv.Itoa(jobsTogether),
		"admission.budget.cpus":   "1024",
		"admission.budget.memory": "1024GiB",
	})
}

// withMirror does some work under a new manager, whose config has this value of mirror.
func (c *comparison) withMirror(ctx context.Context, value string, work func(context.Context) error) error {
	if err := c.manager.set(map[string]string{"mirror": value}); err != nil {
		return err
	}
	return c.withManager(func() error {
		c.report.progress("Starting pitcrew with mirror: " + value)
		if err := c.awaitPool(ctx, hasImages); err != nil {
			return err
		}
		return work(ctx)
	})
}

func (c *comparison) measureWithout(ctx context.Context) (err error) {
	c.measured.without, err = c.runTwice(ctx, "plain")
	if err != nil {
		return err
	}
	c.report.progress("Restores from a static file server")
	c.measured.staticRestore, err = c.timeRestores(ctx, staticURL)
	return err
}

func (c *comparison) measureWith(ctx context.Context) (err error) {
	atRest, _, err := c.manager.memory()
	if err != nil {
		return err
	}
	c.measured.with, err = c.runTwice(ctx, "mirrored")
	if err != nil {
		return err
	}
	c.report.progress("Restores from the mirror")
	c.measured.mirrorRestore, err = c.timeRestores(ctx, githubURL)
	if err != nil {
		return err
	}
	c.report.progress("Eight jobs that miss together")
	c.measured.togetherDownloads, err = c.missTogether(ctx)
	if err != nil {
		return err
	}
	_, peak, err := c.manager.memory()
	c.measured.extraMemory = peak - atRest
	return err
}

// fillGitHub gives GitHub the large cache, and the static file server a copy of its archive.
func (c *comparison) fillGitHub(ctx context.Context) error {
	c.report.progress("Saving the large cache at GitHub, without the link")
	ended, err := c.runAtOnce(ctx, c.cache.fill(c.scale.mebibytes))
	if err != nil {
		return err
	}
	c.cache.digest = ended[0].step(fillStep).Outputs["digest"]
	archive, err := c.largeEntry(largeKey)
	if err != nil {
		return err
	}
	file := filepath.Join(c.manager.dir, "static.tzst")
	if err := writeFile(file, archive); err != nil {
		return err
	}
	return c.server.servePlain(staticAddress, staticCache(largeKey, file))
}

// largeEntry fails unless GitHub holds all of the large cache under a key. A step that could not save it succeeds too.
func (c *comparison) largeEntry(key string) (*io.SectionReader, error) {
	archive, found := c.server.github.CacheEntry(repositoryName, key)
	if !found || archive.Size() < int64(c.scale.mebibytes)*units.MiB {
		return nil, fmt.Errorf("GitHub holds no cache entry %q of %d MiB", key, c.scale.mebibytes)
	}
	return archive, nil
}

// runTwice runs the workflow two times, of which the first also saves the large cache. Name keeps their keys apart from others.
func (c *comparison) runTwice(ctx context.Context, name string) (runs twoRuns, err error) {
	name += "-" + strconv.Itoa(len(c.earlier))
	saveKey := "saved-" + name
	c.report.progress("First run")
	runs.first, err = c.runWorkflow(ctx, name+"-1", saveKey)
	if err != nil {
		return twoRuns{}, err
	}
	c.server.github.DeleteCacheEntry(repositoryName, saveKey) // it takes this process's memory
	c.report.progress("Second run")
	runs.second, err = c.runWorkflow(ctx, name+"-2", "")
	return runs, err
}

func (c *comparison) runWorkflow(ctx context.Context, name, saveKey string) (workflowRun, error) {
	goKey := goCacheKey + "-" + name
	specs := jobs(c.tools, c.repo, goKey)
	if c.scale.trial {
		specs = specs[:1]
		specs[0].Steps = specs[0].Steps[:1]
		specs[0].Services = nil
	}
	c.cache.addTo(&specs[0], saveKey)

	var all []endedJob
	before := c.server.github.Traffic()
	for _, spec := range specs {
		ended, err := c.runAtOnce(ctx, spec)
		if err != nil {
			return workflowRun{}, err
		}
		all = append(all, ended...)
	}
	after := c.server.github.Traffic()
	run := timesOf(all)
	run.downloaded = (after.BlobBytes - before.BlobBytes) + (after.ArchiveBytes - before.ArchiveBytes)
	if saveKey != "" {
		if _, err := c.largeEntry(saveKey); err != nil {
			return workflowRun{}, fmt.Errorf("%w\n%s", err, all[0].step(saveStep).Log)
		}
	}
	if c.scale.trial {
		return run, nil
	}
	return run, checkUploads(c.server.github, goKey, c.repo.payload)
}

// timeRestores returns their median. Each has a worker of its own, so that none finds a connection that another has opened.
func (c *comparison) timeRestores(ctx context.Context, resultsURL string) (time.Duration, error) {
	var times []time.Duration
	for range c.scale.restores {
		ended, err := c.runAtOnce(ctx, c.cache.restoreOnly(resultsURL))
		if err != nil {
			return 0, err
		}
		times = append(times, ended[0].step(restoreStep).Duration)
	}
	c.report.progress(fmt.Sprint("They took ", inMilliseconds(times)))
	return measure.Median(times), nil
}

// missTogether returns the bytes that GitHub sent, as a multiple of the entry's size.
func (c *comparison) missTogether(ctx context.Context) (downloads float64, err error) {
	archive, err := c.largeEntry(togetherKey)
	if err != nil {
		return 0, err
	}
	barrierPath := "/barrier/" + strconv.Itoa(len(c.earlier))
	c.server.files.Handle(barrierPath, barrier(jobsTogether))
	before := c.server.github.Traffic()
	_, err = c.runAtOnce(ctx, slices.Repeat([]githubtest.JobSpec{c.cache.together(barrierPath)}, jobsTogether)...)
	return float64(c.server.github.Traffic().BlobBytes-before.BlobBytes) / float64(archive.Size()), err
}
