package alert

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
	"github.com/pitcrew/pitcrew/profile"
)

// Config says what to tell, and whom.
type Config struct {
	// URL is the webhook's. No error or log holds any part of it.
	URL profile.Secret
	// Format is the form of a request's body. Empty means JSON.
	Format Format
	// WithheldAfter is how long a profile's jobs may be withheld. Zero means 15 minutes.
	WithheldAfter time.Duration
	// On lists the kinds to send. Empty means all.
	On []Kind
	// Source tells this manager from others that share the webhook, such as by its host's name.
	Source string

	// Status is required.
	Status func(context.Context) (lifecycle.Status, error)
	// ForwardingLag tells how far behind log forwarding is. Nil means that it is off.
	ForwardingLag func(context.Context) (time.Duration, error)
	// History tells which step of a job failed. Nil means that it is off.
	History *history.Reader
	// Transport reaches the webhook. Nil means http.DefaultTransport.
	Transport http.RoundTripper
	// Logger hears of failed deliveries. Nil means silence.
	Logger *slog.Logger
}

// Format is the form of a request's body.
type Format string

// The formats.
const (
	JSON  Format = "json"
	Slack Format = "slack"
)

// Kind is what an alert is about.
type Kind string

// The kinds of alert.
const (
	ProfileFailing   Kind = "profile_failing"
	JobsWithheld     Kind = "jobs_withheld"
	WorkerLost       Kind = "worker_lost"
	JobFailed        Kind = "job_failed"
	RunnerOutdated   Kind = "runner_outdated"
	DiskLow          Kind = "disk_low"
	TokenExpiring    Kind = "token_expiring"
	ForwardingBehind Kind = "forwarding_behind"
)

// Kinds lists every kind of alert.
func Kinds() []Kind {
	return []Kind{ProfileFailing, JobsWithheld, WorkerLost, JobFailed, RunnerOutdated, DiskLow, TokenExpiring, ForwardingBehind}
}

func (c Config) validate() error {
	if u, err := url.Parse(c.URL.Reveal()); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return errors.New("the alert webhook's URL is not valid: give the full URL on one line, starting with https://")
	}
	if c.Format != JSON && c.Format != Slack {
		return fmt.Errorf("unknown alert format %q: use %s or %s", c.Format, JSON, Slack)
	}
	if c.WithheldAfter < 0 {
		return fmt.Errorf("withheld_after is %v: it must be positive", c.WithheldAfter)
	}
	for _, kind := range c.On {
		if !slices.Contains(Kinds(), kind) {
			return fmt.Errorf("unknown alert %q: choose from %v", kind, Kinds())
		}
	}
	return nil
}
