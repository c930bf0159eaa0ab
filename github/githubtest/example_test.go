package githubtest_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"strings"

	"github.com/pitcrew/pitcrew/github/githubtest"
)

// This example speaks the protocol by hand, where a test would give
// gh.Client() and gh.Token() to the code under test.
func Example() {
	gh := githubtest.New(githubtest.Options{})
	job := gh.Queue(githubtest.JobSpec{Repository: "acme/app", Labels: []string{"linux"}})

	call := func(method, url, auth, body string) (reply struct {
		ID                                                                     int
		Token, URL, MessageQueueURL, MessageQueueAccessToken, EncodedJITConfig string
	}) {
		req, _ := http.NewRequest(method, url, strings.NewReader(body))
		req.Header.Set("Authorization", auth)
		req.Header.Set("X-ScaleSetMaxCapacity", "1")
		res, err := gh.Client().Do(req)
		if err != nil {
			log.Panic(err)
		}
		defer res.Body.Close()
		raw, _ := io.ReadAll(res.Body)
		if err := json.Unmarshal(bytes.TrimPrefix(raw, []byte("\uFEFF")), &reply); err != nil {
			log.Panic(err)
		}
		return reply
	}
	registration := call("POST", "https://api.github.com/orgs/acme/actions/runners/registration-token", "Bearer "+gh.Token(), "")
	admin := call("POST", "https://api.github.com/actions/runner-registration", "RemoteAuth "+registration.Token,
		`{"url":"https://github.com/acme","runner_event":"register"}`)
	sets, version, auth := admin.URL+"/_apis/runtime/runnerscalesets", "?api-version=6.0-preview", "Bearer "+admin.Token
	set := fmt.Sprint(sets, "/", call("POST", sets+version, auth, `{"name":"linux"}`).ID)
	session := call("POST", set+"/sessions"+version, auth, `{"ownerName":"example"}`)
	fmt.Println(job.State().Phase)

	call("GET", session.MessageQueueURL, "Bearer "+session.MessageQueueAccessToken, "")
	fmt.Println(job.State().Phase)

	job.Finish() // as soon as it starts
	jit := call("POST", set+"/generatejitconfig"+version, auth, `{"name":"runner-1"}`)
	githubtest.RunRunner(context.Background(), gh.Client(), jit.EncodedJITConfig, io.Discard)
	fmt.Println(job.State().Phase, "on", job.State().Runner)
	// Output:
	// queued
	// assigned
	// succeeded on runner-1
}
