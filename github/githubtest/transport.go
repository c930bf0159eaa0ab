package githubtest

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strconv"
	"strings"

	"github.com/pitcrew/pitcrew/internal/testing/standin/fakerunner"
)

const (
	bom      = "\uFEFF"
	jsonType = "application/json; charset=utf-8"
	maxBody  = 1 << 20
)

// A request is a call on its way through the server.
type request struct {
	*http.Request
	origin string // scheme and host, as the client knows them
	body   []byte
	upload chunks // the body of a request to blob storage
	params map[string]string
	claims claims // of its token, if the server signed that
}

// A reply is an answer. Its stream, if it has one, takes the place of its body.
type reply struct {
	status int
	header http.Header
	body   []byte
	stream io.ReadCloser
}

func (r reply) open() io.ReadCloser {
	if r.stream != nil {
		return r.stream
	}
	return io.NopCloser(bytes.NewReader(r.body))
}

// RoundTrip answers a request for any host, in the caller's goroutine.
func (s *Server) RoundTrip(r *http.Request) (*http.Response, error) {
	rep, err := s.answer(r, r.URL.Scheme)
	if err != nil {
		return nil, err
	}
	res := &http.Response{
		Status:     fmt.Sprintf("%d %s", rep.status, http.StatusText(rep.status)),
		StatusCode: rep.status,
		Proto:      "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header:        http.Header{},
		Body:          rep.open(),
		ContentLength: -1,
		Request:       r,
	}
	maps.Copy(res.Header, rep.header)
	if length, err := strconv.ParseInt(res.Header.Get("Content-Length"), 10, 64); err == nil {
		res.ContentLength = length
	}
	return res, nil
}

// ServeHTTP answers a request. Polls and runners hold their connections open,
// so end them before waiting for the HTTP server to close.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	scheme := "http"
	if r.TLS != nil {
		scheme = "https"
	}
	rep, err := s.answer(r, scheme)
	if err != nil {
		panic(http.ErrAbortHandler) // net/http's way to cut a connection
	}
	maps.Copy(w.Header(), rep.header)
	w.WriteHeader(rep.status)
	body := rep.open()
	defer body.Close()
	var out io.Writer = w
	if rep.stream != nil {
		out = flushingWriter{w}
	}
	_, _ = io.Copy(out, body) // an error means that the client has gone
}

type flushingWriter struct{ w http.ResponseWriter }

func (f flushingWriter) Write(p []byte) (int, error) {
	n, err := f.w.Write(p)
	if err != nil {
		return n, err
	}
	return n, http.NewResponseController(f.w).Flush()
}

// answer returns an error when the client is to get no reply at all.
func (s *Server) answer(r *http.Request, scheme string) (reply, error) {
	host := cmp.Or(r.Host, r.URL.Host)
	req := &request{Request: r, origin: scheme + "://" + host}
	if r.Body != nil {
		defer r.Body.Close()
	}
	if rt, ok := req.match("", blobRoutes); ok {
		return s.answerBlob(rt, req)
	}
	if r.Body != nil {
		var err error
		req.body, err = io.ReadAll(io.LimitReader(r.Body, maxBody+1))
		if err != nil {
			return reply{}, err
		}
	}
	if err := r.Context().Err(); err != nil {
		return reply{}, err
	}
	if len(req.body) > maxBody {
		return textReply(http.StatusRequestEntityTooLarge, "the body is over 1 MiB"), nil
	}
	if r.Method == http.MethodPost {
		switch r.URL.Path {
		case fakerunner.ConnectPath:
			return s.connectRunner(req), nil
		case fakerunner.ReportPath:
			return s.takeReport(req), nil
		case fakerunner.ResolvePath:
			return s.resolveAction(req), nil
		case fakerunner.ActionPath:
			return s.serveAction(req), nil
		}
	}
	rt, ok := s.route(req, host)
	if !ok && strings.HasPrefix(r.URL.Path, "/twirp/") {
		return badRoute("no handler for " + r.URL.Path), nil
	}
	if !ok {
		return pageNotFound(), nil
	}
	req.claims = s.verify(req.credential())
	return s.intercept(rt, req)
}

// credential is the token in the Authorization header, whatever its scheme.
func (r *request) credential() string {
	_, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return token
}

func (r *request) hasScheme(scheme string) bool {
	got, _, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.EqualFold(got, scheme)
}

// An object is a JSON object that the server only writes.
type object map[string]any

func encode[T any](v T) []byte {
	b, err := json.Marshal(v)
	if err != nil {
		panic(err) // the server encodes only plain values of its own
	}
	return b
}

func jsonReply[T any](status int, v T) reply {
	return reply{status: status, header: http.Header{"Content-Type": {jsonType}}, body: encode(v)}
}

// conditionalReply answers 304, with no other header than its ETag, if the client has v already.
func conditionalReply[T any](r *request, v T, header http.Header) reply {
	rep := jsonReply(http.StatusOK, v)
	maps.Copy(rep.header, header)
	etag := fmt.Sprintf(`W/"%x"`, sha256.Sum256(rep.body))
	if r.Header.Get("If-None-Match") == etag {
		rep = reply{status: http.StatusNotModified, header: http.Header{}}
	}
	rep.header.Set("ETag", etag)
	return rep
}

func listReply[T any](items []T) reply {
	return jsonReply(http.StatusOK, object{"count": len(items), "value": append([]T{}, items...)})
}

func textReply(status int, text string) reply {
	return reply{status: status, header: http.Header{"Content-Type": {"text/plain; charset=utf-8"}}, body: []byte(text + "\n")}
}

func (r reply) withBOM() reply {
	if r.header.Get("Content-Type") == jsonType {
		r.body = append([]byte(bom), r.body...)
	}
	return r
}

func pageNotFound() reply { return textReply(http.StatusNotFound, "404 page not found") }

// restError is an error as the REST API words it.
func restError(status int, message string) reply {
	return jsonReply(status, object{"message": message, "status": fmt.Sprint(status)})
}

// exception is an error as the Actions service words it.
func exception(status int, name, message string) reply {
	assembly := "GitHub.Actions.Runtime.WebApi"
	if strings.HasPrefix(name, "TaskAgent") {
		assembly = "GitHub.DistributedTask.WebApi"
	}
	return jsonReply(status, object{"typeName": assembly + "." + name + ", " + assembly, "typeKey": name, "message": message})
}

func badRequest(message string) reply {
	return exception(http.StatusBadRequest, "ArgumentException", message)
}
