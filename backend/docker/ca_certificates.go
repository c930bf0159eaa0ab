package docker

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"strings"
)

const (
	// caFile is where update-ca-certificates looks, should a job run it.
	caFile     = "/usr/local/share/ca-certificates/pitcrew.crt"
	bundleFile = "/etc/ssl/certs/ca-certificates.crt"
)

// certificates returns the certificates in PEM text, and nothing else of it.
func (p *problems) certificates(text string) string {
	const key = "docker.ca_file"
	var kept strings.Builder
	block, rest := pem.Decode([]byte(strings.TrimPrefix(text, "\ufeff")))
	for ; block != nil; block, rest = pem.Decode(rest) {
		if block.Type != "CERTIFICATE" {
			p.add(key, "contains more than certificates, such as a key, and jobs could read it: remove everything except the CERTIFICATE blocks")
			return ""
		}
		if _, err := x509.ParseCertificate(block.Bytes); err != nil {
			p.add(key, "holds a damaged certificate ("+err.Error()+"): export it again")
			return ""
		}
		kept.Write(pem.EncodeToMemory(block))
	}
	if text != "" && kept.Len() == 0 {
		p.add(key, "holds no PEM certificate: convert it with `openssl x509 -inform der`, or save it as UTF-8")
	}
	return kept.String()
}

// caFiles returns the files that make a container trust a CA in addition to its own.
func (e *engine) caFiles(ctx context.Context, id, ca string) ([]archiveEntry, error) {
	entries := []archiveEntry{fileEntry(caFile, ca)}
	// Debian's and Alpine's, Red Hat's, and SUSE's.
	for _, name := range []string{bundleFile, "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem"} {
		bundle, target, err := e.readFile(ctx, id, name)
		if err != nil {
			return nil, err
		}
		if bundle != "" {
			return append(entries, fileEntry(target, bundle+"\n"+ca), fileEntry(bundleFile, bundle+"\n"+ca)), nil
		}
	}
	return append(entries, fileEntry(bundleFile, ca)), nil
}
