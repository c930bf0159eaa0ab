// Package guard decides which HTTP requests may read what a manager serves.
package guard

import (
	"crypto/sha256"
	"crypto/subtle"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/pitcrew/pitcrew/profile"
)

// BasicChallenge is the WWW-Authenticate header that makes a browser ask its user for the token.
const BasicChallenge = `Basic realm="PitCrew", charset="UTF-8"`

// Handler protects what holds no job's text, such as metrics, on a server at the address listen, as HOST:PORT.
//
// With a token, a request must carry it. Without one, the address and the request's Host header must
// both be loopback, so that a web page cannot reach the server by pointing its own name at this machine.
func Handler(listen string, token profile.Secret, next http.Handler) http.Handler {
	open := token.Reveal() == ""
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		exposed := Exposed(listen, r)
		switch {
		case open && exposed:
			http.Error(w, "PitCrew listens on a non-loopback address but has no token: give it one, or listen on 127.0.0.1.", http.StatusForbidden)
		case open && !Loopback(r.Host):
			http.Error(w, "Without a token, PitCrew answers only to localhost or a loopback address: use one, or give it a token.", http.StatusMisdirectedRequest)
		case !open && !HasToken(r, token):
			w.Header().Set("WWW-Authenticate", BasicChallenge)
			http.Error(w, "PitCrew needs its token: give it as the password, with any user name, or as a bearer token.", http.StatusUnauthorized)
		default:
			ReadOnly(next).ServeHTTP(w, r)
		}
	})
}

// Exposed reports whether a request may come from another machine. The server of an
// embedding program may listen on more than it says, so the connection's address counts too.
func Exposed(listen string, r *http.Request) bool {
	local, isTCP := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	return !Loopback(listen) || (isTCP && !local.IP.IsLoopback())
}

// ReadOnly refuses every method but GET and HEAD.
func ReadOnly(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet && r.Method != http.MethodHead {
			w.Header().Set("Allow", "GET, HEAD")
			http.Error(w, "This address is read-only: use the pitcrew command to change anything.", http.StatusMethodNotAllowed)
			return
		}
		next.ServeHTTP(w, r)
	}
}

// Loopback reports whether an address, with or without a port, can mean only this machine. It resolves no name.
func Loopback(address string) bool {
	host := (&url.URL{Host: address}).Hostname()
	if strings.EqualFold(host, "localhost") {
		return true
	}
	ip, err := netip.ParseAddr(host)
	return err == nil && ip.IsLoopback()
}

// HasToken reports whether a request has a token: as a bearer token, or as the password of basic authentication.
func HasToken(r *http.Request, token profile.Secret) bool {
	// Digests have one length, so the time taken does not tell the token's.
	got := sha256.Sum256([]byte(presented(r)))
	want := sha256.Sum256([]byte(token.Reveal()))
	return subtle.ConstantTimeCompare(got[:], want[:]) == 1
}

// presented returns the token that a request carries, if any.
func presented(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	_, password, _ := r.BasicAuth()
	return password
}
