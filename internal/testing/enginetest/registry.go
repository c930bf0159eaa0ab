package enginetest

import (
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/require"
)

// A Registry is a real registry on an engine's loopback, behind a proxy that can spoil its answers.
type Registry struct {
	// Host is its host and port, with which the names of its images begin.
	Host string

	engine *Engine
	client *http.Client
	status atomic.Int64
}

// StartRegistry starts a registry that lasts as long as the test. The engine must be a current one.
func (e *Engine) StartRegistry() *Registry {
	e.tb.Helper()
	const behind = "127.0.0.1:5001"
	require.NoError(e.tb, e.Engine.StartRegistry(e.tb.Context(), behind))
	transport := &http.Transport{DialContext: e.DialContext, DisableKeepAlives: true}
	r := &Registry{Host: "127.0.0.1:5000", engine: e, client: &http.Client{Transport: transport}}

	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: behind})
	proxy.Transport = transport
	server := &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if status := r.status.Load(); status != 0 && req.URL.Path != "/v2/" {
			w.WriteHeader(int(status))
			return
		}
		proxy.ServeHTTP(w, req)
	})}
	listener := e.Listen(r.Host)
	go func() { _ = server.Serve(listener) }() // until Close
	e.tb.Cleanup(func() { _ = server.Close() })
	return r
}

// Refuse answers every request for an image with an HTTP status. Zero ends that.
func (r *Registry) Refuse(status int) { r.status.Store(int64(status)) }

// Publish moves an image from the engine to the registry, as if somebody else had pushed it under that name.
// It returns the digest. What the engine holds under the name stays as it is.
func (r *Registry) Publish(image, name string) string {
	r.engine.tb.Helper()
	repository, _, _ := strings.Cut(strings.TrimPrefix(name, r.Host), ":")
	upload := r.Host + repository + ":upload"
	r.engine.Docker("tag", image, upload)
	r.engine.Docker("push", upload)
	r.engine.Docker("rmi", image, upload)
	return r.Combine(name, upload)
}

// Combine publishes under one name the images that others in its repository have, one for each platform. It returns the digest.
func (r *Registry) Combine(name string, images ...string) string {
	r.engine.tb.Helper()
	r.engine.Docker(append([]string{"manifest", "create", "--insecure", name}, images...)...)
	output := strings.Fields(r.engine.Docker("manifest", "push", "--insecure", "--purge", name))
	return output[len(output)-1]
}

// Delete removes a digest from a repository, such as acme/runner, as a registry's clean-up of untagged images does.
func (r *Registry) Delete(repository, digest string) {
	tb := r.engine.tb
	tb.Helper()
	req, err := http.NewRequestWithContext(tb.Context(), http.MethodDelete, "http://"+r.Host+"/v2/"+repository+"/manifests/"+digest, nil)
	require.NoError(tb, err)
	reply, err := r.client.Do(req)
	require.NoError(tb, err)
	defer reply.Body.Close()
	require.Equal(tb, http.StatusAccepted, reply.StatusCode)
}
