package workflow

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
)

// staticCache is the least that a cache client needs: every lookup finds this key, and its archive is a plain file.
func staticCache(key, file string) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /twirp/github.actions.results.api.v1.CacheService/GetCacheEntryDownloadURL", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(struct { // the client reports a broken connection
			OK  bool   `json:"ok"`
			URL string `json:"signed_download_url"`
			Key string `json:"matched_key"`
		}{true, staticURL + "/cache.tzst", key})
	})
	mux.HandleFunc("GET /cache.tzst", func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, file) })
	return mux
}

func writeFile(name string, content io.Reader) error {
	file, err := os.Create(name)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
