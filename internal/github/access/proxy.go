package access

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
)

// checkTunnel explains a proxy's refusal. The transport would give only the
// status text, which reads as if GitHub had sent it.
func checkTunnel(_ context.Context, proxy *url.URL, _ *http.Request, answer *http.Response) error {
	if answer.StatusCode == http.StatusOK {
		return nil
	}
	said := fmt.Sprintf("the proxy %s answered %d %s", proxy.Host, answer.StatusCode, http.StatusText(answer.StatusCode))
	switch answer.StatusCode {
	case http.StatusProxyAuthRequired:
		return Refuse("%s: put a valid user and password in HTTPS_PROXY, as in http://USER:PASSWORD@%s", said, proxy.Host)
	case http.StatusForbidden:
		return Refuse("%s: make it allow this host, or list the host in NO_PROXY", said)
	}
	return fmt.Errorf("%s: check that it can reach this host", said)
}
