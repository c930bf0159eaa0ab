// Package control lets commands reach a running manager, by HTTP over a Unix
// socket in its state directory. Only the socket's owner can connect.
package control

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/pitcrew/pitcrew/lifecycle"
)

const statusPath = "/v1/status"

// A Manager is what the socket gives access to.
type Manager interface {
	// Status succeeds only while the manager holds its state directory.
	Status(ctx context.Context) (lifecycle.Status, error)
}

// Serve answers for a manager until ctx ends. It leaves the directory alone
// until the manager holds it, and returns nil if the manager never does.
func Serve(ctx context.Context, stateDir string, manager Manager) error {
	if !holdsDirectory(ctx, manager) {
		return nil
	}
	listener, err := listen(stateDir)
	if err != nil {
		return fmt.Errorf("open the control socket in %s: %w", stateDir, err)
	}

	routes := http.NewServeMux()
	routes.Handle("GET "+statusPath, answer(manager.Status))
	server := &http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); ctx.Err() == nil {
		return fmt.Errorf("serve the control socket: %w", err)
	}
	return nil
}

func holdsDirectory(ctx context.Context, manager Manager) bool {
	_, err := manager.Status(ctx)
	return err == nil
}

// answer serves a call's result as JSON, or its error as text.
func answer[T any](call func(context.Context) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		result, err := call(r.Context())
		if err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(result) // the client reports a broken reply
	}
}
