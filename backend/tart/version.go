package tart

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

func (p program) checkVersion(ctx context.Context) error {
	out, err := p.run(ctx, "--version")
	if err != nil {
		return err
	}
	version := strings.TrimSpace(string(out))
	if version != "SNAPSHOT" && slices.Compare(numbersOf(version), numbersOf(minVersion)) < 0 {
		return fmt.Errorf("tart's version is %.40q, but PitCrew needs %s or later: upgrade it, or set tart.path", version, minVersion)
	}
	return nil
}

// numbersOf returns the parts of a version, or nil if it is none.
func numbersOf(version string) []int {
	var major, minor, patch int
	if _, err := fmt.Sscanf(version, "%d.%d.%d", &major, &minor, &patch); err != nil {
		return nil
	}
	return []int{major, minor, patch}
}
