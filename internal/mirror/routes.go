package mirror

import (
	"crypto/rand"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
)

// The protocol between a relay and its mirror. A relay may be older than the
// mirror, so a change of meaning needs a new path, which an old mirror declines.
const (
	// resultsHeader is the job's ACTIONS_RESULTS_URL, and relayHeader the URL at which its steps reach the relay.
	resultsHeader = "Pitcrew-Results"
	relayHeader   = "Pitcrew-Relay"
	// linkHeader and signedURLHeader tell the relay which of GitHub's URLs a new link stands for.
	linkHeader      = "Pitcrew-Link"
	signedURLHeader = "Pitcrew-Signed-Url"
	// servedHeader marks an answer that is for the step. After any other, the relay asks GitHub.
	servedHeader = "Pitcrew-Served"

	// blobPath has two segments, and a link's URL has a query, as Azure's clients need.
	blobPath = "/pitcrew/blob"
	// linkParameter has the name of Azure's signature, which clients keep out of their logs.
	linkParameter = "sig"

	cacheService = "/twirp/github.actions.results.api.v1.CacheService/"
)

// maxLinks is how many links a worker has. A download by an older one goes to GitHub.
const maxLinks = 1024

var errUnknownLink = errors.New("this worker has no such link")

// A link stands for a signed URL that GitHub gave to one worker. Its id is random, and works only on that
// worker's socket. It expires with the signed URL, as each use of the link is put to GitHub's storage.
type link struct {
	signed    *url.URL
	forUpload bool
	// counted is set by its first download, and missed if that had to fetch the blob.
	counted, missed atomic.Bool
	// closed is set once its upload has been committed, or given up. It then takes no more blocks.
	closed atomic.Bool
}

// place is where the blob is, without the signature.
func (l *link) place() string {
	return l.signed.Scheme + "://" + strings.ToLower(l.signed.Host) + l.signed.EscapedPath()
}

func (w *worker) addLink(signed *url.URL, forUpload bool) (id string) {
	id = rand.Text()
	w.links.Add(id, &link{signed: signed, forUpload: forUpload})
	return id
}

func (w *worker) findLink(r *http.Request, forUpload bool) (*link, error) {
	l, found := w.links.Get(r.URL.Query().Get(linkParameter))
	if !found || l.forUpload != forUpload {
		return nil, errUnknownLink
	}
	return l, nil
}

func (w *worker) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST "+cacheService+"GetCacheEntryDownloadURL", orDecline(w.lookUp))
	mux.Handle("POST "+cacheService+"CreateCacheEntry", orDecline(w.reserve))
	mux.Handle("GET "+blobPath, orDecline(w.download))
	mux.Handle("PUT "+blobPath, orDecline(w.upload))
	return mux
}

// orDecline declines a request whose handler returns an error. Such a handler has written nothing.
func orDecline(handle func(http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	return func(rw http.ResponseWriter, r *http.Request) {
		if err := handle(rw, r); err != nil {
			rw.Header().Set("Connection", "close") // the rest of the request is not read
			http.Error(rw, "declined: "+err.Error(), http.StatusServiceUnavailable)
		}
	}
}

// send makes one request to GitHub for the worker. Its error holds no URL, as a signed one is a credential.
func (w *worker) send(request *http.Request) (*http.Response, error) {
	return w.mirror.transportFor(w.Scope).RoundTrip(request)
}
