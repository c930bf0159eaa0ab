package github

import (
	"context"
	"net/http"

	"github.com/pitcrew/pitcrew/profile"
)

// Options describe a scope. It needs a URL, and either a Token or an App.
type Options struct {
	// URL is in any form that ParseURL takes.
	URL string
	// Token is a personal access token, classic or fine-grained.
	Token profile.Secret
	// App signs in as a GitHub App. An enterprise cannot use one.
	App *App
	// Source says where the token or the App's key is kept, such as
	// "token_file /etc/token", so that a remedy can name it. It may be empty.
	Source string
	// Renew returns the token, or the App's key, as it is now. It is called
	// when GitHub rejects the one in use, possibly from several goroutines,
	// and at growing intervals of up to five minutes while a 403 or 404
	// lasts. Its result is kept once GitHub accepts it. Its error is
	// shown to the operator. Nil means that the credential never changes.
	Renew func(context.Context) (profile.Secret, error)
	// AllowPublic serves a public repository, whose forks can then run code on
	// this host through pull requests.
	AllowPublic bool
	// AllowPublicSetting says how the operator sets AllowPublic, such as by a flag,
	// so that a refusal can advise it. Empty means the key of PitCrew's config.
	AllowPublicSetting string
	// HTTPClient makes every call. Its Timeout is ignored, as each call has its
	// own. Nil means a client that obeys HTTPS_PROXY and NO_PROXY.
	HTTPClient *http.Client
	// RootCAs holds PEM certificates to trust besides the system's. It does not
	// apply to an HTTPClient.
	RootCAs []byte
}

// App is a GitHub App's credential.
type App struct {
	// ClientID is the App's client id, or its numeric id.
	ClientID string
	// InstallationID is the App's installation at the scope. Zero means that it is looked up.
	InstallationID int64
	// PrivateKey is the PEM file that GitHub generated for the App.
	PrivateKey profile.Secret
}
