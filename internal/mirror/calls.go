package mirror

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"
)

const (
	// maxMessage bounds a call and its answer. A lookup has at most ten keys of 512 characters.
	maxMessage = 64 << 10
	// These are a little shorter than the relay waits, so that the mirror can tell why it has no answer.
	lookUpTimeout  = 8 * time.Second
	reserveTimeout = time.Minute
)

var errNotGitHub = errors.New("the results service that the job names is not on its scope's GitHub")

// lookUp forwards a lookup. If GitHub has an entry, the step gets a link to download it by.
func (w *worker) lookUp(rw http.ResponseWriter, r *http.Request) error {
	return w.forwardCall(rw, r, false)
}

// reserve forwards a reservation. If GitHub grants it, the step gets a link to upload by.
func (w *worker) reserve(rw http.ResponseWriter, r *http.Request) error {
	return w.forwardCall(rw, r, true)
}

func (w *worker) forwardCall(rw http.ResponseWriter, r *http.Request, forUpload bool) error {
	timeout := lookUpTimeout
	if forUpload {
		timeout = reserveTimeout
	}
	response, answer, err := w.callGitHub(rw, r, timeout) //nolint:bodyclose // it has been read and closed
	if err != nil {
		return err
	}
	copyHeader(rw.Header(), response.Header)
	if response.StatusCode == http.StatusOK {
		answer = replaceSignedURL(response.Header.Get("Content-Type"), answer, func(text string) string {
			signed, err := url.Parse(text)
			if err != nil {
				return text
			}
			id := w.addLink(signed, forUpload)
			rw.Header().Set(linkHeader, id)
			rw.Header().Set(signedURLHeader, text)
			return r.Header.Get(relayHeader) + blobPath + "?" + linkParameter + "=" + id
		})
	}
	rw.Header().Set("Content-Length", fmt.Sprint(len(answer)))
	rw.Header().Set(servedHeader, "1")
	rw.WriteHeader(response.StatusCode)
	_, _ = rw.Write(answer) // the relay may have gone
	return nil
}

// callGitHub sends a step's call on, with the step's own token, and returns the whole answer.
func (w *worker) callGitHub(rw http.ResponseWriter, r *http.Request, timeout time.Duration) (*http.Response, []byte, error) {
	service, err := url.Parse(r.Header.Get(resultsHeader))
	if err != nil || !isResultsService(w.scope, service) {
		w.mirror.warnings.add(w.Profile, "a job's caches went straight to GitHub, because the job's cache service is not on one of its scope's hosts")
		return nil, nil, errNotGitHub
	}
	if r.ContentLength > maxMessage {
		return nil, nil, &http.MaxBytesError{Limit: maxMessage}
	}
	message, err := io.ReadAll(http.MaxBytesReader(rw, r.Body, maxMessage))
	if err != nil {
		return nil, nil, err
	}

	ctx, cancel := context.WithTimeout(r.Context(), timeout)
	defer cancel()
	address := url.URL{Scheme: service.Scheme, Host: service.Host, Path: r.URL.Path}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), bytes.NewReader(message))
	if err != nil {
		return nil, nil, err
	}
	for _, name := range []string{"Authorization", "Content-Type", "Accept", "User-Agent"} {
		request.Header[name] = r.Header[name]
	}
	response, err := w.send(request)
	if err != nil {
		w.mirror.warnUnreachable(ctx, err)
		return nil, nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxMessage))
	return response, answer, err
}

// copyHeader copies what describes a message, and leaves out what describes its connection.
func copyHeader(to, from http.Header) {
	for name, values := range from {
		switch name {
		case "Connection", "Keep-Alive", "Transfer-Encoding", "Upgrade", "Expect", "Te", "Proxy-Authorization":
		default:
			to[name] = values
		}
	}
}
