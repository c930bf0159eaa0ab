// Package control lets commands reach a running manager, by HTTP over a Unix
// socket in its state directory. Only the socket's owner can connect.
package control

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/pitcrew/pitcrew/lifecycle"
)

const (
	statusPath = "/v1/status"
	reloadPath = "/v1/reload"
	pausePath  = "/v1/pause"
	resumePath = "/v1/resume"
	removePath = "/v1/remove"
	linkPath   = "/v1/console-link"
)

// A Manager is what the socket gives access to.
type Manager interface {
	// Status succeeds only while the manager holds its state directory.
	Status(ctx context.Context) (lifecycle.Status, error)
	Reload(ctx context.Context, dryRun bool) (Reload, error)
	Pause(ctx context.Context, profile string) error
	Resume(ctx context.Context, profile string) error
	Remove(ctx context.Context, worker string) error
	ForceRemove(ctx context.Context, worker string) error
	// ConsoleLink returns a URL that signs one browser in to the console.
	ConsoleLink() (string, error)
}

// Reload is what came of reading the config again, in lines for a person.
type Reload struct {
	// Config names the file that the manager read.
	Config string `json:"config"`
	// Faults is not empty if the config was refused.
	Faults   []string `json:"faults,omitempty"`
	Changes  []string `json:"changes,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

// arguments is the body of every call.
type arguments struct {
	Name   string `json:"name,omitempty"`
	Force  bool   `json:"force,omitempty"`
	DryRun bool   `json:"dry_run,omitempty"`
}

// done is the result of a call that has no other.
type done struct{}

// Serve answers for a manager until ctx ends. It leaves the directory alone
// until the manager holds it, and returns nil if the manager never does.
// If the socket is deleted, it makes another.
func Serve(ctx context.Context, stateDir string, manager Manager) error {
	if !holdsDirectory(ctx, manager) {
		return nil
	}
	listener, err := listen(stateDir)
	if err != nil {
		return fmt.Errorf("open the control socket in %s: %w", stateDir, err)
	}

	server := &http.Server{Handler: routes(manager), ReadTimeout: 10 * time.Second}
	defer server.Close()
	for {
		failed := make(chan error, 1)
		go func(listener net.Listener) { failed <- server.Serve(listener) }(listener)
		next, err := awaitReplacement(ctx, stateDir, failed)
		_ = listener.Close() // calls that are under way go on
		if next == nil {
			return err
		}
		listener = next
	}
}

// awaitReplacement returns a new socket once the old one has been deleted, or nil if ctx ends or serving fails first.
func awaitReplacement(ctx context.Context, stateDir string, failed <-chan error) (net.Listener, error) {
	checks := time.NewTicker(socketCheck)
	defer checks.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil, nil
		case err := <-failed:
			return nil, fmt.Errorf("serve the control socket: %w", err)
		case <-checks.C:
		}
		if !socketMissing(stateDir) {
			continue
		}
		// A failure is tried again at the next check, as the deleting may not be over.
		if listener, err := listen(stateDir); err == nil {
			return listener, nil
		}
	}
}

func routes(m Manager) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET "+statusPath, answer(func(ctx context.Context, _ arguments) (lifecycle.Status, error) { return m.Status(ctx) }))
	mux.Handle("POST "+reloadPath, answer(func(ctx context.Context, a arguments) (Reload, error) { return m.Reload(ctx, a.DryRun) }))
	mux.Handle("POST "+pausePath, answer(func(ctx context.Context, a arguments) (done, error) { return done{}, m.Pause(ctx, a.Name) }))
	mux.Handle("POST "+resumePath, answer(func(ctx context.Context, a arguments) (done, error) { return done{}, m.Resume(ctx, a.Name) }))
	mux.Handle("POST "+removePath, answer(func(ctx context.Context, a arguments) (done, error) {
		if a.Force {
			return done{}, m.ForceRemove(ctx, a.Name)
		}
		return done{}, m.Remove(ctx, a.Name)
	}))
	mux.Handle("POST "+linkPath, answer(func(context.Context, arguments) (string, error) { return m.ConsoleLink() }))
	return mux
}

func holdsDirectory(ctx context.Context, manager Manager) bool {
	_, err := manager.Status(ctx)
	return err == nil
}

// answer serves a call's result as JSON, or its error as text.
func answer[T any](call func(context.Context, arguments) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var args arguments
		if err := json.NewDecoder(r.Body).Decode(&args); err != nil && r.Method != http.MethodGet {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		result, err := call(r.Context(), args)
		if err != nil {
			http.Error(w, err.Error(), http.StatusConflict)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(result) // the client reports a broken reply
	}
}
