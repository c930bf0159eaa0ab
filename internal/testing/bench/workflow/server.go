package workflow

import (
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"

	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/testing/debiantest"
	"github.com/pitcrew/pitcrew/internal/testing/enginetest/dockerd"
)

// These exist only in the engine's network namespace, and the one outside it.
const (
	// serverAddress is reserved for examples, so no network of the engine or of a job's daemon has it.
	serverAddress   = "198.51.100.1"
	serverURL       = "http://" + serverAddress
	registryAddress = "127.0.0.1:5000"
	// scopeURL is on loopback, the only place to which pitcrew sends a token without TLS.
	scopeURL = "http://127.0.0.1/" + repositoryName
)

// A server is all that the manager and the jobs would reach on the internet.
type server struct {
	http      http.Server
	outside   *dockerd.Outside
	github    *githubtest.Server
	cache     *cache
	artifacts *artifacts
	registry  registry
	// certificate is the PEM text by which a daemon trusts the registry at serverAddress.
	certificate []byte
}

// startServer serves outside the engine's host, where confined jobs can reach it, and on that host, until close.
func startServer(ctx context.Context, engine *dockerd.Engine, repo *repository) (*server, error) {
	apt, aptErr := debiantest.Find(debiantest.Apt)
	toolchain, goErr := debiantest.Find(debiantest.Go)
	err := errors.Join(aptErr, goErr, engine.StartRegistry(ctx, registryAddress))
	if err != nil {
		return nil, err
	}
	inside := &http.Transport{DialContext: engine.DialContext}
	toRegistry := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: registryAddress})
	toRegistry.Transport = inside

	mux := http.NewServeMux()
	blobs := newBlobs(mux)
	s := &server{
		github:    githubtest.New(githubtest.Options{RunnerURL: serverURL}),
		cache:     newCache(mux, blobs),
		artifacts: newArtifacts(mux, blobs),
		registry:  registry{client: &http.Client{Transport: inside}, url: "http://" + registryAddress},
	}
	mux.Handle("/", s.github)
	mux.Handle("/"+repositoryName+"/", repo)
	mux.Handle("/v2/", toRegistry)
	mux.HandleFunc("/go.tar.gz", func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, toolchain) })
	packages := http.StripPrefix("/apt", http.FileServer(http.Dir(apt)))
	s.http.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// apt asks for /apt/./NAME. The mux would redirect that, and the name would be escaped twice.
		if strings.HasPrefix(r.URL.Path, "/apt/") {
			packages.ServeHTTP(w, r)
		} else {
			mux.ServeHTTP(w, r)
		}
	})
	return s, s.listen(engine)
}

func (s *server) listen(engine *dockerd.Engine) error {
	certificate, text, err := selfSigned(serverAddress)
	if err != nil {
		return err
	}
	s.certificate = text
	s.outside, err = engine.NewOutside(serverAddress)
	if err != nil {
		return err
	}
	local, err := engine.Listen(":80")
	if err != nil {
		return err
	}
	plain, err := s.outside.Listen(":80")
	if err != nil {
		return errors.Join(err, local.Close())
	}
	secure, err := s.outside.Listen(":443")
	if err != nil {
		return errors.Join(err, local.Close(), plain.Close())
	}
	// Serve always ends with an error, and a client reports one that comes early.
	go s.http.Serve(local)                                                                              //nolint:errcheck // see above
	go s.http.Serve(plain)                                                                              //nolint:errcheck // see above
	go s.http.Serve(tls.NewListener(secure, &tls.Config{Certificates: []tls.Certificate{certificate}})) //nolint:errcheck // see above
	return nil
}

func (s *server) close() error {
	s.registry.client.CloseIdleConnections()
	defer s.outside.Close()
	return s.http.Close()
}
