package alert

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v4"

	"github.com/pitcrew/pitcrew/internal/timing"
)

const (
	requestTimeout = 15 * time.Second
	longestPause   = 5 * time.Minute
	// giveUpAfter keeps an alert that the webhook chokes on from holding back the rest for ever.
	giveUpAfter = time.Hour
)

type webhook struct {
	config Config
	client *http.Client
}

func newWebhook(c Config) *webhook {
	return &webhook{c, &http.Client{
		Transport: c.Transport, Timeout: requestTimeout,
		// A redirect would turn the POST into a GET, and pass the URL on as the Referer.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// deliver tries until the webhook takes the notice or refuses it for good, or ctx ends.
func (w *webhook) deliver(ctx context.Context, n notice) {
	pauses := backoff.NewExponentialBackOff(
		backoff.WithInitialInterval(time.Second), backoff.WithMaxInterval(longestPause), backoff.WithMaxElapsedTime(giveUpAfter))
	log := w.config.Logger.With("alert", n.title())
	for first := true; ; first = false {
		asked, err := w.send(ctx, n)
		if err == nil {
			return
		}
		pause := pauses.NextBackOff()
		if _, final := errors.AsType[*backoff.PermanentError](err); final || pause == backoff.Stop || ctx.Err() != nil {
			log.Error("alert not delivered", "error", err)
			return
		}
		if first {
			log.Warn("alert delayed", "error", err)
		}
		timing.Sleep(ctx, max(pause, min(asked, longestPause)))
	}
}

// send makes one attempt. It returns the pause that the webhook asks for, if any.
func (w *webhook) send(ctx context.Context, n notice) (time.Duration, error) {
	body, err := n.encode(w.config.Format, w.config.Source)
	if err != nil {
		return 0, backoff.Permanent(err)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, w.config.URL.Reveal(), bytes.NewReader(body))
	if err != nil {
		return 0, backoff.Permanent(withoutURL(err))
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "pitcrew")
	resp, err := w.client.Do(req)
	if err != nil {
		return 0, withoutURL(err)
	}
	defer resp.Body.Close()

	code := resp.StatusCode
	err = fmt.Errorf("the webhook answers %d %s", code, http.StatusText(code))
	switch {
	case code/100 == 2:
		return 0, nil
	case code/100 == 5 || code == http.StatusRequestTimeout || code == http.StatusTooManyRequests:
		asked, _ := timing.RetryAfter(resp.Header)
		return asked, err
	}
	return 0, backoff.Permanent(fmt.Errorf("%w: check its URL, and alerts.format", err))
}

// withoutURL says what went wrong in words of its own. Those of net/http quote
// the URL, its host (which is the secret at some services) or the server's answer.
func withoutURL(err error) error {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return fmt.Errorf("reach the webhook: %w", errno)
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return errors.New("the webhook's host name cannot be resolved")
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return errors.New("the webhook's certificate is not trusted, has expired or is for another name")
	}
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
		return errors.New("the webhook did not answer in time")
	}
	return errors.New("the connection to the webhook failed")
}
