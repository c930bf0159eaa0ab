package daemon

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"path"
	"strings"
)

// A site is the routes of a daemon that is running.
type site struct {
	routes http.Handler
	// open ends when the daemon stops.
	open context.Context
}

// ServeHTTP serves the console, /api, /metrics, /healthz and /readyz, each under the path of the daemon's URL.
// Requests must arrive with that path, so do not use [http.StripPrefix]. Unless Run is running, it answers 503.
func (d *Daemon) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s := d.site.Load()
	switch {
	case d.URL == "":
		http.Error(w, "This program has not set Daemon.URL, so PitCrew serves nothing here.", http.StatusNotFound)
		return
	case s == nil:
		http.Error(w, "PitCrew is not running.", http.StatusServiceUnavailable)
		return
	}
	// A page that follows a log stays open, and must not outlive the history that it reads.
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	stop := context.AfterFunc(s.open, cancel)
	defer stop()
	s.routes.ServeHTTP(w, r.WithContext(ctx))
}

// openSite makes ServeHTTP serve routes, until closeSite is called.
func (d *Daemon) openSite(routes http.Handler) (closeSite func()) {
	open, cancel := context.WithCancel(context.Background())
	d.site.Store(&site{routes: routes, open: open})
	return func() {
		d.site.Store(nil)
		cancel()
	}
}

// parseURL returns the daemon's URL with no slash at its end, or nil if it has none.
func (d *Daemon) parseURL() (*url.URL, error) {
	if d.URL == "" {
		return nil, nil
	}
	u, err := url.Parse(d.URL)
	isWeb := err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != ""
	if !isWeb || u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return nil, errors.New("the daemon's URL is not usable: give only a scheme, a host and a path, as in http://127.0.0.1:8080/ci")
	}
	return &url.URL{Scheme: u.Scheme, Host: u.Host, Path: strings.TrimSuffix(path.Join("/", u.Path), "/")}, nil
}
