package mirror_test

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/daemon/unixsocket"
	"github.com/pitcrew/pitcrew/internal/mirror"
	"github.com/pitcrew/pitcrew/lifecycle"
)

func (j job) dial() net.Conn {
	conn, err := unixsocket.Dial(j.Context(), j.socket())
	require.NoError(j, err)
	j.Cleanup(func() { conn.Close() })
	return conn
}

func TestAHugeBodyIsRefusedBeforeItIsSent(t *testing.T) {
	h := newHost(t)
	j := h.attach("worker", onMain)
	link, _ := j.callOnSocket("CreateCacheEntry", "go")
	for _, request := range []string{"POST " + cacheService + "CreateCacheEntry", "PUT " + link, "PUT " + link + "&comp=block&blockid=YQ", "PUT " + link + "&comp=blocklist"} {
		conn := j.dial()
		fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: mirror\r\nPitcrew-Results: %s\r\nContent-Length: %d\r\n\r\n", request, h.url, int64(1)<<40)
		response, err := http.ReadResponse(bufio.NewReader(conn), nil)
		require.NoError(t, err)
		assert.Equal(t, http.StatusServiceUnavailable, response.StatusCode, request)
		require.NoError(t, response.Body.Close())
	}
	assert.Zero(t, h.github.Calls(githubtest.OpPutBlob))
}

func TestEndlessBlocksAreRefusedAndEvictNoMoreThanHalf(t *testing.T) {
	h := newHost(t, func(o *mirror.Options) { o.MaxSize = 4 * mebibyte })
	neighbour := h.newJob("neighbour", onMain)
	neighbour.save("kept", content(1, mebibyte))
	h.awaitEntries(1)

	j := h.attach("worker", onMain)
	link, _ := j.callOnSocket("CreateCacheEntry", "go")
	block := content(2, 256<<10)
	accepted := 0
	for i := range 40 {
		id := url.QueryEscape(base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%03d", i)))
		conn := j.dial()
		fmt.Fprintf(conn, "PUT %s&comp=block&blockid=%s HTTP/1.1\r\nHost: mirror\r\nConnection: close\r\nContent-Length: %d\r\n\r\n", link, id, len(block))
		_, _ = bytes.NewReader(block).WriteTo(conn) // a refusal does not wait for it
		response, err := http.ReadResponse(bufio.NewReader(conn), nil)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		if response.StatusCode == http.StatusCreated {
			accepted++
		}
	}
	assert.Equal(t, 8, accepted)
	assert.Len(t, h.blobFiles(), 1)
	staged, err := os.ReadDir(filepath.Join(h.options.Dir, "tmp"))
	require.NoError(t, err)
	assert.Empty(t, staged)
}

func TestRoomIsNotTakenByBytesThatAreOnlyAnnouncedOrRepeated(t *testing.T) {
	h := newHost(t, func(o *mirror.Options) { o.MaxSize = 10 * mebibyte })
	for i := range 7 {
		h.newJob(fmt.Sprint("neighbour-", i), onMain).save(fmt.Sprint("kept-", i), content(byte(i), mebibyte))
		h.awaitEntries(int64(i + 1))
	}
	kept := h.blobFiles()

	for _, name := range []string{"a", "b"} {
		j := h.attach(name, onMain)
		link, _ := j.callOnSocket("CreateCacheEntry", name)
		conn := j.dial()
		fmt.Fprintf(conn, "PUT %s&comp=block&blockid=YQ%%3D%%3D HTTP/1.1\r\nHost: mirror\r\nContent-Length: %d\r\n\r\n", link, 5*mebibyte)
		require.NoError(t, conn.(*net.UnixConn).CloseWrite())
		_, err := io.ReadAll(conn)
		require.NoError(t, err)
	}
	j := h.attach("repeater", onMain)
	link, _ := j.callOnSocket("CreateCacheEntry", "repeated")
	require.Equal(t, http.StatusCreated, j.statusOnSocket(http.MethodPut, link+"&comp=block&blockid=YQ%3D%3D", nil, content(1, 64<<10)))
	list := "<BlockList>" + strings.Repeat("<Latest>YQ==</Latest>", 75) + "</BlockList>"
	require.Equal(t, http.StatusCreated, j.statusOnSocket(http.MethodPut, link+"&comp=blocklist", nil, []byte(list)))
	h.mirror.Close()
	assert.Equal(t, kept, h.blobFiles())
}

func TestTheRelayRefusesAHugeCall(t *testing.T) {
	j := newHost(t).newJob("worker", onMain)
	for _, framing := range []string{"Content-Length: 1000000000\r\n\r\n", "Transfer-Encoding: chunked\r\n\r\n10000000\r\n" + strings.Repeat("x", mebibyte+1)} {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(j.url, "http://"))
		require.NoError(t, err)
		fmt.Fprintf(conn, "POST /twirp HTTP/1.1\r\nHost: relay\r\n%s", framing)
		response, err := http.ReadResponse(bufio.NewReader(conn), nil)
		require.NoError(t, err)
		assert.Equal(t, http.StatusRequestEntityTooLarge, response.StatusCode)
		require.NoError(t, response.Body.Close())
		require.NoError(t, conn.Close())
	}
}

func TestAThousandConnectionsAreClosedAndAnotherJobIsServed(t *testing.T) {
	h := newHost(t)
	flooder := h.attach("flooder", onMain)
	for i := range 1000 {
		conn := flooder.dial()
		if i >= 32 {
			_, err := conn.Read(make([]byte, 1))
			require.Error(t, err, "it is closed at once")
			conn.Close()
		}
	}

	j := h.newJob("neighbour", onMain)
	archive := content(1, 1000)
	j.save("go", archive)
	assertSame(t, archive, j.restore("go"))
	assert.EqualValues(t, 1, h.github.Traffic().BlobBytes)
}

func TestADetachedWorkerLeavesNothing(t *testing.T) {
	h := newHost(t)
	j := h.attach("worker", onMain)
	link, _ := j.callOnSocket("CreateCacheEntry", "go")
	require.Equal(t, http.StatusCreated, j.statusOnSocket(http.MethodPut, link+"&comp=block&blockid=YQ%3D%3D", nil, content(1, 1000)))
	h.mirror.Detach("worker")

	for _, dir := range []string{mirror.WorkersDir(h.options.Dir), filepath.Join(h.options.Dir, "tmp")} {
		left, err := os.ReadDir(dir)
		require.NoError(t, err)
		assert.Empty(t, left, dir)
	}
}

func TestAWorkerThatAnotherBackendDestroyedIsDetached(t *testing.T) {
	h := newHost(t)
	h.attach("worker", onMain)
	h.mirror.Observe(lifecycle.Event{Kind: lifecycle.WorkerEnded, Worker: lifecycle.WorkerStatus{Name: "worker"}})
	assert.NoDirExists(t, filepath.Join(mirror.WorkersDir(h.options.Dir), "worker"))
}
