package cli

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew/internal/daemon/config"
)

// parseTimeFlag reads an age, or a time that is in now's zone unless it names one. No text is the zero time.
func parseTimeFlag(flag, text string, now time.Time) (time.Time, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return time.Time{}, nil
	}
	if age, err := config.ParseAge(text); err == nil {
		return now.Add(-age), nil
	}
	for _, layout := range []string{time.DateOnly, "2006-01", "2006-01-02 15:04", time.DateTime, time.RFC3339} {
		if at, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			return at, nil
		}
	}
	return time.Time{}, fmt.Errorf(`%s is %.60q: write an age such as 2h or 7d, or a time such as 2026-03-01 or "2026-03-01 14:30"`, flag, text)
}

// parsePeriodFlags reads --since and --until.
func parsePeriodFlags(sinceText, untilText string, now time.Time) (since, until time.Time, err error) {
	since, badSince := parseTimeFlag("--since", sinceText, now)
	until, badUntil := parseTimeFlag("--until", untilText, now)
	err = errors.Join(badSince, badUntil)
	if err == nil && !until.IsZero() && !since.Before(until) {
		err = errors.New("--since is not before --until: give the earlier time, or the larger age, to --since")
	}
	return since, until, err
}
