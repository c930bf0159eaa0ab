package docker

import (
	"context"
	"fmt"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/profile"
)

func TestStartsGoInOrderAndAFewAtATime(t *testing.T) {
	for cpus, atOnce := range map[int]int{0: 3, 1: 3, 2: 6, 8: 24} {
		synctest.Test(t, func(t *testing.T) {
			var g pacer
			g.resize(cpus)
			began := time.Now()
			for i := range 40 {
				go func() {
					leave, err := g.start(t.Context())
					assert.NoError(t, err)
					assert.Equal(t, time.Duration(i/atOnce)*time.Second, time.Since(began), "start %d on %d CPUs", i, cpus)
					time.Sleep(time.Second)
					leave()
				}()
				synctest.Wait()
			}
			ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
			defer cancel()
			_, err := g.start(ctx)
			require.ErrorIs(t, err, context.DeadlineExceeded)
			time.Sleep(time.Minute)
			synctest.Wait()
			assert.Zero(t, g.starts.active)
		})
	}
}

func TestRemovalsGiveWayToStartsButNotForLong(t *testing.T) {
	for startTakes, want := range map[time.Duration]time.Duration{0: maxStartGap, time.Second: time.Second + maxStartGap, time.Hour: maxRemovalDelay} {
		synctest.Test(t, func(t *testing.T) {
			var g pacer
			leave, err := g.start(t.Context())
			require.NoError(t, err)
			time.AfterFunc(startTakes, leave)
			began := time.Now()
			_, err = g.removal(t.Context())
			require.NoError(t, err)
			assert.Equal(t, want, time.Since(began))
		})
	}
}

func TestRemovalsStayOutOfShortGapsBetweenStarts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var g pacer
		began := time.Now()
		_, err := g.removal(t.Context())
		require.NoError(t, err)
		assert.Zero(t, time.Since(began), "nothing has started")

		const starts, gap = 5, maxStartGap / 2
		go func() {
			for range starts {
				leave, err := g.start(t.Context())
				assert.NoError(t, err)
				leave()
				time.Sleep(gap)
			}
		}()
		synctest.Wait()
		_, err = g.removal(t.Context())
		require.NoError(t, err)
		assert.Equal(t, (starts-1)*gap+maxStartGap, time.Since(began))
	})
}

func TestSharedWorkSurvivesTheCallerThatBeganIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var f sharedCalls[string]
		impatient, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		go func() {
			_, _ = f.do(impatient, "", func() (string, error) { <-impatient.Done(); return "", impatient.Err() })
		}()
		synctest.Wait()
		got, err := f.do(t.Context(), "", func() (string, error) { return "done", nil })
		require.NoError(t, err)
		assert.Equal(t, "done", got)
	})
}

func TestPullProgressIsSummedAndThrottled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		events, engine := io.Pipe()
		go func() {
			for second := range 12 {
				fmt.Fprintf(engine, `{"id": "%d", "status": "Downloading", "progressDetail": {"current": %d, "total": 16384}}`, second%2, second*1024)
				time.Sleep(time.Second)
			}
			fmt.Fprint(engine, `{"errorDetail": {"message": "no space left"}}`)
		}()
		var reports []string
		require.EqualError(t, followPull(events, func(progress string) { reports = append(reports, progress) }), "no space left")
		assert.Equal(t, []string{"9KiB of 32KiB downloaded", "19KiB of 32KiB downloaded"}, reports)
	})
}

func TestLimitsThatTheEngineIgnoresAreWarnedOfAndNotSent(t *testing.T) {
	limits, s, rootless := profile.Resources{CPUs: 1, Memory: 1 << 30}, workerSettings{pids: defaultPIDs}, &engineInfo{}
	assert.Equal(t, []string{
		"the Docker engine ignores resources.cpus: set up the cpu cgroup controller on its host",
		"the Docker engine ignores resources.memory: set up the memory cgroup controller on its host",
		"the Docker engine ignores docker.pids: set up the pids cgroup controller on its host",
	}, rootless.ignoredLimits(limits, s))
	assert.Zero(t, s.hostConfig(limits, rootless).NanoCPUs)
	assert.Empty(t, rootless.ignoredLimits(profile.Resources{}, workerSettings{pids: -1}))
}

func TestAWaiterHearsOnceAMinuteWhileSharedWorkAdvances(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var f sharedCalls[string]
		go func() {
			_, _ = f.doLong(t.Context(), "", nil, func(advance func()) (string, error) {
				time.Sleep(time.Second)
				for range 30 * time.Minute / progressInterval {
					advance()
					time.Sleep(progressInterval)
				}
				time.Sleep(time.Hour) // stalled
				return "done", nil
			})
		}()
		synctest.Wait()
		heard := 0
		got, err := f.doLong(t.Context(), "", func() { heard++ }, nil)
		require.NoError(t, err)
		assert.Equal(t, "done", got)
		assert.Equal(t, 30, heard)
	})
}

func TestADiskReadingStandsLongerWhileNothingHappens(t *testing.T) {
	now, used, failed := time.Now(), helperImage{id: "a"}, io.EOF
	for name, tc := range map[string]struct {
		last    diskReading
		changed bool
		want    time.Duration
	}{
		"at rest":                 {diskReading{image: used, free: lowDisk}, false, longReadingLife},
		"in use":                  {diskReading{image: used, free: lowDisk}, true, shortReadingLife},
		"tight":                   {diskReading{image: used, free: lowDisk - 1}, false, shortReadingLife},
		"failed":                  {diskReading{image: used, err: failed}, true, longReadingLife},
		"failed in another image": {diskReading{image: helperImage{id: "b"}, err: failed}, true, shortReadingLife},
	} {
		tc.last.at = now
		assert.True(t, tc.last.isFresh(used, tc.changed, now.Add(tc.want-1)), name)
		assert.False(t, tc.last.isFresh(used, tc.changed, now.Add(tc.want)), name)
	}
}
