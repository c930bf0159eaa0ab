package web

import (
	"bufio"
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const largeAnswer = 1 << 20

// A pipeSite is a web server whose connections have no buffer.
type pipeSite struct {
	conns  chan net.Conn
	closed context.Context
	close  context.CancelFunc
	// answering counts the handlers that have not returned.
	answering atomic.Int64
}

func (s *pipeSite) Accept() (net.Conn, error) {
	select {
	case conn := <-s.conns:
		return conn, nil
	case <-s.closed.Done():
		return nil, net.ErrClosed
	}
}

func (s *pipeSite) Close() error { s.close(); return nil }

func (*pipeSite) Addr() net.Addr { return &net.TCPAddr{} }

func withPipeSite(t *testing.T, test func(*testing.T, *pipeSite)) {
	synctest.Test(t, func(t *testing.T) {
		s := &pipeSite{conns: make(chan net.Conn)}
		s.closed, s.close = context.WithCancel(context.Background())
		answer := make([]byte, largeAnswer)
		handler := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			s.answering.Add(1)
			defer s.answering.Add(-1)
			_, _ = w.Write(answer)
		})
		go func() { assert.NoError(t, serve(t.Context(), s, handler, slog.New(slog.DiscardHandler))) }()
		test(t, s)
		time.Sleep(time.Second) // the server lingers after a refusal
	})
}

// send connects and writes some text.
func (s *pipeSite) send(text string) net.Conn {
	client, server := net.Pipe()
	s.conns <- server
	go io.WriteString(client, text) //nolint:errcheck // the server may hang up first
	synctest.Wait()
	return client
}

// isOpen reports whether the server has yet to close a connection.
func isOpen(conn net.Conn) bool { return conn.SetDeadline(time.Time{}) == nil }

const wholeRequest = "GET / HTTP/1.1\r\nHost: localhost\r\n\r\n"

func TestAClientThatStallsIsCutOffAndASlowOneIsNot(t *testing.T) {
	withPipeSite(t, func(t *testing.T, s *pipeSite) {
		for name, text := range map[string]string{
			"half a request":  "GET / HT",
			"half a body":     "GET / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n1",
			"an unread reply": wholeRequest,
		} {
			conn := s.send(text)
			require.True(t, isOpen(conn), name)
			time.Sleep(3 * clientTimeout)
			assert.False(t, isOpen(conn), name)
			assert.Zero(t, s.answering.Load(), name)
		}

		response, err := http.ReadResponse(bufio.NewReader(s.send(wholeRequest)), nil)
		require.NoError(t, err)
		defer response.Body.Close()
		for range largeAnswer / writeChunk {
			time.Sleep(clientTimeout / 3)
			_, err := io.CopyN(io.Discard, response.Body, writeChunk)
			require.NoError(t, err)
		}
	})
}

func TestAThousandStalledClientsAreBoundedAndShutNobodyOut(t *testing.T) {
	withPipeSite(t, func(t *testing.T, s *pipeSite) {
		download, err := http.ReadResponse(bufio.NewReader(s.send(wholeRequest)), nil)
		require.NoError(t, err)
		defer download.Body.Close()
		var stalled []net.Conn
		for n := range 1000 {
			stalled = append(stalled, s.send([]string{"GET / HT", wholeRequest}[n%2]))
			if n%50 == 0 {
				_, err := io.CopyN(io.Discard, download.Body, writeChunk)
				require.NoError(t, err, "a download that moves is kept")
			}
		}
		open := 0
		for _, conn := range stalled {
			if isOpen(conn) {
				open++
			}
		}
		assert.Equal(t, maxConnections-1, open)

		for request, want := range map[string]int{
			wholeRequest: http.StatusOK,
			"GET / HTTP/1.1\r\nCookie: " + strings.Repeat("x", 2*maxHeaderBytes): http.StatusRequestHeaderFieldsTooLarge,
		} {
			response, err := http.ReadResponse(bufio.NewReader(s.send(request)), nil)
			require.NoError(t, err)
			assert.Equal(t, want, response.StatusCode)
			require.NoError(t, response.Body.Close())
		}
	})
}
