package mirror

import (
	"context"
	"crypto/tls"
	"errors"
	"io/fs"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/pitcrew/pitcrew/internal/mirror/store"
	"github.com/pitcrew/pitcrew/internal/text/redact"
)

const (
	// warningLasts is how long status tells of a fault that has not come again.
	warningLasts = time.Hour
	maxWarnings  = 16
)

// warnings say why jobs have lately gone to GitHub. Each is logged once while it lasts.
type warnings struct {
	logger *slog.Logger

	mu       sync.Mutex
	lastSeen map[string]time.Time
}

// add takes no text from a job. The profile is empty for a fault of the whole mirror.
func (w *warnings) add(profile, text string) {
	if profile != "" {
		text = "profile " + profile + ": " + text
	}
	text = redact.Secrets(text)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.expire()
	_, known := w.lastSeen[text]
	if !known && len(w.lastSeen) == maxWarnings {
		return
	}
	if w.lastSeen == nil {
		w.lastSeen = map[string]time.Time{}
	}
	w.lastSeen[text] = time.Now()
	if !known {
		w.logger.Warn("the mirror could not serve a job", "detail", text)
	}
}

func (w *warnings) expire() {
	maps.DeleteFunc(w.lastSeen, func(_ string, seen time.Time) bool { return time.Since(seen) > warningLasts })
}

// Warnings says why jobs have gone straight to GitHub in the last hour.
func (m *Mirror) Warnings() []string {
	m.warnings.mu.Lock()
	defer m.warnings.mu.Unlock()
	m.warnings.expire()
	return slices.Sorted(maps.Keys(m.warnings.lastSeen))
}

// warnNotKept tells of a fault of the store. Others are the job's or GitHub's, and the operator can do nothing.
func (m *Mirror) warnNotKept(err error) {
	if fileErr, ok := errors.AsType[*fs.PathError](err); ok {
		m.warnings.add("", "the mirror cannot write to "+m.options.Dir+": "+fileErr.Err.Error())
	}
	if errors.Is(err, store.ErrNoRoom) || errors.Is(err, store.ErrTooLarge) {
		m.warnings.add("", "the mirror did not keep a cache, because "+err.Error())
	}
}

// warnUnreachable tells of a request that got no answer from GitHub. The error is left out, as it names a host that a job chose.
func (m *Mirror) warnUnreachable(ctx context.Context, err error) {
	const lead = "a job's cache went straight to GitHub, because the manager "
	_, isCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case errors.Is(ctx.Err(), context.Canceled): // the step has gone
	case isCertificate:
		m.warnings.add("", lead+"does not trust the certificate of the cache service or its storage: check github.ca_file")
	default:
		m.warnings.add("", lead+"got no answer from the cache service or its storage: if this continues, check the host's firewall and HTTPS_PROXY")
	}
}
