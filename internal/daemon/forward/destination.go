package forward

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew/internal/text/inert"
	"github.com/pitcrew/pitcrew/internal/text/redact"
	"github.com/pitcrew/pitcrew/internal/timing"
)

const (
	protobuf    = "application/x-protobuf"
	answerLimit = 64 << 10
	// shortestKey is the least length of a part of a URL or a header that is taken for a key.
	shortestKey = 8
)

// A destination speaks OTLP/HTTP. It hands back each answer as it came,
// since what is sent next depends on the status and on how many records were rejected.
type destination struct {
	settings
	client *http.Client
}

func newDestination(s settings) *destination {
	return &destination{s, &http.Client{
		Timeout: s.timeout,
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, TLSClientConfig: s.tls, ForceAttemptHTTP2: true, IdleConnTimeout: time.Minute,
		},
		// A redirect may turn the POST into a GET, whose 200 would pass for acceptance.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// A statusError is an answer other than success.
type statusError struct {
	code       int
	retryAfter time.Duration
	body       []byte
}

func (e *statusError) Error() string {
	text := fmt.Sprintf("the destination answers %d %s", e.code, http.StatusText(e.code))
	switch {
	case e.blamesContent() && len(e.body) > 0:
		// Other answers may quote a credential.
		return fmt.Sprintf("%s: %.200q", text, e.body)
	case e.code < 500 && e.code != http.StatusTooManyRequests:
		return text + ": check the OTEL_EXPORTER_OTLP endpoint and headers"
	}
	return text
}

func (e *statusError) blamesContent() bool {
	return e.code == http.StatusBadRequest || e.code == http.StatusRequestEntityTooLarge || e.code == http.StatusUnprocessableEntity
}

// export makes one request. With success, it returns what the destination has to add.
func (d *destination) export(ctx context.Context, batch []record) (partialSuccess, error) {
	req, err := d.request(ctx, batch)
	if err != nil {
		return partialSuccess{}, err
	}
	resp, err := d.client.Do(req)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err // the URL may hold a key
	}
	if err != nil {
		return partialSuccess{}, err
	}
	defer resp.Body.Close()
	answer, _ := io.ReadAll(io.LimitReader(resp.Body, answerLimit)) // the status stands, whatever becomes of the body

	switch kind := resp.Header.Get("Content-Type"); {
	case resp.StatusCode/100 != 2:
		pause, _ := timing.RetryAfter(resp.Header)
		return partialSuccess{}, &statusError{resp.StatusCode, pause, answer}
	case strings.HasPrefix(kind, "text/html"):
		return partialSuccess{}, errors.New("the destination answers with a web page: check the OTEL_EXPORTER_OTLP endpoint")
	case strings.HasPrefix(kind, protobuf):
		partial := decodePartialSuccess(answer)
		partial.message = d.safeToShow(partial.message)
		return partial, nil
	}
	return partialSuccess{}, nil
}

// safeToShow returns the destination's words as a short line, without the keys that it may have been sent.
func (d *destination) safeToShow(message string) string {
	var secrets []string
	for _, values := range d.header {
		secrets = append(secrets, values...)
	}
	sent := d.endpoint + " " + strings.Join(secrets, " ")
	for word := range strings.FieldsFuncSeq(sent, func(r rune) bool { return strings.ContainsRune(" /?&=:@", r) }) {
		if len(word) >= shortestKey {
			secrets = append(secrets, word)
		}
	}
	for _, secret := range secrets {
		if secret != "" {
			message = strings.ReplaceAll(message, secret, "[secret]")
		}
	}
	return fmt.Sprintf("%.300s", inert.Flat(redact.Secrets(message)))
}

func (d *destination) request(ctx context.Context, batch []record) (*http.Request, error) {
	body, err := encodeRequest(d.resource, batch)
	if err != nil {
		return nil, fmt.Errorf("encode batch: %w", err)
	}
	header := d.header.Clone()
	header.Set("Content-Type", protobuf)
	header.Set("User-Agent", cmp.Or(header.Get("User-Agent"), "pitcrew"))
	if d.gzip {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, err := w.Write(body)
		if err := cmp.Or(err, w.Close()); err != nil {
			return nil, fmt.Errorf("compress batch: %w", err)
		}
		body = packed.Bytes()
		header.Set("Content-Encoding", "gzip")
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, d.endpoint, bytes.NewReader(body))
	if err == nil {
		req.Header = header
	}
	return req, err
}
