// Package discover reads from GitHub what a config leaves to it: a file in a
// repository, and the repositories of an owner.
//
// Both are made to be asked again and again. Their requests are conditional,
// which GitHub does not count against the rate limit while nothing changes.
// Each request has a deadline and is not retried. While a rate limit lasts,
// nothing is sent, and the error matches [github.ErrThrottled].
package discover

import (
	"fmt"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/github/access"
)

// connect returns a client for a URL of the wanted kind, whose form is given for the message.
func connect(opts github.Options, want access.Kind, form string) (*access.Client, error) {
	at, err := access.ParseLocation(opts.URL)
	if err != nil {
		return nil, err
	}
	if at.Kind != want {
		return nil, fmt.Errorf("%s is not %s", at, form)
	}
	return access.NewClient(at, access.Options{
		Token: opts.Token, App: (*access.App)(opts.App), Source: opts.Source, Renew: opts.Renew,
		HTTPClient: opts.HTTPClient, RootCAs: opts.RootCAs,
	})
}
