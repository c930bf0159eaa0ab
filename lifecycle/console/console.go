// Package console serves read-only pages about a running manager and its history.
package console

import (
	"context"
	"embed"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/pitcrew/pitcrew/internal/daemon/guard"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
	"github.com/pitcrew/pitcrew/profile"
)

// A Handler serves the console. It shows jobs' output, so every page needs a sign-in: a link from
// [Handler.Link], or the token.
//
// The zero value serves at the root of its address, and has nothing to show. Set the fields before
// first use, and do not copy it afterwards. Its functions are called on every request that needs
// them, from many goroutines.
type Handler struct {
	// Prefix is the path that the console is served under, such as "/ci". Requests must arrive with it,
	// so do not use [http.StripPrefix]. Empty means the root.
	Prefix string

	// Status returns the manager's state. It is usually the manager's Status method. Nil means that there is no manager.
	Status func(context.Context) (lifecycle.Status, error)
	// History has the jobs and their output. Nil means that none is kept.
	History *history.Store
	// Profiles returns the profiles in force. Nil leaves their specs and schedules off their pages.
	Profiles func() []Profile
	// Config returns the text of the config in force, with its secrets already masked. Nil means that there is no config file.
	Config func() string
	// Name returns the name of this instance, which every page shows to those who are signed in. Nil means that it has none.
	Name func() string
	// Hosts returns this host and the others that are shown with it. It should not wait long for any. Nil leaves their page out.
	Hosts func(context.Context) []Host
	// Search returns the jobs that an id or a link stands for, on all of those hosts. An error says
	// why the text is neither. Nil leaves the search out.
	Search func(ctx context.Context, text string) (Found, error)

	// Token admits a request that carries it, as a bearer token or as the password of basic authentication.
	// It also signs browsers' sessions, which last until it changes. Empty means a random one, so that
	// only links sign in, and sessions end with the process.
	Token profile.Secret
	// AskForToken makes a browser that is not signed in ask its user for the token.
	AskForToken bool

	once sync.Once
	// prefix is Prefix with a slash at its start and none at its end, or empty.
	prefix string
	access *access
	routes http.Handler
}

// A Profile is a profile with what the config adds to it.
type Profile struct {
	profile.Profile
	// Location is the time zone of its week. Nil means the host's.
	Location *time.Location
	// HourlyCost is the price of an idle worker-hour. Zero means that it has none.
	HourlyCost float64
}

//go:embed assets
var files embed.FS

// policy allows the console's own style sheet, script and icon, and nothing else.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// pageTimeout is how long a page waits for the manager and for history.
const pageTimeout = 8 * time.Second

// ServeHTTP answers a request for a page, an asset or a sign-in.
func (c *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.once.Do(c.setUp)
	header := w.Header()
	header.Set("Content-Security-Policy", policy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cache-Control", "no-store")
	c.routes.ServeHTTP(w, r)
}

// Link returns the path and query of an address that signs one browser in, within [LinkLifetime].
// The path starts with the prefix. Only the newest 64 unused links work, and only in this process.
func (c *Handler) Link() string {
	return c.link(invitation{expires: time.Now().Add(LinkLifetime)})
}

// ReusableLink is like Link, but signs in any number of browsers, for up to 30 days. It is for demos with made-up data.
func (c *Handler) ReusableLink() string {
	return c.link(invitation{expires: time.Now().Add(sessionLifetime), reusable: true})
}

func (c *Handler) link(terms invitation) string {
	c.once.Do(c.setUp)
	return escapePath(c.prefix) + signInPath + "?code=" + c.access.invite(terms)
}

func (c *Handler) setUp() {
	c.prefix = strings.TrimSuffix(path.Join("/", c.Prefix), "/")
	c.access = newAccess(c.Token)

	pages := http.NewServeMux()
	pages.Handle("/{$}", serve(c.overview))
	pages.Handle("/jobs", serve(c.jobs))
	pages.Handle("/jobs/{ref}", serve(c.jobOnAnyHost))
	pages.HandleFunc("/jobs/{ref}/log", c.download)
	pages.Handle("/usage", serve(c.usage))
	pages.Handle("/profiles/{name}", serve(c.profile))
	pages.Handle("/hosts", serve(c.hosts))
	pages.Handle("/hosts/jobs", serve(c.searchHosts))
	pages.Handle("/config", serve(c.config))
	pages.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		fail(w, r, &problemError{http.StatusNotFound, "There is no such page", "Check the address."})
	})
	mux := http.NewServeMux()
	mux.Handle("/", c.signedIn(pages))
	mux.Handle(sessionPrefix+"{session}/", c.signedIn(pages))
	mux.HandleFunc(sessionPrefix+"{session}", addSlash)
	mux.HandleFunc(signInPath, c.signIn)
	// The sign-in page needs these, and they are the same in every copy of the program.
	mux.Handle("/assets/{name}", guard.ReadOnly(http.FileServerFS(files)))
	c.routes = underPrefix(c.prefix, mux)
}

func (c *Handler) name() string {
	if c.Name == nil {
		return ""
	}
	return c.Name()
}

func (c *Handler) profiles() []Profile {
	if c.Profiles == nil {
		return nil
	}
	return c.Profiles()
}

func (c *Handler) status(ctx context.Context) (lifecycle.Status, error) {
	if c.Status == nil {
		return lifecycle.Status{}, &problemError{http.StatusServiceUnavailable, "There is no manager", "Set Status in the program's console.Handler."}
	}
	status, err := c.Status(ctx)
	if err != nil {
		return status, &problemError{
			http.StatusServiceUnavailable, "The manager is not answering",
			err.Error() + ". It may be starting or stopping: if this continues, read its log.",
		}
	}
	return status, nil
}
