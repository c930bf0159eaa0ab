package mirror

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
)

// A byteRange runs from start up to end, which it does not include.
type byteRange struct{ start, end int64 }

func (b byteRange) length() int64 { return b.end - b.start }

// header returns the value of a Range header.
func (b byteRange) header() string { return fmt.Sprintf("bytes=%d-%d", b.start, b.end-1) }

// contentRange returns the value of a Content-Range header, for a blob of that size.
func (b byteRange) contentRange(size int64) string {
	return fmt.Sprintf("bytes %d-%d/%d", b.start, b.end-1, size)
}

// rangeHeader returns what a download asks for, or "" for the whole blob. Azure's clients use a header of their own.
func rangeHeader(h http.Header) string { return cmp.Or(h.Get("X-Ms-Range"), h.Get("Range")) }

var rangeSyntax = regexp.MustCompile(`^bytes=(\d{1,18})-(\d{0,18})$`)

// parseRange reads the two forms that Azure has. It reports false for any other, and for one that is outside the blob.
func parseRange(header string, size int64) (byteRange, bool) {
	if header == "" {
		return byteRange{0, size}, true
	}
	parts := rangeSyntax.FindStringSubmatch(header)
	if parts == nil {
		return byteRange{}, false
	}
	wanted := byteRange{end: size}
	wanted.start, _ = strconv.ParseInt(parts[1], 10, 64) // it has only digits
	if last, err := strconv.ParseInt(parts[2], 10, 64); err == nil {
		wanted.end = min(last+1, size)
	}
	return wanted, wanted.length() > 0
}
