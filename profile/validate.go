package profile

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/pitcrew/pitcrew/internal/listlimit"
	"github.com/pitcrew/pitcrew/internal/wrapper"
)

const (
	maxLabelLength = 255
	maxWorkers     = 10_000 // GitHub's limit for a runner group
	maxWeight      = 1000
	maxScript      = 32 << 10
	maxKeepFailed  = 7 * 24 * time.Hour
)

var validName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,39}$`)

// A FieldError is a fault in one setting of a profile.
type FieldError struct {
	// Profile is the profile's name.
	Profile string
	// Field is the setting's key in a config file, such as "admission.weight".
	// Empty means the profile as a whole.
	Field string
	// Problem continues a sentence whose subject is the setting.
	Problem string
}

func (e *FieldError) Error() string {
	return strings.TrimSuffix("profiles."+e.Profile+"."+e.Field, ".") + " " + e.Problem
}

// Validate reports every fault in a profile's spec, and in its schedule or
// else its capacity at a time, as [FieldError] values joined by [errors.Join].
func Validate(p Profile, at time.Time) error {
	spec := p.Spec()
	c := checker{profile: spec.Name}

	c.require(validName.MatchString(spec.Name), "",
		"is not a usable name: use up to 40 letters, digits, dots, dashes and underscores, starting with a letter or digit")
	c.labels(spec.Labels)
	c.require(inRange(spec.Resources.CPUs), "resources.cpus", "must be a number between 0.001 and 2^50")
	c.require(inRange(float64(spec.Resources.Memory)), "resources.memory", "must be a size between 0 and 1PiB")
	disk := spec.Resources.Disk
	c.require(disk == 0 || (disk >= 1<<20 && inRange(float64(disk))), "resources.disk", "must be a size between 1MiB and 1PiB: check its unit, as in 20GiB")
	c.hook("preinstall", spec.Preinstall)
	c.hook("prerun", spec.Prerun)
	c.hook("job_started", spec.JobStarted)
	c.allow(spec.Allow)

	if err := spec.Admission.Cost.Validate(); err != nil {
		c.require(false, "admission.cost", "is not usable: "+err.Error())
	}
	c.count("admission.reserved", spec.Admission.Reserved)
	weight := spec.Admission.Weight // zero is the default
	c.require(weight >= 0 && weight <= maxWeight, "admission.weight", fmt.Sprintf("is %d, and must be between 1 and %d", weight, maxWeight))

	c.duration("idle_timeout", spec.IdleTimeout)
	c.duration("start_timeout", spec.StartTimeout)
	c.duration("job_timeout", spec.JobTimeout)
	c.require(spec.KeepFailed >= 0 && spec.KeepFailed <= maxKeepFailed, "keep_failed", fmt.Sprintf("is %v, and must be between 0 and a week", spec.KeepFailed))
	c.duration("max_idle_age", spec.MaxIdleAge)
	c.duration("image_refresh", spec.ImageRefresh)

	if s, ok := wrapper.As[scheduled](p); ok {
		c.schedule(s)
	}
	if _, ok := p.(scheduled); !ok { // a wrapper may change the capacity
		c.capacity("", p.Capacity(at))
	}
	return errors.Join(c.faults...)
}

type checker struct {
	profile string
	faults  []error
}

func (c *checker) require(ok bool, field, problem string) {
	if !ok {
		c.faults = append(c.faults, &FieldError{Profile: c.profile, Field: field, Problem: problem})
	}
}

// length reports whether a list is within its limit. The entries of one that is not should go unchecked.
func (c *checker) length(field string, n, limit int) bool {
	c.require(n <= limit, field, listlimit.Problem(n, limit))
	return n <= limit
}

func (c *checker) count(field string, n int) {
	c.require(n >= 0 && n <= maxWorkers, field, fmt.Sprintf("is %d, and must be between 0 and %d", n, maxWorkers))
}

func (c *checker) capacity(prefix string, capacity Capacity) {
	c.count(prefix+"max", capacity.Max)
	c.count(prefix+"hot", capacity.Hot)
	c.count(prefix+"stopped", capacity.Stopped)
}

func (c *checker) duration(field string, d time.Duration) {
	c.require(d >= 0 && d <= 365*24*time.Hour, field, fmt.Sprintf("is %v, and must be between 0 and a year", d))
}

func (c *checker) hook(field string, h Hook) {
	c.require(len(h.Script) <= maxScript, field, "is longer than 32KiB: put the script in the image and call it")
	c.require(!strings.ContainsRune(h.Script, 0), field, "holds a NUL byte, which a shell cannot read")
	c.duration(field+"_timeout", h.Timeout)
}

func (c *checker) labels(labels []string) {
	if !c.length("labels", len(labels), listlimit.Labels) {
		return
	}
	for _, label := range labels {
		switch {
		case strings.TrimSpace(label) == "":
			c.require(false, "labels", "has an empty label")
		case len(label) > maxLabelLength:
			c.require(false, "labels", fmt.Sprintf("has a label of %d bytes, and the limit is %d", len(label), maxLabelLength))
		case strings.Contains(label, ","):
			c.require(false, "labels", fmt.Sprintf("has %q as one label: write several as a list, such as [linux, x64]", label))
		case strings.ContainsFunc(label, unicode.IsControl):
			c.require(false, "labels", fmt.Sprintf("has a control character in %q", label))
		}
	}
}
