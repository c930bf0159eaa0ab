package main

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Code that is linked is resident, whether or not it runs.
func TestTheCommandLinksNoHeavyPackageThatItCanDoWithout(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	require.NoError(t, err)
	require.Contains(t, string(out), "pitcrew/internal/metrics\n")
	for _, heavy := range []string{
		"github.com/prometheus/", "go.opentelemetry.io/proto/", "go.opentelemetry.io/collector/", "go.opentelemetry.io/otel/sdk",
		"google.golang.org/grpc", "google.golang.org/protobuf/proto", "google.golang.org/protobuf/reflect/",
	} {
		assert.NotContains(t, string(out), heavy)
	}
}
