package config

import (
	"errors"
	"net"
	"net/netip"
	"net/url"
	"path"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	// defaultPeerPort is the port of listen's default.
	defaultPeerPort = "8484"
	tlsPort         = "443"
)

// Peers are the managers that are shown beside this one. They may include this one.
type Peers []Peer

func (p *Peers) read(d *decoder, key string, n *yaml.Node) {
	d.decodeList(key, n, reflect.ValueOf(p).Elem())
	seen := map[PeerURL]bool{}
	for i, peer := range *p {
		if peer.URL != "" && seen[peer.URL] {
			d.Refuse(p.Key(i), "has the same address as an earlier peer: remove one")
		}
		seen[peer.URL] = true
	}
}

// Key returns the key of a peer.
func (p Peers) Key(i int) string { return itemKey("peers", i, len(p)) }

// Token says where a peer's own token is.
func (p Peers) Token(i int) Source {
	return newSource(p.Key(i)+".token", p[i].TokenEnv, p[i].TokenFile)
}

// read accepts an address alone, or with a token.
func (p *Peer) read(d *decoder, key string, n *yaml.Node) {
	if n.Kind != yaml.MappingNode {
		d.decodeValue(key, n, reflect.ValueOf(&p.URL).Elem())
		return
	}
	d.decodeStruct(key, n, reflect.ValueOf(p).Elem())
	if p.URL == "" && !d.HasFault(key) {
		d.Refuse(key+".url", "is missing: write the address that the peer listens on, as in http://build-02:8484")
	}
	if p.TokenEnv != "" && p.TokenFile != "" {
		d.Refuse(key+".token_file", "is set together with token_env: keep one")
	}
}

// PeerURL is where a manager's listen is reached: a scheme, a host, and perhaps a path with no slash at its end.
type PeerURL string

var (
	hostNamePattern = regexp.MustCompile(`^([a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63}\.?$`)
	// sessionPattern matches the part of a console's address that belongs to one browser.
	sessionPattern = regexp.MustCompile(`/s/[A-Z2-7]{26}(/.*)?$`)
)

// parse never repeats the text, which may hold a token.
func (p *PeerURL) parse(text string, _ Dirs) error {
	hasScheme := strings.Contains(text, "://")
	if !hasScheme {
		text = "http://" + text
	}
	u, err := url.Parse(text)
	switch {
	case err != nil, !isHost(u.Hostname()), !isPort(u.Port()), strings.ContainsAny(u.Path, " ,"):
		return errors.New("is not an address: write one such as http://build-02:8484, with each peer as an item of the list")
	case u.Scheme != "http" && u.Scheme != "https":
		return errors.New("must start with http:// or https://")
	case u.User != nil, u.RawQuery != "":
		return errors.New("has a login or a query, which is not shown: write the address alone, and name its token with token_file or token_env")
	}
	host := strings.ToLower(u.Host)
	if !hasScheme && u.Port() == "" {
		host = net.JoinHostPort(strings.ToLower(u.Hostname()), defaultPeerPort)
	}
	if !hasScheme && u.Port() == tlsPort {
		u.Scheme = "https"
	}
	prefix := path.Join("/", sessionPattern.ReplaceAllString(u.Path, ""))
	address := url.URL{Scheme: u.Scheme, Host: host, Path: strings.TrimSuffix(prefix, "/")}
	*p = PeerURL(address.String())
	return nil
}

func isHost(name string) bool {
	_, err := netip.ParseAddr(name)
	return err == nil || hostNamePattern.MatchString(strings.ToLower(name))
}

// isPort also accepts no port.
func isPort(text string) bool {
	n, err := strconv.ParseUint(text, 10, 16)
	return text == "" || (err == nil && n > 0)
}
