package memo_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/github/memo"
)

func TestValueIsKeptUntilItExpiresOrIsFoundStale(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var v memo.Value[int]
		fetches := 0
		get := func() int {
			n, err := v.Get(t.Context(), func(context.Context) (int, time.Duration, error) {
				fetches++
				return fetches, time.Minute, nil
			})
			require.NoError(t, err)
			return n
		}
		assert.Equal(t, []int{1, 1}, []int{get(), get()})
		for range 2 {
			v.Forget(func(n int) bool { return n == 1 })
			assert.Equal(t, 2, get())
		}
		time.Sleep(time.Minute)
		assert.Equal(t, 3, get())
	})
}

func TestFetchEndsWithItsLastCallerAndLeavesNoResult(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var v memo.Value[int]
		began, ended := time.Now(), make(chan time.Time)
		for _, patience := range []time.Duration{time.Second, time.Minute} {
			go func() {
				ctx, cancel := context.WithTimeout(t.Context(), patience)
				defer cancel()
				_, err := v.Get(ctx, func(ctx context.Context) (int, time.Duration, error) {
					<-ctx.Done()
					ended <- time.Now()
					return 0, time.Hour, ctx.Err()
				})
				assert.ErrorIs(t, err, context.DeadlineExceeded)
			}()
			synctest.Wait()
		}
		assert.Equal(t, time.Minute, (<-ended).Sub(began))
		n, err := v.Get(t.Context(), func(context.Context) (int, time.Duration, error) { return 7, 0, nil })
		require.NoError(t, err)
		assert.Equal(t, 7, n)
	})
}
