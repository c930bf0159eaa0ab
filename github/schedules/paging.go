package schedules

import "github.com/google/go-github/v66/github"

const pageSize = 100

// allPages gathers every page of a REST list.
func allPages[T any](get func(github.ListOptions) ([]T, *github.Response, error)) ([]T, error) {
	var all []T
	for page := 1; ; {
		items, res, err := get(github.ListOptions{Page: page, PerPage: pageSize})
		if err != nil {
			return nil, err
		}
		all = append(all, items...)
		if res.NextPage <= page || len(items) == 0 {
			return all, nil
		}
		page = res.NextPage
	}
}
