package forward

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// settings are what the OTEL_* variables say.
type settings struct {
	endpoint string
	header   http.Header
	gzip     bool
	timeout  time.Duration // zero means no limit
	tls      *tls.Config
	resource map[string]string
}

// A variable's value is empty if it is not set.
type variable struct{ name, value string }

type environment func(string) string

func (e environment) get(name string) variable {
	return variable{name, strings.TrimSpace(e(name))}
}

// exporter returns the variable for logs if it is set, and otherwise the one for every signal.
func (e environment) exporter(suffix string) variable {
	if v := e.get("OTEL_EXPORTER_OTLP_LOGS_" + suffix); v.value != "" {
		return v
	}
	return e.get("OTEL_EXPORTER_OTLP_" + suffix)
}

func (e environment) enabled() bool {
	return e.exporter("ENDPOINT").value != "" &&
		!strings.EqualFold(e.get("OTEL_SDK_DISABLED").value, "true") &&
		!strings.EqualFold(e.get("OTEL_LOGS_EXPORTER").value, "none")
}

// readSettings quotes no endpoint or header in its errors, since they hold credentials.
func readSettings(c Config) (s settings, err error) {
	e := environment(c.Getenv)
	compression := e.exporter("COMPRESSION")
	if err := cmp.Or(
		e.get("OTEL_LOGS_EXPORTER").oneOf("otlp", "none"),
		e.exporter("PROTOCOL").oneOf("http/protobuf"),
		compression.oneOf("gzip", "none"),
	); err != nil {
		return s, err
	}
	s.gzip = strings.EqualFold(compression.value, "gzip")
	s.endpoint, err = e.exporter("ENDPOINT").endpoint()
	if err != nil {
		return s, err
	}
	s.header, err = e.exporter("HEADERS").header()
	if err != nil {
		return s, err
	}
	s.timeout, err = e.exporter("TIMEOUT").timeout()
	if err != nil {
		return s, err
	}
	s.tls, err = e.tls()
	if err != nil {
		return s, err
	}
	s.resource, err = e.get("OTEL_RESOURCE_ATTRIBUTES").pairs()
	if err != nil {
		return s, err
	}
	s.resource["service.name"] = cmp.Or(e.get("OTEL_SERVICE_NAME").value, s.resource["service.name"], "pitcrew")
	s.resource["service.version"] = cmp.Or(s.resource["service.version"], c.Version)
	s.resource["host.name"] = cmp.Or(s.resource["host.name"], c.Host)
	return s, nil
}

func (v variable) oneOf(choices ...string) error {
	for _, choice := range choices {
		if v.value == "" || strings.EqualFold(v.value, choice) {
			return nil
		}
	}
	return fmt.Errorf("%s: %q is not supported: use %s", v.name, v.value, strings.Join(choices, " or "))
}

func (v variable) endpoint() (string, error) {
	u, err := url.Parse(v.value)
	if err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return "", fmt.Errorf("%s is not an http or https URL: give one such as http://localhost:4318", v.name)
	}
	if v.name == "OTEL_EXPORTER_OTLP_ENDPOINT" {
		u = u.JoinPath("v1", "logs")
	}
	return u.String(), nil
}

func (v variable) timeout() (time.Duration, error) {
	ms, err := strconv.ParseUint(cmp.Or(v.value, "10000"), 10, 31)
	if err != nil {
		return 0, fmt.Errorf("%s: %q is not a number of milliseconds, such as 10000", v.name, v.value)
	}
	return time.Duration(ms) * time.Millisecond, nil
}

// pairs reads key=value,key=value, whose values are percent-encoded.
func (v variable) pairs() (map[string]string, error) {
	pairs := map[string]string{}
	for i, entry := range strings.Split(v.value, ",") {
		if strings.TrimSpace(entry) == "" {
			continue
		}
		key, encoded, found := strings.Cut(entry, "=")
		value, err := url.PathUnescape(strings.TrimSpace(encoded))
		key = strings.TrimSpace(key)
		if !found || key == "" || err != nil {
			return nil, fmt.Errorf("%s: entry %d is not key=value: separate entries with commas, and write a value's comma as %%2C and its %% as %%25", v.name, i+1)
		}
		pairs[key] = value
	}
	return pairs, nil
}

func (v variable) header() (http.Header, error) {
	pairs, err := v.pairs()
	if err != nil {
		return nil, err
	}
	notToken := func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r) }
	header := http.Header{}
	for name, value := range pairs {
		if strings.ContainsFunc(name, notToken) || strings.ContainsFunc(value, unicode.IsControl) {
			return nil, fmt.Errorf("%s has a character that no HTTP header can hold: write each as Name=value, without quotes or line breaks", v.name)
		}
		header.Set(name, value)
	}
	return header, nil
}

func (e environment) tls() (*tls.Config, error) {
	config := &tls.Config{}
	if v := e.exporter("CERTIFICATE"); v.value != "" {
		pem, err := os.ReadFile(v.value)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", v.name, err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s: %s holds no certificate in PEM form", v.name, v.value)
		}
	}
	cert := e.exporter("CLIENT_CERTIFICATE")
	key := e.exporter("CLIENT_KEY")
	if (cert.value == "") != (key.value == "") {
		return nil, fmt.Errorf("%s and %s go together: set both or neither", cert.name, key.name)
	}
	if cert.value != "" {
		pair, err := tls.LoadX509KeyPair(cert.value, key.value)
		if err != nil {
			return nil, fmt.Errorf("%s and %s: %w", cert.name, key.name, err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
