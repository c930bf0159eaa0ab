package newapp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/pitcrew/pitcrew/internal/github/access"
	"github.com/pitcrew/pitcrew/internal/github/scaleset"
	"github.com/pitcrew/pitcrew/internal/timing"
)

// pollInterval keeps an hour of waiting within an App's rate limit of 5,000 calls.
const pollInterval = 2 * time.Second

// AwaitInstallation waits until the App can sign in to its target as a manager would. It reports
// each new reason why it cannot, other than not being installed, and also a repository that is public.
func (f *Flow) AwaitInstallation(ctx context.Context, app App) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var reported string
	for {
		// A client remembers a refusal for a while, so each attempt has a new one.
		client, err := f.github.AsApp(access.App{ClientID: app.ClientID, PrivateKey: app.key})
		if err != nil {
			return err
		}
		err = f.signIn(ctx, client)
		if err == nil {
			f.reportIfPublic(ctx, client)
			return nil
		}
		pause := pollInterval
		if e, ok := errors.AsType[*scaleset.Error](err); ok {
			pause = max(pause, time.Until(e.RetryAt))
		}
		if ctx.Err() == nil && !isNotInstalled(err) && err.Error() != reported {
			reported = err.Error()
			f.options.Report(client.Explain(err, access.ManageRunners(f.options.Target.scopeKind())))
		}
		if !timing.Sleep(ctx, pause) {
			return fmt.Errorf("the App cannot serve %s yet. The key and the config are kept: install it at %s, and then run `pitcrew doctor`", f.options.Target, app.InstallURL)
		}
	}
}

func (f *Flow) signIn(ctx context.Context, client *access.Client) error {
	if f.options.Target.everyRepository {
		_, err := client.Repositories(ctx, 1, scaleset.Page{})
		return err
	}
	return client.SignIn(ctx)
}

func isNotInstalled(err error) bool {
	e, ok := errors.AsType[*scaleset.Error](err)
	return ok && e.Op == scaleset.OpFindInstallation && e.Status == http.StatusNotFound
}

// reportIfPublic warns of a repository that a manager would refuse.
func (f *Flow) reportIfPublic(ctx context.Context, client *access.Client) {
	if client.At.Kind != access.Repository {
		return
	}
	if public, _ := client.Public(ctx); public { // a manager asks again
		f.options.Report(client.At.RefusePublic(""))
	}
}
