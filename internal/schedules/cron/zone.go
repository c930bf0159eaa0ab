package cron

import (
	"fmt"
	"regexp"
	"time"
	_ "time/tzdata" // for hosts with no zone files

	"github.com/pitcrew/pitcrew/internal/schedules/pasted"
)

// Zone returns the zone with an IANA name. Empty means UTC.
func Zone(name string) (*time.Location, error) {
	if name == "" {
		return time.UTC, nil
	}
	if err := pasted.CheckASCII(name); err != nil {
		return nil, fmt.Errorf("timezone %.80q %w", name, err)
	}
	// LoadLocation also takes "Local" and any file under the host's zone folder, such as "localtime".
	shaped, _ := regexp.MatchString(`^[A-Z][\w+-]*(/[A-Z][\w+-]*){0,2}$`, name)
	if shaped && name != "Local" {
		if zone, err := time.LoadLocation(name); err == nil {
			return zone, nil
		}
	}
	return nil, fmt.Errorf("timezone %.80q is not an IANA name, such as Europe/Berlin or Etc/UTC", name)
}
