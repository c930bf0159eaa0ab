package dockerd

import (
	"context"
	"net"
)

// Listen opens a TCP address in the engine's network, to serve the engine and its containers.
func (e *Engine) Listen(address string) (listener net.Listener, err error) {
	err = inNetwork(e.NetworkNamespace(), func() (err error) {
		listener, err = net.Listen("tcp4", address)
		return err
	})
	return listener, err
}

// ListenUDP is Listen for UDP, as a name server needs.
func (e *Engine) ListenUDP(address string) (conn net.PacketConn, err error) {
	err = inNetwork(e.NetworkNamespace(), func() (err error) {
		conn, err = net.ListenPacket("udp4", address)
		return err
	})
	return conn, err
}

// DialContext connects to an IP address and port in the engine's network. It fits http.Transport.
func (e *Engine) DialContext(ctx context.Context, network, address string) (conn net.Conn, err error) {
	err = inNetwork(e.NetworkNamespace(), func() (err error) {
		conn, err = new(net.Dialer).DialContext(ctx, network, address)
		return err
	})
	return conn, err
}
