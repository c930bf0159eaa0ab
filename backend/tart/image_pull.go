package tart

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew/backend"
)

// progressSpacing is the least time between two reports of a percentage.
const progressSpacing = 15 * time.Second

func byDigest(name string) bool { return strings.Contains(name, "@") }

// withTag returns a remote image's name as Tart lists it.
func withTag(name string) string {
	if !strings.Contains(path.Base(name), ":") {
		return name + ":latest"
	}
	return name
}

// remoteSource returns an image's digest in Tart's cache. It pulls by itself, as
// `tart clone` neither refreshes a tag nor tells which digest it took.
func (p program) remoteSource(ctx context.Context, req backend.ResolveRequest, states map[string]state) (imageSource, []string, error) {
	name := withTag(req.Spec.Image)
	var warnings []string
	cached := states[name] != absent
	mayHaveMoved := req.Refresh && !byDigest(name)
	if !cached || mayHaveMoved {
		err := p.pull(ctx, name, req.Progress)
		canFallBack := cached && ctx.Err() == nil
		if err != nil && !canFallBack {
			return imageSource{}, nil, err
		}
		if err != nil {
			warnings = append(warnings, fmt.Sprintf("using the cached copy of %s: %v", name, err))
		}
	}
	out, err := p.run(ctx, "fqn", name)
	pinned := strings.TrimSpace(string(out))
	return imageSource{pinned, pinned}, warnings, err
}

func (p program) pull(ctx context.Context, name string, report func(string)) error {
	err := p.stream(ctx, nil, &pullProgress{image: name, report: report}, "pull", name)
	switch {
	case err == nil:
		return nil
	case failedWith(err, "-25308", "User interaction is not allowed"):
		return fmt.Errorf("pull %s: the keychain is locked: unlock it, or set TART_REGISTRY_USERNAME and TART_REGISTRY_PASSWORD (%w)", name, err)
	case failedWith(err, "AuthFailed", "code: 401", "code: 403", "code: 404"):
		return fmt.Errorf("pull %s: check the name, and sign in with `tart login` if the image is private (%w)", name, err)
	default:
		return fmt.Errorf("pull %s: %w", name, err)
	}
}

// pullProgress passes on the lines of a pull that show it to be downloading.
type pullProgress struct {
	image  string
	report func(string) // may be nil

	rest     []byte
	last     string
	reported time.Time
}

func (p *pullProgress) Write(data []byte) (int, error) {
	p.rest = append(p.rest, data...)
	for {
		n, line := cutLine(p.rest, false)
		if n == 0 {
			return len(data), nil
		}
		p.handleLine(string(bytes.TrimSpace(line)))
		p.rest = p.rest[n:]
	}
}

func (p *pullProgress) handleLine(line string) {
	newPhase := strings.HasPrefix(line, "pulling disk") || strings.HasPrefix(line, "waiting for lock")
	percentIsDue := strings.HasSuffix(line, "%") && time.Since(p.reported) >= progressSpacing
	news := newPhase || percentIsDue || line == "100%"
	// A percentage that stands still is not progress, and lets the caller notice a stall.
	if p.report != nil && news && line != p.last {
		p.last = line
		p.reported = time.Now()
		p.report(p.image + ": " + line)
	}
}
