package control

import (
	"context"
	"net/http"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// pauser is a manager that can only pause.
type pauser struct {
	Manager
	pause func(context.Context) error
}

func (p pauser) Pause(ctx context.Context, _ string) error { return p.pause(ctx) }

func TestACallThatWasNotPickedUpIsNeverActedOn(t *testing.T) {
	dir := t.TempDir()
	listener, err := listen(dir)
	require.NoError(t, err)
	defer listener.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 4*pickupTimeout)
	defer cancel()
	require.ErrorContains(t, Client{dir}.Pause(ctx, ""), "does not answer, so nothing has changed")
	require.NoError(t, ctx.Err(), "it does not wait for the caller's own deadline")

	handled := make(chan struct{})
	handler := routes(pauser{pause: func(context.Context) error {
		assert.Fail(t, "the manager has paused")
		return nil
	}})
	go http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { //nolint:errcheck // it ends with the listener
		defer close(handled)
		handler.ServeHTTP(w, r)
	}))
	<-handled
}

func TestACallThatWasPickedUpIsNotSaidToHaveFailed(t *testing.T) {
	dir := t.TempDir()
	listener, err := listen(dir)
	require.NoError(t, err)
	defer listener.Close()
	ctx, giveUp := context.WithCancel(t.Context())
	go http.Serve(listener, routes(pauser{pause: func(call context.Context) error { //nolint:errcheck // it ends with the listener
		giveUp()
		<-call.Done()
		return nil
	}}))
	require.ErrorContains(t, Client{dir}.Pause(ctx, ""), "received the request, but the result is unknown")
}

func TestADeletedSocketIsMadeAgain(t *testing.T) {
	dir := t.TempDir()
	defer serve(t, dir, owner{name: "first"})()
	require.NoError(t, os.RemoveAll(dir))
	awaitAnswer(t, dir, "first")
}
