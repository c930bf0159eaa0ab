// Package allow reads a profile's allow list, which says what its jobs may
// reach besides the public internet. It does no I/O.
package allow

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pitcrew/pitcrew/internal/github/hosts"
	"github.com/pitcrew/pitcrew/internal/listlimit"
)

// The words of a list.
const (
	// Everything turns confinement off.
	Everything = "everything"
	// Private stands for [PrivateRanges].
	Private = "private"
)

// MaxEntries is the length of the longest list.
const MaxEntries = listlimit.Allow

// PrivateRanges returns the addresses of local networks and VPNs. Link-local ones are not among them.
func PrivateRanges() []netip.Prefix {
	return []netip.Prefix{
		netip.MustParsePrefix("10.0.0.0/8"), netip.MustParsePrefix("100.64.0.0/10"),
		netip.MustParsePrefix("172.16.0.0/12"), netip.MustParsePrefix("192.168.0.0/16"),
	}
}

// An Entry is one destination. It has either a Range or a Name.
type Entry struct {
	Range netip.Prefix
	// Name is a host's name in lower case, or [Private].
	Name string
	// Port is for TCP and UDP. Zero means every port and protocol.
	Port uint16
}

// Host is the entry without its port.
func (e Entry) Host() string {
	switch {
	case e.Name != "":
		return e.Name
	case e.Range.IsSingleIP():
		return e.Range.Addr().String()
	}
	return e.Range.String()
}

// String returns the one way to write the entry, which [Parse] reads back.
func (e Entry) String() string {
	if e.Port == 0 {
		return e.Host()
	}
	return e.Host() + ":" + strconv.Itoa(int(e.Port))
}

// NeedsLookup reports whether only a name server can tell the entry's addresses.
func (e Entry) NeedsLookup() bool { return e.Name != "" && e.Name != Private }

// A List is a profile's allow.
type List struct {
	// Everything means that jobs are not confined. Entries is then empty.
	Everything bool
	// Entries are sorted, with no repeats.
	Entries []Entry
}

// Parse reads a list. Its error joins one for each bad entry, which continues a sentence that starts with "allow".
func Parse(texts []string) (List, error) {
	if len(texts) > MaxEntries {
		return List{}, fmt.Errorf("has %d entries, and the limit is %d: use ranges", len(texts), MaxEntries)
	}
	var list List
	var faults []error
	for _, text := range texts {
		plain := strings.ToLower(strings.TrimSpace(text))
		if plain == Everything {
			list.Everything = true
			continue
		}
		entry, err := parseEntry(plain)
		if err != nil {
			faults = append(faults, fmt.Errorf("has %.100q, which %w", withoutLogin(text), err))
		}
		list.Entries = append(list.Entries, entry)
	}
	if len(faults) > 0 {
		return List{}, errors.Join(faults...)
	}
	return list.With(), nil
}

// withoutLogin keeps the password of a pasted URL out of a message.
func withoutLogin(text string) string { return text[strings.LastIndex(text, "@")+1:] }

// With returns the list with more entries.
func (l List) With(more ...Entry) List {
	if l.Everything {
		return List{Everything: true}
	}
	entries := slices.Concat(l.Entries, more)
	slices.SortFunc(entries, func(a, b Entry) int { return cmp.Compare(a.String(), b.String()) })
	return List{Entries: slices.Compact(entries)}
}

// Strings returns the list as [Parse] takes it.
func (l List) Strings() []string {
	if l.Everything {
		return []string{Everything}
	}
	var texts []string
	for _, entry := range l.Entries {
		texts = append(texts, entry.String())
	}
	return texts
}

// Includes reports whether l has every entry of other.
func (l List) Includes(other List) bool {
	if l.Everything || other.Everything {
		return l.Everything
	}
	return !slices.ContainsFunc(other.Entries, func(e Entry) bool { return !slices.Contains(l.Entries, e) })
}

