package guard_test

import (
	"encoding/base64"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/internal/daemon/guard"
	"github.com/pitcrew/pitcrew/profile"
)

func TestGuardAdmitsOnlyLoopbackOrTheToken(t *testing.T) {
	const local, token = "127.0.0.1:8484", "made-up:token"
	basic := func(pair string) string { return "Basic " + base64.StdEncoding.EncodeToString([]byte(pair)) }
	for name, c := range map[string]struct {
		listen, token, method, host, authorization string
		want                                       int
	}{
		"loopback":                 {listen: local, host: local, want: 200},
		"a tunnel's port":          {listen: local, host: "LOCALHOST:9000", want: 200},
		"IPv6":                     {listen: "[::1]:80", host: "[::1]", want: 200},
		"HEAD":                     {listen: local, host: local, method: "HEAD", want: 200},
		"POST":                     {listen: local, host: local, method: "POST", want: 405},
		"another name":             {listen: local, host: "rebound.example:8484", want: 421},
		"a name that starts alike": {listen: local, host: "127.0.0.1.example", want: 421},
		"no name":                  {listen: local, want: 421},
		"every address, no token":  {listen: ":8484", host: local, want: 403},
		"no token, empty bearer":   {listen: "0.0.0.0:8484", host: local, authorization: "Bearer ", want: 403},
		"bearer":                   {listen: ":8484", token: token, host: "ci.example", authorization: "bearer " + token, want: 200},
		"basic":                    {listen: ":8484", token: token, host: "ci.example", authorization: basic("anyone:" + token), want: 200},
		"token missing":            {listen: ":8484", token: token, host: local, want: 401},
		"token cut short":          {listen: ":8484", token: token, host: local, authorization: "Bearer made-up", want: 401},
		"token set on loopback":    {listen: local, token: token, host: local, want: 401},
		"DELETE with the token":    {listen: ":8484", token: token, method: "DELETE", authorization: "Bearer " + token, want: 405},
	} {
		t.Run(name, func(t *testing.T) {
			r, w := httptest.NewRequest(c.method, "/?token="+token, nil), httptest.NewRecorder()
			r.Host = c.host
			r.Header.Set("Authorization", c.authorization)
			reached := false
			guard.Handler(c.listen, profile.NewSecret(c.token), http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached = true })).ServeHTTP(w, r)

			assert.Equal(t, c.want, w.Code)
			assert.Equal(t, c.want == http.StatusOK, reached)
			assert.Equal(t, c.want == http.StatusUnauthorized, w.Header().Get("WWW-Authenticate") != "")
			assert.NotContains(t, w.Body.String(), token)
		})
	}
}
