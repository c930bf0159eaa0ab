//go:build !linux

package dockerd

import (
	"errors"
	"syscall"
)

// New fails on other systems, before it needs these.

func ownProcessGroup() *syscall.SysProcAttr { return nil }

func inNetwork(string, func() error) error { return errors.ErrUnsupported }
