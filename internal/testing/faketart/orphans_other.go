//go:build !linux

package faketart

import "errors"

func adoptOrphans() error { return errors.New("the stand-in for Tart runs guests on Linux only") }
