package main

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Code that is linked is resident, whether or not it runs.
func TestTheCommandLinksNoHeavyPackageThatItCanDoWithout(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	require.NoError(t, err)
	require.Contains(t, string(out), "pitcrew/lifecycle/metrics\n")
	for _, heavy := range []string{
		"github.com/prometheus/", "go.opentelemetry.io/proto/", "go.opentelemetry.io/collector/", "go.opentelemetry.io/otel/sdk",
		"google.golang.org/grpc", "google.golang.org/protobuf/proto", "google.golang.org/protobuf/reflect/",
	} {
		assert.NotContains(t, string(out), heavy)
	}
}

// One such lookup, as by a template or a kong hook, makes the linker keep every exported method of every package.
func TestTheCommandLooksUpNoMethodByName(t *testing.T) {
	build := exec.CommandContext(t.Context(), "go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w -dumpdep", "-o", t.TempDir(), ".")
	build.Env = append(build.Environ(), "CGO_ENABLED=0")
	out, err := build.CombinedOutput()
	require.NoError(t, err, "%.2000s", out)
	var edges int
	for edge := range strings.Lines(string(out)) {
		require.NotContains(t, edge, "<ReflectMethod>")
		edges += strings.Count(edge, " -> ")
	}
	assert.Greater(t, edges, 10_000, "the linker has listed what it keeps, and why")
}
