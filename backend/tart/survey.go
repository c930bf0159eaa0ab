package tart

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/pitcrew/pitcrew/internal/doctor/survey"
	"github.com/pitcrew/pitcrew/profile"
)

// Survey gathers the facts for `pitcrew doctor`, and its result is no part of the
// stable API. It pulls, clones and boots nothing.
func (b *Backend) Survey(ctx context.Context, spec profile.Spec) survey.Report {
	if err := b.tart.checkVersion(ctx); err != nil {
		return survey.Report{Down: err}
	}
	var states map[string]state
	if _, err := os.Stat(b.tart.home); !errors.Is(err, fs.ErrNotExist) { // a listing would make it
		if states, err = b.tart.states(ctx); err != nil {
			return survey.Report{Down: err}
		}
	}
	return survey.Report{
		Product:  "Tart",
		Unfit:    errors.Join(checkResources(spec.Resources), b.shape.checkHost()),
		Image:    b.tart.surveyImage(spec.Image, states),
		FreeDisk: b.FreeDisk,
	}
}

func (p program) surveyImage(name string, states map[string]state) survey.Image {
	found := survey.Image{
		Name: name, Missing: checkImageName(name),
		Unseen: errors.New("only a booted VM shows its runner: leave the runner out of the image, and each worker gets the current one"),
	}
	switch {
	case found.Missing != nil:
	case !strings.Contains(name, "/"):
		found.Where = "is a local VM"
		_, found.Missing = p.localOrigin(name, states[name])
	case states[withTag(name)] != absent:
		found.Where = "is in Tart's cache"
	default:
		found.Unproven = fmt.Errorf("%s has not been pulled yet: run `tart pull %[1]s`, or start the manager", name)
	}
	return found
}
