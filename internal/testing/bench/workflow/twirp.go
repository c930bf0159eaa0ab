package workflow

import (
	"encoding/json"
	"net/http"
	"strings"
)

// handleTwirp serves a method of GitHub's results service, such as CacheService/CreateCacheEntry, in its JSON form.
// It insists on a bearer token, and takes any.
func handleTwirp[Request, Response any](mux *http.ServeMux, method string, answer func(*http.Request, Request) Response) {
	mux.HandleFunc("POST /twirp/github.actions.results.api.v1."+method, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if !strings.HasPrefix(r.Header.Get("Authorization"), "Bearer ") {
			twirpError(w, http.StatusUnauthorized, "unauthenticated", "there is no runtime token")
			return
		}
		var request Request
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
			twirpError(w, http.StatusBadRequest, "malformed", err.Error())
			return
		}
		_ = json.NewEncoder(w).Encode(answer(r, request)) // the client reports a broken connection
	})
}

func twirpError(w http.ResponseWriter, status int, code, message string) {
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]string{"code": code, "msg": message})
}
