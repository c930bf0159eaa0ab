package demo

import (
	"context"
	"io"
	"net/http"

	"golang.org/x/time/rate"
)

const (
	linkMbits = 100
	linkBurst = 256 << 10
)

// A slowLink stands for the host's link to GitHub. All answers together come at linkMbits a second.
type slowLink struct {
	inner http.RoundTripper
	limit *rate.Limiter
}

func newSlowLink(inner http.RoundTripper) slowLink {
	return slowLink{inner, rate.NewLimiter(linkMbits*1e6/8, linkBurst)}
}

func (l slowLink) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := l.inner.RoundTrip(request)
	if err == nil {
		response.Body = slowBody{response.Body, request.Context(), l.limit}
	}
	return response, err
}

type slowBody struct {
	io.ReadCloser
	ctx   context.Context
	limit *rate.Limiter
}

func (b slowBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p[:min(len(p), linkBurst)])
	if waitErr := b.limit.WaitN(b.ctx, n); waitErr != nil {
		return n, waitErr
	}
	return n, err
}