// Describe continues a sentence such as "jobs reach".
func (l List) Describe() string {
	switch {
	case l.Everything:
		return "everything (set by allow)"
	case len(l.Entries) == 0:
		return "only the public internet"
	}
	return "only the public internet and " + strings.Join(l.Strings(), ", ")
}

var hostName = regexp.MustCompile(`^([a-z0-9_][a-z0-9_-]{0,62}\.)*[a-z_][a-z0-9_-]{0,62}$`)

const (
	longestName = 253
	forms       = "write an address, a range such as 10.1.0.0/16, a name with an optional :PORT, private or everything"
)

// meant holds words that would pass for the name of a host, and what their writer wanted.
var meant = map[string]string{
	"all": "write everything", "any": "write everything", "true": "write everything", "yes": "write everything", "*": "write everything",
	"lan": "write private", "local": "write private",
	"none": "remove it", "false": "remove it", "no": "remove it", "public": "remove it", "internet": "remove it",
	Everything: "write it with no port",
}

func parseEntry(text string) (Entry, error) {
	if strings.Contains(text, "://") {
		example := "db.example:5432"
		if entry, ok := OfURL(text); ok {
			example = entry.String()
		}
		return Entry{}, errors.New("is a URL: write only its host and port, as in " + example)
	}
	if strings.Count(text, ":") > 1 {
		return Entry{}, errors.New("is IPv6 or has several ports: write an IPv4 address or a name, and one entry for each port")
	}
	host, port, hasPort := strings.Cut(text, ":")
	entry, err := parseHost(host)
	if err != nil || !hasPort {
		return entry, err
	}
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil || number == 0 {
		return Entry{}, errors.New("has a bad port: write one number from 1 to 65535, or none for every port")
	}
	entry.Port = uint16(number)
	return entry, nil
}

func parseHost(host string) (Entry, error) {
	const loopback = "is the worker itself: write an address or a name that the host has on its network"
	addresses, err := netip.ParsePrefix(host)
	if err != nil {
		addresses, err = netip.ParsePrefix(host + "/32")
	}
	name := strings.TrimSuffix(host, ".")
	switch {
	case name == "localhost" || addresses.Addr().IsLoopback():
		return Entry{}, errors.New(loopback)
	case err == nil && addresses != addresses.Masked():
		return Entry{}, fmt.Errorf("is not the start of a range: write %s for one host, or %s for the whole range", addresses.Addr(), addresses.Masked())
	case err == nil && addresses.Addr().IsUnspecified() && addresses.IsSingleIP():
		return Entry{}, errors.New("is not a host's address: " + forms)
	case err == nil:
		return Entry{Range: addresses}, nil
	case meant[name] != "":
		return Entry{}, errors.New("is not a destination: " + meant[name])
	case strings.Contains(name, "*"):
		return Entry{}, errors.New("has a wildcard, but firewall rules need addresses: write each name, or a range such as 10.1.0.0/16")
	case len(name) > longestName || !hostName.MatchString(name):
		return Entry{}, errors.New("is not a destination: " + forms)
	}
	return Entry{Name: name}, nil
}

var defaultPorts = map[string]string{"http": "80", "https": "443", "socks5": "1080", "socks5h": "1080"}

// OfURL returns the entry for a URL's host and port. There is none for one that no worker could reach, as on loopback.
func OfURL(text string) (Entry, bool) {
	address, err := url.Parse(text)
	if err != nil {
		return Entry{}, false
	}
	port, err := strconv.ParseUint(cmp.Or(address.Port(), defaultPorts[address.Scheme]), 10, 16)
	if err != nil || port == 0 || strings.Contains(address.Hostname(), ":") {
		return Entry{}, false
	}
	entry, err := parseHost(strings.ToLower(address.Hostname()))
	entry.Port = uint16(port)
	return entry, err == nil && entry.Name != Private
}

// OfScope returns what a runner needs to reach its scope. That is nothing where GitHub hosts it, on the public internet.
func OfScope(scopeURL string) []Entry {
	entry, ok := OfURL(scopeURL)
	if !ok || hosts.IsCloud(entry.Name) {
		return nil
	}
	return []Entry{entry}
}
