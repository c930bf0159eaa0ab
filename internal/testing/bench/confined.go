package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"

	"github.com/pitcrew/pitcrew/internal/testing/enginetest/dockerd"
	"github.com/pitcrew/pitcrew/internal/testing/standin"
)

// publicAddress is GitHub's, as runners on a private engine see it. It is reserved for examples.
const publicAddress = "198.51.100.1"

// A privateEngine has a firewall of its own, and a route to publicAddress and nowhere else.
type privateEngine struct {
	*dockerd.Engine
	outside *dockerd.Outside
}

// confinement times the race on PitCrew's own network, and on the default bridge.
func (r race) confinement(ctx context.Context, shared *host) (_ []figure, err error) {
	engine, err := dockerd.New(ctx, dockerd.Options{Bridge: true, OnDisk: true})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, engine.Close()) }()
	outside, err := engine.NewOutside(publicAddress)
	if err != nil {
		return nil, err
	}
	defer outside.Close()

	options, err := standin.Firewall()
	if err != nil {
		return nil, err
	}
	options.Host = engine.Host
	firewall, err := standin.Build(ctx, options)
	if err != nil {
		return nil, err
	}
	defer firewall.Close()
	image, err := buildImage(ctx, engine.Host)
	if err != nil {
		return nil, err
	}
	defer image.Close()

	timeWith := func(keys string) (float64, error) {
		h := &host{engine: engine.API, dir: shared.dir, binary: shared.binary, image: image, private: &privateEngine{engine, outside}, networkKeys: keys}
		return r.time(ctx, h, r.enterManager)
	}
	open, err := timeWith("allow: everything")
	if err != nil {
		return nil, err
	}
	confined, err := timeWith(fmt.Sprintf("docker: {firewall_image: %q}", firewall.Tag))
	return []figure{{"cold start", confined, inSeconds}, {"with allow: everything", open, inSeconds}, {"confined / not", confined / open, times}}, err
}

// serve serves the manager on the engine's loopback, and runners at publicAddress. It returns the manager's URL.
func (e *privateEngine) serve(github http.Handler) (url string, stop func(), err error) {
	local, err := e.Listen("127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	public, err := e.outside.Listen(":80")
	if err != nil {
		return "", nil, errors.Join(err, local.Close())
	}
	server := &http.Server{Handler: github, ReadHeaderTimeout: patience}
	for _, listener := range []net.Listener{local, public} {
		go func() { _ = server.Serve(listener) }() // until Close
	}
	return "http://" + local.Addr().String(), func() { _ = server.Close() }, nil
}
