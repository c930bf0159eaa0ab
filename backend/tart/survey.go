package tart

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/profile"
)

// Survey implements [backend.Surveyor]. It pulls, clones and boots nothing.
func (b *Backend) Survey(ctx context.Context, spec profile.Spec) backend.Survey {
	if err := b.tart.checkVersion(ctx); err != nil {
		return backend.Survey{Down: err}
	}
	var states map[string]state
	if _, err := os.Stat(b.tart.home); !errors.Is(err, fs.ErrNotExist) { // a listing would make it
		states, err = b.tart.states(ctx)
		if err != nil {
			return backend.Survey{Down: err}
		}
	}
	reach, unconfinable := b.describeReach(spec)
	return backend.Survey{
		Reach:        reach,
		Unconfinable: unconfinable,
		Product:      "Tart",
		Unfit:        errors.Join(checkResources(spec.Resources), b.checkHost()),
		Image:        b.tart.surveyImage(spec.Image, states),
		FreeDisk:     b.FreeDisk,
	}
}

func (p program) surveyImage(name string, states map[string]state) backend.ImageSurvey {
	found := backend.ImageSurvey{
		Name: name, Missing: checkImageName(name),
		Unseen: errors.New("the runner's version can be read only in a booted VM: leave the runner out of the image, so that each worker gets the current one"),
	}
	switch {
	case found.Missing != nil:
	case !strings.Contains(name, "/"):
		found.Where = "is a local VM"
		_, found.Missing = p.localSource(name, states[name])
	case states[withTag(name)] != absent:
		found.Where = "is in Tart's cache"
	default:
		found.Unproven = fmt.Errorf("%s has not been pulled yet: run `tart pull %[1]s`, or start the manager", name)
	}
	return found
}
