package workflow

import (
	"io"
	"net"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// oneConnection is a listener that accepts whatever was last put in it.
type oneConnection struct {
	net.Listener

	next net.Conn
}

func (l *oneConnection) Accept() (net.Conn, error) { return l.next, nil }

// overLink runs a test on a fake clock, with a function that connects over 100 Mbit/s and 30 ms.
func overLink(t *testing.T, test func(t *testing.T, connect func() (client, server net.Conn))) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		plain := &oneConnection{}
		shaped := link{megabits: 100, roundTrip: 30 * time.Millisecond}.shape(plain)
		test(t, func() (client, server net.Conn) {
			client, plain.next = net.Pipe()
			server, err := shaped.Accept()
			require.NoError(t, err)
			return client, server
		})
	})
}

func TestAConnectionTakesARoundTripAndSoDoesEachAnswer(t *testing.T) {
	overLink(t, func(t *testing.T, connect func() (client, server net.Conn)) {
		start := time.Now()
		client, server := connect()
		defer client.Close()
		go io.Copy(server, server) //nolint:errcheck // the client sees a failure
		for _, want := range []time.Duration{60 * time.Millisecond, 90 * time.Millisecond} {
			_, err := client.Write([]byte{1})
			require.NoError(t, err)
			_, err = client.Read(make([]byte, 1))
			require.NoError(t, err)
			assert.Equal(t, want, time.Since(start))
		}
	})
}

func TestConnectionsShareTheSpeedOfEachDirection(t *testing.T) {
	overLink(t, func(t *testing.T, connect func() (client, server net.Conn)) {
		const oneSecond = 100e6 / 8
		start := time.Now()
		var transfers sync.WaitGroup
		for _, upload := range []bool{true, true, false, false} {
			to, from := connect()
			if upload {
				to, from = from, to
			}
			transfers.Go(func() {
				defer from.Close()
				_, err := from.Write(make([]byte, oneSecond))
				assert.NoError(t, err)
			})
			transfers.Go(func() {
				received, _ := io.Copy(io.Discard, to)
				assert.Equal(t, int64(oneSecond), received)
			})
		}
		transfers.Wait()
		assert.InDelta(t, 2.045, time.Since(start).Seconds(), 0.02)
	})
}
