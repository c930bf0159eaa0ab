package workflow

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"time"

	"golang.org/x/time/rate"
)

const (
	segmentSize = 32 << 10
	// linkBurst makes up for a sleep that ends late.
	linkBurst = 4 * segmentSize
	// segmentsInFlight is more than a link of 1 Gbit/s holds in 15 ms.
	segmentsInFlight = 256
)

// A link is a slow connection to a server, made in user space, as not every kernel has netem.
// It loses nothing, and has no slow start. The zero value is as fast as the machine.
type link struct {
	megabits  int // a second, in each direction, for all connections together
	roundTrip time.Duration
}

func (l link) String() string {
	return fmt.Sprintf("%d Mbit/s each way, with a round trip of %d ms", l.megabits, l.roundTrip.Milliseconds())
}

// shape returns a listener whose connections all cross the link.
func (l link) shape(listener net.Listener) net.Listener {
	if l == (link{}) {
		return listener
	}
	bytesPerSecond := rate.Limit(l.megabits) * 1e6 / 8
	return &shapedListener{
		Listener:  listener,
		roundTrip: l.roundTrip,
		up:        rate.NewLimiter(bytesPerSecond, linkBurst),
		down:      rate.NewLimiter(bytesPerSecond, linkBurst),
	}
}

type shapedListener struct {
	net.Listener

	roundTrip time.Duration
	up, down  *rate.Limiter
}

func (l *shapedListener) Accept() (net.Conn, error) {
	client, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	server, near := net.Pipe()
	go func() {
		time.Sleep(l.roundTrip) // TCP's handshake, which the kernel has answered at once
		go carry(client, near, l.down, l.roundTrip/2)
		carry(near, client, l.up, l.roundTrip/2)
	}()
	return server, nil
}

// carry copies one direction of a connection, and closes the receiver's end after the sender's last byte.
func carry(to, from net.Conn, bucket *rate.Limiter, delay time.Duration) {
	type segment struct {
		data []byte
		due  time.Time
	}
	inFlight := make(chan segment, segmentsInFlight)
	go func() {
		defer close(inFlight)
		buffer := make([]byte, segmentSize)
		for {
			n, err := from.Read(buffer)
			if err != nil {
				return
			}
			_ = bucket.WaitN(context.Background(), n) // n is less than the burst
			inFlight <- segment{data: bytes.Clone(buffer[:n]), due: time.Now().Add(delay)}
		}
	}()
	for s := range inFlight {
		time.Sleep(time.Until(s.due))
		if _, err := to.Write(s.data); err != nil {
			from.Close() // the receiver has gone, so the sender must stop
		}
	}
	to.Close()
}
