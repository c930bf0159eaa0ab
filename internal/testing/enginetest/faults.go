package enginetest

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
)

// Amend replaces fields of the JSON object that the engine answers with by those of another.
func Amend(fields string) Fault {
	return func(w http.ResponseWriter, r *http.Request, engine http.Handler) {
		answer := httptest.NewRecorder()
		engine.ServeHTTP(answer, r)
		var object map[string]json.RawMessage
		if err := errors.Join(json.Unmarshal(answer.Body.Bytes(), &object), json.Unmarshal([]byte(fields), &object)); err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(object) // the caller may have gone
	}
}

// AsPodman is a [Fault] that makes an engine give its version as Podman does.
func AsPodman(w http.ResponseWriter, r *http.Request, engine http.Handler) {
	if !strings.HasSuffix(r.URL.Path, "/version") {
		engine.ServeHTTP(w, r)
		return
	}
	Amend(`{"Version": "5.8.6", "Components": [{"Name": "Podman Engine", "Version": "5.8.6"}, {"Name": "Conmon"}]}`)(w, r, engine)
}
