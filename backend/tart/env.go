package tart

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pitcrew/pitcrew/profile"
)

// sendEnv gives the profile's variables to the next command that the guest starts through its enter script.
// They travel as a script that deletes itself, so a parked VM has no file that holds them.
func (b *Backend) sendEnv(ctx context.Context, r record) error {
	exports := b.exports.Reveal()
	if exports == "" {
		return nil
	}
	script := `rm -f "$0"` + "\n" + exports + `exec "$@"` + "\n"
	if _, err := b.tart.inGuest(ctx, r, strings.NewReader(script), `umask 077 && cat >"$state/env"`); err != nil {
		return fmt.Errorf("send env: %w", err)
	}
	return nil
}

// envDigest tells sets of variables apart, and shows no value.
func envDigest(env map[string]profile.Secret) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		parts = append(parts, name, env[name].Reveal())
	}
	return digest(parts...)
}
