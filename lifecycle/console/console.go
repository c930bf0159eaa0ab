// Package console serves read-only pages about a running manager and its history.
package console

import (
	"context"
	"embed"
	"net/http"
	"time"

	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
	"github.com/pitcrew/pitcrew/profile"
)

// Options say where a console gets what it shows. Each function is called on
// every request that needs it, from many goroutines, and none may be nil.
type Options struct {
	// Status returns the manager's state.
	Status func(context.Context) (lifecycle.Status, error)
	// Explain puts a pool into the words of pitcrew explain.
	Explain func(lifecycle.PoolStatus) Explanation
	// Profiles returns the profiles in force.
	Profiles func() []Profile
	// Config returns the config in force, with its secrets already masked.
	Config func() string
	// History is nil if none is kept.
	History *history.Store

	// Access says who may read it.
	Access *Access
}

// A Profile is a profile with what the config adds to it.
type Profile struct {
	profile.Profile
	// Location is the time zone of its week. Nil means the host's.
	Location *time.Location
	// HourlyCost is the price of an idle worker-hour. Zero means that it has none.
	HourlyCost float64
}

// An Explanation words a pool's codes. Any field may be empty.
type Explanation struct {
	// Guarantee is what the profile can count on, and on what terms.
	Guarantee string
	// Until says what ends the pool's wait.
	Until string
}

//go:embed assets
var files embed.FS

// policy allows the console's own style sheet, script and icon, and nothing else.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// patience is how long a page waits for the manager and for history.
const patience = 8 * time.Second

type console struct{ Options }

// New returns the console. It is to be served at the root of its address.
func New(o Options) http.Handler {
	c := &console{o}
	pages := http.NewServeMux()
	pages.Handle("/{$}", serve(c.overview))
	pages.Handle("/jobs", serve(c.jobs))
	pages.Handle("/jobs/{ref}", serve(c.job))
	pages.HandleFunc("/jobs/{ref}/log", c.download)
	pages.Handle("/profiles/{name}", serve(c.profile))
	pages.Handle("/config", serve(c.config))
	pages.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		fail(w, r, &problemError{http.StatusNotFound, "There is no such page", "Check the address."})
	})
	mux := http.NewServeMux()
	mux.Handle("/", c.signedIn(pages))
	mux.Handle(sessionPrefix+"{session}/", c.signedIn(pages))
	mux.HandleFunc(signInPath, c.signIn)
	// The sign-in page needs these, and they are the same in every copy of the program.
	mux.Handle("/assets/{name}", readOnly(http.FileServerFS(files)))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", policy)
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("Referrer-Policy", "no-referrer")
		h.Set("Cache-Control", "no-store")
		mux.ServeHTTP(w, r)
	})
}

func (c *console) status(ctx context.Context) (lifecycle.Status, error) {
	status, err := c.Status(ctx)
	if err != nil {
		return status, &problemError{
			http.StatusServiceUnavailable, "The manager does not answer",
			err.Error() + ". It may be starting or stopping: if this lasts, read its log.",
		}
	}
	return status, nil
}
