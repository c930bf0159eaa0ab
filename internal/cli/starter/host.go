package starter

import (
	"bytes"
	"context"
	"crypto/x509"
	"errors"
	"os/exec"
	"runtime"

	"github.com/shirou/gopsutil/v4/mem"

	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/github/tokencommand"
	"github.com/pitcrew/pitcrew/internal/text/textfile"
)

// DefaultBackend returns Tart on a Mac that has it, and otherwise Docker.
func DefaultBackend() config.Backend {
	if _, err := exec.LookPath("tart"); err == nil && runtime.GOOS == "darwin" {
		return config.OnTart
	}
	return config.OnDocker
}

// HostSize returns this machine's size, or zero if that is unknown.
func HostSize() Size {
	memory, err := mem.VirtualMemory()
	if err != nil {
		return Size{}
	}
	return Size{CPUs: int64(runtime.NumCPU()), Memory: int64(memory.Total)}
}

// FindToken returns the variable that is to hold the token for a URL, or else the command that prints it.
func FindToken(url config.URL, getenv func(name string) string) (variable string, command []string) {
	if getenv(config.DefaultTokenEnv) != "" {
		return config.DefaultTokenEnv, nil
	}
	if getenv("GH_TOKEN") != "" && url.Host() == "github.com" {
		return "GH_TOKEN", nil
	}
	if _, err := tokencommand.Run(context.Background(), "", tokencommand.GH(url.Host())); err == nil {
		return "", tokencommand.GH(url.Host())
	}
	return config.DefaultTokenEnv, nil
}

// ReadCertificates returns the absolute path and the text of a file of PEM certificates. Its error continues a sentence whose subject names the file.
func ReadCertificates(name string, dirs config.Dirs) (path string, text []byte, err error) {
	absolute, err := config.ParsePath(name, dirs)
	if err != nil {
		return "", nil, err
	}
	text, err = textfile.Read(string(absolute))
	if err != nil {
		return "", nil, err
	}
	if !x509.NewCertPool().AppendCertsFromPEM(bytes.TrimSpace(text)) {
		return "", nil, errors.New(`holds no certificate: it must be PEM, with a "-----BEGIN CERTIFICATE-----" line`)
	}
	return string(absolute), text, nil
}
