//go:build live

package scenario

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"slices"
	"sync"
	"time"

	"github.com/pitcrew/pitcrew/internal/github/scaleset"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// findings answers what no public source says of GitHub. No answer fails the test.
func (l *liveTrial) findings(ctx context.Context) []string {
	ctx, cancel := context.WithTimeout(ctx, liveFindingsTimeout)
	defer cancel()
	found := []string{savedCopyFinding(l.mirrorUse()), l.queue.finding()}
	set, exists, err := l.sets.FindSet(ctx, scaleset.DefaultGroup, l.label)
	if !exists {
		return append(found, fmt.Sprintf("The scale set was not found, so nothing else was tried: %v", err))
	}
	return append(found,
		"A PATCH with disableUpdate false: "+l.tryEnablingUpdates(ctx, set),
		"A refresh of a session for its statistics: "+l.tryRefresh(ctx, set),
		"Not tried: where the jobs of a full scale set go, and what follows an assignment's last lapse.",
	)
}

func savedCopyFinding(use lifecycle.MirrorUse) string {
	answer := "not hit. The download has another place or ETag than the upload, or the mirror declined"
	if use.Hits > 0 && use.Misses == 0 {
		answer = "hit. The download has the place and the ETag of the upload"
	}
	return fmt.Sprintf("The mirror's copy of the saved cache: %s (%+v)", answer, use)
}

func (l *liveTrial) tryEnablingUpdates(ctx context.Context, set scaleset.Set) string {
	if !set.Settings.DisableUpdate {
		return "not tried, as it is false already"
	}
	set.Settings.DisableUpdate = false
	if err := l.sets.UpdateSet(ctx, set); err != nil {
		return err.Error()
	}
	set, exists, err := l.sets.FindSet(ctx, scaleset.DefaultGroup, l.label)
	switch {
	case !exists:
		return fmt.Sprintf("accepted, and then the set was not found: %v", err)
	case set.Settings.DisableUpdate:
		return "accepted, with no effect"
	}
	return "works"
}

func (l *liveTrial) tryRefresh(ctx context.Context, set scaleset.Set) string {
	session, _, err := l.sets.OpenSession(ctx, set.ID, l.label)
	if session != nil {
		defer l.sets.CloseSession(ctx, set.ID, session.ID) //nolint:errcheck // tearDown reports a set that stays
	}
	if err != nil {
		return "not tried: " + err.Error()
	}
	statistics, err := session.Refresh(ctx)
	switch {
	case err != nil:
		return err.Error()
	case statistics == nil:
		return "accepted, with no statistics"
	}
	return "works"
}

// A queueWatch is a transport that notes the polls and acknowledgements of a message queue.
type queueWatch struct {
	http.RoundTripper

	mu          sync.Mutex
	queuePath   string
	polls, acks []queueCall
}

type queueCall struct {
	start, end time.Time
	status     int // zero if there was no answer, as for the last poll
}

func (w *queueWatch) RoundTrip(r *http.Request) (*http.Response, error) {
	isPoll := r.Header.Get("X-ScaleSetMaxCapacity") != ""
	call := queueCall{start: time.Now()}
	response, err := w.RoundTripper.RoundTrip(r)
	call.end = time.Now()
	if err == nil {
		call.status = response.StatusCode
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case isPoll:
		w.queuePath = path.Clean(r.URL.Path)
		w.polls = append(w.polls, call)
	case r.Method == http.MethodDelete && path.Dir(r.URL.Path) == w.queuePath:
		w.acks = append(w.acks, call)
	}
	return response, err
}

func (w *queueWatch) finding() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	var pairs []string
	for _, ack := range w.acks {
		i := slices.IndexFunc(w.polls, func(poll queueCall) bool { return poll.start.Before(ack.end) && ack.start.Before(poll.end) })
		if i >= 0 {
			pairs = append(pairs, fmt.Sprintf("%d/%d", w.polls[i].status, ack.status))
		}
	}
	return fmt.Sprintf("A poll overlapped %d of %d acknowledgements. Their statuses, with 0 for no answer: %v", len(pairs), len(w.acks), pairs)
}
