package workflow

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"

	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/testing/debiantest"
	"github.com/pitcrew/pitcrew/internal/testing/enginetest/dockerd"
)

// These exist only in the engine's network namespace, and the one outside it.
// Those outside are reserved for examples, so no network of the engine or of a job's daemon has them.
const (
	// githubAddress has all of GitHub, behind the link. The mirror dials only its scope's host.
	githubAddress = "198.51.100.1"
	githubURL     = "https://" + githubAddress
	scopeURL      = githubURL + "/" + repositoryName
	// filesAddress has the registry, apt's repository and the toolchain, and a way to GitHub that avoids the link.
	filesAddress = "198.51.100.2"
	filesURL     = "http://" + filesAddress
	// staticAddress has the file server with which the mirror is compared.
	staticAddress   = "198.51.100.3"
	staticURL       = "http://" + staticAddress
	registryAddress = "127.0.0.1:5000"
)

// A server is all that the manager and the jobs would reach on the internet.
type server struct {
	outside  *dockerd.Outside
	github   *githubtest.Server
	registry registry
	// files is what filesAddress serves.
	files *http.ServeMux
	// certificate is the PEM text by which a client trusts githubAddress and filesAddress.
	certificate []byte
	running     []*http.Server
}

// startServer serves outside the engine's host, where confined jobs can reach it, and on that host, until close.
func startServer(ctx context.Context, engine *dockerd.Engine, repo *repository, toGitHub link) (*server, error) {
	apt, aptErr := debiantest.Find(debiantest.Apt)
	toolchain, goErr := debiantest.Find(debiantest.Go)
	err := errors.Join(aptErr, goErr, engine.StartRegistry(ctx, registryAddress))
	if err != nil {
		return nil, err
	}
	inside := &http.Transport{DialContext: engine.DialContext}
	toRegistry := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: registryAddress})
	toRegistry.Transport = inside

	s := &server{
		github:   githubtest.New(githubtest.Options{}),
		registry: registry{client: &http.Client{Transport: inside}, url: "http://" + registryAddress},
		files:    http.NewServeMux(),
	}
	github := http.NewServeMux()
	github.Handle("/", s.github)
	github.Handle("/"+repositoryName+"/", repo)

	s.files.Handle("/", s.github)
	s.files.Handle("/v2/", toRegistry)
	s.files.HandleFunc("/go.tar.gz", func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, toolchain) })
	packages := http.StripPrefix("/apt", http.FileServer(http.Dir(apt)))
	files := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// apt asks for /apt/./NAME. The mux would redirect that, and the name would be escaped twice.
		if strings.HasPrefix(r.URL.Path, "/apt/") {
			packages.ServeHTTP(w, r)
		} else {
			s.files.ServeHTTP(w, r)
		}
	})

	s.outside, err = engine.NewOutside(githubAddress, filesAddress, staticAddress)
	if err != nil {
		return nil, err
	}
	if err := s.listen(engine, toGitHub, github, files); err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

func (s *server) listen(engine *dockerd.Engine, toGitHub link, github, files http.Handler) error {
	certificate, text, err := selfSigned(githubAddress, filesAddress)
	if err != nil {
		return err
	}
	s.certificate = text
	secure := &tls.Config{Certificates: []tls.Certificate{certificate}}

	// A confined job must fail to reach this one.
	listener, err := engine.Listen(":80")
	if err != nil {
		return err
	}
	s.serve(listener, files)
	listener, err = s.outside.Listen(githubAddress + ":443")
	if err != nil {
		return err
	}
	s.serve(tls.NewListener(toGitHub.shape(listener), secure), github)
	listener, err = s.outside.Listen(filesAddress + ":443")
	if err != nil {
		return err
	}
	s.serve(tls.NewListener(listener, secure), files)
	return s.servePlain(filesAddress, files)
}

// servePlain serves HTTP at an address outside.
func (s *server) servePlain(address string, handler http.Handler) error {
	listener, err := s.outside.Listen(address + ":80")
	if err != nil {
		return err
	}
	s.serve(listener, handler)
	return nil
}

// serve logs nothing: a client reports an error that matters, and may drop a connection that it no longer needs.
func (s *server) serve(listener net.Listener, handler http.Handler) {
	web := &http.Server{Handler: handler, ErrorLog: log.New(io.Discard, "", 0)}
	s.running = append(s.running, web)
	go web.Serve(listener) //nolint:errcheck // it always ends with an error
}

func (s *server) close() error {
	s.registry.client.CloseIdleConnections()
	defer s.outside.Close()
	var faults []error
	for _, web := range s.running {
		faults = append(faults, web.Close())
	}
	return errors.Join(faults...)
}
