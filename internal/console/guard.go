package console

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/pitcrew/pitcrew/profile"
)

// Guard lets through only the requests that may read from a server at the address listen, as HOST:PORT.
//
// With a token, a request must carry it: as a bearer token, or as the password of basic
// authentication. Without one, the address and the request's Host header must both be
// loopback, so that a web page cannot reach the server by pointing its own name at this machine.
func Guard(listen string, token profile.Secret, next http.Handler) http.Handler {
	open, want := token.Reveal() == "", sha256.Sum256([]byte(token.Reveal()))
	exposed := !Loopback(listen)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Digests have one length, so the time taken does not tell the token's.
		got := sha256.Sum256([]byte(presented(r)))
		switch {
		case open && exposed:
			http.Error(w, "PitCrew listens beyond loopback and has no token: give it one, or listen on 127.0.0.1.", http.StatusForbidden)
		case open && !Loopback(r.Host):
			http.Error(w, "Without a token, PitCrew answers only to localhost or a loopback address: use one, or give it a token.", http.StatusMisdirectedRequest)
		case !open && subtle.ConstantTimeCompare(got[:], want[:]) != 1:
			w.Header().Set("WWW-Authenticate", `Basic realm="PitCrew", charset="UTF-8"`)
			http.Error(w, "PitCrew needs its token: give it as the password, with any user name, or as a bearer token.", http.StatusUnauthorized)
		case r.Method != http.MethodGet && r.Method != http.MethodHead:
			w.Header().Set("Allow", "GET, HEAD")
			http.Error(w, "This address is read-only: use the pitcrew command to change anything.", http.StatusMethodNotAllowed)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// Loopback reports whether an address, with or without a port, can mean only this machine. It resolves no name.
func Loopback(address string) bool {
	host := (&url.URL{Host: address}).Hostname()
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}

// presented returns the token that a request carries, if any.
func presented(r *http.Request) string {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	_, password, _ := r.BasicAuth()
	return password
}
