package console

import (
	"context"
	"net/http"
	"net/url"
	"path"
	"strings"
)

// A location says where a reader's pages are. Its paths are escaped, and have no slash at the end.
type location struct {
	// prefix is the path of the console. It is empty at the root of the address.
	prefix string
	// session is the path of the reader's session below the prefix. It is empty if they have none.
	session string
	// instance names the console. It is empty if it has no name, or the reader is not signed in.
	instance string
	// hasHosts reports that there is a page of hosts.
	hasHosts bool
}

// root is the path that the reader's pages are under.
func (l location) root() string { return l.prefix + l.session }

type locationKey struct{}

func locationOf(r *http.Request) location {
	at, _ := r.Context().Value(locationKey{}).(location)
	return at
}

func withLocation(r *http.Request, at location) *http.Request {
	return r.WithContext(context.WithValue(r.Context(), locationKey{}, at))
}

// underPrefix serves next with the prefix taken off each request's path.
func underPrefix(prefix string, next http.Handler) http.HandlerFunc {
	at := location{prefix: escapePath(prefix)}
	stripped := http.StripPrefix(prefix, next)
	return func(w http.ResponseWriter, r *http.Request) {
		// A ServeMux would do this too, but its redirect would leave out the prefix.
		if clean := cleanPath(r.URL.EscapedPath()); clean != r.URL.EscapedPath() {
			redirect(w, r, clean)
			return
		}
		switch {
		case r.URL.Path == prefix:
			redirect(w, r, at.prefix+"/")
		case strings.HasPrefix(r.URL.Path, prefix+"/"):
			stripped.ServeHTTP(w, withLocation(r, at))
		default:
			http.Error(w, "The console is under "+at.prefix+"/. If that is the address you opened, a proxy or http.StripPrefix has removed the prefix: pass on the whole path.", http.StatusNotFound)
		}
	}
}

// addSlash sends a session's path to the session's first page.
func addSlash(w http.ResponseWriter, r *http.Request) {
	redirect(w, r, locationOf(r).prefix+r.URL.EscapedPath()+"/")
}

// redirect sends a request to another path, with the same query.
func redirect(w http.ResponseWriter, r *http.Request, to string) {
	if r.URL.RawQuery != "" {
		to += "?" + r.URL.RawQuery
	}
	http.Redirect(w, r, to, http.StatusTemporaryRedirect)
}

// cleanPath removes dots and repeated slashes, and keeps a slash at the end.
func cleanPath(p string) string {
	clean := path.Join("/", p)
	if strings.HasSuffix(p, "/") && clean != "/" {
		return clean + "/"
	}
	return clean
}

func escapePath(p string) string { return (&url.URL{Path: p}).EscapedPath() }
