package newapp

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/pitcrew/pitcrew/internal/github/access"
	"github.com/pitcrew/pitcrew/internal/github/scaleset"
)

// Options say what an App is for, and where its key goes.
type Options struct {
	Target Target
	// KeyDir is the folder for the App's key. It is created if need be.
	KeyDir string
	// HTTPClient carries the calls to GitHub. Nil means PitCrew's own.
	HTTPClient *http.Client
	// RootCAs holds PEM certificates to trust besides the system's. It may be empty.
	RootCAs []byte
	// Report is told of each fault after which the flow goes on waiting.
	Report func(error)
}

// A Flow creates one App.
type Flow struct {
	options Options
	github  *access.Client
	name    string
	// ownerTypes holds what the target's owner is, or both types if GitHub does not say.
	ownerTypes []accountType
	// state is a random text. Only a request that has it gets a page, or may bring a code.
	state  string
	origin string
	server *http.Server

	// returns carries the codes that the browser brings back to Create.
	returns chan browserReturn
	// done is closed when Create has set app and err.
	done chan struct{}
	app  App
	err  error
}

// Start checks that an App's key could be fetched and saved, and then serves the flow's pages until [Flow.Close].
func Start(ctx context.Context, options Options) (*Flow, error) {
	github, err := access.NewAnonymousClient(options.Target.at, access.Options{HTTPClient: options.HTTPClient, RootCAs: options.RootCAs})
	if err != nil {
		return nil, err
	}
	f := &Flow{
		options: options,
		github:  github,
		name:    appName(options.Target.owner(), randomSuffix()),
		state:   rand.Text(),
		returns: make(chan browserReturn),
		done:    make(chan struct{}),
	}
	f.ownerTypes, err = f.lookUpOwner(ctx)
	if err != nil {
		return nil, err
	}
	if err := prepareKeyDir(options.KeyDir); err != nil {
		return nil, fmt.Errorf("the App's key could not be saved: %w: name another folder with `pitcrew init --key-dir`", err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("serve the first page: %w", err)
	}
	f.origin = "http://" + listener.Addr().String()
	f.server = &http.Server{Handler: http.HandlerFunc(f.serve), ReadHeaderTimeout: 10 * time.Second}
	go f.server.Serve(listener) //nolint:errcheck // it ends at Close
	return f, nil
}

// Close stops serving, once a page that is on its way has been sent.
func (f *Flow) Close() {
	// A browser opens spare connections, which Shutdown would wait seconds for.
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if f.server.Shutdown(ctx) != nil {
		_ = f.server.Close() // only connections are left to close
	}
}

// lookUpOwner finds out whether the owner is a user or an organization, as each creates Apps at its own address.
func (f *Flow) lookUpOwner(ctx context.Context) ([]accountType, error) {
	target := f.options.Target
	account, err := f.github.Account(ctx, target.owner())
	// A private server, a managed account and a rate limit all refuse a caller who is not signed in.
	if err != nil && statusOf(err) == 0 {
		return nil, f.explainUnreachable(err)
	}
	kind := accountType(account.Type)
	switch {
	case target.isOrganization() && kind == user:
		return nil, fmt.Errorf("%s is a personal account, which has no runners of its own: name one of its repositories, or all of them as %s/*", target.owner(), target)
	case target.isOrganization(), kind == organization:
		return []accountType{organization}, nil
	case kind == user:
		return []accountType{user}, nil
	}
	return []accountType{organization, user}, nil
}

// statusOf returns the status with which GitHub refused a call, or 0 if it gave no usable answer.
func statusOf(err error) int {
	if e, ok := errors.AsType[*scaleset.Error](err); ok {
		return e.Status
	}
	return 0
}

// explainUnreachable adds the way out to a call that got no usable answer.
func (f *Flow) explainUnreachable(err error) error {
	if errors.Is(err, scaleset.ErrUntrusted) { // the usual remedy names a key, and there is no config yet
		return fmt.Errorf("%w: if this server uses a private certificate authority, give its PEM certificate with `pitcrew init --ca-file`", err)
	}
	return f.github.Explain(err, access.Need{})
}
