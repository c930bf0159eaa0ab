package console_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"

	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/console"
)

// A program serves the console under /ci of its own mux, and hands out a link to sign in with.
func Example() {
	pages := &console.Handler{
		Prefix: "/ci",
		// With a manager, this is manager.Status.
		Status: func(context.Context) (lifecycle.Status, error) { return lifecycle.Status{}, nil },
	}
	mux := http.NewServeMux()
	mux.Handle("/ci/", pages)
	server := httptest.NewServer(mux)
	defer server.Close()

	browser := server.Client()
	browser.Jar, _ = cookiejar.New(nil)
	for _, path := range []string{"/ci/", pages.Link()} {
		response, err := browser.Get(server.URL + path)
		if err != nil {
			log.Print(err)
			return
		}
		response.Body.Close()
		fmt.Println(response.Status)
	}
	// Output:
	// 401 Unauthorized
	// 200 OK
}
