package forward

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestForwardingIsOffUnlessAskedFor(t *testing.T) {
	for _, env := range []map[string]string{
		{"OTEL_EXPORTER_OTLP_PROTOCOL": "grpc", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": "http://collector.invalid"},
		{"OTEL_EXPORTER_OTLP_ENDPOINT": "http://collector.invalid", "OTEL_SDK_DISABLED": "TRUE"},
		{"OTEL_EXPORTER_OTLP_ENDPOINT": "http://collector.invalid", "OTEL_LOGS_EXPORTER": "none"},
	} {
		assert.Nil(t, forwarder(t, nil, env), env)
	}
}

func TestVariablesForLogsWin(t *testing.T) {
	d := forwarder(t, nil, map[string]string{
		"OTEL_EXPORTER_OTLP_ENDPOINT": "http://all.invalid", "OTEL_EXPORTER_OTLP_LOGS_ENDPOINT": "http://logs.invalid/in\r",
		"OTEL_EXPORTER_OTLP_PROTOCOL": "grpc", "OTEL_EXPORTER_OTLP_LOGS_PROTOCOL": "http/protobuf",
		"OTEL_EXPORTER_OTLP_TIMEOUT": "1", "OTEL_EXPORTER_OTLP_LOGS_TIMEOUT": "2500",
	}).destination
	assert.Equal(t, "http://logs.invalid/in", d.endpoint)
	assert.Equal(t, 2500*time.Millisecond, d.client.Timeout)
	assert.Equal(t, "pitcrew", d.resource["service.name"])
}

func TestAVariableThatCannotBeObeyedIsRefusedByName(t *testing.T) {
	for _, c := range []struct{ name, value, want string }{
		{"OTEL_EXPORTER_OTLP_PROTOCOL", "grpc", `"grpc" is not supported: use http/protobuf`},
		{"OTEL_EXPORTER_OTLP_LOGS_PROTOCOL", "http/json", `"http/json" is not supported`},
		{"OTEL_LOGS_EXPORTER", "console", "use otlp or none"},
		{"OTEL_EXPORTER_OTLP_COMPRESSION", "zstd", "use gzip or none"},
		{"OTEL_EXPORTER_OTLP_ENDPOINT", "collector.invalid:4318/s3cret", "not an http or https URL"},
		{"OTEL_EXPORTER_OTLP_TIMEOUT", "10s", "number of milliseconds"},
		{"OTEL_EXPORTER_OTLP_HEADERS", "a=b,Authorization: s3cret", "entry 2 is not key=value"},
		{"OTEL_EXPORTER_OTLP_HEADERS", "Authorization: Basic s3cret==", "no HTTP header can hold"},
		{"OTEL_EXPORTER_OTLP_HEADERS", "a=s3cret%0Ab", "no HTTP header can hold"},
		{"OTEL_RESOURCE_ATTRIBUTES", "load=5%", "%25"},
		{"OTEL_EXPORTER_OTLP_CERTIFICATE", "settings.go", "holds no certificate"},
		{"OTEL_EXPORTER_OTLP_CERTIFICATE", "missing.pem", "no such file"},
		{"OTEL_EXPORTER_OTLP_CLIENT_KEY", "key.pem", "set both or neither"},
	} {
		env := map[string]string{"OTEL_EXPORTER_OTLP_ENDPOINT": "http://collector.invalid"}
		env[c.name] = c.value
		_, err := New(nil, Config{Getenv: func(name string) string { return env[name] }})
		require.ErrorContains(t, err, c.name)
		require.ErrorContains(t, err, c.want)
		assert.NotContains(t, err.Error(), "s3cret")
	}
}
