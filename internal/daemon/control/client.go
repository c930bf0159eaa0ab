package control

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"net"
	"net/http"
	"syscall"
	"time"

	"github.com/pitcrew/pitcrew/lifecycle"
)

// ErrNoManager means that nothing answers in the state directory.
var ErrNoManager = errors.New("no manager is running")

// A Client calls the manager of one state directory.
type Client struct {
	StateDir string
}

// Status asks the manager for its status.
func (c Client) Status(ctx context.Context) (lifecycle.Status, error) {
	return call[lifecycle.Status](ctx, c.StateDir, http.MethodGet, statusPath, arguments{})
}

// Reload has the manager read its config again. Faults in it are no error.
func (c Client) Reload(ctx context.Context, dryRun bool) (Reload, error) {
	return call[Reload](ctx, c.StateDir, http.MethodPost, reloadPath, arguments{DryRun: dryRun})
}

// Pause pauses a profile, or all if the name is empty.
func (c Client) Pause(ctx context.Context, profile string) error {
	return c.post(ctx, pausePath, arguments{Name: profile})
}

// Resume undoes Pause.
func (c Client) Resume(ctx context.Context, profile string) error {
	return c.post(ctx, resumePath, arguments{Name: profile})
}

// Remove returns once a worker is gone. Without force, one that has a job stays.
func (c Client) Remove(ctx context.Context, worker string, force bool) error {
	return c.post(ctx, removePath, arguments{Name: worker, Force: force})
}

// ConsoleLink returns a URL that signs one browser in to the console.
func (c Client) ConsoleLink(ctx context.Context) (string, error) {
	return call[string](ctx, c.StateDir, http.MethodPost, linkPath, arguments{})
}

func (c Client) post(ctx context.Context, path string, args arguments) error {
	_, err := call[done](ctx, c.StateDir, http.MethodPost, path, args)
	return err
}

func call[T any](ctx context.Context, dir, method, path string, args arguments) (result T, err error) {
	data, err := json.Marshal(args)
	if err != nil {
		return result, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	body := &heldBody{data: bytes.NewReader(data)}
	failed := func(err error) error {
		if body.withdraw() {
			return explain(dir, cmp.Or(context.Cause(ctx), err))
		}
		return explainTaken(dir, method, err)
	}
	request, err := http.NewRequestWithContext(ctx, method, "http://pitcrew"+path, body)
	if err != nil {
		return result, err
	}
	request.ContentLength = int64(len(data))
	request.Header.Set("Expect", "100-continue")
	conn, err := awaitSocket(ctx, dir)
	if err != nil {
		return result, explain(dir, err)
	}
	defer conn.Close()
	transport := &http.Transport{
		DialContext:           func(context.Context, string, string) (net.Conn, error) { return conn, nil },
		DisableKeepAlives:     true,
		ExpectContinueTimeout: math.MaxInt64,
	}
	pickup := time.AfterFunc(pickupTimeout, func() {
		if body.withdraw() {
			cancel(context.DeadlineExceeded)
		}
	})
	defer pickup.Stop()
	response, err := transport.RoundTrip(request)
	if err != nil {
		return result, failed(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(io.LimitReader(response.Body, 4096))
		if response.StatusCode == http.StatusConflict {
			return result, errors.New(string(bytes.TrimSpace(text)))
		}
		return result, fmt.Errorf("the manager in %s answered: %s", dir, bytes.TrimSpace(text))
	}
	if err := json.NewDecoder(response.Body).Decode(&result); err != nil {
		return result, failed(err)
	}
	return result, nil
}

// explain words the failure of a call that the manager has not taken.
func explain(dir string, err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ECONNREFUSED):
		return fmt.Errorf("%w in %s: start one with `pitcrew run`, or give the --config or --state-dir that it runs with", ErrNoManager, dir)
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("this user has no permission to reach the manager in %s: run the command as the manager's user", dir)
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, syscall.EAGAIN):
		return fmt.Errorf("the manager in %s does not answer, so nothing has changed: check that its process is not suspended", dir)
	default:
		return fmt.Errorf("call the manager in %s: %w", dir, err)
	}
}

// explainTaken words the failure of a call that the manager has taken, and may yet act on.
func explainTaken(dir, method string, err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("it did not answer in time")
	}
	if method == http.MethodGet {
		return fmt.Errorf("call the manager in %s: %w", dir, err)
	}
	return fmt.Errorf("the manager in %s received the request, but the result is unknown: %w: see `pitcrew status` and the manager's log", dir, err)
}
