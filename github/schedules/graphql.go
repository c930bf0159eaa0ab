package schedules

import (
	"context"
	"net/http"
)

// A graphQLError is a refusal of a query, or of one field.
type graphQLError struct {
	Type    string
	Message string
}

func (e *graphQLError) Error() string { return e.Message }

// status returns what REST would have answered.
func (e *graphQLError) status() int {
	switch e.Type {
	case "NOT_FOUND":
		return http.StatusNotFound
	case "FORBIDDEN", "INSUFFICIENT_SCOPES":
		return http.StatusForbidden
	}
	return http.StatusUnprocessableEntity
}

// variables are the values of a query. No name is ever spliced into its text.
type variables map[string]any

// query asks GraphQL. With a *graphQLError it also returns the fields that were not refused.
func query[T any](ctx context.Context, c *Client, text string, vars variables) (T, error) {
	var reply struct {
		Data   T
		Errors []*graphQLError
	}
	req, err := c.gh.NewRequest(http.MethodPost, c.graphQLURL, variables{"query": text, "variables": vars})
	if err != nil {
		return reply.Data, err
	}
	_, err = c.gh.Do(ctx, req, &reply)
	if err == nil && len(reply.Errors) > 0 {
		err = reply.Errors[0]
	}
	return reply.Data, err
}
