package main

import (
	"archive/tar"
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"io"
	"log/slog"
	"math"
	"net"
	"net/http"
	"os"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/opencontainers/go-digest"
	"github.com/opencontainers/image-spec/specs-go"
	oci "github.com/opencontainers/image-spec/specs-go/v1"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/testing/debiantest"
	"github.com/pitcrew/pitcrew/internal/testing/enginetest"
)

// These addresses exist only in the network namespace outside a private engine's.
const (
	siteAddress  = "198.51.100.1"
	proxyAddress = "198.51.100.2"

	siteURL  = "https://" + siteAddress
	pauseURL = siteURL + "/pause"
	// siteCAFile is where the site's images have its certificate.
	siteCAFile = "/etc/ssl/certs/site.pem"
)

// A site is all that confined jobs reach: GitHub and a registry at one address, and a proxy at another.
type site struct {
	*http.ServeMux
	certificate []byte

	// paused gets a channel from each request that waits. Closing that lets the request go on.
	paused chan chan struct{}
	// pauseUpload has the next large upload wait after its first bytes.
	pauseUpload atomic.Bool
	// proxiedSaves counts the caches that were finalized through the proxy, and refused what else the proxy was asked to reach.
	proxiedSaves, refused atomic.Int64
}

func newSite(t *testing.T, engine *enginetest.Engine, github *githubtest.Server) *site {
	t.Helper()
	s := &site{ServeMux: http.NewServeMux(), paused: make(chan chan struct{})}
	s.HandleFunc("/pause", func(_ http.ResponseWriter, r *http.Request) { s.pause(r) })
	s.HandleFunc("/v2/{$}", func(http.ResponseWriter, *http.Request) {})
	s.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		s.pauseInUpload(r)
		github.ServeHTTP(w, r)
	})

	outside := engine.Outside(siteAddress, proxyAddress)
	serve := func(address string, secure *tls.Config, handler http.HandlerFunc) {
		listener, err := outside.Listen(address)
		require.NoError(t, err)
		if secure != nil {
			listener = tls.NewListener(listener, secure)
		}
		server := &http.Server{Handler: handler, ErrorLog: slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)}
		t.Cleanup(func() { server.Close() })
		go server.Serve(listener) //nolint:errcheck // it always ends with an error
	}
	secure := s.makeCertificate(t)
	serve(siteAddress+":443", secure, s.ServeHTTP)
	const tunnelsEnd = proxyAddress + ":443"
	serve(tunnelsEnd, secure, func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/FinalizeCacheEntryUpload") {
			s.proxiedSaves.Add(1)
		}
		s.ServeHTTP(w, r)
	})
	serve(proxyAddress+":3128", nil, func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect || r.Host != siteAddress+":443" {
			s.refused.Add(1)
			w.WriteHeader(http.StatusForbidden)
			return
		}
		if server, err := engine.DialContext(r.Context(), "tcp4", tunnelsEnd); err == nil {
			tunnel(w, server)
		}
	})
	return s
}

func tunnel(w http.ResponseWriter, server net.Conn) {
	defer server.Close()
	client, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
	go io.Copy(client, server)     //nolint:errcheck // the tunnel ends with either side
	_, _ = io.Copy(server, client) // likewise
}

func (s *site) makeCertificate(t *testing.T) *tls.Config {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.ParseIP(siteAddress)}}
	template.Subject.CommonName = "site"
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	require.NoError(t, err)
	s.certificate = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
	return &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}}
}

func (s *site) pause(r *http.Request) {
	resume := make(chan struct{})
	select {
	case s.paused <- resume:
		<-resume
	case <-r.Context().Done():
	}
}

func (s *site) pauseInUpload(r *http.Request) {
	const large = 512 << 10
	if r.Method != http.MethodPut || r.ContentLength < large || !s.pauseUpload.Swap(false) {
		return
	}
	var start bytes.Buffer
	_, _ = io.CopyN(&start, r.Body, large/2) // GitHub meets the same error
	s.pause(r)
	r.Body = io.NopCloser(io.MultiReader(&start, r.Body))
}

// publish has the registry serve a root file system that trusts the site, and returns the image's name.
func (s *site) publish(t *testing.T, name string, part debiantest.Part, config oci.ImageConfig) string {
	t.Helper()
	serve := func(kind, mediaType string, content io.ReaderAt, tags ...string) oci.Descriptor {
		digester := digest.SHA256.Digester()
		size, err := io.Copy(digester.Hash(), io.NewSectionReader(content, 0, math.MaxInt64))
		require.NoError(t, err)
		for _, reference := range append(tags, digester.Digest().String()) {
			s.HandleFunc("/v2/"+name+"/"+kind+"/"+reference, func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Content-Type", mediaType)
				http.ServeContent(w, r, "", time.Time{}, io.NewSectionReader(content, 0, size))
			})
		}
		return oci.Descriptor{MediaType: mediaType, Digest: digester.Digest(), Size: size}
	}
	root, err := os.Open(debiantest.Path(t, part))
	require.NoError(t, err)
	t.Cleanup(func() { root.Close() })

	config.Env = append(config.Env, "PATH=/usr/bin:/usr/sbin")
	image := oci.Image{Platform: oci.Platform{OS: "linux", Architecture: runtime.GOARCH}, Config: config, RootFS: oci.RootFS{Type: "layers"}}
	manifest := oci.Manifest{Versioned: specs.Versioned{SchemaVersion: 2}, MediaType: oci.MediaTypeImageManifest}
	for _, content := range []io.ReaderAt{root, tarOf(t, map[string][]byte{siteCAFile: s.certificate})} {
		layer := serve("blobs", oci.MediaTypeImageLayer, content)
		manifest.Layers = append(manifest.Layers, layer)
		image.RootFS.DiffIDs = append(image.RootFS.DiffIDs, layer.Digest)
	}
	text, err := json.Marshal(image)
	require.NoError(t, err)
	manifest.Config = serve("blobs", oci.MediaTypeImageConfig, bytes.NewReader(text))
	text, err = json.Marshal(manifest)
	require.NoError(t, err)
	serve("manifests", manifest.MediaType, bytes.NewReader(text), "latest")
	return siteAddress + "/" + name
}

// tarOf returns a tar file of executable files.
func tarOf(t *testing.T, files map[string][]byte) *bytes.Reader {
	t.Helper()
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	for name, content := range files {
		require.NoError(t, writer.WriteHeader(&tar.Header{Name: strings.TrimPrefix(name, "/"), Mode: 0o755, Size: int64(len(content))}))
		_, err := writer.Write(content)
		require.NoError(t, err)
	}
	require.NoError(t, writer.Close())
	return bytes.NewReader(archive.Bytes())
}
