package compat

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const server = `
-- net/http --
package http
type ServeMux struct{}
func (*ServeMux) Handle(string) {}
func (*ServeMux) HandleFunc(string) {}
-- m/internal/socket --
package socket
import "net/http"
func serve(mux *http.ServeMux) { mux.Handle("/private") }
-- m/metrics --
package metrics
import "net/http"
const path = "/metrics"
func serve(mux *http.ServeMux) { mux.Handle("GET " + path); mux.HandleFunc("/healthz") }
type family struct { name string; labels []string }
var up, jobs = family{"pitcrew_up", nil}, &family{name: "pitcrew_jobs", labels: []string{"profile"}}
`

func served(t *testing.T, archive string) check {
	m := madeUp(t, archive)
	routes, err := m.Routes("socket")
	require.NoError(t, err)
	return listing(append(routes, m.Metrics()...)...)
}

func TestALostRouteMetricOrLabelIsNamed(t *testing.T) {
	for _, c := range []struct{ old, with, named string }{
		{`"/metrics"`, `"/numbers"`, "GET /metrics"},
		{`"/healthz"`, `"/health"`, "/healthz"},
		{`"pitcrew_up"`, `"pitcrew_alive"`, "pitcrew_up"},
		{`"profile"`, `"pool"`, "pitcrew_jobs: label profile"},
	} {
		assertBreaks(t, served(t, server), served(t, edited(t, server, c.old, c.with)), c.named)
	}
	assert.NoError(t, served(t, edited(t, server, "/private", "/other"))(recorded(t, served(t, server))))
}

func TestARouteThatIsNoConstantIsAFault(t *testing.T) {
	_, err := madeUp(t, edited(t, server, "const path", "var path")).Routes()
	assert.ErrorContains(t, err, "make its pattern a constant")
}
