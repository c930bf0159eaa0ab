package newapp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew/internal/github/scaleset"
	"github.com/pitcrew/pitcrew/profile"
)

// patience is how long the user has for each step. It is also the life of GitHub's code.
const patience = time.Hour

// An App is one that has been created, and whose key is saved.
type App struct {
	Name     string
	ClientID string
	KeyFile  string
	// InstallURL is GitHub's page for installing it.
	InstallURL string

	key profile.Secret
}

// A browserReturn is a browser that has come back from GitHub, and waits for a page.
type browserReturn struct {
	code string
	// failed gets the reason if the code brings no App. It has room for one.
	failed chan error
}

// Create waits for GitHub's code, from the browser or in a line that the user has pasted. It then fetches
// the App and saves its key. A code that fails is reported, and may be given again. Call Create once.
func (f *Flow) Create(ctx context.Context, pasted <-chan string) (App, error) {
	defer close(f.done)
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		next, ok := f.nextCode(ctx, pasted)
		if !ok {
			f.err = errors.New("GitHub did not return an App, so nothing was written. " +
				"If you did create one, run this command again within the hour, and paste the address that GitHub sent the browser to")
			return App{}, f.err
		}
		// GitHub sends the key once, so not even Ctrl-C may cut this call off.
		created, err := f.github.ConvertManifest(context.WithoutCancel(ctx), next.code)
		if err == nil {
			f.app, f.err = f.keep(created)
			return f.app, f.err
		}
		err = f.explainConversion(err)
		f.options.Report(err)
		if next.failed != nil {
			next.failed <- err
		}
	}
}

// nextCode waits for a code, and reports false if ctx ends first.
func (f *Flow) nextCode(ctx context.Context, pasted <-chan string) (browserReturn, bool) {
	for {
		select {
		case <-ctx.Done():
			return browserReturn{}, false
		case back := <-f.returns:
			return back, true
		case line := <-pasted:
			if code := findCode(line); code != "" {
				return browserReturn{code: code}, true
			}
			if strings.TrimSpace(line) != "" {
				f.options.Report(errors.New("that text has no code in it: paste the whole address that GitHub sent the browser to, including its code= part"))
			}
		}
	}
}

var codeForm = regexp.MustCompile(`\bcode\\?=([\w-]+)|^\s*([0-9a-f]{20,})\s*$`)

// findCode returns the code in a pasted address, or a code that was pasted alone. It does not check
// the state, which guards against requests that the user did not mean. So an earlier run's address works too.
func findCode(line string) string {
	match := codeForm.FindStringSubmatch(line)
	if match == nil {
		return ""
	}
	return match[1] + match[2]
}

func (f *Flow) explainConversion(err error) error {
	switch statusOf(err) {
	case http.StatusNotFound, http.StatusUnprocessableEntity:
		return fmt.Errorf("%w: check that the code is complete. If it was already used or is over an hour old, "+
			"start again from the first link, and delete the unused App at %s",
			err, f.options.Target.appSettings(f.ownerTypes[0], f.options.Target.owner()))
	case 0:
		err = f.explainUnreachable(err)
	}
	return fmt.Errorf("%w. The code lasts for an hour: reload the page, or paste its address again", err)
}

// keep saves a new App's key, and only then checks that the App is of use.
func (f *Flow) keep(created scaleset.CreatedApp) (App, error) {
	target := f.options.Target
	app := App{
		Name:     cmp.Or(slug(created.Slug), f.name),
		ClientID: cmp.Or(created.ClientID, strconv.FormatInt(created.ID, 10)),
		key:      created.Key,
	}
	settings := target.appSettings(accountType(created.Owner.Type), created.Owner.Login) + "/" + app.Name
	app.InstallURL = settings + "/installations"
	if strings.HasPrefix(created.Page, target.at.Origin()+"/") {
		app.InstallURL = created.Page + "/installations/new"
	}

	var err error
	app.KeyFile, err = saveKey(f.options.KeyDir, app.Name, created.Key)
	if err != nil {
		var spareErr error
		app.KeyFile, spareErr = saveKey(os.TempDir(), app.Name, created.Key)
		if spareErr != nil {
			return App{}, fmt.Errorf("the App %s (client_id %s) was created, but its key could not be saved: %w. Generate another key at %s", app.Name, app.ClientID, err, settings)
		}
		f.options.Report(fmt.Errorf("save the App's key: %w. It is in %s instead, which a restart may clear: move it, and correct private_key_file", err, app.KeyFile))
	}

	// A private App can be installed only where it is owned. And whoever owns an App can act as it.
	if !strings.EqualFold(created.Owner.Login, target.owner()) {
		return App{}, fmt.Errorf("the App %s (client_id %s) belongs to %q, so it cannot serve %s. Its key is in %s. "+
			"Delete the App at %s, sign in to GitHub as %s or as one of its owners, and run this command again",
			app.Name, app.ClientID, created.Owner.Login, target, app.KeyFile, settings, target.owner())
	}
	return app, nil
}
