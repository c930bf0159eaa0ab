package peers

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

// APIPrefix starts every path of the API.
const APIPrefix = "/api/"

const (
	statusPath = APIPrefix + "v1/status"
	jobsPath   = APIPrefix + "v1/jobs"
	jobPath    = APIPrefix + "v1/job"
)

// An API serves one manager's status and jobs as JSON. It never asks a peer, so hosts that list each other cause no loop.
type API struct {
	// Name returns this host's name, as in [Group].
	Name   func() string
	Status StatusFunc
	// History is nil if none is kept.
	History *history.Store
}

// Routes returns the API's handler. The caller must check the token.
func (a API) Routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET "+statusPath, serveJSON(a.status))
	mux.Handle("GET "+jobsPath, serveJSON(a.jobs))
	mux.Handle("GET "+jobPath, serveJSON(a.job))
	return mux
}

// A requestError is a failure with its own HTTP status.
type requestError struct {
	code    int
	message string
}

func (e requestError) Error() string { return e.message }

var errNoHistory = requestError{http.StatusNotImplemented, "this manager keeps no history"}

func (a API) status(r *http.Request) (lifecycle.Status, error) {
	status, err := a.Status(r.Context())
	if err != nil {
		return status, requestError{http.StatusServiceUnavailable, "the manager does not answer: " + err.Error()}
	}
	return status, nil
}

// A failure is the body of an answer that is not a success.
type failure struct {
	Error string `json:"error"`
}

// serveJSON answers with what build returns, or with a failure.
func serveJSON[T any](build func(*http.Request) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), Timeout)
		defer cancel()
		value, err := build(r.WithContext(ctx))
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		if err == nil {
			_ = json.NewEncoder(w).Encode(value) // the client reports a broken answer
			return
		}
		code := http.StatusInternalServerError
		if known, ok := errors.AsType[requestError](err); ok {
			code = known.code
		}
		w.WriteHeader(code)
		_ = json.NewEncoder(w).Encode(failure{err.Error()})
	}
}
