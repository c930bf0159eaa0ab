//go:build !unix

package fakerunner

import (
	"errors"
	"os/exec"
	"syscall"
)

var errNotUnix = errors.New("the stand-in runner runs steps only on Linux and macOS")

func startGroup(*exec.Cmd) error { return errNotUnix }

func signalGroup(int, syscall.Signal) error { return errNotUnix }
