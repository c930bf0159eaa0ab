package fakerunner

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
)

// A client is a runner's end of its channel to the simulator.
type client struct {
	http *http.Client
	id   Identity
}

func post[T Identity | Report | ActionRequest](ctx context.Context, c client, path string, message T) (io.ReadCloser, error) {
	body, err := json.Marshal(message)
	if err != nil {
		return nil, err
	}
	url := strings.TrimSuffix(c.id.ServerURL, "/") + path
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	res, err := c.http.Do(req)
	if err != nil {
		return nil, err
	}
	if res.StatusCode != http.StatusOK {
		defer res.Body.Close()
		cause, _ := io.ReadAll(io.LimitReader(res.Body, 200)) // the status is enough
		return nil, errors.New(strings.Join(strings.Fields(res.Status+" "+string(cause)), " "))
	}
	return res.Body, nil
}

func (c client) report(ctx context.Context, r Report) error {
	r.Key = c.id.Key
	reply, err := post(ctx, c, ReportPath, r)
	if err != nil {
		return err
	}
	return reply.Close()
}

func (c client) resolveAction(ctx context.Context, step int) (sha string, err error) {
	answer, err := c.askAboutAction(ctx, ResolvePath, ActionRequest{Step: step})
	return string(answer), err
}

func (c client) downloadAction(ctx context.Context, step int, sha string) ([]byte, error) {
	return c.askAboutAction(ctx, ActionPath, ActionRequest{Step: step, SHA: sha})
}

func (c client) askAboutAction(ctx context.Context, path string, request ActionRequest) ([]byte, error) {
	request.Key = c.id.Key
	reply, err := post(ctx, c, path, request)
	if err != nil {
		return nil, err
	}
	defer reply.Close()
	return io.ReadAll(reply)
}
