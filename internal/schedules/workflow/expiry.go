package workflow

import (
	"errors"
	"regexp"
	"strings"
	"time"
)

const day = 24 * time.Hour

var (
	ordinalSuffix = regexp.MustCompile(`(\d)(?:st|nd|rd|th)\b`)
	dateSeparator = regexp.MustCompile(`(?:[ ,./–-]|\bof\b)+`)
)

// parseExpiry reads a date or a time in lower case, and returns the first moment that is past it.
func parseExpiry(text string) (time.Time, error) {
	t, err := parseDate(text)
	stamp := strings.ToUpper(text)
	for _, clock := range []string{"T15:04:05", "T15:04", " 15:04:05", " 15:04"} {
		for _, zone := range []string{"", "Z07:00", "Z0700", " Z07:00", " Z0700", " UTC"} {
			if at, failed := time.Parse(time.DateOnly+clock+zone, stamp); failed == nil {
				t = at.UTC().Truncate(time.Second)
				err = nil
			}
		}
	}
	if err == nil && t.Year() < 2000 {
		return time.Time{}, errors.New("the year is before 2000")
	}
	return t, err
}

func parseDate(text string) (time.Time, error) {
	text = strings.TrimSpace(dateSeparator.ReplaceAllString(ordinalSuffix.ReplaceAllString(text, "$1"), " "))
	text = strings.Replace(text, "sept ", "sep ", 1)
	var found time.Time
	for _, layout := range []string{
		"2006 1 2", "20060102", "2 1 2006", "1 2 2006",
		"2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006", "2006 Jan 2", "2006 January 2",
	} {
		t, err := time.Parse(layout, text)
		switch {
		case err != nil:
		case !found.IsZero() && !found.Equal(t):
			return time.Time{}, errors.New("the day and the month could be either way round: write YYYY-MM-DD")
		default:
			found = t
		}
	}
	if found.IsZero() {
		return found, errors.New("write a date that exists, such as 2027-03-31, or never")
	}
	return found.Add(day), nil
}

// formatExpiry gives the last day, if t is the end of one.
func formatExpiry(t time.Time) string {
	if t.Truncate(day).Equal(t) {
		return t.UTC().Add(-day).Format(time.DateOnly)
	}
	return t.UTC().Format(time.RFC3339)
}
