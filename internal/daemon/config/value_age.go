package config

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Age is a [Duration] that may also be written in days.
type Age Duration

func (a *Age) parse(text string, _ Dirs) error {
	length, err := ParseAge(text)
	*a = Age(length)
	return err
}

// ParseAge reads an age. Its error is printed after the key or flag.
func ParseAge(text string) (time.Duration, error) {
	const maxDays = 36500
	lower := strings.ToLower(text)
	count, _, _ := strings.Cut(lower, "d")
	days, err := parseNumber(strings.TrimSpace(count))
	inDays := err == nil && slices.Contains([]string{"d", "day", "days"}, lower[len(count):])
	if inDays && days > 0 && days <= maxDays {
		return time.Duration(days * float64(wholeDay)), nil
	}
	var length Duration
	if length.parse(text, Dirs{}) != nil {
		return 0, fmt.Errorf("is %s, and must be a length of time above zero and within 100 years, such as 30d, 12h or 90m", quote(text))
	}
	return time.Duration(length), nil
}
