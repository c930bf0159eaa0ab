package github_test

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github"
	sim "github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/profile"
)

func selfSigned(t *testing.T, host string) tls.Certificate {
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	template := &x509.Certificate{DNSNames: []string{host}, NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: private}
}

// tunnel answers a CONNECT request with a connection to address, whatever host it names.
func tunnel(ctx context.Context, w http.ResponseWriter, address string) error {
	server, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return err
	}
	defer server.Close()
	client, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return err
	}
	defer client.Close()
	_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
	go func() { _, _ = io.Copy(server, client) }()
	_, _ = io.Copy(client, server)
	return nil
}

func TestProxyIsObeyedAndItsFaultsNameTheRemedy(t *testing.T) {
	// net/http reads the proxy variables once in a process's life.
	const alone = "PITCREW_TEST_ALONE"
	if os.Getenv(alone) == "" {
		t.Setenv(alone, "1")
		out, err := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$").CombinedOutput()
		require.NoError(t, err, string(out))
		return
	}

	gh := sim.New(sim.Options{})
	// Loopback addresses bypass a proxy. This name does not, and still leads nowhere else.
	const host = "ghes.localhost"
	server := httptest.NewUnstartedServer(gh)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{selfSigned(t, host)}}
	server.StartTLS()
	defer server.Close()
	var refusal atomic.Int32
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "Basic "+base64.StdEncoding.EncodeToString([]byte("me:hunter2")), r.Header.Get("Proxy-Authorization"))
		if status := refusal.Load(); status != 0 {
			w.WriteHeader(int(status))
			return
		}
		assert.NoError(t, tunnel(r.Context(), w, server.Listener.Addr().String()))
	}))
	defer proxy.Close()
	t.Setenv("HTTPS_PROXY", "http://me:hunter2@"+proxy.Listener.Addr().String())
	t.Setenv("NO_PROXY", "elsewhere.invalid")

	connect := func() (fault error) {
		scope, err := github.NewScope(github.Options{
			URL: "https://" + host + "/acme/app", Token: profile.NewSecret(gh.Token()),
			RootCAs: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
		})
		require.NoError(t, err)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		require.NoError(t, scope.Listener(linux).Listen(ctx, github.ListenRequest{
			Capacity: make(chan int),
			Report: func(r github.Report) {
				if ctx.Err() == nil && (r.Connected || r.Err != nil) {
					fault = r.Err
					cancel()
				}
			},
		}))
		return fault
	}
	fails := func(want string) {
		t.Helper()
		err := connect()
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter2")
	}

	require.NoError(t, connect())
	assert.Len(t, gh.ScaleSets(), 1)
	for status, want := range map[int32]string{
		http.StatusProxyAuthRequired: "put a valid user and password in HTTPS_PROXY",
		http.StatusForbidden:         "answered 403 Forbidden: make it allow this host",
		http.StatusBadGateway:        "answered 502 Bad Gateway: check that it can reach this host",
	} {
		refusal.Store(status)
		fails(want)
	}
	proxy.Close()
	fails("connection refused): check the address in HTTPS_PROXY")
}

func TestHostThatDoesNotResolveNamesTheRemedy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := &http.Client{Transport: &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
			return nil, &net.OpError{Op: "dial", Err: &net.DNSError{IsNotFound: true}}
		}}}
		scope := simulate(t, sim.Options{}).scope(github.Options{HTTPClient: client})
		_, err := scope.Listener(linux).Register(t.Context(), "pc-1")
		require.ErrorContains(t, err, "its name does not resolve: check the url and this machine's DNS")
	})
}
