package githubtest

import (
	"io"
	"net/http"
	"strconv"
	"sync/atomic"
)

// Traffic is what a server has sent of its large files. A download counts when
// its last byte is sent, so a file that is fetched in ranges counts once.
type Traffic struct {
	// BlobBytes and BlobDownloads are of cache entries and artifacts.
	BlobBytes, BlobDownloads int64
	// ArchiveBytes and ArchiveDownloads are of actions, sent to runners or to anyone else.
	ArchiveBytes, ArchiveDownloads int64
}

// Traffic returns the totals so far. They include all that a client has received.
func (s *Server) Traffic() Traffic {
	return Traffic{
		BlobBytes: s.blobTraffic.bytes.Load(), BlobDownloads: s.blobTraffic.downloads.Load(),
		ArchiveBytes: s.archiveTraffic.bytes.Load(), ArchiveDownloads: s.archiveTraffic.downloads.Load(),
	}
}

// A meter counts the traffic of one kind of file.
type meter struct{ bytes, downloads atomic.Int64 }

// send gives a reply a part of a file as its body, which is counted as it is read.
func (m *meter) send(r *request, rep reply, part *io.SectionReader, endsFile bool) reply {
	rep.header.Set("Content-Length", strconv.FormatInt(part.Size(), 10))
	if r.Method != http.MethodHead {
		rep.stream = io.NopCloser(&meteredReader{meter: m, part: part, left: part.Size(), endsFile: endsFile})
	}
	return rep
}

type meteredReader struct {
	meter    *meter
	part     io.Reader
	left     int64
	endsFile bool
}

func (r *meteredReader) Read(p []byte) (int, error) {
	n, err := r.part.Read(p)
	r.meter.bytes.Add(int64(n))
	r.left -= int64(n)
	if n > 0 && r.left == 0 && r.endsFile {
		r.meter.downloads.Add(1)
	}
	return n, err
}
