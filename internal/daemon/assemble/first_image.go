package assemble

import (
	"context"
	"errors"
	"fmt"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/backend/stall"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/daemon/instance"
	"github.com/pitcrew/pitcrew/internal/lifecycle/statedir"
)

// PrepareFirstImage pulls or builds the image of a config's first profile, as its manager would and under
// the same owner. That manager then finds the image, and removes it in time.
func PrepareFirstImage(ctx context.Context, env Environment, doc *config.Document, progress func(profileName, line string)) error {
	if len(doc.Profiles) == 0 {
		return errors.New("the config has no profile")
	}
	stateDir, err := env.StateDir(doc.StateDir)
	if err != nil {
		return fmt.Errorf("state_dir %w", err)
	}
	owner, err := statedir.Owner(stateDir, instance.Resolve(doc.Instance))
	if err != nil {
		return err
	}

	a := newAssembler(env, doc)
	defer a.conns.Close()
	first := doc.Profiles[0]
	engine := a.backend(first.Name, first.Value)
	if err := doc.Err(); err != nil {
		return err
	}
	_, err = stall.Resolve(ctx, engine, backend.ResolveRequest{
		Owner:    owner,
		Spec:     first.Value.Profile(first.Name).Spec().WithDefaults(),
		Progress: func(line string) { progress(first.Name, line) },
	})
	return err
}
