package scaleset

import (
	"context"
	"net/http"
	"net/url"

	"github.com/pitcrew/pitcrew/profile"
)

// The calls that create an App. They send no credential.
const (
	opReadAccount     Op = "look up the account"
	opConvertManifest Op = "fetch the App's key"
)

// An Account is a user or an organization.
type Account struct {
	Login string
	// Type is "User" or "Organization".
	Type string
}

func (a Account) complete() bool { return a.Type != "" }

// Account reads an account's public profile.
func (c *Client) Account(ctx context.Context, login string) (Account, error) {
	return decode[Account](c.restAs(ctx, profile.Secret{}, restCall{op: opReadAccount, path: "users/" + url.PathEscape(login)}))
}

// A CreatedApp is an App that was made from a manifest.
type CreatedApp struct {
	ID       int64
	ClientID string `json:"client_id"`
	Slug     string
	// Page is the App's public page, whose path differs between kinds of server.
	Page  string `json:"html_url"`
	Owner Account
	Key   profile.Secret `json:"-"`
}

type conversion struct {
	CreatedApp
	PEM string
}

// GitHub sends the key only once, so an answer that has it is never discarded.
func (c conversion) complete() bool { return c.PEM != "" }

// ConvertManifest trades the code that ends the manifest flow for the App and its key. A code works once, for an hour.
func (c *Client) ConvertManifest(ctx context.Context, code string) (CreatedApp, error) {
	converted, err := decode[conversion](c.restAs(ctx, profile.Secret{}, restCall{
		op: opConvertManifest, method: http.MethodPost, path: "app-manifests/" + url.PathEscape(code) + "/conversions",
	}))
	converted.Key = profile.NewSecret(converted.PEM)
	return converted.CreatedApp, err
}
