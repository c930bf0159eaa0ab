package resttest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"time"
)

const notAccessible = "Resource not accessible by personal access token"

// A request is a call on its way through the server.
type request struct {
	*http.Request
	repo *Repo // the one in its path
	body []byte
}

// decode reports whether the body is JSON that fits v.
func (r *request) decode(v any) bool { return json.Unmarshal(r.body, v) == nil }

// An object is a JSON object that the server only writes.
type object map[string]any

// A reply's body is sent as JSON, unless it is nil or bytes.
type reply struct {
	status int
	header http.Header
	body   any
}

func (r reply) write(w http.ResponseWriter) {
	maps.Copy(w.Header(), r.header)
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(r.status)
	// An error means that the client has gone.
	if raw, isRaw := r.body.([]byte); isRaw {
		_, _ = w.Write(raw)
	} else if r.body != nil {
		_ = json.NewEncoder(w).Encode(r.body)
	}
}

func ok(body any) reply      { return reply{status: http.StatusOK, body: body} }
func created(body any) reply { return reply{status: http.StatusCreated, body: body} }
func noContent() reply       { return reply{status: http.StatusNoContent} }
func notFound() reply        { return refuse(http.StatusNotFound, "Not Found") }

func unprocessable(message string) reply { return refuse(http.StatusUnprocessableEntity, message) }

func refuse(status int, message string) reply {
	return reply{status: status, body: object{"message": message, "status": strconv.Itoa(status)}}
}

// paged answers with the page of items that r asks for: as an array, or with a
// key, as an object that also has their total_count.
func paged[T any](r *request, key string, items []T, show func(T) object) reply {
	query := r.URL.Query()
	number := func(name string, usual int) int {
		n, _ := strconv.Atoi(query.Get(name))
		return cmp.Or(max(n, 0), usual)
	}
	page := number("page", 1)
	size := min(number("per_page", 30), 100)
	shown := []object{}
	for _, item := range items[min((page-1)*size, len(items)):min(page*size, len(items))] {
		shown = append(shown, show(item))
	}
	rep := ok(shown)
	if key != "" {
		rep.body = object{"total_count": len(items), key: shown}
	}
	if page*size < len(items) {
		query.Set("page", strconv.Itoa(page+1))
		rep.header = http.Header{"Link": {fmt.Sprintf(`<%s/api/v3%s?%s>; rel="next"`, URL, r.URL.EscapedPath(), query.Encode())}}
	}
	return rep
}

// stamp writes a time as GitHub does, in whole seconds. The zero time is null.
func stamp(t time.Time) *string {
	if t.IsZero() {
		return nil
	}
	return new(t.UTC().Format(time.RFC3339))
}
