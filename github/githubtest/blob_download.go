package githubtest

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"net/http"
	"strconv"
	"strings"
)

func (s *Server) download(r *request, b *blob) reply {
	if !b.exists() {
		return blobNotFound()
	}
	if want := r.Header.Get("If-Match"); want != "" && want != "*" && want != b.etag {
		return storageError(http.StatusPreconditionFailed, "ConditionNotMet", "The blob has another ETag.")
	}
	size := b.content.size()
	first, last, partial := parseRange(cmp.Or(r.Header.Get("X-Ms-Range"), r.Header.Get("Range")))
	if partial && first >= size {
		rep := storageError(http.StatusRequestedRangeNotSatisfiable, "InvalidRange", "The range starts after the end of the blob.")
		rep.header.Set("Content-Range", fmt.Sprintf("bytes */%d", size))
		return rep
	}
	last = min(last, size-1)

	rep := b.reply(http.StatusOK)
	if partial {
		rep.status = http.StatusPartialContent
		rep.header.Set("Content-Range", fmt.Sprintf("bytes %d-%d/%d", first, last, size))
	}
	rep.header.Set("Accept-Ranges", "bytes")
	rep.header.Set("Content-Type", "application/octet-stream")
	rep.header.Set("X-Ms-Blob-Type", "BlockBlob")
	return s.blobTraffic.send(r, rep, io.NewSectionReader(b.content, first, last-first+1), last == size-1)
}

// parseRange reads "bytes=FIRST-LAST" and "bytes=FIRST-", the forms that Azure has. Any other means the whole blob.
func parseRange(header string) (first, last int64, partial bool) {
	span, inBytes := strings.CutPrefix(header, "bytes=")
	from, to, hasDash := strings.Cut(span, "-")
	first, firstErr := strconv.ParseInt(from, 10, 64)
	last, lastErr := strconv.ParseInt(cmp.Or(to, strconv.FormatInt(math.MaxInt64, 10)), 10, 64)
	if !inBytes || !hasDash || firstErr != nil || lastErr != nil || last < first {
		return 0, math.MaxInt64, false
	}
	return first, last, true
}
